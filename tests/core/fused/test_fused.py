import threading

import cv2
import numpy as np
import pytest

from labelprop_core import VOID, Cancelled, Control, propagate
from labelprop_core.evaluation import Tally
from labelprop_core.media import ArraySource
from labelprop_core.methods.fused import pipeline
from labelprop_core.methods.fused.sweep import Sweep
from labelprop_core.motion import footage as footage_module
from labelprop_core.motion import tracks
from labelprop_core.runtime import parallel
from labelprop_core.runtime.spool import Spool
from labelprop_core.scenes import street_scene
from labelprop_core.scenes.render import textured


@pytest.fixture(scope="module")
def scene():
    return street_scene(frames=13, size=(180, 320), pace=1.5)


def run(frames, keyframes, **options):
    return {result.index: result for result in propagate(frames, keyframes, cuts=[], **options)}


def scores(scene, results, keys):
    tally = Tally()
    for index in set(results) - set(keys):
        tally.add(scene.truth[index], results[index])
    return tally.scores()


def backdrop(size, seed=0):
    return np.ascontiguousarray(textured(np.random.default_rng(seed), size, (120, 130, 110), 12)[..., :3])


@pytest.fixture(scope="module")
def between(scene):
    return run(scene.frames, {0: scene.truth[0], 12: scene.truth[12]})


def test_two_keyframes_give_accurate_and_honest_labels(scene, between):
    found = scores(scene, between, (0, 12))
    assert found.global_accuracy > 98
    assert found.mean_iou > 85
    assert found.calibration_error < 1.5
    assert found.errors_caught > 85


def test_probabilities_are_ranked_and_add_up_to_at_most_one(between):
    levels = between[6].levels.astype(int)
    assert (np.diff(levels, axis=0) <= 0).all()
    assert levels.sum(0).max() <= 255
    assert levels[0].max() < 255


@pytest.mark.parametrize("key", [0, 6, 12])
def test_one_keyframe_reaches_both_ways_and_doubt_grows_with_distance(scene, key):
    results = run(scene.frames, {key: scene.truth[key]})
    assert scores(scene, results, [key]).global_accuracy > 96.5
    near, far = (1, 12) if key == 0 else (key - 1, 0)
    assert results[far].expected_error > results[near].expected_error


def test_one_painted_object_is_tracked_and_the_rest_stays_void(scene):
    car = [np.where(truth == 7, 7, VOID).astype(np.uint16) for truth in scene.truth]
    labels = run(scene.frames, {0: car[0], 12: car[12]})[6].labels
    assert set(np.unique(labels)) == {7, VOID}
    assert ((labels == 7) & (car[6] == 7)).sum() / ((labels == 7) | (car[6] == 7)).sum() > 0.85


def test_a_thing_that_no_keyframe_shows_is_doubtful(scene):
    frames = [frame.copy() for frame in scene.frames]
    for frame in frames[4:9]:
        frame[130:170, 60:110] = backdrop((40, 50)) // 2 + np.uint8([0, 110, 120])
    confidence = run(frames, {0: scene.truth[0], 12: scene.truth[12]})[6].confidence
    assert confidence[135:165, 65:105].mean() < 0.9
    assert confidence[135:165, 140:180].mean() > 0.97


def test_paint_that_follows_no_edge_stays_where_it_was_put():
    wide = backdrop((120, 200))
    painted = cv2.circle(np.zeros((120, 200), np.uint8), (90, 60), 25, 1, -1)
    frames = [wide[:, 2 * step : 2 * step + 160] for step in range(13)]
    labels = run(frames, {0: painted[:, :160]})[12].labels
    assert (labels != painted[:, 24:184]).sum() < 0.08 * painted.sum()


@pytest.mark.parametrize("working_pixels", [180 * 320, 52 * 92], ids=["full size", "shrunk as 4K is"])
def test_a_pole_one_pixel_wide_stays(monkeypatch, working_pixels):
    monkeypatch.setattr(footage_module, "WORKING_PIXELS", working_pixels)
    wide, truth = backdrop((180, 340), seed=working_pixels), np.zeros((180, 340), np.uint8)
    wide[20:160, 171], truth[20:160, 171] = (20, 20, 30), 1
    frames, masks = ([whole[:, 3 * step : 3 * step + 320] for step in range(5)] for whole in (wide, truth))
    results = run(frames, {0: masks[0], 4: masks[4]})
    for index in (1, 2, 3):
        pole, true_pole = results[index].labels == 1, masks[index] == 1
        assert (pole & true_pole).sum() / (pole | true_pole).sum() > 0.9


def test_hundreds_of_classes_keep_their_ids():
    ids = (np.arange(300).reshape(15, 20) * 7).astype(np.uint16).repeat(8, 0).repeat(8, 1)
    colours = np.random.default_rng(1).integers(0, 256, (2100, 3), np.uint8)
    results = run([colours[ids]] * 3, {0: ids, 2: ids})
    assert (results[1].labels == ids).mean() > 0.99


@pytest.mark.parametrize("size", [(1, 1), (3, 50), (50, 2), (17, 33)])
def test_tiny_frames(size):
    labels = np.full(size, 4, np.uint8)
    results = run([backdrop(size)] * 4, {1: labels})
    assert all((result.labels == 4).all() for result in results.values())


def test_output_is_the_same_whatever_the_threads_the_cache_or_the_memory(scene, between, monkeypatch, tmp_path):
    keyframes = {0: scene.truth[0], 12: scene.truth[12]}
    monkeypatch.setenv("LABELPROP_CACHE", str(tmp_path))
    monkeypatch.setattr(parallel, "thread_count", lambda: 5)
    monkeypatch.setattr(pipeline, "Spool", lambda: Spool(memory_bytes=0))
    fresh = run(scene.frames, keyframes)
    monkeypatch.setattr(tracks._Tracker, "advance", None)
    for results in (fresh, run(scene.frames, keyframes)):
        for index, result in results.items():
            assert np.array_equal(result.ids, between[index].ids)
            assert np.array_equal(result.levels, between[index].levels)


@pytest.mark.parametrize("keys", [(0,), (0, 12)])
def test_groups_go_on_from_a_checkpoint_and_give_what_a_whole_run_gives(scene, keys, monkeypatch):
    keyframes, advanced, advance = {key: scene.truth[key] for key in keys}, [], Sweep.advance
    whole = run(scene.frames, keyframes)
    monkeypatch.setattr(
        Sweep, "advance", lambda self, index, *rest: advanced.append(index) or advance(self, index, *rest)
    )
    for group in (range(1, 6), range(6, 11)):
        advanced.clear()
        results = run(scene.frames, keyframes, only=group)
        assert all(np.array_equal(results[index].levels, whole[index].levels) for index in group)
    assert min(advanced) == 6


def test_far_from_one_keyframe_the_other_labels_alone(scene, between, monkeypatch):
    monkeypatch.setattr(pipeline, "_LEAST_REACH", 0)
    monkeypatch.setattr(pipeline, "_PAST_THE_MIDDLE", 2)
    results = run(scene.frames, {0: scene.truth[0], 12: scene.truth[12]})
    assert sorted(results) == list(range(13))
    assert np.array_equal(results[6].levels, between[6].levels)
    assert scores(scene, results, (0, 12)).global_accuracy > 98


def test_cancelling_or_leaving_early_ends_every_thread(scene):
    before, keyframes = threading.active_count(), {0: scene.truth[0], 12: scene.truth[12]}
    cancel = threading.Event()
    control = Control(cancel, lambda done: cancel.set() if done > 0.3 else None)
    with pytest.raises(Cancelled):
        run(ArraySource(scene.frames), keyframes, control=control)
    results = propagate(scene.frames, keyframes)
    next(result for result in results if result.index not in keyframes)
    results.close()
    assert threading.active_count() == before
