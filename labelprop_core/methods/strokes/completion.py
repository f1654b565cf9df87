"""Inferring a whole stroked frame from its own strokes, and from all that other paint says about it."""

import cv2
import numpy as np

from ...features.topk import NO_TOPK, TopK, borders, labels_of, resize_topk, smooth_close_calls
from ...labels.arrays import ClassMap, Colours
from ...labels.classes import default_colour
from ...motion.descriptors import describe
from ...paint.nearest_classes import Seeds, along_paths, by_colour
from ..fused.appearance import Appearance
from ..fused.cues import Cues
from ..fused.deciding import Decider
from ..fused.evidence import Context, Evidence
from ..fused.label_source import label_source, sample_pattern
from ..fused.numbering import UNPAINTED
from ..fused.traits import cover_of

COMPLETE = "complete"
_PATTERN, _WIDE_PATTERN = sample_pattern(1.5, 4, 9), sample_pattern(2.5, 7, 16)
_COMPARED = 300  # painted pixels that each pixel's colour is compared with
_SETTLED = 0.9
_BORDER_COLOURS = np.array([default_colour(number) for number in range(256)], np.uint8)


def complete(
    index: int,
    colours: Colours,
    strokes: ClassMap,
    cues: Cues,
    *,
    grown: TopK,
    forward: TopK,
    backward: TopK,
    appearance: Appearance,
    decider: Decider,
    facts: Context,
) -> TopK:
    """The frame's classes at the coarse size, which `colours` and the brush `strokes` have.

    `grown` is the base after the strokes' graph cuts. `forward` and `backward` are the sweeps that arrive from the
    stroked frames before and after. Any of the three may be absent.
    """
    size, classes, descriptors = strokes.shape, len(decider.ids), describe(colours)
    rows, columns = np.nonzero(strokes != UNPAINTED)
    seeds = Seeds(rows.copy(), columns.copy(), strokes[rows, columns], np.zeros(len(rows), np.float32))
    # What the annotator probably saw, and so drew against.
    shown = labels_of(
        resize_topk(next(each for each in (forward, backward, cues.base, cues.appearance) if len(each)), size)
    )
    by_edges = along_paths(cv2.blur(colours, (2, 2)), seeds, 0.07, 1.2, 5)
    sources = {
        "own.by_shades": label_source(along_paths(colours, seeds, 0.15, 0, 1), 0.8),
        "own.by_edges": label_source(by_edges, 0.8),
        "own.within_shown": label_source(along_paths(_BORDER_COLOURS[shown % 256], seeds, 1, 0, 2), 0.3),
        "own.by_colour": label_source(_by_colour(colours, seeds), 0.3),
        "forward": label_source(forward, 0.8, descriptors=descriptors, pattern=_PATTERN),
        "backward": label_source(backward, 0.8, descriptors=descriptors, pattern=_PATTERN),
        "grown": label_source(grown, 0.8),
        "base": label_source(cues.base, 0.4),
        "carried": label_source(cues.carried, 0.6),
        "appearance": label_source(cues.appearance, 0.5, descriptors=descriptors, pattern=_WIDE_PATTERN),
        "patches": label_source(cues.patches, 0.7, descriptors=descriptors, pattern=_PATTERN),
    }
    painted = np.bincount(seeds.classes, minlength=classes)
    surprise = np.bincount(seeds.classes, shown[rows, columns] != seeds.classes, classes) / (painted + 1)
    overruled = np.bincount(shown[rows, columns], shown[rows, columns] != seeds.classes, classes)
    traits = {
        "painted": (painted / strokes.size) ** 0.125,
        "surprise": surprise,  # the share of its strokes that lie on another class
        "overruled": (overruled / strokes.size) ** 0.125,
        "shown": cover_of(shown, classes) ** 0.25,
        "by_appearance": cover_of(labels_of(cues.appearance), classes) ** 0.25,
        "distinctness": appearance.distinctness,
    }
    away = cv2.distanceTransform((strokes == UNPAINTED).view(np.uint8), cv2.DIST_L2, 3).clip(0, 500)
    context = [
        Context.of_pixels(distance_to_strokes=cv2.convertScaleAbs(np.log1p(away), alpha=40)),
        Context.of_pixels(familiarity=cues.familiarity),
        facts,
    ]
    evidence = Evidence(descriptors, sources, traits, context)
    disputed = borders(shown) | (labels_of(cues.appearance) != shown) | (away < 12)
    topk = decider.by_blocks(COMPLETE, index, evidence, shown, disputed, _SETTLED)
    smooth_close_calls(topk, np.arange(strokes.size))
    return topk


def _by_colour(colours: Colours, seeds: Seeds) -> TopK:
    if not len(seeds.rows):
        return NO_TOPK
    some = np.arange(0, len(seeds.rows), len(seeds.rows) // _COMPARED + 1)
    halved = Seeds(seeds.rows[some] // 2, seeds.columns[some] // 2, seeds.classes[some], seeds.distances[some])
    return by_colour(cv2.blur(colours, (3, 3))[::2, ::2], halved, pixels_a_level=3)
