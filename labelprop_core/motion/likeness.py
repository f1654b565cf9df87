"""Comparing thumbnails of frames in ways that motion and changes of light leave alone."""

from functools import reduce
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Picture
from .flow import dis_flow, warped

Grey: TypeAlias = NDArray[np.uint8]  # (height, width)
Detail: TypeAlias = NDArray[np.float32]  # (height, width), band-passed, around zero

_THUMBNAIL = 128, 96  # width, height

SAME_LAYOUT = 0.6  # of `layout_likeness`
RELATED = 0.45  # of `likeness`: below it, motion explains nothing
RESUMED = 0.55  # above it, two frames show one scene
CONTINUOUS = 0.7  # above it, they follow each other in steady footage
STANDS_OUT = 1.4  # times the usual `colour_change`


def make_thumbnail(picture: Picture) -> Picture:
    """Sampled and then averaged, which costs the same at any size."""
    sampled = cv2.resize(picture, (2 * _THUMBNAIL[0], 2 * _THUMBNAIL[1]))
    return cv2.resize(sampled, _THUMBNAIL, interpolation=cv2.INTER_AREA)


def _is_blank(picture: Picture) -> bool:
    """All one shade, or mostly burnt out."""
    return bool(picture.std() < 2 or (picture > 250).mean() > 0.7)


def without_bars(*pictures: Picture) -> list[Picture]:
    """The pictures without a black surround that they share."""
    lit = cv2.cvtColor(reduce(np.maximum, pictures), cv2.COLOR_RGB2GRAY) > 8
    left, top, width, height = cv2.boundingRect(lit.view(np.uint8))
    if min(width, height) < 24:
        return list(pictures)
    return [picture[top + 1 : top + height - 1, left + 1 : left + width - 1] for picture in pictures]


def _greys(first: Picture, second: Picture) -> list[Grey]:
    """Both pictures in ranks of brightness, which exposure does not change."""
    return [cv2.equalizeHist(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)) for picture in without_bars(first, second)]


def _detail(grey: Grey) -> Detail:
    """Fine structure, at about the same strength everywhere."""
    values = grey.astype(np.float32)
    detail = cv2.GaussianBlur(values, (5, 5), 0.8) - cv2.GaussianBlur(values, (15, 15), 3)
    return detail / np.sqrt(cv2.blur(detail * detail, (11, 11)) + 16)


def _correlation(first: Detail, second: Detail) -> float:
    """Over the places where both show detail, so that burnt-out areas have no say. NaN if there are few."""
    both = (cv2.blur(first * first, (7, 7)) > 0.02) & (cv2.blur(second * second, (7, 7)) > 0.02)
    if both.mean() < 0.15:
        return np.nan
    first, second = first[both], second[both]
    return float(first @ second / np.sqrt((first @ first) * (second @ second) + 1e-6))


def layout_likeness(first: Picture, second: Picture) -> float:
    """A quick, coarse comparison that clears ordinary frames."""
    coarse = (cv2.resize(grey, (32, 24), interpolation=cv2.INTER_AREA) for grey in _greys(first, second))
    return _correlation(*map(_detail, coarse))


def likeness(first: Picture, second: Picture) -> float:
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
        scores.append(np.minimum(score - 0.3 * lost**2, CONTINUOUS if lost > 0.25 else 1))
    return float(np.fmax.reduce(scores))


def _pan(detail: Detail, other: Detail) -> NDArray[np.int64]:
    """The (x, y) shift that matches best, up to 70% of the width and half the height."""
    height, width = detail.shape
    x, y = int(0.7 * width), height // 2
    products, overlap = (
        cv2.matchTemplate(np.pad(shifted, ((y, y), (x, x))), still, cv2.TM_CCORR)
        for shifted, still in ((other, detail), (np.ones_like(other), np.ones_like(detail)))
    )
    return np.subtract(cv2.minMaxLoc(products / overlap**0.75)[3], (x, y))


def colour_change(first: Picture, second: Picture) -> float:
    """The distance, from 0 to 1, between the pictures' colours once their exposure is evened out."""
    histograms = []
    for picture in without_bars(first, second):
        lab = cv2.cvtColor(cv2.convertScaleAbs(picture, alpha=110 / (picture.mean() + 1)), cv2.COLOR_RGB2Lab)
        histograms.append(cv2.calcHist([lab], [0, 1, 2], None, [6, 16, 16], [0, 256, 68, 196, 68, 196]))
    return cv2.compareHist(*histograms, cv2.HISTCMP_BHATTACHARYYA)
