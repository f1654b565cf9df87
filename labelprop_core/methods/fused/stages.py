"""The three decisions made about each frame.

1. Sweep: from one keyframe, frame after frame at the coarse size, with the last frame's answer as evidence.
2. Merge: the sweeps from both sides, at the coarse size.
3. Refine: borders and thin things, at the working size.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...features.topk import (
    block_centres,
    borders,
    empty_topk,
    fill_blocks,
    labels_of,
    likelier_than,
    smooth_close_calls,
    store_topk,
)
from ...labels.arrays import Array
from ...motion.descriptors import describe
from ...motion.flow import in_steps
from ...motion.tracks import OFFSET_STEPS, TRACK_ERRORS, Track, read_along
from ..protocol import Task
from .boundary import BoundaryClassifier
from .evidence import Context, Evidence
from .keyframe import Keyframe, Level, Traits
from .label_source import LabelSource, label_source, sample_pattern
from .stage_classifiers import MERGE, REFINE, SWEEP, FeatureBatch, StageClassifiers

_CHUNK = 1984
_BLOCK = 5  # where all sources agree, one pixel speaks for a block this wide,
_SETTLED = {SWEEP: 0.9, MERGE: 0.98}  # if it is this sure
_CONTESTED, _CONTESTED_ON_BORDERS = 0.2, 0.03  # the runner-up's probability at which a pixel is refined
_FURTHEST_FITTED = 60  # frames from a keyframe
_NEAR, _WIDE, _WIDEST = sample_pattern(1.2, 2.5, 5), sample_pattern(1.2, 3, 8), sample_pattern(1.2, 4, 10)


@dataclass(frozen=True, eq=False)
class SweepResult:
    """One frame as the sweep from one keyframe saw it."""

    index: int
    keyframe: Keyframe
    track: Track
    poses: Array  # of the keyframe's components
    by_appearance: Sequence[Array]  # topk that need no motion: those of appearance, and of an adviser if there is one
    topk: Array

    def arrays(self) -> list[Array]:
        return [*self.track, self.poses, self.topk, *self.by_appearance]

    @classmethod
    def from_arrays(cls, index: int, keyframe: Keyframe, arrays: Sequence[Array]) -> Self:
        offsets, coarse_offsets, errors, poses, topk, *by_appearance = arrays
        return cls(index, keyframe, Track(offsets, coarse_offsets, errors), poses, by_appearance, topk)


@dataclass(frozen=True, eq=False)
class Stages:
    task: Task
    classifiers: StageClassifiers
    ids: Array
    traits: Traits

    def sweep(
        self, index: int, keyframe: Keyframe, track: Track, poses: Array, by_appearance: Sequence[Array], last: Level
    ) -> Level:
        """`last` is the answer for the frame before this one in the sweep."""
        footage, key = self.task.footage, keyframe.coarse
        descriptors = describe(keyframe.steadied.coarse_colours(index))
        step = footage.coarse_flow(index, index - 1 if index > keyframe.index else index + 1)
        to_last, to_key = in_steps(step, OFFSET_STEPS), track.coarse_offsets
        components = keyframe.components.draw(poses, descriptors, key.descriptors)
        unmoved = label_source(key.topk, 0.1, descriptors=key.descriptors)
        sources = {
            "previous": label_source(last.topk, 1, to_last, last.descriptors, _WIDE),
            "keyframe": label_source(key.topk, 0.5, to_key, key.descriptors, _WIDE),
            "unmoved": unmoved if _camera_is_still(to_key) else unmoved.absent(),
            "components": label_source(components.topk, 0.8),
            **_two([label_source(each, 0.6) for each in by_appearance], "appearance", "patches"),
        }
        expected = read_along(last.labels, to_last)
        tracked = read_along(key.labels, to_key, expected)  # a track that leaves the picture disputes nothing
        by_colour = labels_of(by_appearance[0])
        disputed = (
            borders(expected) | (tracked != expected) | (by_colour != expected) | components.contradicts(expected)
        )
        context = [*self._context(index, keyframe, track), components.quality.under("components")]
        evidence = Evidence(descriptors, sources, self.traits.on_frame(index, expected, by_colour), context)
        topk = self._decide_by_blocks(SWEEP, index, evidence, expected, disputed)
        return Level(topk, descriptors, labels_of(topk))

    def finish(self, sweeps: Sequence[SweepResult], boundary: Callable[[], BoundaryClassifier]) -> Array:
        """The frame's topk at the working size. The nearer keyframe's sighting comes first."""
        near, far = sweeps[0], sweeps[-1]
        # With one keyframe, its errors stand in for the other's; the context says that there is only one.
        context = [
            each.under(side)
            for side, seen in (("near", near), ("far", far))
            for each in self._context(seen.index, seen.keyframe, seen.track)
        ]
        traits = self.traits.on_frame(near.index, labels_of(near.topk), labels_of(far.topk))
        topk = self._merge(sweeps, traits, context) if MERGE in self.classifiers else near.topk
        return self._refine(sweeps, topk, boundary(), traits, context) if REFINE in self.classifiers else topk

    def _merge(self, sweeps: Sequence[SweepResult], traits: Array, context: list[Array]) -> Array:
        near = sweeps[0]
        descriptors = describe(near.keyframe.steadied.coarse_colours(near.index))
        keys = [(seen.keyframe.coarse, seen.track.coarse_offsets) for seen in sweeps]
        components = [
            seen.keyframe.components.draw(seen.poses, descriptors, seen.keyframe.coarse.descriptors) for seen in sweeps
        ]
        weighted = [(seen.topk, 1 if seen is near else 0.8) for seen in sweeps]
        sources = {
            **_two(
                [label_source(topk, weight, descriptors=descriptors, pattern=_WIDEST) for topk, weight in weighted],
                "near.sweep",
                "far.sweep",
            ),
            **_two(
                [label_source(key.topk, 0.3, offsets, key.descriptors) for key, offsets in keys],
                "near.keyframe",
                "far.keyframe",
            ),
            **_two([label_source(drawn.topk, 0.5) for drawn in components], "near.components", "far.components"),
            **_two([label_source(each, 0.4) for each in near.by_appearance], "appearance", "patches"),
        }
        expected = labels_of(near.topk)
        disputed = borders(expected) | (labels_of(sweeps[-1].topk) != expected)
        evidence = Evidence(
            descriptors,
            sources,
            traits,
            [*context, components[0].quality.under("near.components"), components[-1].quality.under("far.components")],
        )
        return self._decide_by_blocks(MERGE, near.index, evidence, expected, disputed)

    def _refine(
        self,
        sweeps: Sequence[SweepResult],
        merged: Array,
        boundary: BoundaryClassifier,
        traits: Array,
        context: list[Array],
    ) -> Array:
        index, footage = sweeps[0].index, self.task.footage
        descriptors = describe(sweeps[0].keyframe.steadied.colours(index))
        coarse = label_source(merged, 1, descriptors=descriptors, pattern=_NEAR)
        labels, runner_up = labels_of(merged), merged[..., 1].copy()
        unsure = borders(labels) & likelier_than(runner_up, _CONTESTED_ON_BORDERS)
        unsure |= likelier_than(runner_up, _CONTESTED)
        disputed = footage.labels_at_working_size(unsure.view(np.uint8)).view(bool)
        keys, components = [], []
        for seen in sweeps:
            level, offsets = seen.keyframe.fine, seen.track.offsets
            keys.append(label_source(level.topk, 0.4, offsets, level.descriptors, _NEAR))
            components.append(seen.keyframe.components.draw(seen.poses, descriptors, level.descriptors))
            disputed |= read_along(seen.keyframe.detail, offsets) > 0
        disputed |= components[0].contradicts(footage.labels_at_working_size(labels))
        pixels = np.flatnonzero(disputed)
        sources = {
            "merged": coarse,
            **_two(keys, "near.keyframe", "far.keyframe"),
            **_two([label_source(drawn.topk, 0.9) for drawn in components], "near.components", "far.components"),
            "appearance": label_source(sweeps[0].by_appearance[0], 0.1),
            "boundary": label_source(boundary.topk(sweeps[0].keyframe.steadied.coarse_colours(index), descriptors, pixels), 0.2),
        }
        evidence = Evidence(
            descriptors,
            sources,
            traits,
            [*context, components[0].quality.under("near.components"), components[-1].quality.under("far.components")],
        )
        refined = coarse.topk_by_pixel.copy()
        self._decide(REFINE, index, evidence, pixels, refined)
        smooth_close_calls(refined, pixels)
        return refined

    def _context(self, index: int, keyframe: Keyframe, track: Track) -> list[Array]:
        """Each pixel's errors, and for the whole frame: the keyframes' distance and number, and the usual errors."""
        remoteness = 1 - min(abs(index - keyframe.index), _FURTHEST_FITTED) ** -0.4
        usual = {
            f"usual_{name}": _middle(track.error(name)[::8, ::8])
            for name in ("round_trip_so_far", "mismatch", "texture")
        }
        whole = Context.of_frame(remoteness=255 * remoteness, two_keyframes=255 * (len(self.task.anchors) - 1), **usual)
        return [Context(TRACK_ERRORS, track.errors).under("track"), whole]

    def _decide_by_blocks(self, stage: str, index: int, evidence: Evidence, expected: Array, disputed: Array) -> Array:
        """Decide every disputed pixel, and the others a block at a time unless the answer is unsure."""
        topk = empty_topk(disputed.shape)
        self._decide(stage, index, evidence, block_centres(disputed.shape, _BLOCK).ravel(), topk)
        topk = fill_blocks(topk, _BLOCK)
        # A border may run through a block, and its speaker does not speak for the far side.
        unsettled = ~likelier_than(topk[..., 0], _SETTLED[stage]) | (labels_of(topk) != expected)
        self._decide(stage, index, evidence, np.flatnonzero(disputed | unsettled), topk)
        return topk

    def _decide(self, stage: str, index: int, evidence: Evidence, pixels: Array, topk: Array) -> None:
        for start in range(0, len(pixels), _CHUNK):
            self.task.control.check()
            chunk = pixels[start : start + _CHUNK]
            candidates, features = evidence.on(chunk)
            batch = FeatureBatch(stage, index, topk.shape[:2], chunk, candidates, features, evidence, self.ids)
            probabilities = self.classifiers[stage](batch)
            if stage == REFINE:
                probabilities = self.traits.lean_to_small_classes(candidates, probabilities)
            store_topk(chunk, candidates, probabilities, topk)


def _two(sources: list[LabelSource], first: str, second: str) -> dict[str, LabelSource]:
    return {first: sources[0], second: sources[1] if len(sources) > 1 else sources[0].absent()}


def _middle(values: Array) -> int:
    """The median, at a tenth of `np.median`'s cost on so few values."""
    return int(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def _camera_is_still(offsets: Array) -> bool:
    right, down = np.abs(offsets[::8, ::8]).T
    return _middle(np.maximum(right, down)) < OFFSET_STEPS // 2
