"""Learning a labeller from labelled frames.

The frames fall into a few folds. The pixel network learns from scores that were fitted without each frame's own fold,
so it knows how wrong scores are on frames that they have not seen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from ..features.encoder import Encoder, load_encoder
from ..features.network import Features
from ..features.perceptron import Perceptron
from ..features.topk import overlap
from ..labels.arrays import UNTOUCHED, Colours, Labels, Strokes, ids_in
from ..labels.classes import LabelClass, default_classes
from ..media import Source
from ..motion import Footage
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from ..runtime.parallel import one_blas_thread, parallel_map
from .learnt import Accuracy, LearntLabeller, widths_for
from .patch_scores import CELLS, Directions, Landmarks, encoded, unit
from .pixel_inputs import PixelInputs, logits_of, small_colours

MOST_FRAMES, MOST_CLASSES = 200, 250  # of more frames, an even sample is taken
_MIRRORED_UP_TO = 60  # frames
_FOLDS = 3
_LANDMARKS, _PATCHES, _PIXELS, _SCORED_PIXELS = 2000, 30_000, 150_000, 60_000
_COMMON_PART, _RIDGE = 0.7, 0.3
_SMALL_CLASS_FAVOUR = 0.55
_LACKING = 0.1  # a class with less of its area in the other folds cannot be left out
_STEPS, _BATCH, _NOISE = 1500, 512, 0.3
_UNTESTED_TEMPERATURE, _ON_OTHER_FOOTAGE = 2.0, 1.15  # frames left out of a clip are easier than another clip
_SHARE_FOR_FEATURES, _SHARE_UP_TO_PIXELS = 0.75, 0.85  # of the progress


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    """`labels` reads them, at the source's size. Void and untouched pixels teach nothing."""

    source: Source
    index: int
    labels: Callable[[], Strokes]


class _View(NamedTuple):
    """A frame, or its mirror image."""

    fold: int
    features: Directions
    colours: Colours
    labels: Labels  # at the size of `colours`


class _Pixels(NamedTuple):
    """Samples of one view: those to learn from, which favour small classes, and those to be scored on."""

    features: Features
    truth: NDArray[np.uint16]
    scored_features: Features
    scored_truth: NDArray[np.uint16]


def learn(
    frames: Sequence[LabelledFrame], classes: Sequence[LabelClass], control: Control | None = None
) -> LearntLabeller:
    """Frames of one clip should follow each other, so that those left out are unlike the rest."""
    control = control or Control()
    if not frames:
        raise LabelPropError("There is no paint and no reviewed frame to learn from")
    chosen = [frames[place] for place in np.linspace(0, len(frames) - 1, min(len(frames), MOST_FRAMES), dtype=int)]
    ids = _ids_of(chosen, control)
    encoder, views = load_encoder(control.part(0, 0)), []
    with one_blas_thread():
        work = partial(_views_of, encoder, chosen, control)
        for done, made in enumerate(parallel_map(work, range(len(chosen))), 1):
            views += [view for view in made if (view.labels < UNTOUCHED).any()]
            control.advance_to(_SHARE_FOR_FEATURES * done / len(chosen))
        landmarks, whole, by_fold = _fit_scores(views, ids, control)
        control.advance_to(_SHARE_UP_TO_PIXELS)
        areas = sum(np.bincount(_numbers(view.labels, ids).ravel(), minlength=len(ids) + 1) for view in views)
        favour = np.append((np.asarray(areas)[:-1] + 100.0) ** -_SMALL_CLASS_FAVOUR, 0)

        def draw(view: _View) -> _Pixels:
            control.check()
            inputs = PixelInputs(view.colours, landmarks.scores(view.features, by_fold[view.fold]))
            return _draw_pixels(inputs, _numbers(view.labels, ids).ravel(), favour, len(views))

        samples = list(parallel_map(draw, views))
        accuracy, temperature = _test(views, samples, ids, control)
        if accuracy:
            left_out = sum(_fold_of(place, len(chosen)) == views[-1].fold for place in range(len(chosen)))
            accuracy = Accuracy(left_out, accuracy.pixels, accuracy.mean_iou, accuracy.by_class)
        network = _fit_network(samples, len(ids), control)
    control.advance_to(1)
    listed = [*classes, *default_classes(set(ids) - {each.id for each in classes})]
    return LearntLabeller("the new labeller", listed, ids, landmarks, whole, network, temperature, accuracy)


def _ids_of(frames: Sequence[LabelledFrame], control: Control) -> list[int]:
    found: set[int] = set()
    for frame in frames:
        control.check()
        found.update(each for each in ids_in(frame.labels()).tolist() if each < UNTOUCHED)
    if not 2 <= len(found) <= MOST_CLASSES:
        raise LabelPropError(f"A labeller learns from 2 to {MOST_CLASSES} classes, and the paint has {len(found)}")
    return sorted(found)


def _fold_of(place: int, frames: int) -> int:
    return place * min(_FOLDS, frames) // frames


def _views_of(encoder: Encoder, frames: Sequence[LabelledFrame], control: Control, place: int) -> list[_View]:
    control.check()
    frame, views = frames[place], []
    picture, labels = Footage(frame.source).exposed_picture(frame.index), frame.labels()
    for step in (1, -1)[: 1 + (len(frames) <= _MIRRORED_UP_TO)]:
        shown = np.ascontiguousarray(picture[:, ::step])
        colours = small_colours(shown)
        small = cv2.resize(labels[:, ::step].copy(), colours.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        views.append(_View(_fold_of(place, len(frames)), encoded(encoder, shown), colours, small))
    return views


def _numbers(labels: Labels, ids: Sequence[int]) -> NDArray[np.intp]:
    """Places in `ids`, and one beyond them where nothing is known."""
    return np.searchsorted(ids, labels)


def _painted_patches(view: _View, ids: Sequence[int]) -> tuple[Directions, NDArray[np.float32]]:
    """Their features, and each class's share of each of their cells, (patches, cells, classes)."""
    (rows, columns), (height, width) = view.features.shape[:2], view.labels.shape
    down, across = np.arange(height)[:, None] * rows * CELLS // height, np.arange(width) * columns * CELLS // width
    cells = ((down // CELLS * columns + across // CELLS) * CELLS + down % CELLS) * CELLS + across % CELLS
    slots = len(ids) + 1
    counts = np.bincount((cells * slots + _numbers(view.labels, ids)).ravel(), None, rows * columns * CELLS**2 * slots)
    by_cell = counts.reshape(rows * columns, CELLS**2, slots)[..., :-1].astype(np.float32)
    painted = by_cell.any((1, 2))
    by_cell = by_cell[painted] + np.float32(1e-3) * by_cell[painted].sum(1, keepdims=True)  # for cells without paint
    return view.features.reshape(rows * columns, -1)[painted], by_cell / by_cell.sum(2, keepdims=True)


def _fit_scores(
    views: Sequence[_View], ids: Sequence[int], control: Control
) -> tuple[Landmarks, NDArray[np.float32], list[NDArray[np.float32]]]:
    """The coefficients from all frames, and those without each fold."""
    if not views:
        raise LabelPropError("There is too little paint to learn from")
    areas = np.zeros((_FOLDS, len(ids)))
    for view in views:
        areas[view.fold] += _painted_patches(view, ids)[1].mean(1).sum(0)
    rarity = (areas.sum(0) / areas.sum() + 1e-3) ** -0.5
    random, parts = np.random.default_rng(0), []
    for view in views:
        patches, shares = _painted_patches(view, ids)
        keys = random.exponential(size=len(patches)) / (shares.mean(1) @ rarity)  # the least are a weighted sample
        kept = np.argsort(keys)[: 2 * _PATCHES // len(views)]
        parts.append((keys[kept], patches[kept], shares[kept], np.full(len(kept), view.fold)))
    keys, *columns = map(np.concatenate, zip(*parts, strict=True))
    patches, shares, folds = (each[np.argsort(keys)[:_PATCHES]] for each in columns)
    landmarks = Landmarks(patches[:_LANDMARKS], np.float32(_COMMON_PART) * unit(patches).mean(0))
    weights = shares.mean(1) @ (shares.mean((0, 1)) + 1e-3) ** -0.4
    roots = np.sqrt(weights / weights.mean())[:, None]

    def sums(fold: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        control.check()
        own = folds == fold
        likeness = landmarks.likeness(patches[own]) * roots[own].astype(np.float64)
        return likeness.T @ likeness, likeness.T @ (shares[own].reshape(-1, CELLS**2 * len(ids)) * roots[own])

    grams, targets = map(np.array, zip(*parallel_map(sums, range(_FOLDS)), strict=True))
    penalty = _RIDGE * (landmarks.likeness(landmarks.patches) + 1e-3 * np.eye(len(landmarks.patches)))

    def fitted(left_out: int) -> NDArray[np.float32]:
        kept = np.arange(_FOLDS) != left_out
        return solve(grams[kept].sum(0) + penalty, targets[kept].sum(0), assume_a="pos").astype(np.float32)

    whole, *without = parallel_map(fitted, range(-1, _FOLDS))
    lacking = np.tile(areas.sum(0) - areas < _LACKING * areas.sum(0), CELLS**2)
    return landmarks, whole, [np.where(*each) for each in zip(lacking, [whole] * _FOLDS, without, strict=True)]


def _draw_pixels(inputs: PixelInputs, truth: NDArray[np.intp], favour: NDArray[np.float64], views: int) -> _Pixels:
    random, weights = np.random.default_rng(0), favour[truth]

    def draw(count: int, chances: NDArray[np.float64]) -> tuple[Features, NDArray[np.uint16]]:
        pixels = random.choice(len(truth), min(count // views, 8 * int((weights > 0).sum())), p=chances / chances.sum())
        return inputs.of(pixels), truth[pixels].astype(np.uint16)

    return _Pixels(*draw(_PIXELS, weights), *draw(_SCORED_PIXELS, np.sign(weights)))


def _fit_network(samples: Sequence[_Pixels], classes: int, control: Control) -> Perceptron:
    random, truth = np.random.default_rng(0), np.concatenate([each.truth for each in samples])
    order = random.permutation(len(truth))
    features, truth = np.hstack([each.features for each in samples]).take(order, 1), truth[order]
    mean, spread = features.mean(1), features.std(1) + np.float32(0.02)
    features -= mean[:, None]
    features /= spread[:, None]
    for row in features:
        row += _NOISE * random.standard_normal(len(row), np.float32)

    def batch() -> tuple[Features, NDArray[np.uint16]]:
        control.check()
        start = random.integers(max(len(truth) - _BATCH, 1))
        return features[:, start : start + _BATCH], truth[start : start + _BATCH]

    network = Perceptron.untrained(widths_for(classes), random)
    network.train(batch, _STEPS, rate=0.01, decay=0.15)
    network.absorb_scaling(mean, spread)
    return network


def _test(
    views: Sequence[_View], samples: Sequence[_Pixels], ids: Sequence[int], control: Control
) -> tuple[Accuracy | None, float]:
    """The accuracy on the last fold of a labeller that never saw it, and the temperature that makes it honest."""
    last = views[-1].fold
    taught = [each for view, each in zip(views, samples, strict=True) if view.fold != last]
    if not taught:
        return None, _UNTESTED_TEMPERATURE
    left_out = samples[len(taught) :]
    truth = np.concatenate([each.scored_truth for each in left_out])
    logits = logits_of(_fit_network(taught, len(ids), control), np.hstack([each.scored_features for each in left_out]))
    ious = overlap(logits.argmax(0), truth, len(ids))
    by_class = {ids[number]: float(ious[number]) for number in np.unique(truth)}
    accuracy = Accuracy(0, float((logits.argmax(0) == truth).mean()), float(np.mean(list(by_class.values()))), by_class)
    true_logits = logits[truth, np.arange(len(truth))]
    best = minimize_scalar(lambda t: (logsumexp(logits / t, 0) - true_logits / t).mean(), bounds=(1, 4))
    return accuracy, float(best.x) * _ON_OTHER_FOOTAGE
