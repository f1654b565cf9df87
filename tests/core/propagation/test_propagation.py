import tracemalloc
from collections import UserDict
from functools import cache, partial

import numpy as np
import pytest

from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_core.labels.result import FrameResult
from labelprop_core.labels.sections import PaintIndex
from labelprop_core.media import ArraySource
from labelprop_core.methods import METHODS
from labelprop_core.methods.strokes import passes
from labelprop_core.motion import Footage
from labelprop_core.propagation import Annotation, propagate, propagate_sections, sections
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import Cancelled, LabelPropError
from labelprop_core.runtime.spool import Spool
from labelprop_core.scenes import street_scene
from labelprop_core.scenes.render import textured
from tests.scenes import errors, errors_of_copying

SIZE = (72, 96)


@cache
def street():
    return street_scene(10, SIZE, pace=2)


def filled(value, kind=np.uint16):
    return np.full(SIZE, value, kind)


def dab(class_id, untouched=UNTOUCHED, kind=np.uint16):
    strokes = filled(untouched, kind)
    strokes[60:62, 40:50] = class_id
    return strokes


def by_frame(results):
    results = sorted(results, key=lambda result: result.index)
    assert [result.index for result in results] == list(range(len(results)))
    return results


@pytest.fixture
def copying(monkeypatch):
    """A method that copies the span's first anchor."""

    def copy(task):
        for done, index in enumerate(task.frames):
            task.control.advance_to(done / len(task.frames))
            yield FrameResult(index, task.anchors[0].labels[None].copy(), np.full((1, *SIZE), 200, np.uint8))

    monkeypatch.setattr(sections, "load_method", lambda name: copy)


@pytest.mark.parametrize("keys", [[0], [9], [4], [0, 9], [2, 3, 7], range(10)])
def test_every_frame_comes_once_wherever_the_keyframes_are(keys):
    scene = street()
    keyframes = {np.int64(key): scene.truth[key] for key in keys}
    results = dict(enumerate(by_frame(propagate(scene.frames, keyframes))))
    assert all((results[key].labels == scene.truth[key]).all() for key in keys)
    assert errors(results, scene.truth) <= 0.6 * errors_of_copying(keyframes, scene.truth)


@pytest.mark.parametrize("method", [name for name, entry in METHODS.items() if not entry.models])
def test_every_method_honours_strokes(method):
    scene = street()
    results = by_frame(propagate(scene.frames[:4], {0: scene.truth[0]}, strokes={2: dab(0)}, method=method))
    assert (results[2].labels[60:62, 40:50] == 0).all()
    assert (results[2].confidence[60:62, 40:50] == 1).all()


def test_strokes_on_neighbouring_frames_and_on_a_keyframe_all_stay(copying):
    strokes = {0: dab(3, 255, np.uint8), 4: dab(1), 5: dab(VOID), 6: dab(2)}
    results = by_frame(propagate(street().frames, {0: street().truth[0]}, strokes=strokes))
    assert [results[index].labels[60, 45] for index in strokes] == [3, 1, VOID, 2]
    assert (results[0].labels[:60] == street().truth[0][:60]).all()


def test_labels_never_cross_a_cut_and_a_notice_says_so():
    other_shot = [textured(np.random.default_rng(0), SIZE, (60, 150, 70), 15)[..., :3]] * 4
    notices = []
    control = Control(on_notice=notices.append)
    results = by_frame(propagate(street().frames + other_shot, {0: filled(1)}, control=control))
    assert all((result.labels == 1).all() for result in results[:10])
    assert all((results[i].labels == VOID).all() and not results[i].confidence.any() for i in range(10, 14))
    assert "A new shot starts at frame 00010." in notices
    assert any("00010 to 00013 stay void" in notice for notice in notices)


def test_given_cuts_replace_the_search(copying):
    results = by_frame(propagate(street().frames, {0: filled(1), 9: filled(2)}, cuts=iter([3])))
    assert [result.labels[0, 0] for result in results] == [1] * 3 + [2] * 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"keyframes": {}}, "no keyframes"),
        ({"keyframes": {0: filled(1), 10: filled(1)}}, "Keyframe 10 is outside the source, whose frames are 0 to 9"),
        ({"keyframes": {-1: filled(1)}}, "Keyframe -1 is outside"),
        ({"keyframes": {"3": filled(1)}}, "Keyframe '3' is not a frame number"),
        ({"keyframes": {0: filled(1), 9: filled(1).T}}, r"Keyframe 9 has shape \(96, 72\)"),
        ({"keyframes": {0: filled(0.5, float)}}, "float64"),
        ({"keyframes": {0: filled(UNTOUCHED)}}, "no class id"),
        ({"keyframes": {0: np.arange(72 * 96).reshape(SIZE) % 1001}}, "1001 classes"),
        ({"strokes": {12: dab(1)}}, "Touch-up 12 is outside"),
        ({"strokes": {8: dab(1)[:5]}}, "Touch-up 8 has shape"),
        ({"cuts": [40]}, "Cut 40 is outside"),
        ({"cuts": "5"}, "Cuts must be"),
        ({"method": "magic"}, "no method called 'magic'"),
    ],
)
def test_bad_input_is_refused_before_the_first_result(arguments, message):
    with pytest.raises(LabelPropError, match=message):
        next(propagate(street().frames, **{"keyframes": {0: filled(1)}} | arguments))


def test_anchors_are_read_one_span_at_a_time(copying):
    read = []

    class Lazy(UserDict):
        def __getitem__(self, index):
            read.append(index)
            return filled(index)

    index = PaintIndex(10, [0, 4, 9], {key: {1: 1} for key in (0, 4, 9)})
    annotation = Annotation(index, Lazy.fromkeys([0, 4, 9]), {})
    results = propagate_sections(Footage(ArraySource(street().frames)), annotation, list(index.sections(range(10))))
    assert (next(results).index, read) == (1, [0, 4])


def test_progress_rises_to_one_and_cancel_stops_it(copying):
    progress = []
    control = Control(on_progress=progress.append)
    run = partial(propagate, street().frames, {2: street().truth[2]}, strokes={5: dab(0)}, control=control)
    list(run())
    assert np.diff(progress).min() > -1e-9
    assert progress[-1] == 1
    results = run()
    next(results)
    control.cancel.set()
    with pytest.raises(Cancelled):
        next(results)


def test_results_that_wait_for_a_touch_up_do_not_pile_up_in_memory(copying, monkeypatch):
    monkeypatch.setattr(sections, "Spool", partial(Spool, 100_000))
    monkeypatch.setattr(passes, "follow_strokes", lambda task, *_: map(task.base, task.frames))
    noise = np.random.default_rng(0).integers(0, 200, SIZE)

    def peak(length):
        tracemalloc.start()
        assert (
            sum(1 for _ in propagate(street().frames[:1] * length, {0: noise}, strokes={5: dab(900)}, cuts=()))
            == length
        )
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(1000) < peak(100) + 1_000_000


def test_only_the_spans_of_the_wanted_frames_are_worked_on():
    worked_on = []

    def copy(task):
        worked_on.append(task.frames)
        return (FrameResult.certain(index, task.anchors[0].labels) for index in task.frames)

    keyframes = {index: street().truth[index] for index in (0, 3, 6, 9)}
    results = propagate(street().frames, keyframes, method=copy, only=range(5, 7))
    assert sorted(result.index for result in results) == [5, 6]
    assert worked_on == [range(4, 6)]
