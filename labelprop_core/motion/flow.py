"""Dense optical flow between two pictures, and sampling along it."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import BytePlane, Colours, Flow, Picture, Pixel, Plane, Size

# Lifting the shadows gives dark footage the same say as bright footage.
_LIFT = ((np.arange(256) / 255) ** 0.6 * 255).astype(np.uint8)
_CHROMA_GAIN = np.array([[1, 0, 0, 0], [0, 2, 0, -128], [0, 0, 2, -128]], np.float32)
_BRIGHT, _MOST_GAIN = 160, 6  # the level that a picture's highlights should reach
_SMALLEST_SIDE = 48  # DIS rejects tiny pictures


def brightened(picture: Picture) -> Picture:
    """A dark picture at an ordinary exposure, with the noise that this raises smoothed. Any other as it is."""
    gain = min(_BRIGHT / (np.quantile(picture[::8, ::8], 0.99) + 1), _MOST_GAIN)
    if gain <= 1:
        return picture
    raised = cv2.convertScaleAbs(picture, alpha=gain)
    return cv2.bilateralFilter(raised, 5, 20 * (gain - 1), 1.5)


def lifted(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return cv2.LUT(image, _LIFT)


def lifted_grey(picture: Picture) -> BytePlane:
    return lifted(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))


def opponent_colours(picture: Picture) -> Colours:
    """Lifted brightness and two amplified colour differences, in which distances are roughly as people see them."""
    return cv2.transform(cv2.cvtColor(lifted(picture), cv2.COLOR_RGB2YCrCb), _CHROMA_GAIN)


class Effort(NamedTuple):
    """How hard DIS tries."""

    stride: int
    descents: int
    refinements: int
    finest_level: int = 0
    coarsest_level: int = -1  # as many as fit


CAREFUL = Effort(stride=4, descents=12, refinements=2)
BRISK = Effort(stride=4, descents=8, refinements=1)
# For pictures that are known to lie within a few pixels of each other.
ALIGNED = Effort(stride=6, descents=4, refinements=0, finest_level=1, coarsest_level=2)


def dis_flow(grey: BytePlane, other: BytePlane, effort: Effort = CAREFUL) -> Flow:
    """Where each pixel of `grey` is in `other`, as an offset."""
    height, width = grey.shape
    solver = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    solver.setPatchStride(effort.stride)
    solver.setGradientDescentIterations(effort.descents)
    solver.setVariationalRefinementIterations(effort.refinements)
    solver.setFinestScale(effort.finest_level)
    solver.setCoarsestScale(effort.coarsest_level)
    border = 0, max(0, _SMALLEST_SIDE - height), 0, max(0, _SMALLEST_SIDE - width), cv2.BORDER_REPLICATE
    flow = solver.calc(cv2.copyMakeBorder(grey, *border), cv2.copyMakeBorder(other, *border), None)
    return np.ascontiguousarray(flow[:height, :width])


@lru_cache(4)
def pixel_grid(size: Size) -> Flow:
    """Every pixel's own (x, y). Adding a flow to it gives a coordinate map."""
    return np.dstack(np.meshgrid(np.arange(size[1]), np.arange(size[0]))).astype(np.float32)


def sample(image: NDArray[Pixel], coordinates: NDArray[np.floating], nearest: bool = False) -> NDArray[Pixel]:
    """Read `image` at a map of (x, y) coordinates; outside it, read the nearest edge."""
    interpolation = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
    return cv2.remap(image, coordinates, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def warped(image: NDArray[Pixel], flow: Flow) -> NDArray[Pixel]:
    """`image` as seen along `flow`."""
    return sample(image, cv2.add(pixel_grid(flow.shape[:2]), flow))


def follow(flow: Flow, onward: Flow) -> Flow:
    """The offset of going along `flow`, and from there along `onward`."""
    rest = warped(onward, flow)
    return np.add(rest, flow, out=rest)


def resize_flow(flow: Flow, size: Size, nearest: bool = False) -> Flow:
    """The same motion on pictures of another size."""
    height, width = flow.shape[:2]
    if (height, width) == size:
        return flow
    resized = cv2.resize(flow, size[::-1], interpolation=cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR)
    return cv2.transform(resized, np.diag([size[1] / width, size[0] / height]))


def in_steps(flow: Flow, steps: int) -> NDArray[np.int16]:
    """The flow as int16, in this many steps a pixel."""
    return cv2.addWeighted(flow, steps, flow, 0, 0, dtype=cv2.CV_16S)


def length(flow: Flow) -> Plane:
    return cv2.magnitude(*cv2.split(flow))


def mismatch(picture: Picture, other: Picture, flow: Flow, window: int = 5) -> Plane:
    """The mean colour difference, in a window around each pixel, between `picture` and `other` read along `flow`."""
    return difference(picture, warped(other, flow), window)


def difference(picture: Picture, other: Picture, window: int) -> Plane:
    gap = cv2.absdiff(picture, other)
    return cv2.boxFilter(gap if gap.ndim == 2 else cv2.cvtColor(gap, cv2.COLOR_RGB2GRAY), cv2.CV_32F, (window, window))


def better_of(
    picture: Picture, other: Picture, flow: Flow, rival: Flow, window: int = 5, seen: Picture | None = None
) -> Flow:
    """`flow`, with `rival` wherever that matches the colours better. `seen` is `other` along `flow`, if at hand."""
    to_beat = difference(picture, warped(other, flow) if seen is None else seen, window)
    return cv2.copyTo(rival, (mismatch(picture, other, rival, window) < to_beat).view(np.uint8), flow.copy())
