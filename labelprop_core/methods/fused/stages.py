"""The four decisions made about each frame.

1. Sweep: from one keyframe, frame after frame at the coarse size, with the last frame's answer as evidence.
2. Merge: the sweeps from both sides, at the coarse size.
3. Refine: borders and thin things, at the working size.
4. Polish: pixels that are still contested, given their neighbours' answers.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Array, Flow
from ...motion.descriptors import describe
from ...motion.flow import in_steps, resize_flow, sample
from ...motion.tracks import EDGES, MISMATCH, OFFSET_STEPS, SLIP_SO_FAR, Track, places_of
from ..protocol import Task
from .closeup import Closeup
from .evidence import Evidence, Witness, sample_pattern
from .judges import MERGE, POLISH, REFINE, SWEEP, Hearing, Judges
from .keyframe import Keyframe, Level, Traits
from .votes import SHARE, WHOLE, borders, cast_votes, empty_votes, leaders_of, speakers, spread_over_blocks

_CHUNK = 1024
_BLOCK = 5  # where all witnesses agree, one pixel speaks for a block this wide,
_SETTLED = {SWEEP: 0.9, MERGE: 0.98}  # if it is this sure
_CONTESTED = {REFINE: 0.15, POLISH: 0.12}  # the runner-up's probability at which a stage looks again
_FURTHEST_FITTED = 60  # frames from a keyframe
_NEAR, _WIDE, _WIDEST = sample_pattern(1.2, 2.5, 5), sample_pattern(1.2, 3, 8), sample_pattern(1.2, 4, 10)


@dataclass(frozen=True, eq=False)
class Sighting:
    """One frame as the sweep from one keyframe saw it."""

    index: int
    keyframe: Keyframe
    track: Track
    opinions: Sequence[Array]  # votes that need no motion: those of appearance, and of an adviser if there is one
    votes: Array


@dataclass(frozen=True, eq=False)
class Stages:
    task: Task
    judges: Judges
    ids: Array
    traits: Traits

    def sweep(
        self, index: int, keyframe: Keyframe, track: Track, opinions: Sequence[Array], step: Flow, last: Level
    ) -> Level:
        """`step` leads to the frame before this one in the sweep, and `last` is the answer there."""
        descriptors = describe(self.task.footage.coarse_picture(index))
        to_last, to_key = in_steps(step, OFFSET_STEPS), self._coarse_offsets(track)
        witnesses = [
            Witness(last.votes, 1, last.descriptors, _WIDE, to_last),
            Witness(keyframe.coarse.votes, 0.5, keyframe.coarse.descriptors, _WIDE, to_key),
            *_two([Witness(opinion, 0.7) for opinion in opinions]),
        ]
        expected = sample(last.leaders, places_of(to_last), nearest=True)
        tracked = expected.copy()  # a track that leaves the picture disputes nothing
        cv2.remap(keyframe.coarse.leaders, places_of(to_key), None, cv2.INTER_NEAREST, tracked, cv2.BORDER_TRANSPARENT)
        disputed = borders(expected) | (tracked != expected) | (leaders_of(opinions[0]) != expected)
        traits = self.traits.on_frame(index, expected, leaders_of(opinions[0]))
        evidence = Evidence(descriptors, witnesses, traits, self._context(index, keyframe, track))
        votes = self._decide_by_blocks(SWEEP, index, evidence, expected, disputed)
        return Level(votes, descriptors, leaders_of(votes))

    def finish(self, sightings: Sequence[Sighting], closeup: Closeup) -> Array:
        """The frame's votes at the working size. The nearer keyframe's sighting comes first."""
        near, far = sightings[0], sightings[-1]
        # With one keyframe, its doubts stand in for the other's; the context says that there is only one.
        context = [plane for seen in (near, far) for plane in self._context(seen.index, seen.keyframe, seen.track)]
        traits = self.traits.on_frame(near.index, leaders_of(near.votes), leaders_of(far.votes))
        return self._refine(sightings, self._merge(sightings, traits, context), closeup, traits, context)

    def _merge(self, sightings: Sequence[Sighting], traits: Array, context: list[Array]) -> Array:
        near = sightings[0]
        descriptors = describe(self.task.footage.coarse_picture(near.index))
        witnesses = [
            *_two([Witness(seen.votes, 1, descriptors, _WIDEST) for seen in sightings]),
            *_two(
                [
                    Witness(seen.keyframe.coarse.votes, 0.3, offsets=self._coarse_offsets(seen.track))
                    for seen in sightings
                ]
            ),
            *_two([Witness(opinion, 0.4) for opinion in near.opinions]),
        ]
        expected = leaders_of(near.votes)
        disputed = borders(expected) | (leaders_of(sightings[-1].votes) != expected)
        evidence = Evidence(descriptors, witnesses, traits, context)
        return self._decide_by_blocks(MERGE, near.index, evidence, expected, disputed)

    def _refine(
        self, sightings: Sequence[Sighting], merged: Array, closeup: Closeup, traits: Array, context: list[Array]
    ) -> Array:
        index, size = sightings[0].index, self.task.footage.size
        descriptors = describe(self.task.footage.picture(index))
        unsure = borders(leaders_of(merged)) | (merged[..., SHARE, 1] > _CONTESTED[REFINE] * WHOLE)
        disputed = cv2.resize(unsure.view(np.uint8), size[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        keys = []
        for seen in sightings:
            level, offsets = seen.keyframe.fine, seen.track.offsets
            keys.append(Witness(level.votes, 0.4, level.descriptors, _NEAR, offsets))
            disputed |= sample(seen.keyframe.detail, places_of(offsets), nearest=True)
        pixels = np.flatnonzero(disputed.view(bool))
        coarse = Witness(merged, 1, descriptors, _NEAR)
        looks = [Witness(sightings[0].opinions[0], 0.1), Witness(closeup.votes(index, descriptors, pixels), 0.2)]
        refined = coarse.votes_by_pixel.reshape(*size, *merged.shape[2:]).copy()
        self._decide(
            REFINE, index, Evidence(descriptors, [coarse, *_two(keys), *looks], traits, context), pixels, refined
        )

        contested = pixels[refined.reshape(-1, *refined.shape[2:])[pixels, SHARE, 1] > _CONTESTED[POLISH] * WHOLE]
        polished = refined.copy()
        evidence = Evidence(descriptors, [Witness(refined, 1, descriptors, _NEAR)], traits, context[1::2])
        self._decide(POLISH, index, evidence, contested, polished)
        return polished

    def _coarse_offsets(self, track: Track) -> Array:
        return resize_flow(track.offsets, self.task.footage.coarse_size, nearest=True)

    def _context(self, index: int, keyframe: Keyframe, track: Track) -> list[Array]:
        """Each pixel's doubts, and for the whole frame: the keyframes' distance and number, and the usual doubts."""
        remoteness = 1 - min(abs(index - keyframe.index), _FURTHEST_FITTED) ** -0.4
        usual = np.median(track.doubts[::8, ::8, [SLIP_SO_FAR, MISMATCH, EDGES]], (0, 1))
        return [track.doubts, np.array([[[255 * remoteness, 255 * (len(self.task.anchors) - 1), *usual]]], np.uint8)]

    def _decide_by_blocks(self, stage: str, index: int, evidence: Evidence, expected: Array, disputed: Array) -> Array:
        """Decide every disputed pixel, and the others a block at a time unless the answer is unsure."""
        votes = empty_votes(disputed.shape)
        self._decide(stage, index, evidence, speakers(disputed.shape, _BLOCK).ravel(), votes)
        votes = spread_over_blocks(votes, _BLOCK)
        # A border may run through a block, and its speaker does not speak for the far side.
        unsettled = (votes[..., SHARE, 0] < _SETTLED[stage] * WHOLE) | (leaders_of(votes) != expected)
        self._decide(stage, index, evidence, np.flatnonzero(disputed | unsettled), votes)
        return votes

    def _decide(self, stage: str, index: int, evidence: Evidence, pixels: Array, votes: Array) -> None:
        for start in range(0, len(pixels) if stage in self.judges else 0, _CHUNK):
            self.task.control.check()
            chunk = pixels[start : start + _CHUNK]
            candidates, features = evidence.on(chunk)
            hearing = Hearing(stage, index, votes.shape[:2], chunk, candidates, features, evidence.general, self.ids)
            probabilities = self.judges[stage](hearing)
            if stage == POLISH:
                probabilities = self.traits.lean_to_small_classes(candidates, probabilities)
            cast_votes(chunk, candidates, probabilities, votes)


def _two(witnesses: list[Witness]) -> list[Witness]:
    """Exactly two witnesses of a kind, since a network's inputs are fixed. A missing one has nothing to say."""
    return [*witnesses, Witness(None, 0, pattern=witnesses[0].pattern)][:2]
