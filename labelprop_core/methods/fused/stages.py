"""The three decisions made about each frame.

1. Sweep: from one keyframe, frame after frame at the coarse size, with the last frame's answer as evidence.
2. Merge: the sweeps from both sides, at the coarse size.
3. Refine: borders and thin things, at the working size.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...labels.arrays import Array
from ...motion.descriptors import describe
from ...motion.flow import in_steps
from ...motion.tracks import EDGES, MISMATCH, OFFSET_STEPS, SLIP_SO_FAR, Track, read_along
from ..protocol import Task
from .closeup import Closeup
from .evidence import Evidence
from .judges import MERGE, REFINE, SWEEP, Hearing, Judges
from .keyframe import Keyframe, Level, Traits
from .votes import (
    borders,
    cast_votes,
    empty_votes,
    leaders_of,
    likelier_than,
    settle_close_calls,
    speakers,
    spread_over_blocks,
)
from .witness import Witness, sample_pattern, witness

_CHUNK = 1984
_BLOCK = 5  # where all witnesses agree, one pixel speaks for a block this wide,
_SETTLED = {SWEEP: 0.9, MERGE: 0.98}  # if it is this sure
_CONTESTED, _CONTESTED_ON_BORDERS = 0.2, 0.03  # the runner-up's probability at which a pixel is refined
_FURTHEST_FITTED = 60  # frames from a keyframe
_NEAR, _WIDE, _WIDEST = sample_pattern(1.2, 2.5, 5), sample_pattern(1.2, 3, 8), sample_pattern(1.2, 4, 10)


@dataclass(frozen=True, eq=False)
class Sighting:
    """One frame as the sweep from one keyframe saw it."""

    index: int
    keyframe: Keyframe
    track: Track
    poses: Array  # of the keyframe's pieces
    opinions: Sequence[Array]  # votes that need no motion: those of appearance, and of an adviser if there is one
    votes: Array

    def arrays(self) -> list[Array]:
        return [*self.track, self.poses, self.votes, *self.opinions]

    @classmethod
    def from_arrays(cls, index: int, keyframe: Keyframe, arrays: Sequence[Array]) -> Self:
        offsets, coarse_offsets, doubts, poses, votes, *opinions = arrays
        return cls(index, keyframe, Track(offsets, coarse_offsets, doubts), poses, opinions, votes)


@dataclass(frozen=True, eq=False)
class Stages:
    task: Task
    judges: Judges
    ids: Array
    traits: Traits

    def sweep(
        self, index: int, keyframe: Keyframe, track: Track, poses: Array, opinions: Sequence[Array], last: Level
    ) -> Level:
        """`last` is the answer for the frame before this one in the sweep."""
        footage, key = self.task.footage, keyframe.coarse
        descriptors = describe(footage.coarse_colours(index))
        step = footage.coarse_flow(index, index - 1 if index > keyframe.index else index + 1)
        to_last, to_key = in_steps(step, OFFSET_STEPS), track.coarse_offsets
        pieces = keyframe.pieces.draw(poses, descriptors, key.descriptors)
        unmoved = witness(key.votes, 0.1, descriptors=key.descriptors)
        witnesses = [
            witness(last.votes, 1, to_last, last.descriptors, _WIDE),
            witness(key.votes, 0.5, to_key, key.descriptors, _WIDE),
            unmoved if _camera_is_still(to_key) else unmoved.silenced(),
            witness(pieces.votes, 0.8),
            *_two([witness(opinion, 0.6) for opinion in opinions]),
        ]
        expected = read_along(last.leaders, to_last)
        tracked = read_along(key.leaders, to_key, expected)  # a track that leaves the picture disputes nothing
        by_looks = leaders_of(opinions[0])
        disputed = borders(expected) | (tracked != expected) | (by_looks != expected) | pieces.contradicts(expected)
        context = [*self._context(index, keyframe, track), pieces.quality]
        evidence = Evidence(descriptors, witnesses, self.traits.on_frame(index, expected, by_looks), context)
        votes = self._decide_by_blocks(SWEEP, index, evidence, expected, disputed)
        return Level(votes, descriptors, leaders_of(votes))

    def finish(self, sightings: Sequence[Sighting], closeup: Callable[[], Closeup]) -> Array:
        """The frame's votes at the working size. The nearer keyframe's sighting comes first."""
        near, far = sightings[0], sightings[-1]
        # With one keyframe, its doubts stand in for the other's; the context says that there is only one.
        context = [plane for seen in (near, far) for plane in self._context(seen.index, seen.keyframe, seen.track)]
        traits = self.traits.on_frame(near.index, leaders_of(near.votes), leaders_of(far.votes))
        votes = self._merge(sightings, traits, context) if MERGE in self.judges else near.votes
        return self._refine(sightings, votes, closeup(), traits, context) if REFINE in self.judges else votes

    def _merge(self, sightings: Sequence[Sighting], traits: Array, context: list[Array]) -> Array:
        near = sightings[0]
        descriptors = describe(self.task.footage.coarse_colours(near.index))
        keys = [(seen.keyframe.coarse, seen.track.coarse_offsets) for seen in sightings]
        pieces = [
            seen.keyframe.pieces.draw(seen.poses, descriptors, seen.keyframe.coarse.descriptors) for seen in sightings
        ]
        sweeps = [(seen.votes, 1 if seen is near else 0.8) for seen in sightings]
        witnesses = [
            *_two([witness(votes, weight, descriptors=descriptors, pattern=_WIDEST) for votes, weight in sweeps]),
            *_two([witness(key.votes, 0.3, offsets, key.descriptors) for key, offsets in keys]),
            *_two([witness(drawing.votes, 0.5) for drawing in pieces]),
            *_two([witness(opinion, 0.4) for opinion in near.opinions]),
        ]
        expected = leaders_of(near.votes)
        disputed = borders(expected) | (leaders_of(sightings[-1].votes) != expected)
        evidence = Evidence(descriptors, witnesses, traits, [*context, pieces[0].quality, pieces[-1].quality])
        return self._decide_by_blocks(MERGE, near.index, evidence, expected, disputed)

    def _refine(
        self, sightings: Sequence[Sighting], merged: Array, closeup: Closeup, traits: Array, context: list[Array]
    ) -> Array:
        index, footage = sightings[0].index, self.task.footage
        descriptors = describe(footage.colours(index))
        coarse = witness(merged, 1, descriptors=descriptors, pattern=_NEAR)
        leaders, runner_up = leaders_of(merged), merged[..., 1].copy()
        unsure = borders(leaders) & likelier_than(runner_up, _CONTESTED_ON_BORDERS)
        unsure |= likelier_than(runner_up, _CONTESTED)
        disputed = footage.labels_at_working_size(unsure.view(np.uint8)).view(bool)
        keys, pieces = [], []
        for seen in sightings:
            level, offsets = seen.keyframe.fine, seen.track.offsets
            keys.append(witness(level.votes, 0.4, offsets, level.descriptors, _NEAR))
            pieces.append(seen.keyframe.pieces.draw(seen.poses, descriptors, level.descriptors))
            disputed |= read_along(seen.keyframe.detail, offsets) > 0
        disputed |= pieces[0].contradicts(footage.labels_at_working_size(leaders))
        pixels = np.flatnonzero(disputed)
        witnesses = [
            coarse,
            *_two(keys),
            *_two([witness(drawing.votes, 0.9) for drawing in pieces]),
            witness(sightings[0].opinions[0], 0.1),
            witness(closeup.votes(index, descriptors, pixels), 0.2),
        ]
        evidence = Evidence(descriptors, witnesses, traits, [*context, pieces[0].quality, pieces[-1].quality])
        refined = coarse.votes_by_pixel.copy()
        self._decide(REFINE, index, evidence, pixels, refined)
        settle_close_calls(refined, pixels)
        return refined

    def _context(self, index: int, keyframe: Keyframe, track: Track) -> list[Array]:
        """Each pixel's doubts, and for the whole frame: the keyframes' distance and number, and the usual doubts."""
        remoteness = 1 - min(abs(index - keyframe.index), _FURTHEST_FITTED) ** -0.4
        usual = [_middle(track.doubts[::8, ::8, doubt]) for doubt in (SLIP_SO_FAR, MISMATCH, EDGES)]
        return [track.doubts, np.array([[[255 * remoteness, 255 * (len(self.task.anchors) - 1), *usual]]], np.uint8)]

    def _decide_by_blocks(self, stage: str, index: int, evidence: Evidence, expected: Array, disputed: Array) -> Array:
        """Decide every disputed pixel, and the others a block at a time unless the answer is unsure."""
        votes = empty_votes(disputed.shape)
        self._decide(stage, index, evidence, speakers(disputed.shape, _BLOCK).ravel(), votes)
        votes = spread_over_blocks(votes, _BLOCK)
        # A border may run through a block, and its speaker does not speak for the far side.
        unsettled = ~likelier_than(votes[..., 0], _SETTLED[stage]) | (leaders_of(votes) != expected)
        self._decide(stage, index, evidence, np.flatnonzero(disputed | unsettled), votes)
        return votes

    def _decide(self, stage: str, index: int, evidence: Evidence, pixels: Array, votes: Array) -> None:
        for start in range(0, len(pixels), _CHUNK):
            self.task.control.check()
            chunk = pixels[start : start + _CHUNK]
            candidates, features = evidence.on(chunk)
            hearing = Hearing(stage, index, votes.shape[:2], chunk, candidates, features, evidence.general, self.ids)
            probabilities = self.judges[stage](hearing)
            if stage == REFINE:
                probabilities = self.traits.lean_to_small_classes(candidates, probabilities)
            cast_votes(chunk, candidates, probabilities, votes)


def _two(witnesses: list[Witness]) -> list[Witness]:
    return [*witnesses, witnesses[0].silenced()][:2]


def _middle(values: Array) -> int:
    """The median, at a tenth of `np.median`'s cost on so few values."""
    return int(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def _camera_is_still(offsets: Array) -> bool:
    right, down = np.abs(offsets[::8, ::8]).T
    return _middle(np.maximum(right, down)) < OFFSET_STEPS // 2
