"""Giving each pixel to the owner that is nearest along paths within its class."""

import numpy as np

from ..labels.arrays import Colours, Pixels, Plane
from ..runtime.jit import kernel
from .view import Owners, Things, View

_FAR = np.float32(1e9)
_LEVELS_A_PIXEL = 8.0  # crossing this much contrast is as far as one pixel


def spread(
    view: View, seeds: Owners, head_starts: Plane | None = None, pixels: Pixels | None = None
) -> tuple[Owners, Plane]:
    """Each pixel's nearest seed, and the geodesic distance to it in pixels. A path from a seed begins at `head_starts`.

    So a doubtful seed gives way to a sure one nearby, unless an edge lies between. Only `pixels` are changed.
    """
    owners = seeds.copy()
    distances = np.where(seeds > 0, np.float32(0) if head_starts is None else head_starts, _FAR)
    _scan(view.colours, view.things, view.pixels if pixels is None else pixels, _LEVELS_A_PIXEL, owners, distances)
    return owners, distances


@kernel
def _scan(colours: Colours, things: Things, pixels: Pixels, levels: float, owners: Owners, distances: Plane) -> None:
    height, width = things.shape
    for sign in (1, -1, 1, -1):
        for pixel in pixels[::sign]:
            y, x = divmod(pixel, width)
            for down, right in ((0, 1), (1, -1), (1, 0), (1, 1)):
                row, column = y - sign * down, x - sign * right
                if not (0 <= row < height and 0 <= column < width) or things[row, column] != things[y, x]:
                    continue
                distance = distances[row, column] + (1.4 if down and right else 1.0)
                if distance < distances[y, x]:
                    for channel in range(3):
                        distance += abs(np.float32(colours[y, x, channel]) - colours[row, column, channel]) / levels
                    if distance < distances[y, x]:
                        owners[y, x], distances[y, x] = owners[row, column], distance
