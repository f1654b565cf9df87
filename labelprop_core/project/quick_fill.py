"""Filling a frame from its scribbles and any draft, and again after further ones."""

import numpy as np

from ..labels.arrays import UNTOUCHED, Labels, Picture, Strokes, ids_in
from ..labels.result import FrameResult


def can_fill(scribbles: Strokes) -> bool:
    """It takes two classes, of which one may be void."""
    return len(np.setdiff1d(ids_in(scribbles), [UNTOUCHED])) > 1


def quick_fill(
    picture: Picture, scribbles: Strokes, earlier: Labels | None, draft: FrameResult | None = None
) -> Labels:
    """Of an `earlier` fill, only those regions change that hold a scribble of their new class. All are frame-sized.

    A `draft` stands wherever it names a class and no scribble corrects it.
    """
    from skimage.measure import label

    from ..paint.scribbles import fill_from_draft, fill_from_scribbles

    filled = fill_from_draft(picture, scribbles, draft) if draft else fill_from_scribbles(picture, scribbles)
    if earlier is None:
        return filled
    regions = label((filled.astype(np.int32) + 1) * (filled != earlier), connectivity=2)
    return np.where(np.isin(regions, np.unique(regions[scribbles == filled])), filled, earlier)
