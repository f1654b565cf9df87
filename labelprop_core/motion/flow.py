"""Dense optical flow between two pictures, and sampling along it."""

from functools import lru_cache

import cv2
import numpy as np

from ..arrays import Array, Flow, Picture, Size

# Lifting the shadows gives dark footage the same say in the flow as bright footage.
_LIFT = ((np.arange(256) / 255) ** 0.6 * 255).astype(np.uint8)
_SMALLEST_SIDE = 32


def lifted_grey(picture: Picture) -> Array:
    return cv2.LUT(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), _LIFT)


def dis_flow(grey: Array, other: Array) -> Flow:
    """Where each pixel of `grey` is in `other`, as an offset."""
    height, width = grey.shape
    padding = [(0, max(0, _SMALLEST_SIDE - side)) for side in grey.shape]  # DIS rejects tiny pictures
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setFinestScale(0)
    solver.setPatchStride(4)
    solver.setGradientDescentIterations(12)
    solver.setVariationalRefinementIterations(2)
    flow = solver.calc(np.pad(grey, padding, "edge"), np.pad(other, padding, "edge"), None)
    return np.ascontiguousarray(flow[:height, :width])


@lru_cache(4)
def pixel_grid(size: Size) -> Flow:
    """Every pixel's own (x, y). Adding a flow to it gives a coordinate map."""
    return np.dstack(np.meshgrid(np.arange(size[1]), np.arange(size[0]))).astype(np.float32)


def sample(image: Array, coordinates: Flow, nearest: bool = False) -> Array:
    """Read `image` at a map of (x, y) coordinates; outside it, read the nearest edge."""
    interpolation = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
    return cv2.remap(image, coordinates, None, interpolation, borderMode=cv2.BORDER_REPLICATE)
