"""Dividing a whole picture into the model's segments, with as few prompts as will do."""

from collections.abc import Callable

import cv2
import numpy as np

from ..labels.arrays import Mask, Size
from ..motion.footage import fit_within
from ..paint import Point, Segments
from ..runtime.control import Control
from .segmenter import Logits, Scores

_PROMPTS = 64  # three masks each, numbered in a byte
_GRID = (4, 6)  # the first prompts, which find objects inside larger segments
_MAP_PIXELS = 320 * 240  # where to prompt next is decided on a map of this size
_LEAST_SCORE = 0.6
_LEAST_GAP = 2.5  # pixels of the map from a gap's middle to its edge
_SAME = 0.8  # IoU
_UNCOVERED = 0.9


def cover(prompt: Callable[[Point], tuple[Logits, Scores]], size: Size, control: Control) -> Segments:
    """`prompt` gives the candidate masks at a point, as logits of any size, and their scores."""
    map_size = fit_within(size, _MAP_PIXELS)
    grid = ((np.indices(_GRID).reshape(2, -1).T + 0.5) / _GRID * map_size).astype(int)
    open_places = np.ones(map_size, np.uint8)
    found: list[tuple[Mask, Logits]] = []
    for number in range(_PROMPTS):
        control.advance_to(number / _PROMPTS)
        if number < len(grid):
            place = grid[number]
        else:
            depth = cv2.distanceTransform(np.pad(open_places, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
            if depth.max() < _LEAST_GAP:
                break
            place = np.array(np.unravel_index(depth.argmax(), map_size))
            cv2.circle(open_places, place[::-1].tolist(), round(float(depth.max()) * 0.8), 0, cv2.FILLED)
        candidates, scores = prompt(tuple((place + 0.5) / map_size * size))
        for logits in candidates[scores >= min(_LEAST_SCORE, scores.max())]:
            mask = cv2.resize(logits, map_size[::-1]) > 0
            if mask.any() and all((mask & other).sum() < _SAME * (mask | other).sum() for other, _ in found):
                found.append((mask, logits))
                if mask.mean() < 0.5:  # a mask of nearly everything says nothing of what is inside it
                    open_places[mask] = 0
    segments = _divide([logits for _, logits in sorted(found, key=lambda entry: -entry[0].sum())], size, control)
    control.advance_to(1)
    return segments


def _divide(largest_first: list[Logits], size: Size, control: Control) -> Segments:
    """Smaller masks cover larger ones. Slivers between masks join their neighbours; wider gaps stand alone."""
    from skimage.measure import label
    from skimage.segmentation import expand_labels

    owners, areas = np.zeros(size, np.uint8), [np.inf]
    for number, logits in enumerate(largest_first, 1):
        control.check()
        mask = cv2.resize(logits, size[::-1]) > 0
        owners[mask] = number
        areas.append(mask.sum())
    side = round(np.hypot(*size) / 120) | 1
    square = np.ones((side, side), np.uint8)
    wide = cv2.dilate((cv2.morphologyEx(owners, cv2.MORPH_GRADIENT, square) == 0).view(np.uint8), square) > 0
    # A mask that nothing covers may be thin in its own right, as a pole is.
    whole = np.bincount(owners.ravel(), minlength=len(areas)) > _UNCOVERED * np.array(areas)
    pieces = label((owners + 1) * (wide | whole[owners]), connectivity=1)
    kept = np.bincount(pieces.ravel()) >= side * side
    kept[0] = False
    return Segments(np.maximum(expand_labels((np.cumsum(kept) * kept)[pieces], sum(size)) - 1, 0).astype(np.int32))
