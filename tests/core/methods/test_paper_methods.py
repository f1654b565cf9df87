"""What every method of the two papers promises, through the public API."""

import threading

import numpy as np
import pytest

from labelprop_core import UNTOUCHED, VOID, Cancelled, propagate
from labelprop_core.evaluation import Tally
from labelprop_core.runtime.control import Control
from labelprop_core.scenes import street_scene

pytestmark = pytest.mark.parametrize("method", ["flow", "flow-tvl1", "patch", "regions", "guided"])


@pytest.fixture(scope="module")
def scene():
    return street_scene(9, (90, 128), seed=2, pace=3)


def run(frames, keyframes, method, **options):
    results = sorted(propagate(frames, keyframes, method=method, cuts=[], **options), key=lambda result: result.index)
    assert [result.index for result in results] == list(range(len(frames)))
    return results


@pytest.mark.parametrize("keys", [(0, 8), (0,), (8,)])
def test_labels_beat_copying_and_errors_are_doubted(method, scene, keys):
    ours, copied = Tally(), Tally()
    for result in run(scene.frames, {key: scene.truth[key] for key in keys}, method)[1:-1]:
        ours.add(scene.truth[result.index], result)
        copied.add(scene.truth[result.index], scene.truth[min(keys, key=lambda key: abs(key - result.index))])
        assert (result.levels.sum(0) <= 255).all()
        assert (np.diff(result.levels.astype(int), axis=0) <= 0).all()
    scores = ours.scores()
    assert 100 - scores.global_accuracy < 0.8 * (100 - copied.scores().global_accuracy)
    assert scores.errors_caught > 30
    assert scores.calibration_error < 8


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (5, 2), (13, 70)])
@pytest.mark.parametrize("spread", [1, 256], ids=["flat", "noisy"])
def test_a_still_picture_of_any_size_keeps_its_labels(method, size, spread):
    picture = np.random.default_rng(0).integers(0, spread, (*size, 3), np.uint8)
    labels = np.full(size, 900, np.uint16)
    labels[:, 30:] = VOID
    for result in run([picture] * 4, {0: labels, 2: labels}, method):
        assert (result.labels == labels).mean() > 0.97
        assert set(result.ids[result.levels > 0]) <= {900, VOID}


def test_runs_are_repeatable_and_keep_touch_ups(method, scene, tmp_path, monkeypatch):
    monkeypatch.setenv("LABELPROP_CACHE", str(tmp_path))
    strokes = np.full(scene.truth[0].shape, UNTOUCHED, np.uint16)
    strokes[40:44, 10:30] = 1
    keyframes = {0: scene.truth[0], 4: scene.truth[4]}
    cold, warm = (run(scene.frames[:5], keyframes, method, strokes={2: strokes}) for _ in range(2))
    assert (cold[2].labels[40:44, 10:30] == 1).all()
    for one, other in zip(cold, warm, strict=True):
        assert np.array_equal(one.ids, other.ids)
        assert np.array_equal(one.levels, other.levels)


def test_cancelling_stops_the_work_and_its_threads(method, scene):
    threads, reports = set(threading.enumerate()), []
    control = Control(on_progress=lambda done: (reports.append(done), done > 0.2 and control.cancel.set()))
    with pytest.raises(Cancelled):
        run(scene.frames, {0: scene.truth[0], 8: scene.truth[8]}, method, control=control)
    assert max(reports) < 0.5
    assert set(threading.enumerate()) <= threads
