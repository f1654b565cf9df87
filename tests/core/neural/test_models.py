import json
import subprocess
import sys

import numpy as np
import pytest

from labelprop_core import neural
from labelprop_core.features import models
from labelprop_core.neural import DINO, SAM
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import Cancelled, LabelPropError

needs_extra = pytest.mark.skipif(not neural.is_installed(), reason="needs the neural extra")


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "data"))


@pytest.fixture
def nothing_downloaded(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


def test_asking_about_models_imports_no_torch():
    script = (
        "import sys; from labelprop_core import neural; neural.is_available(neural.SAM); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    assert not neural.is_available(SAM)
    with pytest.raises(LabelPropError, match=r"pip install .*\[neural\]"):
        neural.Selector()


@pytest.mark.parametrize(
    ("configuration", "reason"),
    [(None, "must hold config.json"), ("{", "not a model's configuration"), ('{"model_type": "bert"}', "bert model")],
)
def test_a_folder_with_something_else_is_refused(tmp_path, configuration, reason):
    (tmp_path / "model.safetensors").touch()
    if configuration:
        (tmp_path / "config.json").write_text(configuration)
    with pytest.raises(LabelPropError, match=reason):
        neural.choose_folder(SAM, tmp_path)


@needs_extra
def test_offline_the_message_says_what_to_do(nothing_downloaded):
    notices = []
    assert not neural.is_available(DINO)
    with pytest.raises(LabelPropError, match=r"Connect to the internet.*choose that folder"):
        neural.load_model(DINO, Control(on_notice=notices.append))
    assert "88 MB" in notices[0]


@needs_extra
def test_a_download_reports_progress_and_can_be_cancelled(nothing_downloaded, monkeypatch):
    def download(name, file, revision, tqdm_class):
        with tqdm_class(total=DINO.download_bytes, initial=0) as bar:
            for _ in range(4):
                bar.update(DINO.download_bytes / 4)

    def watch(fraction):
        seen.append(fraction)
        if fraction >= 0.5:
            control.cancel.set()

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    seen, control = [], Control(on_progress=watch)
    with pytest.raises(Cancelled):
        neural.load_model(DINO, control)
    assert seen == [0.25, 0.5]


@needs_extra
def test_a_chosen_folder_works_offline_and_gives_the_same_features(tmp_path, request):
    by_name = neural.load_model(DINO)
    folder = tmp_path / "mes modèles"
    by_name.save_pretrained(folder)
    request.getfixturevalue("nothing_downloaded")
    neural.choose_folder(DINO, folder)
    picture = np.random.default_rng(0).integers(0, 256, (50, 70, 3), np.uint8)
    pixels = neural.normalised(picture, (28, 42), by_name.device)
    features = [model(pixels).last_hidden_state.cpu().numpy() for model in (by_name, neural.load_model(DINO))]
    assert features[0].shape == (1, 1 + 2 * 3, 384)
    np.testing.assert_allclose(*features, atol=1e-4)
    neural.choose_folder(DINO, None)
    assert not neural.is_available(DINO)


@needs_extra
def test_damaged_weights_are_named(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "dinov2"}))
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    neural.choose_folder(DINO, tmp_path)
    with pytest.raises(LabelPropError, match="Cannot load DINOv2"):
        neural.load_model(DINO)
