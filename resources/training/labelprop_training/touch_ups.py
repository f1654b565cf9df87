"""Fitting the network that grows one brush stroke on its own frame."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, islice
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from labelprop_core.features.network import Network
from labelprop_core.labels.arrays import VOID, Labels, Mask, Picture, ids_in
from labelprop_core.labels.result import FrameResult
from labelprop_core.methods.fused.pipeline import fuse
from labelprop_core.methods.fused.stage_classifiers import StageClassifiers, classifiers_from
from labelprop_core.methods.protocol import Anchor
from labelprop_core.motion.flow import pixel_grid, sample
from labelprop_core.motion.lighting import ColourChanged
from labelprop_core.paint.stroke_classifier import feature_table
from labelprop_core.paint.stroke_evidence import distance_from, stroke_evidence
from labelprop_core.paint.touchup import nearby_groups, views_of
from labelprop_core.runtime.parallel import parallel_map
from labelprop_core.scenes.render import noise

from . import annotator
from .clips import as_keyframe
from .examples import Example
from .optimising import train
from .plain_shapes import plain_shapes
from .samples import Samples, join

Case: TypeAlias = tuple[Picture, Labels, FrameResult]  # a frame, its truth, and the result that is shown

_LAYERS = 48, 16, 2
_PIXELS_A_STROKE = 400
_FRAMES_AN_EXAMPLE = 4


def fit_touch_ups(examples: Sequence[Example], fused: Mapping[str, Network], steps: int) -> Network:
    work = partial(_samples_of, classifiers=classifiers_from(fused))
    samples = join(list(chain.from_iterable(parallel_map(work, enumerate(examples)))))
    print(f"touch-up: fitted on {len(samples.answers):,} pixels", flush=True)
    # With more decay, a stroke no longer pushes a spill back to its edge.
    return train(samples.names, samples.features, samples.answers, _LAYERS, steps, most_decay=0.08)


def _samples_of(numbered: tuple[int, Example], classifiers: StageClassifiers) -> list[Samples]:
    number, example = numbered
    random = np.random.default_rng([5, number])
    cases = [*plain_shapes(random), _imitated(example.frames[0], example.truth[0], random)]
    with suppress(ColourChanged):
        cases += _propagated(example, classifiers, random)
    rough = [(picture, _wobbled(truth, random), result) for picture, truth, result in cases if random.random() < 0.3]
    return [samples for case in cases + rough for samples in _stroke_samples(*case, random)]


def _propagated(example: Example, classifiers: StageClassifiers, random: Generator) -> list[Case]:
    """Real results. The keyframes of half of them lack some classes or some small things."""
    task, kind = example.task(), random.integers(4)
    _, *smaller = np.argsort(-np.bincount(task.anchors[0].labels.ravel()))[: len(ids_in(task.anchors[0].labels))]
    left_out = random.permutation(smaller)[: len(smaller) // 3 + 1]

    def lacking(labels: Labels) -> Labels:
        omitted = np.isin(labels, left_out) if kind == 0 else annotator.some_things(labels, random) & (kind == 1)
        return labels if omitted.all() else as_keyframe(np.where(omitted, VOID, labels))

    chosen = random.permutation(task.frames)[:_FRAMES_AN_EXAMPLE]
    task = replace(task, anchors=[Anchor(each.index, lacking(each.labels)) for each in task.anchors], references={})
    results = (result for result in fuse(task, classifiers) if result.index in chosen)
    return [(example.frames[result.index], example.truth[result.index], result) for result in results]


def _wobbled(labels: Labels, random: Generator) -> Labels:
    """With boundaries that stray by a few pixels, as people's do."""
    stray = np.float32(random.uniform(0.9, 2.6)) * noise(random, labels.shape, random.uniform(15, 60), 2)
    return sample(labels, pixel_grid(labels.shape) + stray, nearest=True)


def _imitated(picture: Picture, truth: Labels, random: Generator) -> Case:
    """A result that is made from the truth, with stray boundaries and without some small or thin things."""
    labels = _wobbled(as_keyframe(np.where(annotator.some_things(truth, random), VOID, truth)), random)
    near = [np.roll(labels, shift, axis) for shift in (-2, -1, 1, 2) for axis in (0, 1)]
    rival = reduce(lambda rival, other: np.where(other != labels, other, rival), near, labels)
    second = np.uint8(25) * np.sum([other != labels for other in near], 0, np.uint8).clip(0, 4)
    return picture, truth, FrameResult(0, np.stack([labels, rival]), np.stack([253 - second, second]))


def _strokes(labels: Labels, truth: Labels, random: Generator) -> list[Mask]:
    """In and around the largest wrong regions."""
    regions = annotator.wrong_regions(labels, truth, 5)
    # People also draw down the whole of a thing that is partly right, or that only looks doubtful.
    regions += [annotator.thing_around(region, truth, random) for region in regions if random.random() < 0.35]
    regions += annotator.largest_regions(truth, (truth == random.choice(ids_in(truth))) & (truth != VOID), 2)[-1:]
    styles = annotator.careful_stroke, annotator.rough_stroke, annotator.long_stroke
    strokes = [styles[random.integers(len(styles))](region, random) for region in regions]
    return [stroke for stroke in (*strokes, *annotator.traced_things(truth, random, 2)) if stroke.any()]


def _stroke_samples(picture: Picture, truth: Labels, result: FrameResult, random: Generator) -> Iterator[Samples]:
    strokes = _strokes(result.labels, truth, random)
    for stroke in strokes:
        class_id = int(truth[stroke][0])
        rivals = np.any(strokes, axis=0) & (truth != class_id) & (random.random() < 0.5)
        group = max(nearby_groups(stroke), key=np.count_nonzero)
        *_, view = islice(views_of(picture, group), random.geometric(0.8))
        seeds, seen, true = view.cover(group), view.result(result), view.pick(truth)
        evidence = stroke_evidence(view, seen, class_id, seeds, view.cover(rivals), class_id not in result.labels)
        # The odds of picking a pixel depend on evidence alone, which keeps the fit honest.
        odds = np.where(seen.labels == class_id, 0.25, 1) / (distance_from(seeds) + 2) ** 1.5
        totals = (odds * (true != VOID)).ravel().cumsum(dtype=float)
        picked = np.unique(np.searchsorted(totals, random.uniform(0, totals[-1], _PIXELS_A_STROKE)))
        features = feature_table(evidence, picked).T.astype(np.float16)
        yield Samples(tuple(evidence), features, (true.take(picked) == class_id).astype(np.int8))
