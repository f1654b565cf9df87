"""Finding classes: by a few typed letters, on a frame, and around a pixel."""

from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from labelprop_core.labels.classes import LabelClass
from labelprop_core.labels.result import FrameResult

_REACH = 0.02  # of the frame's diagonal
_LEAST_SHARE = 0.005


def matching(classes: Sequence[LabelClass], typed: str) -> list[LabelClass]:
    """The classes whose names hold the text, best first, or else those that it may be a slip for."""
    typed = typed.strip().casefold()
    if not typed:
        return list(classes)
    by_name = {each.name.casefold(): each for each in classes}
    names = sorted((name for name in by_name if typed in name), key=lambda n: (not n.startswith(typed), len(n)))
    return [by_name[name] for name in names or get_close_matches(typed, by_name)]


def likeliest(result: FrameResult, pixel: tuple[int, int]) -> list[int]:
    """The ids that have some probability around a (row, column), most first. Nearer pixels count for more."""
    size = result.labels.shape
    reach = max(round(_REACH * np.hypot(*size)), 2)
    rows, columns = (
        np.arange(max(at - reach, 0), min(at + reach + 1, end)) for at, end in zip(pixel, size, strict=True)
    )
    box = np.s_[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    weights = result.levels[box] / (1 + (rows[:, None] - pixel[0]) ** 2 + (columns - pixel[1]) ** 2)
    totals = np.bincount(result.ids[box].ravel(), weights.ravel())
    ids = np.flatnonzero(totals > _LEAST_SHARE * totals.sum())
    return [int(class_id) for class_id in ids[np.argsort(-totals[ids], kind="stable")]]
