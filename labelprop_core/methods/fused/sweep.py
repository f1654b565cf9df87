"""Labelling frame after frame away from one keyframe, with the last frame's answer as evidence."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...features.topk import NO_TOPK, labels_of
from ...labels.arrays import Array
from ...motion.flow import warped
from ...motion.tracks import Track
from .appearance import Appearance
from .cues import Cues
from .keyframe import Keyframe, Level
from .stages import Stages, SweepResult

_FOUND_AGAIN = 70  # a track's wide mismatch under which the keyframe vouches for the pixel again


class Sweep:
    def __init__(self, stages: Stages, keyframe: Keyframe, appearance: Appearance) -> None:
        self._stages, self._keyframe, self._appearance = stages, keyframe, appearance
        self._index, self._last = keyframe.index, keyframe.coarse
        self._poses, self._templates = keyframe.components.start, keyframe.components.templates.copy()
        self._least_confidence = np.full(keyframe.coarse.labels.shape, 255, np.uint8)

    def state(self) -> list[Array]:
        return [self._last.topk, self._poses, self._templates.copy(), self._least_confidence]

    def resume(self, index: int, state: Sequence[Array]) -> None:
        topk, self._poses, self._templates, self._least_confidence = state
        self._index, self._last = index, Level.of(topk, self._keyframe.steadied.coarse_colours(index))

    def advance(self, index: int, track: Track, cues: Cues) -> SweepResult:
        keyframe, last, previous = self._keyframe, self._last, self._index
        steadied, footage = keyframe.steadied, keyframe.steadied.footage
        onward = footage.coarse_flow(previous, index)
        self._poses = keyframe.components.follow(self._poses, self._templates, steadied.colours(index), onward)
        # A doubt is remembered along the flow, or a wrong guess would soon look as sure as paint.
        least = cv2.min(self._least_confidence, cv2.blur((last.topk[..., 0] >> 24).astype(np.uint8), (7, 7)))
        least = warped(least, footage.coarse_flow(index, previous))
        self._least_confidence = np.where(track.error("wide_mismatch") < _FOUND_AGAIN, cv2.add(least, 32), least)
        matcher = self._appearance.matcher
        recent = matcher.match_recent(index, previous, last.topk) if matcher else NO_TOPK
        seen = SweepResult(index, keyframe, track, self._poses, self._least_confidence, cues, NO_TOPK)
        topk, descriptors = self._stages.sweep(seen, last, recent)
        self._index, self._last = index, Level(topk, descriptors, labels_of(topk))
        return seen._replace(topk=topk)
