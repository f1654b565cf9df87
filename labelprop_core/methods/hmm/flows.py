"""Deterministic mappings along optical flow."""

import cv2
import numpy as np

from ...labels.arrays import Array, Flow, Mask
from ...motion import Footage
from ...motion.flow import follow, length, lifted_grey, pixel_grid, resize_flow
from ...motion.footage import fit_within
from .inference import Step
from .votes import Links

_CORNERS = np.array([(0, 0), (0, 1), (1, 0), (1, 1)], np.int16)
_DOUBT_PER_PIXEL = 4  # for each pixel by which the flow there and back misses its start
_DOUBT_OUTSIDE = 20
_TVL1_PIXELS = 180 * 240


def flow_step(flow: Flow, back: Flow) -> Step:
    """Map each pixel to the four around the end of its flow, bilinearly. `back` is the opposite flow."""
    size = flow.shape[:2]
    whole = np.floor(flow)
    right, down = cv2.split(flow - whole)
    weights = cv2.merge([(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right])
    offsets = np.tile(whole[..., ::-1].astype(np.int16), len(_CORNERS)) + _CORNERS.ravel()
    tops, lefts = (np.arange(side, dtype=np.int32) for side in size)
    links = Links(tops, lefts, 1, 1, offsets.reshape(*size, *_CORNERS.shape), weights)

    missed = length(follow(flow, back))
    return Step(links, _DOUBT_PER_PIXEL * missed + np.float32(_DOUBT_OUTSIDE) * leaves_frame(flow))


def leaves_frame(flow: Flow) -> Mask:
    height, width = flow.shape[:2]
    return cv2.inRange(pixel_grid((height, width)) + flow, (-0.5, -0.5), (width - 0.5, height - 0.5)) == 0


def tvl1_flow(footage: Footage, index: int, other: int) -> Flow:
    """Like `Footage.flow`, by TV-L1. It is solved at a reduced size, being far slower than DIS."""
    small = fit_within(footage.size, _TVL1_PIXELS)

    def compute() -> Array:
        from skimage.registration import optical_flow_tvl1

        pair = [lifted_grey(footage.picture(frame)) / np.float32(255) for frame in (index, other)]
        padding = [(0, max(0, 2 - side)) for side in small]  # its gradients need two pixels
        pair = [np.pad(cv2.resize(grey, small[::-1], interpolation=cv2.INTER_AREA), padding, "edge") for grey in pair]
        down, right = optical_flow_tvl1(*pair, attachment=30, num_warp=3, num_iter=8)[:, : small[0], : small[1]]
        return np.dstack([right, down]).astype(np.float16)

    return resize_flow(footage.cached(f"tvl1-{index}-{other}", compute).astype(np.float32), footage.size)
