"""A whole labelled frame from a few rough strokes a class."""

import numpy as np
from numpy.typing import NDArray

from ..features.topk import classes_of
from ..graphcut.expansion import Energy, minimise
from ..labels.arrays import UNTOUCHED, VOID, Labels, Picture, Strokes, ids_in
from ..labels.result import FrameResult
from ..motion.flow import brightened
from ..motion.footage import fit_within
from .label_kernels import enlarge_labels
from .nearest_classes import Seeds, along_paths, log_distances
from .palette import Palette
from .touchup import touch_up
from .view import Box, View

_PIXELS = 100_000
_SMOOTHING = 4.0
_COLOUR_WEIGHT = 0.125
_FLAT_STEP, _EDGE_THRESHOLD, _EDGE_GAIN = 0.125, 1.5, 8.0  # path lengths, as `along_paths` takes them


def fill_from_scribbles(picture: Picture, strokes: Strokes) -> Labels:
    """Give every pixel one of the painted classes. The strokes come back unchanged; with none, all is void."""
    size = strokes.shape[0], strokes.shape[1]
    classes = np.setdiff1d(ids_in(strokes), [UNTOUCHED]).tolist()
    if len(classes) < 2:
        return np.full(size, classes[0] if classes else VOID, np.uint16)
    picture = np.array(brightened(picture), order="C")
    view = View(picture, Box(0, 0, *size), fit_within(size, _PIXELS))
    ids, costs = _candidates(view, strokes)
    energy = Energy(ids, costs, np.inf, _SMOOTHING * view.smoothness)
    labels = minimise(energy, ids[0], fixed=view.cover(strokes != UNTOUCHED), sweeps=2)
    enlarged = labels if view.size == size else enlarge_labels(labels, view.picture, picture)
    return np.where(strokes == UNTOUCHED, enlarged, strokes)


def fill_from_draft(picture: Picture, strokes: Strokes, draft: FrameResult) -> Labels:
    """The draft, with each stroke's region corrected. Its void is filled from strokes of two classes or more."""
    labels = touch_up(picture, draft.without_objects(), strokes).labels
    gaps = (labels == VOID) & (draft.labels == VOID)
    if gaps.any() and len(np.setdiff1d(ids_in(strokes), [UNTOUCHED])) > 1:
        return np.where(gaps, fill_from_scribbles(picture, strokes), labels)
    return labels


def _seeds(view: View, strokes: Strokes) -> Seeds:
    """Every class that each of the view's pixels holds, so that no thin stroke is lost."""
    rows, columns = np.nonzero(strokes != UNTOUCHED)
    (height, width), shape = view.frame_size, (VOID + 1, *view.size)
    places = strokes[rows, columns], rows * view.size[0] // height, columns * view.size[1] // width
    classes, rows, columns = np.unravel_index(np.unique(np.ravel_multi_index(places, shape)), shape)
    return Seeds(rows.copy(), columns.copy(), classes.astype(np.uint16), np.zeros(len(rows), np.float32))


def _candidates(view: View, strokes: Strokes) -> tuple[NDArray[np.uint16], NDArray[np.float32]]:
    """The classes whose strokes each pixel can reach across the fewest edges, and their costs, cheapest first.

    Both are (3, height, width). A class costs less where the pixel has the colours of its strokes.
    """
    seeds, palette = _seeds(view, strokes), Palette(view.lab)
    nearest = np.moveaxis(along_paths(view.lab, seeds, _FLAT_STEP, _EDGE_THRESHOLD, _EDGE_GAIN), -1, 0)
    ids, bins = classes_of(np.where(nearest > 0, nearest, nearest[0])), palette.bins(view.lab)
    classes, starts = np.unique(seeds.classes, return_index=True)
    colours = np.stack([palette.learn_from(own) for own in np.split(bins[seeds.rows, seeds.columns], starts[1:])])
    costs = np.log1p(np.expm1(log_distances(nearest)) / _EDGE_GAIN)
    costs -= _COLOUR_WEIGHT * colours[np.searchsorted(classes, ids), bins]
    costs[nearest == 0] = np.inf
    costs[0, seeds.rows, seeds.columns] = 0
    order = costs.argsort(0, kind="stable")
    return np.take_along_axis(ids, order, 0).copy(), np.take_along_axis(costs, order, 0).copy()
