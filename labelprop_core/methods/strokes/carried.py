"""A corrected region, carried by optical flow to a frame nearby, and what it says about that frame."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ...labels.arrays import Array, Flow, Mask, Picture, Size
from ...labels.result import FrameResult
from ...motion import Footage
from ...motion.flow import sample
from ...motion.lighting import SteadiedFrames
from ...motion.tracks import follow_tracks, places_of
from ...paint.judge import log_odds
from ...paint.kernels import geodesic
from ...paint.palette import Palette
from ...paint.stroke_evidence import distance_from
from ...paint.view import Box, View

_MARGIN = 0.03  # in frame diagonals
_UNCHANGED = 7  # colour difference, summed over red, green and blue


class Landing(NamedTuple):
    """A correction on another frame, in a view."""

    inputs: list[Array | float]  # of the "spread" network
    region: Mask
    ceiling: Array  # on the probability of the corrected class


def origins(footage: Footage, start: int, frames: range) -> Iterator[Flow]:
    """For frames that lead away from `start`, where each pixel is in `start`, at the working size."""
    return (places_of(track.offsets) for track in follow_tracks(SteadiedFrames(footage, start), frames))


class Correction:
    """One region that a touch-up gave to a class. The arguments are at the working size."""

    def __init__(self, picture: Picture, before: FrameResult, after: FrameResult, class_id: int, region: Mask) -> None:
        self.class_id = class_id
        self._picture, self._before, self._after, self._region = picture, before, after, region.view(np.uint8)
        view = _view_around(picture, Box.around(region))
        now, inside = view.result(after), view.cover(region)
        # A thin strip along the class's old border is a matter of taste, which varies from frame to frame.
        depth, overhang = (distance_from(side)[inside] for side in (~inside, view.pick(before.labels) == class_id))
        self._thickness = float(np.log(view.pitch * depth.clip(0, 100).mean()))
        self._overhang = float(np.log1p(view.pitch * overhang.clip(0, 20).mean()))
        self._area = inside.sum() * view.pitch**2
        self._palette = Palette(view.lab)
        others = self._palette.learn(now.confidence * (now.labels != class_id))
        self._like_region = self._palette.learn(inside * now.confidence) - others
        self._like_class = self._palette.learn(now.probability(class_id)) - others

    def view_in(self, picture: Picture, origin: Flow) -> View | None:
        """Around the region in another frame, whose picture is at the source's size. None if it has gone."""
        landed = sample(self._region, origin, nearest=True).view(bool)
        if not landed.any():
            return None
        return _view_around(picture, Box.around(landed).scaled(landed.shape, picture.shape[:2]))

    def evidence(self, view: View, result: FrameResult, origin: Flow, steps: int) -> Landing:
        """`result` is in the view."""
        origin = sample(origin, _coordinates(view, origin.shape[:2]))
        before, after = (
            FrameResult(
                source.index,
                np.stack([sample(plane, origin, nearest=True) for plane in source.ids]),
                np.stack([sample(plane, origin, nearest=True) for plane in source.levels]),
            )
            for source in (self._before, self._after)
        )
        landed = sample(self._region, origin, nearest=True).view(bool)
        mismatch = np.log(cv2.absdiff(sample(self._picture, origin), view.picture) @ np.ones(3, np.float32) + 4)
        bins = self._palette.bins(view.lab)
        like_region, like_class = self._like_region.take(bins), self._like_class.take(bins)
        carried, has_class = after.probability(self.class_id), result.labels == self.class_id
        shades = view.relative_contrast + 0.05
        to_core, to_rest = (
            np.log(np.minimum(geodesic(shades, distance_from(~side) > 2)[0], 200) + 0.2)
            for side in (landed, after.labels != self.class_id)
        )
        doubt = -log_odds(result.confidence)
        surroundings, to_class = cv2.blur(mismatch, (9, 9)), distance_from(has_class)
        inputs: list[Array | float] = [
            np.log1p(distance_from(landed)) - np.log1p(distance_from(~landed)),
            cv2.blur(landed.astype(np.float32), (11, 11)),
            to_core,
            to_rest,
            log_odds(carried),
            cv2.blur(carried, (7, 7)),
            log_odds(before.probability(self.class_id)),
            log_odds(before.confidence),
            log_odds(after.confidence),
            before.labels == result.labels,
            mismatch,
            surroundings,
            float(mismatch.sum(where=landed) / max(landed.sum(), 1)),
            like_region,
            cv2.blur(like_region, (7, 7)),
            like_class,
            cv2.blur(like_class, (7, 7)),
            has_class,
            np.log1p(to_class),
            log_odds(result.probability(self.class_id)),
            doubt,
            cv2.blur(doubt, (9, 9)),
            float(np.log(steps)),
            float(np.log1p(landed.sum())),
            float(np.log(view.pitch)),
            float(np.log(view.contrast.mean() + 1)),
            self._thickness,
            self._overhang,
            float((before.labels == result.labels)[landed].mean()) if landed.any() else 0,
            np.log1p(view.pitch * to_class.clip(0, 20)),
            float(np.log((landed.sum() * view.pitch**2 + 1) / self._area)),
        ]
        # Where the picture has not changed, there is no reason to take what the touch-up itself left alone.
        return Landing(inputs, landed, np.where(surroundings < np.log(_UNCHANGED + 4), carried, np.float32(1)))


def _view_around(picture: Picture, box: Box) -> View:
    size = picture.shape[:2]
    return View(picture, box.grown(_MARGIN * np.hypot(*size) + 0.1 * max(box.size), size))


def _coordinates(view: View, working_size: Size) -> Flow:
    """The (x, y) of the view's pixels at the working size."""
    box = view.box
    corner, pitch = np.array([box.left, box.top]), np.divide(box.size, view.size)[::-1]
    in_frame = corner + pitch * (np.moveaxis(np.indices(view.size)[::-1], 0, 2) + 0.5)
    return np.ascontiguousarray(in_frame * np.divide(working_size, view.frame_size)[::-1] - 0.5, np.float32)
