"""The three decisions made about each frame.

1. Sweep: from one keyframe, frame after frame at the coarse size, with the last frame's answer as evidence.
2. Merge: the sweeps from both sides, at the coarse size.
3. Refine: borders and thin things, at the working size.

The keys of each stage's sources, traits and context are the names of its network's inputs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ...features.topk import TopK, borders, drop_specks, labels_of, likelier_than, resize_topk, smooth_close_calls
from ...labels.arrays import Array, BytePlane, ClassMap, Mask
from ...motion.descriptors import Descriptors, describe
from ...motion.flow import in_steps
from ...motion.tracks import OFFSET_STEPS, TRACK_ERRORS, Offsets, Track, read_along
from .boundary import BoundaryClassifier
from .components import ComponentMap, Poses
from .cues import Cues
from .deciding import Decider
from .evidence import ClassTraits, Context, Evidence
from .keyframe import Keyframe, Level
from .label_source import LabelSource, label_source, sample_pattern
from .stage_classifiers import MERGE, REFINE, SWEEP
from .traits import Traits

_SETTLED = {SWEEP: 0.9, MERGE: 0.98}  # how sure a block's centre must be to stand for the block
_CONTESTED, _CONTESTED_ON_BORDERS = 0.2, 0.03  # the runner-up's probability at which a pixel is refined
_SPECK = 5e-5  # of the picture
_FURTHEST_FITTED = 60  # frames from a keyframe
_NEAR, _WIDE, _WIDEST = sample_pattern(1.2, 2.5, 5), sample_pattern(1.2, 3, 8), sample_pattern(1.2, 4, 10)
_USUAL_ERRORS = "round_trip_so_far", "worst_step", "mismatch", "texture"


class SweepResult(NamedTuple):
    """One frame as the sweep from one keyframe labelled it."""

    frame: int
    keyframe: Keyframe
    track: Track
    poses: Poses
    least_confidence: BytePlane  # since the keyframe last vouched for each pixel
    cues: Cues
    topk: TopK

    def arrays(self) -> list[Array]:
        return [*self.track, self.poses, self.least_confidence, self.topk, *self.cues]

    @classmethod
    def from_arrays(cls, frame: int, keyframe: Keyframe, arrays: Sequence[Array]) -> Self:
        offsets, coarse_offsets, errors, poses, least_confidence, topk, *cues = arrays
        return cls(frame, keyframe, Track(offsets, coarse_offsets, errors), poses, least_confidence, Cues(*cues), topk)


@dataclass(frozen=True, eq=False)
class Stages:
    decider: Decider
    traits: Traits
    facts: Context  # about the whole run
    with_strokes: bool = False

    def sweep(self, seen: SweepResult, last: Level, recent_patches: TopK) -> tuple[TopK, Descriptors]:
        """The answer that `seen` still lacks. `last` is that for the frame before it in the sweep."""
        index, keyframe, cues = seen.frame, seen.keyframe, seen.cues
        descriptors, key = describe(keyframe.steadied.coarse_colours(index)), keyframe.coarse
        step = keyframe.steadied.footage.coarse_flow(index, index - 1 if index > keyframe.index else index + 1)
        to_last, to_key = in_steps(step, OFFSET_STEPS), seen.track.coarse_offsets
        components = keyframe.components.draw(seen.poses, descriptors, key.descriptors)
        unmoved = label_source(key.topk, 0.1, descriptors=key.descriptors)
        sources = {
            "previous": label_source(last.topk, 1, to_last, last.descriptors, _WIDE),
            "keyframe": label_source(key.topk, 0.5, to_key, key.descriptors, _WIDE),
            "unmoved": unmoved if _camera_is_still(to_key) else unmoved.absent(),
            "components": label_source(components.topk, 0.8),
            "appearance": label_source(cues.appearance, 0.6),
            "pretrained": label_source(cues.pretrained, 0.5),
            "patches": label_source(cues.patches, 0.25),
            "recent_patches": label_source(recent_patches, 0.1),
        }
        expected, by_colour = read_along(last.labels, to_last), labels_of(cues.appearance)
        tracked = read_along(key.labels, to_key, expected)  # a track that leaves the picture disputes nothing
        disputed = borders(expected) | (tracked != expected) | (by_colour != expected)
        disputed |= components.contradicts(expected) | (labels_of(cues.best_appearance) != expected)
        if self.with_strokes:
            sources |= _paint_sources(cues) | {"overruled": label_source(keyframe.overruled, 0, to_key)}
        context = [*_context(seen), components.quality.under("components"), *self._shared_context(cues)]
        evidence = Evidence(descriptors, sources, self.traits.on_frame(index, expected, by_colour), context)
        return self.decider.by_blocks(SWEEP, index, evidence, expected, disputed, _SETTLED[SWEEP]), descriptors

    def finish(self, sweeps: Sequence[SweepResult], boundary: Callable[[], BoundaryClassifier]) -> TopK:
        """A frame's classes at the working size, from one sweep or two. The nearer keyframe's comes first."""
        near, far = sweeps[0], sweeps[-1]
        # With one sweep, its context stands in for the other's.
        context = [
            *(each.under("near") for each in _context(near)),
            *(each.under("far") for each in _context(far)),
            *self._shared_context(near.cues),
            Context.of_frame(two_sweeps=255 * (near is not far)),
        ]
        traits = self.traits.on_frame(near.frame, labels_of(near.topk), labels_of(far.topk))
        stages = self.decider.classifiers
        topk = self._merge(sweeps, traits, context) if MERGE in stages else near.topk
        return self._refine(sweeps, topk, boundary(), traits, context) if REFINE in stages else topk

    def _merge(self, sweeps: Sequence[SweepResult], traits: ClassTraits, context: list[Context]) -> TopK:
        near = sweeps[0]
        descriptors = describe(near.keyframe.steadied.coarse_colours(near.frame))
        drawn, sides = [], []
        for seen in sweeps:
            key, offsets = seen.keyframe.coarse, seen.track.coarse_offsets
            drawn.append(seen.keyframe.components.draw(seen.poses, descriptors, key.descriptors))
            side = {
                "sweep": label_source(seen.topk, 1 if seen is near else 0.8, descriptors=descriptors, pattern=_WIDEST),
                "keyframe": label_source(key.topk, 0.3, offsets, key.descriptors),
                "components": label_source(drawn[-1].topk, 0.5),
            }
            sides.append(
                side | {"overruled": label_source(seen.keyframe.overruled, 0, offsets)} if self.with_strokes else side
            )
        sources = {
            **_near_and_far(sides),
            "appearance": label_source(near.cues.appearance, 0.4),
            "pretrained": label_source(near.cues.pretrained, 0.3),
            "patches": label_source(near.cues.patches, 0.15),
            **(_paint_sources(near.cues) if self.with_strokes else {}),
        }
        expected = labels_of(near.topk)
        disputed = borders(expected) | (labels_of(sweeps[-1].topk) != expected)
        evidence = Evidence(descriptors, sources, traits, [*context, *_qualities(drawn)])
        return self.decider.by_blocks(MERGE, near.frame, evidence, expected, disputed, _SETTLED[MERGE])

    def _refine(
        self,
        sweeps: Sequence[SweepResult],
        merged: TopK,
        boundary: BoundaryClassifier,
        traits: ClassTraits,
        context: list[Context],
    ) -> TopK:
        index, steadied, cues = sweeps[0].frame, sweeps[0].keyframe.steadied, sweeps[0].cues
        descriptors, at_working_size = describe(steadied.colours(index)), steadied.footage.labels_at_working_size
        coarse = label_source(merged, 1, descriptors=descriptors, pattern=_NEAR)
        labels, runner_up = labels_of(merged), merged[..., 1].copy()
        unsure = borders(labels) & likelier_than(runner_up, _CONTESTED_ON_BORDERS)
        unsure |= likelier_than(runner_up, _CONTESTED)
        disputed, expected = at_working_size(unsure.view(np.uint8)).view(bool), at_working_size(labels)
        drawn, sides = [], []
        for seen in sweeps:
            key, offsets = seen.keyframe.fine, seen.track.offsets
            drawn.append(seen.keyframe.components.draw(seen.poses, descriptors, key.descriptors))
            sides.append(
                {
                    "keyframe": label_source(key.topk, 0.4, offsets, key.descriptors, _NEAR),
                    "components": label_source(drawn[-1].topk, 0.9),
                }
            )
            disputed |= read_along(seen.keyframe.detail, offsets) > 0
        disputed |= drawn[0].contradicts(expected) | _lost_detail(cues.base, expected, labels.shape)
        pixels = np.flatnonzero(disputed)
        sources = {
            "merged": coarse,
            **_near_and_far(sides),
            "appearance": label_source(cues.appearance, 0.1),
            "pretrained": label_source(cues.pretrained, 0.1),
            "patches": label_source(cues.patches, 0.05),
            "boundary": label_source(boundary.classify(steadied.coarse_colours(index), descriptors, pixels), 0.2),
            **({"base": label_source(cues.base, 0.5)} if self.with_strokes else {}),
        }
        evidence = Evidence(descriptors, sources, traits, [*context, *_qualities(drawn)])
        refined = coarse.topk_by_pixel.copy()
        self.decider.at(REFINE, index, evidence, pixels, refined, self.traits.lean_to_small_classes)
        smooth_close_calls(refined, pixels)
        drop_specks(refined, pixels, round(_SPECK * expected.size))
        return refined

    def _shared_context(self, cues: Cues) -> list[Context]:
        return [Context.of_pixels(familiarity=cues.familiarity), self.facts]


def _paint_sources(cues: Cues) -> dict[str, LabelSource]:
    return {"base": label_source(cues.base, 0.6), "carried": label_source(cues.carried, 0.8)}


def _lost_detail(base: TopK, expected: ClassMap, coarse_size: tuple[int, ...]) -> Mask | bool:
    """Where the base has something too thin for the coarse size, which is not expected there."""
    if not len(base):
        return False
    blurred = resize_topk(resize_topk(base, (coarse_size[0], coarse_size[1])), expected.shape)
    return (labels_of(base) != expected) & (labels_of(blurred) == expected)


def _context(seen: SweepResult) -> list[Context]:
    """How far a sweep can be trusted: at each pixel, and on the whole."""
    remoteness = 1 - min(abs(seen.frame - seen.keyframe.index), _FURTHEST_FITTED) ** -0.4
    usual = {f"usual_{name}": _median(seen.track.error(name)[::8, ::8]) for name in _USUAL_ERRORS}
    usual["usual_least_confidence"] = _median(seen.least_confidence[::8, ::8])
    return [
        Context(TRACK_ERRORS, seen.track.errors).under("track"),
        Context.of_pixels(least_confidence=seen.least_confidence),
        Context.of_frame(remoteness=255 * remoteness, **usual),
    ]


def _near_and_far(sides: Sequence[dict[str, LabelSource]]) -> dict[str, LabelSource]:
    far = sides[1] if len(sides) > 1 else {name: source.absent() for name, source in sides[0].items()}
    return {f"{side}.{name}": each[name] for side, each in (("near", sides[0]), ("far", far)) for name in each}


def _qualities(drawn: Sequence[ComponentMap]) -> list[Context]:
    return [drawn[0].quality.under("near.components"), drawn[-1].quality.under("far.components")]


def _median(values: Array) -> int:
    """At a tenth of `np.median`'s cost on so few values."""
    return int(np.partition(values, values.size // 2, axis=None)[values.size // 2])


def _camera_is_still(offsets: Offsets) -> bool:
    right, down = np.abs(offsets[::8, ::8]).T
    return _median(np.maximum(right, down)) < OFFSET_STEPS // 2
