"""Colour histograms, by which an object is known again."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

Histograms: TypeAlias = NDArray[np.float32]  # (..., BINS): pixels by colour

_LEVELS = 8
BINS = _LEVELS**3


def bins_of(colours: NDArray[np.uint8]) -> NDArray[np.uint16]:
    """The bin of each opponent colour, (..., 3)."""
    brightness, red, blue = np.moveaxis(colours // (256 // _LEVELS), -1, 0)
    return (brightness.astype(np.uint16) * _LEVELS + red) * _LEVELS + blue


def histograms(bins: NDArray[np.uint16], owners: NDArray[np.integer] | int = 0, count: int = 1) -> Histograms:
    """One row for each of `count` owners, from some pixels' bins and their owners."""
    return np.bincount(owners * BINS + bins, minlength=count * BINS).reshape(count, BINS).astype(np.float32)


def likeness(some: Histograms, others: Histograms) -> NDArray[np.float32]:
    """The Bhattacharyya coefficient of every pair of rows, from 0 to 1: (len(some), len(others))."""
    return root_shares(some) @ root_shares(others).T


def root_shares(rows: Histograms) -> Histograms:
    """The root of each bin's share. Blurring forgives a colour that has only just crossed into the next bin."""
    smooth = gaussian_filter(rows.reshape(-1, *[_LEVELS] * 3), (0, 0.6, 0.4, 0.4), mode="nearest").reshape(-1, BINS)
    return np.sqrt(smooth / np.maximum(smooth.sum(1, keepdims=True), 1e-6))
