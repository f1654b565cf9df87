import json
import subprocess
import sys

import pytest

from labelprop_core import neural
from labelprop_core.features import models
from labelprop_core.neural import DINO, SAM
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import Cancelled, LabelPropError
from tests.models import join_downloads, serving, without_models, write_small_dinov2


@pytest.fixture(autouse=True)
def bare_computer(monkeypatch, tmp_path):
    without_models(monkeypatch, tmp_path)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with serving(write_small_dinov2(tmp_path / "published"), monkeypatch) as hub:
        yield hub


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


def test_offline_the_message_says_what_to_do():
    notices = []
    assert not neural.is_available(DINO)
    with pytest.raises(LabelPropError, match=r"Connect to the internet.*choose that folder"):
        neural.load_model(DINO, Control(on_notice=notices.append))
    assert "88 MB" in notices[0]


def test_the_pinned_revision_is_downloaded_once_and_needs_no_torch(hub, monkeypatch):
    monkeypatch.setattr(models, "find_spec", lambda name: None)
    seen = []
    folder = models.fetch(DINO, Control(on_progress=seen.append))
    assert (folder / "model.safetensors").read_bytes() == (hub.folder / "model.safetensors").read_bytes()
    assert (seen, seen[-1]) == (sorted(seen), 1)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert neural.is_available(DINO)
    assert models.fetch(DINO, Control()) == folder


def test_cancel_stops_a_stalled_download_that_is_offered_through_xet(hub, tmp_path):
    from huggingface_hub import constants

    def cancel_once_under_way(fraction):
        if fraction * DINO.download_bytes > 100_000:
            control.cancel.set()

    hub.flowing.clear()
    control = Control(on_progress=cancel_once_under_way)
    with pytest.raises(Cancelled):
        neural.load_model(DINO, control)
    hub.flowing.set()
    join_downloads()
    assert not neural.is_available(DINO)
    assert not constants.HF_HUB_DISABLE_XET
    assert neural.load_model(DINO).patch == 14


def test_a_chosen_folder_works_offline_until_it_is_forgotten(tmp_path):
    neural.choose_folder(DINO, write_small_dinov2(tmp_path / "mes modèles"))
    assert neural.load_model(DINO).patch == 14
    neural.choose_folder(DINO, None)
    assert not neural.is_available(DINO)


@pytest.mark.skipif(not neural.is_installed(), reason="needs the neural extra")
def test_damaged_weights_of_the_segmenter_are_named(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "sam2"}))
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    neural.choose_folder(SAM, tmp_path)
    with pytest.raises(LabelPropError, match="Cannot load SAM"):
        neural.Selector()
