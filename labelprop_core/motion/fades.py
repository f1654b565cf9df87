"""Finding fades through black or white that lead to another scene."""

from itertools import takewhile
from typing import NamedTuple

import cv2
import numpy as np

from ..labels.arrays import Picture
from .likeness import RELATED, RESUMED, STANDS_OUT, colour_change, without_bars
from .thumbnails import BLANK_CONTRAST, Thumbnail, Thumbnails

_BLACK, _WHITE = 32, 220
LONGEST_RAMP = 45  # frames that a picture takes to fade out, or in
_GLIMPSE = 4  # frames: a faint picture may show for this long between blank ones
_OTHER_COLOURS, _OTHER_COLOURS_IF_UNSTEADY = 0.4, 0.75


class _Ramp(NamedTuple):
    """On one side of a fade, the nearest frames with a fifth, a half, and nearly all of the scene's contrast."""

    faint: int
    half: int
    clear: int


def ends_fade(thumbnails: Thumbnails, index: int) -> bool:
    """Whether this frame follows black or white ones, and the scene that comes back is not the one that went."""

    def is_blank(frame: int) -> bool:
        return thumbnails[frame].is_blank

    def shows_scene(outward: range) -> bool:
        return not any(map(is_blank, outward[: _GLIMPSE + 1]))

    frames = thumbnails.frames
    if not (is_blank(index - 1) and shows_scene(frames[index:])):
        return False
    last = next((frame for frame in reversed(frames[:index]) if shows_scene(frames[frame::-1])), None)
    if last is None:
        return False
    out, back = (
        _ramp(thumbnails, list(takewhile(lambda frame: not is_blank(frame), outward[:LONGEST_RAMP])))
        for outward in (frames[last::-1], frames[index:])
    )
    shades = [thumbnails[frame].shadows for frame in (last + 1, (last + 1 + index) // 2, index - 1)]
    brightest = min(_WHITE, max(thumbnails[ramp.clear].highlights for ramp in (out, back)) - BLANK_CONTRAST)
    if all(_BLACK < shade < brightest for shade in shades):
        return False  # a plain wall, perhaps
    if any(thumbnails.likeness(*pair) > RELATED for pair in [(last, index), *zip(out, back, strict=True)]):
        return False
    return _outlasts_gap(thumbnails, out, back) or _changes_colours(thumbnails, out, back)


def _ramp(thumbnails: Thumbnails, outward: list[int]) -> _Ramp:
    contrasts = np.array([thumbnails[frame].contrast for frame in outward])
    return _Ramp(*(outward[np.argmax(contrasts >= share * contrasts.max())] for share in (0.2, 0.5, 0.85)))


def _outlasts_gap(thumbnails: Thumbnails, out: _Ramp, back: _Ramp) -> bool:
    """Whether a scene changes so slowly that it would have been recognised, had it gone on behind the blank frames."""
    gap = back.faint - out.faint
    pairs = thumbnails.existing([(out.faint - gap, out.faint), (back.faint, back.faint + gap)])
    return bool(pairs) and all(thumbnails.likeness(*pair) > RESUMED for pair in pairs)


def _changes_colours(thumbnails: Thumbnails, out: _Ramp, back: _Ramp) -> bool:
    """Whether the colours change more than they do in as many frames on either side."""

    def change(*pair: int) -> float:
        return colour_change(*(_at_even_contrast(thumbnails[frame]) for frame in pair))

    before, after = out.clear, back.clear
    steps = {int(step) for step in np.geomspace(1, after - before, 8).round()}
    sides = [[(before - step, before) for step in steps], [(after, after + step) for step in steps]]
    sides = [thumbnails.existing(side) for side in sides]
    usual = max((change(*pair) for side in sides for pair in side), default=0)
    near = [[pair for pair in side if pair[1] - pair[0] <= _GLIMPSE] for side in sides]
    # Footage of large steps can meet other colours at any time.
    steady = any(side and all(thumbnails.likeness(*pair) > RESUMED for pair in side) for side in near)
    least = _OTHER_COLOURS if steady else _OTHER_COLOURS_IF_UNSTEADY
    return min(change(before, after), change(out.faint, back.faint)) > max(least, STANDS_OUT * usual)


def _at_even_contrast(thumbnail: Thumbnail) -> Picture:
    """The picture with the fade undone, whichever shade it goes to. Black bars are cut off."""
    inside = without_bars(thumbnail.picture)[0]
    stretched = 30 + (cv2.resize(inside, thumbnail.picture.shape[1::-1]) - thumbnail.shadows) * 170 / max(
        thumbnail.contrast, 1
    )
    return stretched.clip(10, 255).astype(np.uint8)
