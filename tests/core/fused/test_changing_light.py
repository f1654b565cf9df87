import cv2
import numpy as np
import pytest

from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.motion.lighting import SteadiedFrames
from labelprop_core.paint.scribbles import fill_from_scribbles
from labelprop_core.scenes import street_scene
from labelprop_training.annotator import scribbles
from tests.scenes import BALL, errors, iou, rolling_ball, run, stroke_at, texture

SIZE = (144, 256)
ROWS, COLUMNS = np.indices((*SIZE, 1))[:2] / SIZE[1]


def grey(frame):
    return frame.mean(2, keepdims=True).repeat(3, 2)


LIGHTS = {
    "bridge": lambda frame, t: frame * (0.55 if t > 0.3 else 1),
    "lamps": lambda frame, t: frame * (1 + t * np.array([0.2, -0.05, -0.35])),
    "low sun": lambda frame, t: frame + (255 - frame) * 0.5 * t * np.exp(-3 * (ROWS**2 + (COLUMNS - 1) ** 2)),
    "banding": lambda frame, t: frame * (1 + 0.12 * np.sin(14 * ROWS + 200 * t)),
    "tunnel": lambda frame, t: frame * (np.array([0.3, 0.22, 0.1]) if 0.25 < t < 0.8 else 1),
    "to grey": lambda frame, t: grey(frame) if t > 0.4 else frame,
    "to colour": lambda frame, t: grey(frame) if t < 0.4 else frame,
}


def lit(frames, light):
    times = np.linspace(0, 1, len(frames))
    return [light(frame.astype(float), t).clip(0, 255).astype(np.uint8) for frame, t in zip(frames, times, strict=True)]


@pytest.fixture(scope="module")
def scene():
    return street_scene(13, SIZE, pace=1.5)


@pytest.fixture(scope="module")
def errors_in_steady_light(scene):
    return errors(run(scene.frames, {0: scene.truth[0]}), scene.truth)


@pytest.mark.parametrize("name", LIGHTS)
def test_a_change_of_light_costs_little(scene, errors_in_steady_light, name):
    results = run(lit(scene.frames, LIGHTS[name]), {0: scene.truth[0]})
    assert sorted(results) == list(range(13))
    if name == "to colour":  # a grey keyframe teaches no colours
        errors_in_steady_light = errors(
            run(lit(scene.frames, lambda frame, _: grey(frame)), {0: scene.truth[0]}), scene.truth
        )
    assert errors(results, scene.truth) < errors_in_steady_light + 0.01


@pytest.mark.parametrize("name", ["bridge", "lamps", "tunnel", "to grey"])
def test_a_stroke_is_followed_through_it(name):
    frames, truth = rolling_ball(range(40, 120, 4))
    for frame, labels in zip(frames, truth, strict=True):
        frame[labels == BALL] += 35  # or it would be as bright as the ground, and vanish in grey
    results = run(lit(frames, LIGHTS[name]), {0: rolling_ball([-50])[1][0]}, strokes={2: stroke_at(48)})
    assert min(iou(results[index].labels, truth[index]) for index in range(1, 20)) > 0.75


def test_a_fill_is_as_good_in_the_dark(scene):
    strokes = scribbles(scene.truth[0], np.random.default_rng(0))
    bright, dark = (
        (fill_from_scribbles(each, strokes) == scene.truth[0]).mean()
        for each in (scene.frames[0], scene.frames[0] // 5)
    )
    assert dark > bright - 0.02


@pytest.mark.parametrize("light", [lambda frame, t: frame, LIGHTS["lamps"]], ids=["steady", "lamps"])
def test_colours_do_not_drift_over_a_thousand_frames(light):
    wall = cv2.add(texture((64, 400), (110, 120, 100), roughness=16), texture((64, 400), (20, 10, 30), 1))
    frames = [wall[:, abs(step % 600 - 300) :][:, :96].copy() for step in range(1000)]
    steadied = SteadiedFrames(Footage(ArraySource(lit(frames, light))), 0)
    assert np.abs(steadied.picture(999).astype(int) - frames[999]).mean() < 8


def test_doubt_lasts_after_a_cut_that_was_not_found(scene):
    room = texture((SIZE[0], 400), (150, 140, 130), 4, 9)
    room[40:110, 60:150], room[:, 230:250] = texture((70, 90), (90, 60, 40)), 220
    after = [room[:, 2 * step :][:, : SIZE[1]].copy() for step in range(40)]
    results = run(
        [*scene.frames[:4], cv2.addWeighted(scene.frames[4], 0.5, after[0], 0.5, 0), *after], {0: scene.truth[0]}
    )
    assert results[3].expected_error < 0.05
    assert min(results[index].expected_error for index in range(7, 45)) > 0.3
