"""The user's ONNX network, with each kind of side file, input and output."""

import json

import numpy as np
import pytest
from onnx import TensorProto

from labelprop_core import VOID, LabelClass, LabelPropError
from labelprop_core.labellers import load_labeller
from labelprop_core.labellers.network_scores import as_probabilities
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.runtime.control import Control
from tests.networks import COLOURS, MEAN, NAMES, STD, write_labeller, write_network

TRUTH = np.ones((64, 128), np.uint16)
TRUTH[:16], TRUTH[32:56, 8:40] = 0, 2
FOOTAGE = Footage(ArraySource([COLOURS[TRUTH].astype(np.uint8)]))
OWN = {"classes": NAMES, "mean": MEAN, "std": STD}


def draft_of(path):
    return load_labeller(path).draft(FOOTAGE, 0, Control())


def assert_is_right(path, names=NAMES):
    assert [each.name for each in load_labeller(path).classes] == names
    draft = draft_of(path)
    assert (draft.labels == TRUTH).mean() > 0.98
    assert np.median(draft.confidence) > 0.99


def write_json(path, content):
    path.write_text(json.dumps(content))


@pytest.mark.parametrize("gives", ["logits", "probabilities", "ids", "flat ids"])
@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize(("size", "stride"), [(("height", "width"), 1), ((128, 128), 4)])
def test_every_layout_gives_the_same_labels(tmp_path, gives, channels_last, size, stride):
    assert_is_right(
        write_labeller(tmp_path / "m.onnx", gives=gives, channels_last=channels_last, size=size, stride=stride)
    )


@pytest.mark.parametrize(
    ("network", "settings"),
    [
        ({"scale": 1, "mean": [124, 116, 104], "std": [58, 57, 57]}, {"mean": [124, 116, 104], "std": [58, 57, 57]}),
        ({"scale": 1, "mean": 0, "std": 1, "bgr": True}, {"Scale": 1, "channels": "BGR"}),
        ({"mean": 0.5, "std": 0.5}, {"mean": 0.5, "std": [0.5], "width": 96, "height": 96, "resize": "letterbox"}),
        ({"scale": 1, "mean": 0, "std": 1, "dtype": TensorProto.UINT8, "channels_last": True}, {}),
        ({"dtype": TensorProto.FLOAT16}, OWN),
    ],
)
def test_our_own_file_says_how_pictures_are_prepared(tmp_path, network, settings):
    assert_is_right(write_network(tmp_path / "m.onnx", settings={"classes": NAMES} | settings, **network))


@pytest.mark.parametrize("place", ["model.onnx", "onnx/model_quantized.onnx"])
@pytest.mark.parametrize("size", [128, {"height": 64, "width": 96}, {"shortest_edge": 96}])
def test_hugging_faces_files_are_read(tmp_path, place, size):
    path = write_network(tmp_path / place, stride=2)
    write_json(tmp_path / "config.json", {"id2label": {"2": "square", "0": "sky", "1": "ground"}})
    write_json(tmp_path / "preprocessor_config.json", {"image_mean": MEAN, "image_std": STD, "size": size})
    assert_is_right(path)


def test_ultralytics_metadata_is_read_and_its_padding_is_taken_off(tmp_path):
    metadata = {"names": repr(dict(enumerate(NAMES))), "imgsz": "[128, 128]", "task": "semantic"}
    write_json(tmp_path / "config.json", {"id2label": {"0": "of another model"}})
    assert_is_right(write_network(tmp_path / "m.onnx", mean=0, std=1, size=(128, 128), metadata=metadata))


def test_mmdeploys_pipeline_is_read(tmp_path):
    normal = {"mean": [104, 116, 124], "std": [57, 57, 58]}
    tasks = [{"transforms": [{"type": "Normalize", "to_rgb": False} | normal]}, {"params": {"num_classes": 3}}]
    write_json(tmp_path / "pipeline.json", {"pipeline": {"tasks": tasks}})
    path = write_network(tmp_path / "end2end.onnx", scale=1, bgr=True, gives="ids", **normal)
    assert_is_right(path, ["class 0", "class 1", "class 2"])


def test_classes_may_have_ids_colours_and_objects_and_void_is_none(tmp_path):
    square = {"name": "square", "id": 300, "colour": "#ff0001", "has_objects": True}
    path = write_labeller(tmp_path / "m.onnx", ["Unlabeled", "ground", square])
    assert load_labeller(path).classes[1:] == [LabelClass(300, "square", (255, 0, 1), True)]
    assert np.array_equal(draft_of(path).labels, np.array([VOID, 1, 300])[TRUTH])


def test_the_identity_changes_with_the_weights_and_the_settings_but_not_the_name(tmp_path):
    first, moved = (write_labeller(tmp_path / name) for name in ("a.onnx", "b.onnx"))
    others = (
        write_labeller(tmp_path / "c.onnx", bgr=True),
        write_network(tmp_path / "d.onnx", settings=OWN | {"std": 1}),
    )
    assert load_labeller(first).identity == load_labeller(moved).identity
    assert len({load_labeller(path).identity for path in (first, *others)}) == 3


def test_scores_become_probabilities():
    def one(scores, dtype=np.float32):
        return as_probabilities(np.array(scores, dtype)[:, None, None], "It").ravel().tolist()

    assert one([0.2, 0.7]) == pytest.approx([0.2, 0.7])
    assert one([0.5, 1, 0.5]) == [0.25, 0.5, 0.25]
    assert one([np.log(3) + 500, 500, -np.inf]) == pytest.approx([0.75, 0.25, 0], abs=1e-4)
    assert one([0.25]) == [0.75, 0.25]
    assert one([-np.log(3)]) == pytest.approx([0.75, 0.25])
    assert one([51, 204], np.uint8) == pytest.approx([0.2, 0.8])
    with pytest.raises(LabelPropError, match="not numbers"):
        one([np.nan, 1])


@pytest.mark.parametrize(
    ("network", "message"),
    [
        ({"settings": None}, r"Nothing says how .* wants its pictures"),
        ({"settings": OWN | {"classes": ["a", "b"]}}, "scores for 3 classes, but its settings name 2"),
        ({"settings": OWN | {"classes": ["a", "b"]}, "gives": "ids"}, "class id 2, but its settings name 2"),
        ({"settings": {"scale": 1}, "gives": "ids"}, r"nothing names them. List them in m\.json"),
        ({"settings": OWN | {"width": 64, "height": 32}, "size": (48, 48)}, r"48x48, but m\.json says 64x32"),
        ({"settings": OWN | {"width": 2, "height": 2}, "stride": 4}, "fails on an input of 1x3x2x2|no semantic"),
        ({"settings": OWN | {"means": 1}}, "the key 'means'"),
        ({"settings": OWN | {"std": [1, 0, 1]}}, "must be above 0"),
        ({"settings": OWN, "gives": "one class"}, "no semantic segmentation network"),
        ({"settings": OWN, "size": (9000, 9000)}, "the limit is 4096"),
        ({"metadata": {"names": "{0: 'a'}", "imgsz": "640", "task": "detect"}}, "task is 'detect'"),
        ({"metadata": {"names": "print(1)", "imgsz": "640"}}, r"The metadata of .* cannot be used"),
    ],
)
def test_a_mismatched_network_gets_one_message(tmp_path, capfd, network, message):
    with pytest.raises(LabelPropError, match=message):
        load_labeller(write_network(tmp_path / "m.onnx", **network))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("length", [0, 10, 200])
def test_a_damaged_network_gets_one_message(tmp_path, capfd, length):
    path = write_labeller(tmp_path / "m.onnx")
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(LabelPropError, match=r"m\.onnx is not an ONNX model that can be run: \w"):
        load_labeller(path)
    assert capfd.readouterr().err == ""
