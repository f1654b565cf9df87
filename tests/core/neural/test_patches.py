import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from labelprop_core.features import patches
from labelprop_core.features.patches import PatchFeatures
from labelprop_core.features.pixels import resized
from labelprop_core.media.memory import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import Cancelled

PICTURES = list(np.random.default_rng(0).integers(0, 256, (4, 60, 120, 3), np.uint8))


class Colours:
    """An encoder whose features are the patches' mean colours."""

    identity, patch = "colours", 2

    def __init__(self):
        self.calls = 0

    def encode(self, picture, grid):
        self.calls += 1
        time.sleep(0.02)  # so that threads overlap
        return resized(picture, grid) + np.float32(1)


@pytest.fixture
def encoder(monkeypatch, tmp_path):
    monkeypatch.setenv("LABELPROP_CACHE", str(tmp_path))
    monkeypatch.setattr(patches, "load_encoder", lambda control: encoder)
    return (encoder := Colours())


def features_of(pictures, control=None):
    return PatchFeatures(Footage(ArraySource(pictures)), control or Control())


def test_features_are_the_encoders_directions_on_a_grid_of_the_frames_shape(encoder):
    features = features_of(PICTURES)
    expected = encoder.encode(PICTURES[2], (24, 49))
    assert features.size == (24, 49)
    assert features.of(2).dtype == np.float32
    np.testing.assert_allclose(features.of(2), expected / np.linalg.norm(expected, axis=2, keepdims=True), atol=0.01)


def test_a_picture_is_encoded_once_whoever_asks_and_wherever_it_is(encoder):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: features_of(PICTURES).of(0), range(4)))
    features_of(PICTURES[::-1]).of(3)
    assert encoder.calls == 1
    encoder.identity = "another"
    features_of(PICTURES).of(0)
    assert encoder.calls == 2


def test_prepared_frames_need_no_encoder(encoder):
    features_of(PICTURES).prepare(range(4), [3])
    calls = encoder.calls
    for index in range(4):
        features_of(PICTURES).of(index)
    assert encoder.calls == calls > 0


def test_preparing_can_be_cancelled(encoder):
    control = Control()
    control.cancel.set()
    with pytest.raises(Cancelled):
        features_of(PICTURES, control).prepare(range(4), [0])
    assert encoder.calls == 0
