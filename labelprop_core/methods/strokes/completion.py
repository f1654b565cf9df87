"""Inferring a whole stroked frame from its own strokes, and from all that other paint says about it.

One network decides each pixel from its evidence. A second decides again, knowing the regions that the first made.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from ...features.topk import (
    NO_TOPK,
    WHOLE,
    TopK,
    borders,
    empty_topk,
    labels_of,
    resize_topk,
    smooth_close_calls,
)
from ...labels.arrays import ClassMap, Colours, Plane
from ...labels.classes import default_colour
from ...motion import Footage
from ...motion.descriptors import Descriptors, describe
from ...motion.flow import length, opponent_colours
from ...paint.diffusion import diffused
from ...paint.nearest_classes import Seeds, along_paths, by_colour
from ..fused.cues import Cues
from ..fused.deciding import Decider
from ..fused.evidence import ClassTraits, Context, Evidence
from ..fused.label_source import LabelSource, label_source, sample_pattern
from ..fused.numbering import UNPAINTED
from ..fused.patch_matching import PatchMatcher
from ..fused.traits import cover_of
from .extents import colour_features, corrected, cut_into_regions

COMPLETE, REGULARISE = "complete", "regularise"
_PATTERN = sample_pattern(1.5, 4, 9)
_COMPARED = 160  # painted pixels that each pixel's colour is compared with
_SETTLED = 0.85
_BORDER_COLOURS = np.array([default_colour(number) for number in range(256)], np.uint8)


@dataclass(frozen=True, eq=False)
class Completion:
    """All that is known about one stroked frame. Any of the three top-k maps may be absent."""

    footage: Footage
    index: int
    strokes: ClassMap  # the frame's brush strokes, at the coarse size
    cues: Cues
    grown: TopK  # the base after the strokes' graph cuts
    forward: TopK  # the sweep that arrives from the stroked frame before
    backward: TopK
    class_traits: ClassTraits  # from all of the section's paint
    facts: Context
    matcher: PatchMatcher | None  # learnt from paint and drafts alone, and so free of the engine's own errors

    def infer(self, decider: Decider) -> TopK:
        """The frame's classes at the coarse size."""
        cues, colours, seeds, classes = self.cues, self._colours, self._seeds, len(decider.ids)
        # What the annotator probably saw, and so drew against.
        seen = next(each for each in (self.forward, self.backward, cues.base, cues.best_appearance) if len(each))
        shown = labels_of(resize_topk(seen, self.strokes.shape))
        painted = empty_topk(self.strokes.shape)
        painted[seeds.rows, seeds.columns, 0] = np.uint32(WHOLE << 16) | seeds.classes
        by_shades, by_edges = (
            along_paths(colours, seeds, 0.15, 0, 1),
            along_paths(cv2.blur(colours, (2, 2)), seeds, 0.07, 1.2, 5),
        )
        matcher = self.matcher
        features = matcher.features(self.index) if matcher else colour_features(colours)
        shared = {
            "own.corrected": label_source(corrected(seen, seeds, shown.shape, features, classes), 0.8),
            "paint_patches": label_source(matcher.classify(self.index)[0] if matcher else NO_TOPK, 0.6),
            "own.by_edges": label_source(by_edges, 0.8),
            "forward": label_source(self.forward, 0.8),
            "backward": label_source(self.backward, 0.8),
            "grown": label_source(self.grown, 0.8),
            "carried": label_source(cues.carried, 0.6),
            "appearance": label_source(cues.appearance, 0.5),
            "pretrained": label_source(cues.pretrained, 0.6),
            "patches": self._with_neighbourhood(cues.patches, 0.7),
        }
        traits = {
            **self.class_traits,
            **self._stroke_traits(shown, classes),
            **_layout("nearest", labels_of(by_shades), classes),
        }
        sources = {
            **shared,
            "own.within_shown": self._within(shown),
            "own.by_colour": label_source(_by_likeness(cv2.blur(colours, (3, 3)), seeds, 3), 0.3),
            "own.diffused": label_source(diffused(painted, colours, 80, 2), 0.3),
            "own.by_shades": label_source(by_shades, 0.8),
            "own.by_motion": label_source(_by_likeness(self._motion(), seeds, 12), 0.1),
            "appearance.diffused": label_source(diffused(cues.best_appearance, colours, 20, 2), 0.5),
        }
        first = self._decide(decider, COMPLETE, sources, {**traits, **_layout("shown", shown, classes)}, shown)
        if REGULARISE not in decider.classifiers:
            return first

        first[seeds.rows, seeds.columns] = painted[seeds.rows, seeds.columns]
        near = diffused(first, colours, 8, 1.5)
        regions = labels_of(resize_topk(near, shown.shape))
        sources = {
            **shared,
            "first": self._with_neighbourhood(first, 2),
            "first.diffused": label_source(near, 1),
            "first.diffused_far": label_source(diffused(first, colours, 50, 3), 0.5),
            "first.cut": label_source(cut_into_regions(first, seeds, colours), 1),
            "first.by_patches": label_source(
                matcher.match_recent(self.index, self.index, first) if matcher else NO_TOPK, 0.5
            ),
            "own.within_first": self._within(regions),
        }
        traits |= _layout("first", labels_of(first), classes)
        second = self._decide(decider, REGULARISE, sources, traits, labels_of(first))
        smooth_close_calls(second, np.arange(shown.size))
        return second

    @cached_property
    def _away(self) -> Plane:
        return cv2.distanceTransform((self.strokes == UNPAINTED).view(np.uint8), cv2.DIST_L2, 3).clip(0, 500)

    def _decide(
        self, decider: Decider, stage: str, sources: dict[str, LabelSource], traits: ClassTraits, expected: ClassMap
    ) -> TopK:
        context = [
            Context.of_pixels(distance_to_strokes=cv2.convertScaleAbs(np.log1p(self._away), alpha=40)),
            Context.of_pixels(familiarity=self.cues.familiarity),
            self.facts,
        ]
        evidence = Evidence(self._descriptors, sources, traits, context)
        disputed = borders(expected) | (labels_of(self.cues.best_appearance) != expected) | (self._away < 12)
        return decider.by_blocks(stage, self.index, evidence, expected, disputed, _SETTLED)

    @cached_property
    def _colours(self) -> Colours:
        return opponent_colours(self.footage.coarse_picture(self.index))

    @cached_property
    def _descriptors(self) -> Descriptors:
        return describe(self._colours)

    @cached_property
    def _seeds(self) -> Seeds:
        rows, columns = (each.copy() for each in np.nonzero(self.strokes != UNPAINTED))
        return Seeds(rows, columns, self.strokes[rows, columns], np.zeros(len(rows), np.float32))

    def _with_neighbourhood(self, topk: TopK, weight: float) -> LabelSource:
        return label_source(topk, weight, descriptors=self._descriptors, pattern=_PATTERN)

    def _within(self, regions: ClassMap) -> LabelSource:
        """Closeness to strokes along paths that pay for leaving a region."""
        return label_source(along_paths(_BORDER_COLOURS[regions % 256], self._seeds, 0.5, 0, 2), 0.3)

    def _motion(self) -> Colours:
        """Each pixel's motion against the picture's usual one, as if it were a colour."""
        others = [other for other in (self.index - 1, self.index + 1) if 0 <= other < len(self.footage.source)]
        if not others:
            return np.zeros_like(self._colours)
        flow = sum(self.footage.coarse_flow(self.index, other) * np.float32(other - self.index) for other in others)
        own = (flow - np.median(np.asarray(flow)[::4, ::4], (0, 1))) / np.float32(len(others))
        speed = length(own)
        direction = own * (20 / np.sqrt(speed + 0.5))[..., None]
        return np.dstack([128 + direction, 80 * np.log1p(2 * speed)]).clip(0, 255).astype(np.uint8)

    def _stroke_traits(self, shown: ClassMap, classes: int) -> dict[str, NDArray[np.floating]]:
        seeds = self._seeds
        under = shown[seeds.rows, seeds.columns]
        painted, differs = np.bincount(seeds.classes, minlength=classes), under != seeds.classes
        return {
            "painted_here": log_share(painted / shown.size),
            "surprise": np.bincount(seeds.classes, differs, classes) / (painted + 1),  # its strokes on other classes
            "overruled": log_share(np.bincount(under, differs, classes) / shown.size),
        }


def log_share(share: NDArray[np.floating]) -> NDArray[np.floating]:
    """0 for none of the picture, and about 1 more for each hundredfold."""
    return np.log1p(1e4 * share) / 4.6


def _layout(name: str, labels: ClassMap, classes: int) -> dict[str, NDArray[np.floating]]:
    """How much of the picture and of its edge each class takes, and how ragged it is."""
    edge = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    cover, rims = cover_of(labels, classes), np.bincount(labels[borders(labels)], minlength=classes) / labels.size
    return {
        f"{name}.area": log_share(cover),
        f"{name}.edge": 2 * np.sqrt(cover_of(edge, classes)),
        f"{name}.raggedness": 2 * rims / (cover + 1e-4),
    }


def _by_likeness(colours: Colours, seeds: Seeds, pixels_a_level: float) -> TopK:
    if not len(seeds.rows):
        return NO_TOPK
    some = np.arange(0, len(seeds.rows), len(seeds.rows) // _COMPARED + 1)
    halved = Seeds(seeds.rows[some] // 2, seeds.columns[some] // 2, seeds.classes[some], seeds.distances[some])
    return by_colour(colours[::2, ::2], halved, pixels_a_level)
