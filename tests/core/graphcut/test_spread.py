import cv2
import numpy as np
import pytest

from labelprop_core.labels.arrays import UNTOUCHED
from labelprop_core.labels.result import FrameResult
from labelprop_core.media import ArraySource
from labelprop_core.methods.strokes.spreading import REACH, spread
from labelprop_core.motion import Footage, footage
from labelprop_core.paint.touchup import touch_up
from labelprop_core.propagation import propagate
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import Cancelled
from labelprop_core.scenes.render import textured

SIZE, BALL = (96, 160), 5


def rolling_ball(positions):
    random = np.random.default_rng(0)
    ground, skin = (textured(random, SIZE, colour, 5)[..., :3] for colour in ((80, 120, 110), (200, 80, 60)))
    rows, columns = np.indices(SIZE)
    balls = [np.hypot(rows - 48, columns - x) < 16 for x in positions]
    return [
        np.where(ball[..., None], np.roll(skin, x, 1), ground) for ball, x in zip(balls, positions, strict=True)
    ], balls


def stroke_at(x, class_id=BALL):
    return cv2.line(np.full(SIZE, UNTOUCHED, np.uint16), (x - 8, 45), (x + 8, 51), class_id, 2)


def found(result, ball):
    labelled = result.labels == BALL
    return (labelled & ball).sum() / (labelled | ball).sum()


def missed_ball():
    """Results that know the class from a corner of the frame, but lack the ball; and a touch-up of frame 5."""
    frames, balls = rolling_ball(range(60, 93, 3))
    labels = np.zeros(SIZE, np.uint16)
    labels[:2, :2] = BALL
    results = {index: FrameResult(index, labels[None], np.full((1, *SIZE), 220, np.uint8)) for index in range(11)}
    return Footage(ArraySource(frames)), balls, results, touch_up(frames[5], results[5], stroke_at(75))


@pytest.mark.parametrize("working_pixels", [10**6, 8000])
def test_a_correction_follows_the_motion_both_ways_within_the_span(monkeypatch, tmp_path, working_pixels):
    monkeypatch.setattr(footage, "WORKING_PIXELS", working_pixels)
    monkeypatch.setenv("LABELPROP_CACHE", str(tmp_path))
    clip, balls, results, after = missed_ball()
    changed = list(spread(clip, results[5], after, range(2, 10), results.get))
    assert [result.index for result in changed] == [6, 4, 7, 3, 8, 2, 9]
    assert min(found(result, balls[result.index]) for result in changed) > 0.8
    assert all((result.labels == BALL).sum() == 4 for result in results.values())


def test_it_keeps_other_frames_paint_and_stops_where_there_is_no_result():
    clip, _, results, after = missed_ball()
    del results[3]
    paint = stroke_at(78, 0)
    changed = {each.index: each for each in spread(clip, results[5], after, range(11), results.get, strokes={6: paint})}
    assert min(changed) == 4
    assert (changed[6].labels[paint == 0] == 0).all()


def test_a_touch_up_that_changed_nothing_spreads_nothing():
    clip, _, results, _ = missed_ball()
    assert list(spread(clip, results[5], results[5], range(11), results.get)) == []


def test_it_can_be_cancelled():
    clip, _, results, after = missed_ball()
    control = Control()
    changed = spread(clip, results[5], after, range(11), results.get, control=control)
    next(changed)
    control.cancel.set()
    with pytest.raises(Cancelled):
        next(changed)


def test_a_correction_in_a_span_longer_than_its_reach():
    frames, balls = rolling_ball([80] * (REACH + 5))
    keyframe = np.zeros(SIZE, np.uint16)
    keyframe[:8, :8] = BALL
    results = {each.index: each for each in propagate(frames, {0: keyframe}, strokes={1: stroke_at(80)})}
    assert sorted(results) == list(range(len(frames)))
    assert found(results[1 + REACH], balls[0]) > 0.85
    assert found(results[2 + REACH], balls[0]) == 0


def test_one_stroke_of_a_new_class_tracks_an_object_for_as_long_as_it_is_visible():
    positions = range(-32, 196, 4)
    frames, balls = rolling_ball(positions)
    empty, middle = np.zeros(SIZE, np.uint16), positions.index(80)
    keyframes = {0: empty, len(frames) - 1: empty}
    results = list(propagate(frames, keyframes, strokes={middle: stroke_at(80)}))
    assert sorted(result.index for result in results) == list(range(len(frames)))
    assert balls[middle + REACH + 2].sum() > 500
    for result in results:
        if balls[result.index].sum() > 500:
            assert found(result, balls[result.index]) > 0.8, result.index
        elif not balls[result.index].any():
            assert (result.labels == BALL).sum() < 20, result.index
