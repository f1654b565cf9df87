from functools import cache

import cv2
import numpy as np
import pytest

from labelprop_core.media import ArraySource
from labelprop_core.motion import shots
from labelprop_core.motion.shots import find_cuts
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import Cancelled
from labelprop_core.scenes import street_scene
from labelprop_core.scenes.render import textured

SIZE = (120, 160)


@cache
def street(pace=1):
    return street_scene(12, SIZE, pace=pace).frames


@cache
def wall(colour):
    return cv2.resize(textured(np.random.default_rng(colour), (60, 1200), colour, 14)[..., :3], None, fx=2, fy=2)


def pan(steps, start=0, colour=(150, 110, 80)):
    return [wall(colour)[:, left : left + SIZE[1]] for left in start + np.cumsum(steps)]


def cuts(pictures, **options):
    return find_cuts(ArraySource(pictures), **options)


def test_joins_of_different_clips_are_cuts():
    assert cuts(street() + pan([2] * 9) + street()) == [12, 21]


def test_a_join_of_distant_parts_of_one_scene_is_a_cut_even_between_black_bars():
    frames = pan([2] * 8) + pan([2] * 8, start=900)
    assert cuts(frames) == [8]
    assert cuts([np.pad(frame, ((0, 0), (90, 90), (0, 0))) for frame in frames]) == [8]


def test_a_join_with_footage_of_large_steps_is_a_cut():
    assert cuts(street() + pan([200] * 6, colour=(40, 150, 60))) == [12]


@pytest.mark.parametrize("lit", [range(1), range(5, 6), range(4, 7), range(6, 12), range(11, 12)])
@pytest.mark.parametrize(("gain", "offset"), [(3, 0), (1, 130), (0.15, 0), (0, 255), (0, 0)])
def test_flashes_and_changes_of_exposure_are_not(lit, gain, offset):
    frames = [cv2.convertScaleAbs(frame, None, gain, offset) if i in lit else frame for i, frame in enumerate(street())]
    assert cuts(frames) == []


@pytest.mark.parametrize("hidden", [1, 4])
def test_something_that_hides_the_view_for_a_moment_is_not(hidden):
    assert cuts(street()[:5] + pan([1] * hidden) + street()[5 + hidden :]) == []


@pytest.mark.parametrize("steps", [[1, 1, 1, 1, 70, 1, 1, 1], [1, 1, 1, 30, 90, 150, 90, 30, 1, 1], [200] * 10])
def test_jolts_fast_pans_and_frames_far_apart_are_not(steps):
    assert cuts(pan(steps)) == []


def test_fast_driving_is_not():
    assert cuts(street(pace=12)) == cuts(street(pace=12)[::3]) == []


@pytest.mark.parametrize("size", [(1, 1), (3, 500)])
@pytest.mark.parametrize("length", [1, 2, 6])
def test_tiny_sources(size, length):
    assert cuts([np.full((*size, 3), 40 * index, np.uint8) for index in range(length)]) == []


def test_a_range_is_searched_alone_and_answers_are_cached(monkeypatch):
    frames = pan([1] * 64) + street() + pan([1] * 70)
    asked, is_cut = [], shots._Search.is_cut
    monkeypatch.setattr(shots._Search, "is_cut", lambda search, index: asked.append(index) or is_cut(search, index))
    assert cuts(frames, frames=range(70, 80)) == [76]
    assert asked == list(range(64, 128))
    assert cuts(frames) == [64, 76]
    assert sorted(asked) == list(range(1, len(frames)))


def test_the_search_can_be_cancelled():
    control = Control()
    control.cancel.set()
    with pytest.raises(Cancelled):
        cuts(pan([3] * 4), control=control)
