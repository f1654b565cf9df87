"""Colour histograms, by which an object is known again."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

Histograms: TypeAlias = NDArray[np.float32]  # (..., BINS): pixels by colour

_LEVELS = 8
BINS = _LEVELS**3


def histograms(colours: NDArray[np.uint8], owners: NDArray[np.integer] | int = 0, count: int = 1) -> Histograms:
    """One row for each of `count` owners, from a list of opponent colours, (pixels, 3), and their owners."""
    bins = (colours // (256 // _LEVELS)).astype(np.intp) @ np.array([_LEVELS**2, _LEVELS, 1])
    return np.bincount(owners * BINS + bins, minlength=count * BINS).reshape(count, BINS).astype(np.float32)


def likeness(some: Histograms, others: Histograms) -> NDArray[np.float32]:
    """The Bhattacharyya coefficient of every pair of rows, from 0 to 1: (len(some), len(others))."""
    return _roots(some) @ _roots(others).T


def _roots(rows: Histograms) -> Histograms:
    # Blurring forgives a colour that has only just crossed into the next bin.
    smooth = gaussian_filter(rows.reshape(-1, *[_LEVELS] * 3), (0, 0.6, 0.4, 0.4), mode="nearest").reshape(-1, BINS)
    return np.sqrt(smooth / np.maximum(smooth.sum(1, keepdims=True), 1e-6))
