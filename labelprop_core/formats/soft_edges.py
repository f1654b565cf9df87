"""Grey masks whose edges were anti-aliased, resampled or compressed with loss.

Each level of such an edge would be read as a class. One white object on black is cut at half its level. With more
classes, an edge's level does not tell which of them meet there, so the mask is refused.
"""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import VOID, Size
from ..runtime.errors import LabelPropError
from .codes import BYTE_255, CLEAR, COLOUR, CodedMask, number_of
from .legend import Legend

Levels: TypeAlias = NDArray[np.uint16]  # grey levels, of codes or of pixels

_MANY_LEVELS = 8
_LOSSY_TINT = 12  # how far lossy compression moves the channels of a grey pixel apart
_LOSSY_SHIFT = 3  # and how far it moves a flat black or white area
_RINGING_REACH = 16  # pixels: the size of the blocks that it works in


def harden(mask: CodedMask, size: Size, legend: Legend, what: str, *, as_strokes: bool) -> CodedMask:
    """The mask itself if its edges are sharp, and a 0/255 mask if it is one soft-edged object."""
    levels = grey_levels(mask)
    if levels is None:
        return mask
    white = 255 if levels.max() <= 255 else VOID
    if mask.lossy:
        if as_strokes or not _is_black_and_white(mask.painted_with(levels, size)):
            return mask  # its colours are refused, unless the legend has them all
    elif not (_has_slim_unlisted_levels(mask, levels, legend) and (solid := _solid_levels(mask, levels, size))):
        return mask
    elif as_strokes or not solid <= {0, white} or levels.max() <= white // 2:
        raise LabelPropError(
            f"{what} has soft edges, with {len(levels):,} values in all, so the classes along them are unknown. "
            "Save it without anti-aliasing, and resize masks by nearest neighbour."
        )
    hard = np.where(mask.codes == CLEAR, CLEAR, np.where(levels > white // 2, BYTE_255, 0))
    return replace(mask.recoded(hard), lossy=False)


def grey_levels(mask: CodedMask) -> Levels | None:
    """The level of each code, or None for a mask in colour."""
    codes = mask.codes.astype(np.int64)
    channels = codes[:, None] >> [0, 8, 16] & 255
    is_colour = codes & COLOUR > 0
    if (np.ptp(channels, axis=1)[is_colour] > _LOSSY_TINT * mask.lossy).any():
        return None
    if is_colour.any():
        return channels[:, 1].astype(np.uint16)
    values = [0 if code == CLEAR else number_of(code) for code in codes.tolist()]
    return np.array(values, np.uint16)


def _has_slim_unlisted_levels(mask: CodedMask, levels: Levels, legend: Legend) -> bool:
    """A quick test on the runs, which spares most masks the rest: across an edge, a level lasts a pixel or two."""
    slim = 2 * np.bincount(mask.runs, mask.lengths <= 2) >= np.bincount(mask.runs)
    return len(set(levels[slim].tolist()) - legend.by_value.keys()) >= 2


def _solid_levels(mask: CodedMask, levels: Levels, size: Size) -> set[int]:
    """If the mask has soft edges, the levels that fill areas. Otherwise nothing."""
    import cv2

    grey, block = mask.painted_with(levels, size), np.ones((3, 3), np.uint8)
    darkest, lightest = cv2.erode(grey, block), cv2.dilate(grey, block)
    is_solid = np.zeros(VOID + 1, bool)
    is_solid[grey[darkest == lightest]] = True
    solid, in_thin = set(np.flatnonzero(is_solid).tolist()), ~is_solid[grey]
    thin, on_slope = len(set(levels.tolist()) - solid), (darkest < grey) & (grey < lightest)
    slope_levels = len(np.unique(grey[on_slope]))
    # An edge is a small part of the picture, and its levels come again along it. Tiny classes do neither.
    if in_thin.mean() > 0.5 or on_slope.sum() < 1.2 * slope_levels:
        return set()
    if thin >= max(2, len(solid)) and on_slope[in_thin].mean() >= (0.4 if thin >= _MANY_LEVELS else 0.9):
        return solid
    # Ids that follow each other blend into other classes' ids, and then only the many sloping borders tell.
    return solid if slope_levels >= _MANY_LEVELS and on_slope[darkest != lightest].mean() >= 0.25 else set()


def _is_black_and_white(grey: Levels) -> bool:
    """Whether a lossy picture has one flat black and one flat white, away from the ringing along their border."""
    import cv2

    light, reach = (grey > 127).view(np.uint8), np.ones((2 * _RINGING_REACH + 1,) * 2, np.uint8)
    if light.all() or not light.any():
        return not np.ptp(grey) and min(grey[0, 0], 255 - grey[0, 0]) <= _LOSSY_SHIFT
    error = np.where(light, 255 - grey, grey)
    calm = cv2.erode(light, reach) == cv2.dilate(light, reach)
    for side in (light == 0, light == 1):
        flat = error[calm & side]
        if len(flat) and (np.median(flat) > _LOSSY_SHIFT or (flat != np.median(flat)).mean() > 0.01):
            return False
    edge = cv2.erode(light, reach[:5, :5]) != cv2.dilate(light, reach[:5, :5])
    inner = [error[side & ~edge] for side in (light == 0, light == 1)]
    return all(np.median(each) <= _LOSSY_SHIFT for each in inner if len(each))
