"""A whole labelled frame from a few rough strokes a class."""

import cv2
import numpy as np

from ..graphcut.expansion import Energy, minimise
from ..labels.arrays import UNTOUCHED, VOID, Array, Labels, Picture, Strokes, ids_in
from ..motion.flow import brightened
from ..motion.footage import fit_within
from .kernels import geodesic
from .palette import Palette
from .view import STEP_LENGTHS, Box, View

_PIXELS = 100_000
_CANDIDATES = 3
_SMOOTHING = 4.0
_COLOUR_WEIGHT = 0.125


def fill_from_scribbles(picture: Picture, strokes: Strokes) -> Labels:
    """Give every pixel one of the painted classes. The strokes come back unchanged; with none, all is void."""
    size = strokes.shape[0], strokes.shape[1]
    classes = np.setdiff1d(ids_in(strokes), [UNTOUCHED]).tolist()
    if len(classes) < 2:
        return np.full(size, classes[0] if classes else VOID, np.uint16)
    view = View(brightened(picture), Box(0, 0, *size), fit_within(size, _PIXELS))
    ids, costs = _candidates(view, strokes, classes)
    energy = Energy(ids, costs, np.inf, _SMOOTHING * view.smoothness)
    labels = minimise(energy, ids[0], fixed=view.cover(strokes != UNTOUCHED), sweeps=2)
    return np.where(strokes == UNTOUCHED, _enlarged(view, labels), strokes)


def _candidates(view: View, strokes: Strokes, classes: list[int]) -> tuple[Array, Array]:
    """Each pixel's cheapest classes: those whose strokes it resembles, and can reach without crossing edges."""
    lengths = np.maximum(view.relative_contrast - 1.5, 0) + 0.01 * STEP_LENGTHS
    palette = Palette(view.lab)
    ids = np.full((_CANDIDATES, *view.size), classes[0], np.uint16)
    costs = np.full(ids.shape, np.inf, np.float32)
    for class_id in classes:
        seeds = view.cover(strokes == class_id)
        cost = np.log1p(geodesic(lengths, seeds)[0]) - _COLOUR_WEIGHT * palette.likeness(seeds)
        cost[seeds] = 0
        entrant = np.full(view.size, class_id, np.uint16)
        for rank in range(_CANDIDATES):  # insertion, so that memory does not grow with the classes
            cheaper = cost < costs[rank]
            ids[rank], entrant = np.where(cheaper, entrant, ids[rank]), np.where(cheaper, ids[rank], entrant)
            costs[rank], cost = np.minimum(cost, costs[rank]), np.maximum(cost, costs[rank])
    return ids, costs


def _enlarged(view: View, labels: Labels) -> Labels:
    enlarged, best = np.zeros(view.frame_size, np.uint16), np.zeros(view.frame_size, np.uint8)
    for class_id in ids_in(labels):
        share = view.enlarge((labels == class_id) * np.uint8(255))
        np.copyto(enlarged, class_id, where=share > best)
        cv2.max(best, share, best)
    return enlarged
