import numpy as np
import pytest

from labelprop_core import LabelPropError, neural, propagate
from labelprop_core.evaluation import Tally
from labelprop_core.features import models
from labelprop_core.methods.deep.tokens import Tokens
from labelprop_core.scenes import street_scene


@pytest.fixture(scope="module")
def scene():
    return street_scene(frames=5, size=(180, 320), pace=5)


def test_without_the_extra_the_message_says_how_to_get_it(scene, monkeypatch):
    monkeypatch.setattr(models, "is_installed", lambda: False)
    with pytest.raises(LabelPropError, match=r"\[neural\]"):
        list(propagate(scene.frames, {0: scene.truth[0]}, method="deep"))


@pytest.mark.skipif(not neural.is_installed(), reason="needs the neural extra")
def test_labels_are_accurate_and_features_are_computed_once(scene, monkeypatch):
    keyframes = {0: scene.truth[0], 4: scene.truth[4]}
    first = {result.index: result for result in propagate(scene.frames, keyframes, method="deep")}
    tally = Tally()
    for index in (1, 2, 3):
        tally.add(scene.truth[index], first[index])
    assert tally.scores().mean_iou > 82
    assert tally.scores().calibration_error < 1.5

    monkeypatch.setattr(Tokens, "_compute", lambda *_: pytest.fail("The features were not cached"))
    for result in propagate(scene.frames, keyframes, method="deep"):
        assert np.array_equal(result.labels, first[result.index].labels)
