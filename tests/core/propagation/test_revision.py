import numpy as np
import pytest

from labelprop_core import FrameResult
from labelprop_core.labels.arrays import areas_of
from labelprop_core.labels.sections import PaintIndex
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.paint.touchup import touch_up
from labelprop_core.propagation import Annotation, Edit, first_look, revise
from tests.scenes import BALL, GROUND, iou, rolling_ball, run, stroke_at

SIZE = (400, 560)


def annotation_of(length, keyframes, strokes):
    areas = {index: areas_of(paint) for index, paint in (keyframes | strokes).items()}
    return Annotation(PaintIndex(length, keyframes, areas), keyframes, strokes)


@pytest.fixture(scope="module")
def missed_ball():
    frames, truth = rolling_ball(range(200, 265, 4), SIZE)
    keyframes = {key: np.where(truth[key] == BALL, truth[key][40, 0], truth[key]) for key in (0, 16)}
    return frames, truth, keyframes, run(frames, keyframes)


def revised(frames, annotation, edit, before):
    changed = list(revise(Footage(ArraySource(frames)), annotation, edit, before.__getitem__, range(len(frames))))
    return before | {result.index: result for result in (edit.after, *changed)}, [result.index for result in changed]


def assert_agree(results, others):
    assert min((result.labels == others[index].labels).mean() for index, result in results.items()) > 0.998


def test_a_small_stroke_is_carried_outwards_as_a_whole_run_would(missed_ball):
    frames, truth, keyframes, before = missed_ball
    strokes = {8: stroke_at(232, size=SIZE)}
    edit = Edit(before[8], touch_up(frames[8], before[8], strokes[8]))
    results, order = revised(frames, annotation_of(17, keyframes, strokes), edit, before)
    assert edit.is_local
    assert {7, 9} <= set(order[:3])
    assert min(iou(results[index].labels, truth[index]) for index in range(1, 16)) > 0.8
    assert_agree(results, run(frames, keyframes, strokes=strokes))


@pytest.mark.parametrize("keys", [(0,), (0, 16)])
def test_a_small_edit_to_a_keyframe_settles_as_a_whole_run_would(missed_ball, keys):
    frames, truth, missed, _ = missed_ball
    old = {key: truth[key] for key in keys} | {0: missed[0]}
    new, before = old | {0: truth[0]}, run(frames, old)
    edit = Edit(before[0], FrameResult.certain(0, truth[0]))
    results, _ = revised(frames, annotation_of(17, new, {}), edit, before)
    assert min(iou(results[index].labels, truth[index]) for index in range(17)) > 0.8
    assert_agree(results, run(frames, new))


def test_a_large_edit_gets_a_preview_of_five_frames(missed_ball):
    frames, _, keyframes, before = missed_ball
    labels = keyframes[0].copy()
    labels[200:300, 100:300] = BALL
    edit = Edit(before[0], FrameResult.certain(0, labels))
    assert not edit.is_local
    assert revised(frames, annotation_of(17, keyframes | {0: labels}, {}), edit, before)[1] == [1, 2, 3, 4, 5]


def test_an_edit_that_changed_nothing_changes_nothing(missed_ball):
    frames, _, keyframes, before = missed_ball
    annotation = annotation_of(17, keyframes, {8: stroke_at(50, GROUND, 300, size=SIZE)})
    assert revised(frames, annotation, Edit(before[8], before[8]), before)[1] == []


def test_a_first_look_reaches_a_far_frame_in_a_few_steps():
    frames, truth = rolling_ball([40 + step for step in range(60)])
    results = list(first_look(Footage(ArraySource(frames)), annotation_of(60, {0: truth[0]}, {}), 40))
    assert [result.index for result in results] == [10, 20, 30, 40]
    assert iou(results[-1].labels, truth[40]) > 0.8
