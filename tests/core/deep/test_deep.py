import cv2
import numpy as np
import pytest

from labelprop_core import Control, neural
from labelprop_core.features.dinov2 import Dinov2
from labelprop_core.features.patches import PatchFeatures
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.scenes import street_scene
from tests.scenes import errors, errors_of_copying, iou, rolling_ball, run, stroke_at, texture

needs_the_model = pytest.mark.skipif(not neural.is_installed(), reason="downloads DINOv2, as the neural tests do")


@needs_the_model
def test_labels_are_accurate_and_features_are_computed_once(monkeypatch):
    scene = street_scene(frames=5, size=(180, 320), pace=5)
    keyframes = {0: scene.truth[0], 4: scene.truth[4]}
    first = run(scene.frames, keyframes, method="deep")
    assert errors(first, scene.truth) < 0.3 * errors_of_copying(keyframes, scene.truth)
    assert abs(np.mean([result.expected_error for result in first.values()]) - errors(first, scene.truth)) < 0.015

    monkeypatch.setattr(Dinov2, "encode", lambda *_: pytest.fail("The features were not cached"))
    for index, result in run(scene.frames, keyframes, method="deep").items():
        assert np.array_equal(result.labels, first[index].labels)


@needs_the_model
def test_strokes_are_followed():
    frames, truth = rolling_ball(range(40, 80, 6))
    results = run(frames, {0: rolling_ball([-50])[1][0]}, strokes={3: stroke_at(58)}, method="deep")
    assert min(iou(results[index].labels, truth[index]) for index in range(1, 7)) > 0.8


def test_frames_between_encoded_ones_get_features_that_moved_with_the_picture():
    class Colours:
        identity, patch = "test", 1

        def encode(self, picture, grid):
            small = cv2.resize(picture, grid[::-1], interpolation=cv2.INTER_AREA) - np.float32(120)
            return np.tile(small, 70)

    wall = texture((120, 260), (120, 120, 120), roughness=25)
    footage = Footage(ArraySource([wall[:, 9 * step :][:, :200].copy() for step in range(3)]))
    carried, encoded = (PatchFeatures(footage, Control(), painted, Colours()) for painted in ((), (1,)))
    likeness = [(each * encoded.of(1)).sum(2)[:, 4:-4].mean() for each in (carried.of(1), carried.of(0))]
    assert likeness[0] > 0.85 > 0.6 > likeness[1]
