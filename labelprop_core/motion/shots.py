"""Finding where one shot ends and another begins.

A false cut leaves frames void, so a big change is not enough. The frames on the two sides must have nothing in common
that motion or a change of light explains, and the break must stand out from the footage around it.
"""

from contextlib import closing
from functools import lru_cache, partial
from typing import TypeAlias

import cv2
import numpy as np

from ..labels.arrays import Array, Picture
from ..media import Source
from ..runtime.cache import ArrayCache
from ..runtime.control import Control
from .flow import dis_flow, warped

Pair: TypeAlias = tuple[int, int]  # frame numbers

_THUMBNAIL = 128, 96  # width, height
_CHUNK = 64  # frames whose cuts are cached together
_LONGEST_INTERRUPTION = 5  # frames that a flash or a wiper may hide

_SAME_LAYOUT = 0.6
_RELATED = 0.45
_RESUMED = 0.55
_CONTINUOUS = 0.7
_OTHER_COLOURS = 0.5


def find_cuts(source: Source, control: Control | None = None, frames: range | None = None) -> list[int]:
    """The first frame of every shot but the first, among `frames` or in the whole source. Answers are cached."""
    control, cache, search = control or Control(), ArrayCache(), _Search(source)
    frames = range(len(source)) if frames is None else frames

    def cuts_from(start: int, part: Control) -> Array:
        found, chunk = [], range(max(start, 1), min(start + _CHUNK, len(source)))
        with closing(source.read(chunk)) as pictures:
            for done, (index, _) in enumerate(zip(chunk, pictures, strict=True)):
                part.advance_to(done / len(chunk))
                if search.is_cut(index):
                    found.append(index)
        return np.array(found, np.int64)

    cuts: list[int] = []
    starts = range(frames.start - frames.start % _CHUNK, frames.stop, _CHUNK)
    for done, start in enumerate(starts):
        part = control.part(done / len(starts), (done + 1) / len(starts))
        cuts += cache.get(f"{source.fingerprint[:32]}-cuts1-{start}", partial(cuts_from, start, part)).tolist()
        part.advance_to(1)
    return [cut for cut in cuts if cut in frames]


class _Search:
    def __init__(self, source: Source) -> None:
        self._frames = range(len(source))
        self._thumbnail = thumbnail = lru_cache(32)(lambda index: _thumbnail(source[index]))
        self._likeness = lru_cache(64)(lambda first, second: _likeness(thumbnail(first), thumbnail(second)))

    def is_cut(self, index: int) -> bool:
        if _layout_likeness(self._thumbnail(index - 1), self._thumbnail(index)) > _SAME_LAYOUT:
            return False
        # A likeness that cannot be told is NaN, which counts against a cut in every comparison.
        if not self._likeness(index - 1, index) < _RELATED:
            return False
        before, after = (
            self._pairs([(other - 1, other) for other in side])
            for side in ((index - 1, index - 2), (index + 1, index + 2))
        )
        if not (before and after):
            return False
        gaps = range(_LONGEST_INTERRUPTION + 1)
        across = self._pairs([pair for gap in gaps for pair in ((index - 1, index + gap), (index - 1 - gap, index))])
        steady = [all(self._likeness(*pair) > _CONTINUOUS for pair in side) for side in (before, after)]
        # Footage of large steps is never steady, so a join with it must show in the colours.
        if not (all(steady) or (any(steady) and self._colours_jump(across, before + after))):
            return False
        return not any(self._likeness(*pair) > _RESUMED for pair in across)

    def _pairs(self, pairs: list[Pair]) -> list[Pair]:
        return [pair for pair in pairs if pair[0] in self._frames and pair[1] in self._frames]

    def _colours_jump(self, across: list[Pair], around: list[Pair]) -> bool:
        jumps, usual = ([_colour_change(*map(self._thumbnail, pair)) for pair in pairs] for pairs in (across, around))
        return min(jumps) > max(_OTHER_COLOURS, 1.4 * max(usual))


def _thumbnail(picture: Picture) -> Picture:
    """Sampled and then averaged, which costs the same at any size."""
    sampled = cv2.resize(picture, (2 * _THUMBNAIL[0], 2 * _THUMBNAIL[1]))
    return cv2.resize(sampled, _THUMBNAIL, interpolation=cv2.INTER_AREA)


def _is_blank(picture: Picture) -> bool:
    """All one shade, or mostly burnt out."""
    return bool(picture.std() < 2 or (picture > 250).mean() > 0.7)


def _without_bars(first: Picture, second: Picture) -> list[Picture]:
    """Both pictures without a black surround that they share."""
    lit = cv2.cvtColor(cv2.max(first, second), cv2.COLOR_RGB2GRAY) > 8
    left, top, width, height = cv2.boundingRect(lit.view(np.uint8))
    if min(width, height) < 24:
        return [first, second]
    return [picture[top + 1 : top + height - 1, left + 1 : left + width - 1] for picture in (first, second)]


def _greys(first: Picture, second: Picture) -> list[Array]:
    """Both pictures in ranks of brightness, which exposure does not change."""
    return [cv2.equalizeHist(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)) for picture in _without_bars(first, second)]


def _detail(grey: Array) -> Array:
    """Fine structure, at about the same strength everywhere."""
    values = grey.astype(np.float32)
    detail = cv2.GaussianBlur(values, (5, 5), 0.8) - cv2.GaussianBlur(values, (15, 15), 3)
    return detail / np.sqrt(cv2.blur(detail * detail, (11, 11)) + 16)


def _correlation(first: Array, second: Array) -> float:
    """Over the places where both show detail, so that burnt-out areas have no say. NaN if there are few."""
    both = (cv2.blur(first * first, (7, 7)) > 0.02) & (cv2.blur(second * second, (7, 7)) > 0.02)
    if both.mean() < 0.15:
        return np.nan
    first, second = first[both], second[both]
    return float(first @ second / np.sqrt((first @ first) * (second @ second) + 1e-6))


def _layout_likeness(first: Picture, second: Picture) -> float:
    """A quick, coarse comparison that clears ordinary frames."""
    coarse = (cv2.resize(grey, (32, 24), interpolation=cv2.INTER_AREA) for grey in _greys(first, second))
    return _correlation(*map(_detail, coarse))


def _likeness(first: Picture, second: Picture) -> float:
    """How well motion explains one picture by the other: about 0.2 by chance, and 0.9 for frames of a video."""
    if _is_blank(first) or _is_blank(second):
        return np.nan
    grey, other = _greys(first, second)
    height, width = grey.shape
    # Coarse structure survives the blur of a fast pan.
    coarse = (
        _detail(cv2.resize(each, (width // 3, height // 3), interpolation=cv2.INTER_AREA)) for each in (grey, other)
    )
    scores = []
    for right, down in {(0, 0), tuple(3 * _pan(*coarse))}:
        here = grey[max(-down, 0) : height - max(down, 0), max(-right, 0) : width - max(right, 0)]
        there = other[max(down, 0) : height - max(-down, 0), max(right, 0) : width - max(-right, 0)]
        flow = cv2.GaussianBlur(dis_flow(here, there), (0, 0), 3)  # flow that bends freely would match anything
        score = _correlation(_detail(here), warped(_detail(there), flow))
        # A small overlap matches by luck more easily. A fast pan is never steady: its next step may lose all overlap.
        lost = 1 - here.size / grey.size
        scores.append(np.minimum(score - 0.3 * lost**2, _CONTINUOUS if lost > 0.25 else 1))
    return float(np.fmax.reduce(scores))


def _pan(detail: Array, other: Array) -> Array:
    """The (x, y) shift that matches best, up to 70% of the width and half the height."""
    height, width = detail.shape
    x, y = int(0.7 * width), height // 2
    products, overlap = (
        cv2.matchTemplate(np.pad(shifted, ((y, y), (x, x))), still, cv2.TM_CCORR)
        for shifted, still in ((other, detail), (np.ones_like(other), np.ones_like(detail)))
    )
    return np.subtract(cv2.minMaxLoc(products / overlap**0.75)[3], (x, y))


def _colour_change(first: Picture, second: Picture) -> float:
    """The distance, from 0 to 1, between the pictures' colours once their exposure is evened out."""
    histograms = []
    for picture in _without_bars(first, second):
        lab = cv2.cvtColor(cv2.convertScaleAbs(picture, alpha=110 / (picture.mean() + 1)), cv2.COLOR_RGB2Lab)
        histograms.append(cv2.calcHist([lab], [0, 1, 2], None, [6, 16, 16], [0, 256, 68, 196, 68, 196]))
    return cv2.compareHist(*histograms, cv2.HISTCMP_BHATTACHARYYA)
