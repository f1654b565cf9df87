"""A whole labelled frame from a few rough strokes a class."""

import cv2
import numpy as np

from ..arrays import UNTOUCHED, VOID, Array, Labels, Mask, Picture, Strokes, ids_in
from ..graphcut.appearance import Palette
from ..graphcut.expansion import Energy, minimise
from ..graphcut.kernels import geodesic
from ..graphcut.view import STEP_LENGTHS, Box, View
from ..motion.footage import fit_within

_PIXELS = 100_000
_CANDIDATES = 3
P = dict(step=0.05, floor=0.7, geo=3.0, col=0.5, smooth=2.0, off=1.0, again=1, vert=1.0, tex=0.0, mix=1.0, fl=-9)


def fill_from_scribbles(picture: Picture, strokes: Strokes) -> Labels:
    """Give every pixel one of the painted classes. The strokes come back unchanged; with none, all is void."""
    size = strokes.shape[0], strokes.shape[1]
    classes = np.setdiff1d(ids_in(strokes), [UNTOUCHED]).tolist()
    if len(classes) < 2:
        return np.full(size, classes[0] if classes else VOID, np.uint16)
    view = View(picture, Box(0, 0, *size), fit_within(size, _PIXELS))
    seeds = {class_id: view.cover(strokes == class_id) for class_id in classes}
    ids, costs = _candidates(view, seeds)
    start, fixed = ids[0].copy(), np.any(list(seeds.values()), axis=0)
    labels = minimise(Energy(ids, costs, np.inf, P["smooth"] * view.smoothness), start, fixed=fixed, sweeps=2)
    return np.where(strokes == UNTOUCHED, _enlarged(view, labels), strokes)


def _candidates(view: View, seeds: dict[int, Mask]) -> tuple[Array, Array]:
    """Each pixel's cheapest classes: those whose strokes it resembles, and can reach without crossing edges."""
    steps = STEP_LENGTHS * np.array([1, P["vert"], P["vert"], P["vert"]], np.float32)[:, None, None]
    lengths = np.maximum(view.relative_contrast - P["floor"], 0) ** P["mix"] + P["step"] * steps
    palette = Palette(view.lab)
    ways = [P["geo"] * np.log(geodesic(lengths, own)[0] + P["off"]) for own in seeds.values()]
    examples = list(seeds.values())
    for _ in range(P["again"] + 1):
        costs = np.stack(
            [way - P["col"] * np.maximum(palette.likeness(own), P["fl"]) for way, own in zip(ways, examples)]
        )
        for cost, own in zip(costs, seeds.values()):
            cost[own] = -20
        odds = np.exp(costs.min(0) - costs)
        examples = (odds / odds.sum(0)) ** 2
    order = np.argsort(costs, 0)[:_CANDIDATES]
    return np.array(list(seeds), np.uint16)[order], np.take_along_axis(costs, order, 0)


def _enlarged(view: View, labels: Labels) -> Labels:
    enlarged, best = np.zeros(view.frame_size, np.uint16), np.zeros(view.frame_size, np.uint8)
    for class_id in ids_in(labels):
        share = view.enlarge((labels == class_id) * np.uint8(255))
        np.copyto(enlarged, class_id, where=share > best)
        cv2.max(best, share, best)
    return enlarged
