"""Flow that survives fast pans and low frame rates."""

import cv2
import numpy as np

from ..labels.arrays import Array, Flow, Picture
from .flow import BRISK, better_of, dis_flow, follow, length, lifted_grey, mismatch, pixel_grid, warped

_FAST = 0.035  # mean motion, as a share of the picture's longer side
_POOR_MATCH = 9  # mean colour difference
_FEWEST_MATCHES = 12
_SMALLEST_SIDE = 64


def robust_flow(picture: Picture, other: Picture) -> Flow:
    """DIS flow. Where that looks strained, DIS is tried again after aligning the pictures by their corners."""
    grey, other_grey = lifted_grey(picture), lifted_grey(other)
    flow = dis_flow(grey, other_grey, BRISK)
    strained = length(flow).mean() > _FAST * max(grey.shape) or mismatch(picture, other, flow).mean() > _POOR_MATCH
    camera = _camera_motion(grey, other_grey) if strained and min(grey.shape) >= _SMALLEST_SIDE else None
    if camera is None:
        return flow
    rest = dis_flow(grey, warped(other_grey, camera), BRISK)
    return better_of(picture, other, flow, follow(rest, camera), window=15)


def _camera_motion(grey: Array, other: Array) -> Flow | None:
    detector = cv2.ORB_create(400, nlevels=4, edgeThreshold=12, patchSize=21, fastThreshold=7)
    contrast = cv2.createCLAHE(3, (4, 4))
    (points, looks), (other_points, other_looks) = (
        detector.detectAndCompute(contrast.apply(image), None) for image in (grey, other)
    )
    if looks is None or other_looks is None:
        return None
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(looks, other_looks)
    if len(matches) < _FEWEST_MATCHES:
        return None
    here = np.array([points[match.queryIdx].pt for match in matches], np.float32)
    there = np.array([other_points[match.trainIdx].pt for match in matches], np.float32)
    homography, agreeing = cv2.findHomography(here, there, cv2.RANSAC, 3, maxIters=500)
    if homography is None or agreeing.sum() < _FEWEST_MATCHES:
        return None
    grid = pixel_grid(grey.shape)
    return np.clip(cv2.perspectiveTransform(grid, homography) - grid, -max(grey.shape), max(grey.shape))
