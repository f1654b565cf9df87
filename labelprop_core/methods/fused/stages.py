"""The three decisions made about each frame.

1. Sweep: from one keyframe, frame after frame at the coarse size, with the last frame's answer as evidence.
2. Merge: the sweeps from both sides and both keyframes, at the coarse size.
3. Refine: the borders and thin things, at the working size.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Array, Flow, Size
from ...motion.descriptors import describe
from ...motion.flow import pixel_grid, resize_flow, sample
from ...motion.tracks import OFFSET_STEPS, Track, places_of
from ..protocol import Task
from .evidence import Witness, hear, sample_pattern
from .judges import MERGE, REFINE, SWEEP, Hearing, Judge
from .keyframe import Keyframe, Level, borders, leaders_of
from .votes import SHARE, WHOLE, cast_votes, empty_votes, resize_votes

_CHUNK = 2048
_BLOCK = 4  # where all witnesses agree, one pixel speaks for a block this wide
_SETTLED = 0.9
_CONTESTED = 0.15
_NEAR, _WIDE, _WIDEST = sample_pattern(1.2, 2.5, 5), sample_pattern(1.2, 3, 8), sample_pattern(1.2, 4, 10)


@dataclass(frozen=True, eq=False)
class Sighting:
    """One frame as the sweep from one keyframe saw it."""

    index: int
    keyframe: Keyframe
    track: Track
    opinions: Sequence[Array]  # votes that need no motion, such as those of appearance
    votes: Array


@dataclass(frozen=True, eq=False)
class Stages:
    task: Task
    judge: Judge
    ids: Array
    traits: Array

    def sweep(
        self, index: int, keyframe: Keyframe, track: Track, opinions: Sequence[Array], step: Flow, last: Level
    ) -> Level:
        """`step` leads to the frame before this one in the sweep, and `last` is the answer there."""
        footage = self.task.footage
        descriptors = describe(footage.coarse_picture(index))
        offsets = self._coarse_offsets(track)
        witnesses = [
            Witness(last.votes, 1, last.descriptors, _WIDE, np.rint(step * OFFSET_STEPS).astype(np.int16)),
            Witness(keyframe.coarse.votes, 0.5, keyframe.coarse.descriptors, _WIDE, offsets),
            *(Witness(opinion, 0.7) for opinion in opinions),
        ]
        expected = sample(last.leaders, pixel_grid(footage.coarse_size) + step, nearest=True)
        disputed = borders(expected) | _differs(expected, keyframe.coarse.leaders, offsets)
        for opinion in opinions:
            disputed |= leaders_of(opinion) != expected
        context = [track.doubts, self._circumstances(index, keyframe, track)]
        votes = self._decide_blocks(SWEEP, index, descriptors, witnesses, context, expected, disputed)
        return Level(votes, descriptors, leaders_of(votes))

    def merge(self, sightings: Sequence[Sighting]) -> Array:
        """The nearer keyframe's sighting comes first."""
        first = sightings[0]
        descriptors = describe(self.task.footage.coarse_picture(first.index))
        witnesses = [Witness(seen.votes, 1, descriptors, _WIDEST) for seen in sightings]
        keys = [
            Witness(level.votes, 0.3, level.descriptors, _NEAR, self._coarse_offsets(seen.track))
            for seen in sightings
            for level in [seen.keyframe.coarse]
        ]
        witnesses = [*_both(witnesses), *_both(keys), *(Witness(opinion, 0.4) for opinion in first.opinions)]
        expected = leaders_of(first.votes)
        disputed = borders(expected) | (leaders_of(sightings[-1].votes) != expected)
        return self._decide_blocks(
            MERGE, first.index, descriptors, witnesses, self._context(sightings), expected, disputed
        )

    def refine(self, sightings: Sequence[Sighting], merged: Array) -> Array:
        first, size = sightings[0], self.task.footage.size
        descriptors = describe(self.task.footage.picture(first.index))
        keys = [
            Witness(seen.keyframe.fine.votes, 0.4, seen.keyframe.fine.descriptors, _NEAR, seen.track.offsets)
            for seen in sightings
        ]
        witnesses = [Witness(merged, 1, descriptors, _NEAR), *_both(keys)]
        witnesses += [Witness(opinion, 0.1) for opinion in first.opinions]
        unsure = borders(leaders_of(merged)) | (merged[..., SHARE, 1] > _CONTESTED * WHOLE)
        disputed = cv2.resize(unsure.view(np.uint8), size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        for seen in sightings:
            disputed |= sample(seen.keyframe.detail, places_of(seen.track.offsets), nearest=True)
        votes = witnesses[0].votes_by_pixel.reshape(*size, *merged.shape[2:]).copy()
        self._decide(
            REFINE, first.index, descriptors, witnesses, self._context(sightings), np.flatnonzero(disputed), votes
        )
        return votes

    def _coarse_offsets(self, track: Track) -> Array:
        return resize_flow(track.offsets, self.task.footage.coarse_size, nearest=True)

    def _circumstances(self, index: int, keyframe: Keyframe, track: Track) -> Array:
        """What holds for the whole frame: how far the keyframe is, and the usual level of each doubt."""
        remoteness = 1 - abs(index - keyframe.index) ** -0.4
        usual = np.median(track.doubts[::8, ::8].reshape(-1, track.doubts.shape[2]), 0)
        return np.array([[[255 * remoteness, 255 * (len(self.task.anchors) - 1), *usual[[1, 3, 7]]]]], np.uint8)

    def _context(self, sightings: Sequence[Sighting]) -> list[Array]:
        # With one keyframe, its doubts stand in for the other's; `_circumstances` tells the network so.
        return [
            plane
            for seen in (sightings[0], sightings[-1])
            for plane in (seen.track.doubts, self._circumstances(seen.index, seen.keyframe, seen.track))
        ]

    def _decide_blocks(
        self,
        stage: str,
        index: int,
        descriptors: Array,
        witnesses: list[Witness],
        context: list[Array],
        expected: Array,
        disputed: Array,
    ) -> Array:
        """Decide every disputed pixel, and the others a block at a time unless the answer is unsure."""
        height, width = size = disputed.shape
        rows, columns = (np.minimum(np.arange(0, side, _BLOCK) + _BLOCK // 2, side - 1) for side in size)
        speakers = rows[:, None] * width + columns
        calm = ~disputed.ravel()[speakers]
        votes = empty_votes(size)
        self._decide(stage, index, descriptors, witnesses, context, speakers[calm], votes)
        spoken = votes.reshape(height * width, *votes.shape[2:])[speakers]
        settled = _by_block(spoken[..., SHARE, 0] > _SETTLED * WHOLE, size)
        votes = _by_block(spoken, size)
        # A border may run through a block beside its speaker, and the pixels beyond it are not spoken for.
        settled &= leaders_of(votes) == expected
        self._decide(stage, index, descriptors, witnesses, context, np.flatnonzero(disputed | ~settled), votes)
        return votes

    def _decide(
        self,
        stage: str,
        index: int,
        descriptors: Array,
        witnesses: list[Witness],
        context: list[Array],
        pixels: Array,
        votes: Array,
    ) -> None:
        for start in range(0, len(pixels), _CHUNK):
            self.task.control.check()
            chunk = pixels[start : start + _CHUNK]
            candidates, features = hear(descriptors, witnesses, self.traits, context, chunk)
            hearing = Hearing(stage, index, descriptors.shape[:2], chunk, candidates, features, self.ids)
            cast_votes(chunk, candidates, self.judge(hearing), votes)


def _both(witnesses: list[Witness]) -> list[Witness]:
    """Exactly two witnesses: a missing side is one that has nothing to say."""
    return [*witnesses, Witness(None, 0, pattern=_NEAR)][:2]


def _by_block(values: Array, size: Size) -> Array:
    return np.ascontiguousarray(values.repeat(_BLOCK, 1)[:, : size[1]].repeat(_BLOCK, 0)[: size[0]])


def _differs(expected: Array, leaders: Array, offsets: Array) -> Array:
    """Where a track ends on another class. One that leaves the picture disputes nothing."""
    seen = expected.copy()
    cv2.remap(leaders, places_of(offsets), None, cv2.INTER_NEAREST, seen, cv2.BORDER_TRANSPARENT)
    return seen != expected
