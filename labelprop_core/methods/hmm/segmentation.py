"""Nested regions of one picture, and flow smoothed inside them."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from skimage.segmentation import watershed

from ...labels.arrays import Array, Flow, Picture
from ...runtime.control import Control
from ...runtime.jit import kernel

LEVELS = 6
_ROUNDS_BEFORE_FINEST = 3
_ROUNDS_A_LEVEL = 2
SPATIAL_SPREAD, MOTION_SPREAD, RADIUS = 6.9, 3.6, 18  # equation 14


def hierarchy(picture: Picture, control: Control) -> NDArray[np.int32]:
    """Each pixel's region at every level, finest first: int32 (LEVELS, height, width).

    Regions are numbered from 0 through all levels. They start as the basins of the colour gradient. In each round,
    the half of them with the faintest boundaries join the neighbour beyond, as in an ultrametric contour map.
    """
    lab = cv2.GaussianBlur(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab).astype(np.float32), (0, 0), 1)
    squares = cv2.Sobel(lab, -1, 1, 0) ** 2 + cv2.Sobel(lab, -1, 0, 1) ** 2
    contours = np.sqrt(np.einsum("ijk->ij", squares))
    basins = np.maximum(watershed(contours) - 1, 0)  # a flat picture has no basin, and is all 0
    first, second, strength = _boundaries(basins, contours)
    region = np.arange(basins.max() + 1, dtype=np.int32)
    levels, numbered = [], 0
    for level in range(LEVELS):
        control.check()
        for _ in range(_ROUNDS_A_LEVEL if level else _ROUNDS_BEFORE_FINEST):
            apart = region[first] != region[second]
            first, second, strength = first[apart], second[apart], strength[apart]
            if apart.any():
                region = _merged(region[first], region[second], strength)[region]
        levels.append((region + numbered)[basins])
        numbered += int(region.max()) + 1
    return np.stack(levels)


def _boundaries(regions: Array, contours: Array) -> tuple[Array, ...]:
    """For each pair of adjacent pixels in different regions: the two regions, and the contour's strength."""
    parts = []
    for one, other in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        apart = regions[one] != regions[other]
        parts.append((regions[one][apart], regions[other][apart], np.maximum(contours[one], contours[other])[apart]))
    return tuple(np.concatenate(part) for part in zip(*parts, strict=True))


def _merged(first: Array, second: Array, strength: Array) -> Array:
    """Each region's number after one round."""
    ends = np.r_[first, second], np.r_[second, first]
    boundaries = sparse.csr_array((np.r_[strength, strength] + np.complex64(1j), ends))  # sums strength and length
    mean = boundaries.data.real / boundaries.data.imag
    faintest = np.minimum.reduceat(mean, boundaries.indptr[:-1])
    allowed = np.repeat(np.minimum(faintest, np.median(faintest)), np.diff(boundaries.indptr))
    joins = sparse.csr_array((mean <= allowed, boundaries.indices, boundaries.indptr))
    joins.eliminate_zeros()
    return connected_components(joins, directed=False)[1]


@kernel
def smooth_inside(flow: Flow, regions: NDArray[np.int32], stride: int) -> Flow:
    """Equations 13 and 14, over every `stride`-th row and column around each pixel."""
    height, width = regions.shape
    steps = 64  # of the table below, for each unit of squared difference
    motion_weights = np.exp(-np.arange(128 * steps) / (2 * steps * MOTION_SPREAD**2)).astype(np.float32)
    sums = np.zeros((height, width, 3), np.float32)
    reach = RADIUS // stride * stride
    for row in range(height):
        for down in range(-reach, reach + 1, stride):
            for right in range(-reach, reach + 1, stride):
                if down**2 + right**2 > RADIUS**2 or not 0 <= row + down < height:
                    continue
                nearness = np.float32(np.exp(-(down**2 + right**2) / (2 * SPATIAL_SPREAD**2)))
                y = np.uint32(row + down)
                for column in range(max(0, -right), min(width, width - right)):
                    c, x = np.uint32(column), np.uint32(column + right)
                    if regions[y, x] == regions[row, c]:
                        u, v = flow[y, x, 0], flow[y, x, 1]
                        difference = (u - flow[row, c, 0]) ** 2 + (v - flow[row, c, 1]) ** 2
                        if difference < 128:
                            weight = nearness * motion_weights[np.uint32(difference * steps)]
                            sums[row, c, 0] += weight * u
                            sums[row, c, 1] += weight * v
                            sums[row, c, 2] += weight
    return sums[..., :2] / sums[..., 2:]
