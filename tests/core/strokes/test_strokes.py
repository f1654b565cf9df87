import cv2
import numpy as np
import pytest

from labelprop_core import UNTOUCHED, VOID
from labelprop_core.labels import sections
from labelprop_core.runtime import parallel
from labelprop_core.scenes import street_scene
from tests.scenes import BALL, GROUND, SIZE, WALL, errors, iou, rolling_ball, run, stroke_at, texture


def scribbled(x=None):
    strokes = np.full(SIZE, UNTOUCHED, np.uint16)
    strokes[10:12, 10:150], strokes[86:88, 10:150] = WALL, GROUND
    return strokes if x is None else stroke_at(x, strokes=strokes)


def without_ball(truth):
    """A keyframe that has the class in a corner, but not on the ball."""
    labels = np.where(truth == BALL, np.uint16(GROUND), truth)
    labels[:8, :8] = BALL
    return labels


@pytest.mark.parametrize("method", ["fused", "guided"])
def test_a_correction_has_no_fixed_reach(method):
    frames, truth = rolling_ball(range(40, 120, 2))
    keyframes = {0: without_ball(truth[0])}
    assert iou(run(frames, keyframes, method=method)[39].labels, truth[39]) < 0.1
    results = run(frames, keyframes, strokes={3: stroke_at(46)}, method=method)
    assert min(iou(results[index].labels[8:], truth[index][8:]) for index in range(1, 40)) > 0.8


def test_one_stroke_of_a_new_class_tracks_an_object_for_as_long_as_it_is_visible():
    positions = range(-32, 196, 4)
    frames, truth = rolling_ball(positions)
    results = run(frames, {0: truth[0], len(frames) - 1: truth[-1]}, strokes={positions.index(80): stroke_at(80)})
    for index, labels in enumerate(truth):
        if (labels == BALL).sum() > 500:
            assert iou(results[index].labels, labels) > 0.8, index
        elif BALL not in labels:
            assert (results[index].labels == BALL).sum() < 20, index


def test_strokes_alone_label_the_whole_shot():
    frames, truth = rolling_ball(range(40, 120, 4))
    results = run(frames, strokes={7: scribbled(68)})
    assert errors(results, truth) < 0.02
    assert min(iou(result.labels, truth[index]) for index, result in results.items()) > 0.8
    assert results[7].confidence[scribbled(68) == UNTOUCHED].max() < 1


def test_a_later_stroke_puts_an_earlier_scribbled_frame_right():
    frames, truth = rolling_ball(range(40, 120, 4))
    assert BALL not in run(frames, strokes={2: scribbled()})[2].labels
    assert iou(run(frames, strokes={2: scribbled(), 15: stroke_at(100)})[2].labels, truth[2]) > 0.8


def test_one_object_on_empty_frames_is_tracked_and_the_rest_stays_void():
    frames, truth = rolling_ball(range(40, 120, 4))
    for index, result in run(frames, strokes={5: stroke_at(60)}).items():
        assert set(np.unique(result.labels)) == {BALL, VOID}
        assert iou(result.labels, truth[index]) > 0.8


def test_a_selection_is_painted_exactly_and_counts_on_other_frames():
    frames, truth = rolling_ball(range(60, 100, 4))
    half = (truth[4] == BALL) & (np.arange(SIZE[0])[:, None] < 58)
    keyframes, strokes = {0: without_ball(truth[0])}, {4: np.where(half, BALL, UNTOUCHED).astype(np.uint16)}
    results = run(frames, keyframes, strokes=strokes, selections={4: half})
    assert np.array_equal(results[4].labels[8:] == BALL, half[8:])
    assert (results[8].labels[np.roll(half, 16, 1)] == BALL).mean() > 0.8
    assert iou(run(frames, keyframes, strokes=strokes)[4].labels[8:], truth[4][8:]) > 0.8


def test_a_class_from_three_keyframes_ago_is_known_when_it_comes_back():
    frames, truth = rolling_ball([80, *[-50] * 7, *range(-20, 100, 10)])
    results = run(frames, {key: truth[key] for key in (0, 2, 4, 6)})
    assert iou(results[19].labels, truth[19]) > 0.8


def test_a_late_scribble_changes_only_what_it_is_about():
    scene = street_scene(13, (180, 320))
    keyframes = {0: scene.truth[0], 12: scene.truth[12]}
    before = run(scene.frames, keyframes)
    strokes = cv2.line(
        np.full((180, 320), UNTOUCHED, np.uint16), (150, 160), (165, 162), int(scene.truth[6][170, 3]), 2
    )
    for index, result in run(scene.frames, keyframes, strokes={6: strokes}).items():
        assert (result.labels != before[index].labels)[:90].sum() == 0


def test_a_frames_result_depends_neither_on_the_frames_asked_for_nor_on_the_threads(monkeypatch):
    monkeypatch.setattr(sections, "_LONGEST", 8)
    positions = range(30, 130, 4)
    frames, truth = rolling_ball(positions)
    paint = {"keyframes": {0: without_ball(truth[0])}, "strokes": {i: stroke_at(positions[i]) for i in (3, 9, 10, 18)}}
    whole = run(frames, **paint)
    assert sorted(whole) == list(range(25))
    monkeypatch.setattr(parallel, "thread_count", lambda: 5)
    for only in (range(1, 3), range(5, 12), range(14, 16), range(22, 25)):
        part = run(frames, **paint, only=only)
        assert sorted(part) == list(only)
        assert all(np.array_equal(part[index].levels, whole[index].levels) for index in only)


@pytest.mark.parametrize("size", [(1, 2), (3, 50), (50, 2), (17, 33)])
@pytest.mark.parametrize("with_keyframe", [False, True])
def test_tiny_frames(size, with_keyframe):
    strokes = np.full(size, UNTOUCHED, np.uint16)
    strokes[0, 0], strokes[-1, -1] = 1, 2
    keyframes = {0: np.ones(size, np.uint16)} if with_keyframe else {}
    results = run([texture(size, (100, 100, 100))] * 5, keyframes, strokes={1: strokes, 3: strokes})
    assert sorted(results) == list(range(5))
    assert (results[3].labels[0, 0], results[3].labels[-1, -1]) == (1, 2)
