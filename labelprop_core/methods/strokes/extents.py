"""Two guesses at how far a frame's strokes reach, as evidence for its completion."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve

from ...features.topk import (
    TopK,
    classes_of,
    labels_of,
    probabilities_of,
    resize_topk,
    topk_from_labels,
    topk_from_planes,
)
from ...graphcut.expansion import Energy, minimise
from ...labels.arrays import Colours
from ...paint.nearest_classes import Seeds
from ..fused.appearance import colour_planes

_CELLS, _MOST_STROKED_CELLS = 2500, 500
_SHARPNESS, _RIDGE = 3, 0.1
_REACH, _FAR_WEIGHT = 0.2, 0.4  # in diagonals; and what likeness counts for far beyond that
_CUT_PIXELS = 12_000
_SMOOTHNESS, _LEAST_SMOOTHNESS, _FLOOR = 9, 0.5, 0.03


def colour_features(colours: Colours) -> NDArray[np.float32]:
    """Colour and texture on a coarse grid, for want of pretrained features."""
    scale = min((_CELLS / colours[..., 0].size) ** 0.5, 1)
    size = [max(round(side * scale), 1) for side in colours.shape[1::-1]]
    blurred = cv2.split(colour_planes(colours))[3:]
    planes = np.dstack([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in blurred]).astype(np.float32)
    return planes / (planes.std((0, 1)) + 4)


def corrected(shown: TopK, seeds: Seeds, size: tuple[int, ...], features: NDArray[np.float32], classes: int) -> TopK:
    """`shown`, with each stroke's correction passed on to what is like it and near it, by a Gaussian process.

    `seeds` lie in a picture of `size`. The result has the grid of `features`, (rows, columns, channels).
    """
    rows, columns = features.shape[:2]
    prior, cells = np.zeros((rows * columns, classes), np.float32), np.arange(rows * columns)
    for entries in resize_topk(shown, (rows, columns)).reshape(len(cells), -1).T:
        prior[cells, classes_of(entries)] += probabilities_of(entries)
    under = seeds.rows * rows // size[0] * columns + seeds.columns * columns // size[1]
    painted = np.bincount(under * classes + seeds.classes, minlength=prior.size).reshape(prior.shape)
    stroked = np.flatnonzero(painted.any(1))
    if len(stroked := stroked[:: len(stroked) // _MOST_STROKED_CELLS + 1]):
        vectors = features.reshape(len(cells), -1) - features.mean((0, 1))
        vectors /= np.sqrt(2 * np.square(vectors).sum(1).mean() / _SHARPNESS) + 1e-6
        places = np.indices((rows, columns), np.float32).reshape(2, -1).T / np.float32(_REACH * np.hypot(rows, columns))
        kernel = _gaussian(vectors, stroked) * (_FAR_WEIGHT + (1 - _FAR_WEIGHT) * _gaussian(places, stroked))
        errors = painted[stroked] / painted[stroked].sum(1, keepdims=True) - prior[stroked]
        prior += kernel @ solve(kernel[stroked] + _RIDGE * np.eye(len(stroked)), errors, assume_a="pos")
    return topk_from_planes(prior.clip(0, 1).T.reshape(classes, rows, columns))


def _gaussian(vectors: NDArray[np.float32], some: NDArray[np.intp]) -> NDArray[np.float32]:
    squares = np.square(vectors).sum(1)
    return np.exp((2 * vectors @ vectors[some].T - squares[:, None] - squares[some]).clip(-30, 0))


def cut_into_regions(topk: TopK, seeds: Seeds, colours: Colours) -> TopK:
    """The classes after a graph cut that keeps to the strokes, and allows borders hardly anywhere but at edges."""
    scale = min((_CUT_PIXELS / colours[..., 0].size) ** 0.5, 1)
    height, width = (max(round(side * scale), 1) for side in colours.shape[:2])
    entries = np.moveaxis(resize_topk(topk, (height, width)), 2, 0)
    small = cv2.resize(colours, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32)
    gaps = np.array([np.abs(np.diff(small, axis=axis, append=small.take([-1], axis))).sum(2) for axis in (1, 0)])
    weights = _LEAST_SMOOTHNESS + _SMOOTHNESS * np.exp(-gaps / (gaps.mean() + 2))
    labels, fixed = labels_of(resize_topk(topk, (height, width))), np.zeros((height, width), bool)
    places = seeds.rows * height // len(colours), seeds.columns * width // colours.shape[1]
    labels[places], fixed[places] = seeds.classes, True
    energy = Energy(classes_of(entries), -np.log(probabilities_of(entries) + _FLOOR), -np.log(_FLOOR), weights)
    return topk_from_labels(minimise(energy, labels, fixed=fixed, sweeps=1), (height, width))
