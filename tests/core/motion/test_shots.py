from functools import cache

import cv2
import numpy as np
import pytest

from labelprop_core.media import ArraySource
from labelprop_core.motion import shots, thumbnails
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


def ramp(length, still=8):
    """From 0 to 1 over `length` frames, shaped to weigh whole frames."""
    return np.r_[np.zeros(still), np.arange(1, length + 1) / (length + 1), np.ones(still)][:, None, None, None]


@cache
def _drive(length):
    return street_scene(length, SIZE).frames


def drive(length):
    return np.array(_drive(length))


def dissolve(first, second, shares):
    return list((first * (1 - shares) + second * shares).round().astype(np.uint8))


def fade(first, second, length, held, shade):
    """The first of two equally long clips fades out in its first half, and the second fades in."""
    gains = np.concatenate([1 - ramp(length)[:-8], np.zeros((held, 1, 1, 1)), ramp(length)[8:]])
    return dissolve(shade, np.concatenate([first[: len(first) // 2], second[len(first) // 2 :]]), gains)


@pytest.mark.parametrize("bars", [0, 25])
@pytest.mark.parametrize("length", [1, 2, 5, 15, 30, 60])
def test_a_dissolve_is_one_cut_near_its_middle(length, bars):
    frames = dissolve(drive(length + 16), np.array(pan([2] * (length + 16))), ramp(length))
    (cut,) = cuts([np.pad(frame, ((bars, bars), (0, 0), (0, 0))) for frame in frames])
    assert abs(cut - (8 + length / 2)) <= 1 + length / 5


@pytest.mark.parametrize("start", [40, 47, 48, 49, 56])
def test_a_dissolve_at_the_end_of_a_cached_chunk_is_found_once(start):
    shares = np.concatenate([np.zeros((start, 1, 1, 1)), ramp(15)])
    first, second = (np.array(pan([2] * len(shares), colour=colour)) for colour in ((150, 110, 80), (60, 90, 170)))
    frames = dissolve(first, second, shares)
    (cut,) = cuts(frames, frames=range(64, len(frames))) + cuts(frames, frames=range(64))
    assert abs(cut - (start + 15)) <= 2


def test_blended_frames_within_one_scene_are_not():
    frames = drive(12)
    frames[1::2] = (frames[::2] // 2 + frames[[2, 4, 6, 8, 10, 11]] // 2).astype(np.uint8)
    assert cuts(list(frames)) == []


@pytest.mark.parametrize("shade", [0, 255])
@pytest.mark.parametrize(("length", "held"), [(0, 3), (3, 1), (10, 4), (25, 30)])
def test_a_fade_is_a_cut_only_if_another_scene_comes_back(length, held, shade):
    count = 16 + 2 * length + held
    one, other = drive(count), np.array(pan([2] * count))
    (cut,) = cuts(fade(one, other, length, held, shade))
    assert 8 + length + held <= cut <= 8 + length + held + length / 3
    assert cuts(fade(one, one, length, held, shade)) == cuts(fade(other, other, length, held, shade)) == []


def test_a_bird_that_turns_before_a_paling_sky_is_not():
    frames = []
    for when in np.linspace(0, 1, 40):
        sky = np.array([20, 90, 170]) + when * np.array([90, 70, 30]) + 30 * ROWS + np.zeros((*SIZE, 3))
        bird = (int(50 + 50 * when), 50), (int(6 + 18 * abs(2 * when - 1)), 6), 180 * when
        frames.append(cv2.ellipse(sky.astype(np.uint8), *bird, 0, 360, (250, 250, 250), -1))
    assert cuts(frames) == []


def test_fading_in_at_the_start_and_out_at_the_end_is_not():
    assert cuts(dissolve(0, drive(28), np.concatenate([ramp(6, 4), 1 - ramp(6, 4)]))) == []


def swell(when):
    return np.sin(np.pi * when)


ROWS = np.linspace(0, 1, SIZE[0])[:, None, None]
TROUBLES = {
    "exposure": lambda frame, when, rng: frame * (0.6 if 0.3 < when < 0.8 else 1),
    "glare": lambda frame, when, rng: frame + (255 - frame) * 0.6 * swell(when) * (1 - ROWS),
    "white balance": lambda frame, when, rng: frame * (1 + swell(when) * np.array([0.2, 0, -0.3])),
    "flicker": lambda frame, when, rng: frame * (1 + 0.12 * np.sin(8 * ROWS + rng.uniform(0, 7))),
    "dark": lambda frame, when, rng: rng.normal(0.3 * frame, 3),
    "wiper": lambda frame, when, rng: frame * (abs(np.arange(SIZE[1]) - (when - 0.3) * 900) > 8)[:, None],
    "tunnel": lambda frame, when, rng: rng.normal(frame * max(0.2, 1 - 1.5 * swell(when)), 1),
    "grey": lambda frame, when, rng: frame if when < 0.3 else np.repeat(frame.mean(2, keepdims=True), 3, 2),
}


@pytest.mark.parametrize("trouble", TROUBLES)
def test_changing_light_neither_makes_nor_hides_a_cut(trouble):
    def troubled(frames):
        rng, times = np.random.default_rng(0), np.linspace(0, 1, len(frames))
        changed = [TROUBLES[trouble](frame.astype(float), when, rng) for frame, when in zip(frames, times, strict=True)]
        return list(np.clip(changed, 0, 255).astype(np.uint8))

    assert cuts(troubled(drive(30))) == cuts(troubled(pan([25] * 30))) == []
    assert cuts(troubled(street() + pan([2] * 18))) == [12]
    assert cuts(troubled(dissolve(drive(30), np.array(pan([2] * 30)), ramp(2, 14)))) == [15]


def test_ordinary_frames_need_no_optical_flow(monkeypatch):
    monkeypatch.setattr(thumbnails, "likeness", None)
    assert cuts(list(drive(40))) == []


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
