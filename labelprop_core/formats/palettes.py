"""Whether a palette image means its indices or its colours.

Image editors keep a picture's colours, and renumber its palette as they like. So the colours count wherever they are
the legend's, and the indices only where the colours say nothing else.
"""

from functools import cache

import numpy as np

from ..labels.arrays import VOID
from ..labels.classes import Colour, default_colour
from .codes import BYTE_255, CLEAR, VOID_255, CodedMask, Palette, code_of, is_grey, number_of
from .legend import BLACK, Legend

BINARY_BACKGROUND = (64, 64, 64)  # the colour of the class that a 0/255 mask's 0 becomes
_VOC_ENTRIES_CHECKED = 8


@cache
def voc_palette() -> Palette:
    """The display colours of VOC, DAVIS and LabelMe, RGBA, (256, 4). An index's bits are dealt out to the channels."""
    bits = np.arange(256)[:, None, None] >> np.arange(9).reshape(3, 3) & 1
    return np.column_stack([(bits << [[7], [6], [5]]).sum(1), np.full(256, 255)]).astype(np.uint8)


@cache
def _default_ids() -> dict[Colour, int]:
    return {default_colour(class_id): class_id for class_id in range(255)} | {BINARY_BACKGROUND: 0, BLACK: VOID_255}


def resolve_palette(mask: CodedMask, legend: Legend) -> CodedMask:
    """The mask with values or colours for codes, whichever its palette means."""
    if mask.palette is None:
        return mask
    codes = mask.codes.tolist()
    entries = {code: mask.palette[number_of(code)].tolist() for code in codes if code != CLEAR}
    colours: dict[int, Colour] = {code: (red, green, blue) for code, (red, green, blue, _) in entries.items()}
    visible = {code: colour for code, colour in colours.items() if entries[code][3]}
    if (
        not legend
        and set(visible.values()) - {BLACK, BINARY_BACKGROUND}
        and _default_ids().keys() >= {*colours.values()}
    ):
        # An export of classes that never had a list: their colours tell their ids.
        return mask.recoded([_default_ids()[colours[code]] if code in colours else CLEAR for code in codes])
    agreeing = {code for code, colour in colours.items() if _agrees(code, colour, legend)}
    if legend and agreeing == colours.keys():
        return mask.recoded([VOID_255 if code == BYTE_255 and 255 not in legend.by_value else code for code in codes])
    is_voc = np.array_equal(mask.palette[:_VOC_ENTRIES_CHECKED, :3], voc_palette()[:_VOC_ENTRIES_CHECKED, :3])
    if is_voc and not (legend.by_line and legend.has_colours):
        return mask
    if _colours_count(visible, agreeing, legend):
        return mask.recoded([code_of(visible[code]) if code in visible else CLEAR for code in codes])
    return mask


def _agrees(code: int, colour: Colour, legend: Legend) -> bool:
    """Whether the colour is that of the class that the index stands for."""
    meaning = legend.by_value.get(number_of(code), VOID if code == BYTE_255 else None)
    if meaning in legend.by_colour.get(colour, ()):
        return True
    return colour == BLACK and (meaning == VOID or any(c.id == meaning and c.colour == BLACK for c in legend))


def _colours_count(colours: dict[int, Colour], agreeing: set[int], legend: Legend) -> bool:
    known = {code for code, colour in colours.items() if colour in legend.by_colour}
    if len(set(colours.values())) == 1 < len(colours):  # a palette that nobody filled in
        return False
    if legend.has_colours and known == colours.keys():
        return True
    if all(map(is_grey, colours.values())):
        return _levels_count({number_of(code): colour[0] for code, colour in colours.items()}, legend)
    return known == colours.keys() or any(colours[code] != BLACK for code in known - agreeing)


def _levels_count(levels: dict[int, int], legend: Legend) -> bool:
    """A grey palette is a grey mask saved as GIF or by an optimiser, unless it only spreads indices out for display."""
    unlisted = set(levels.values()) - legend.by_value.keys()
    top = max(levels, default=0)
    if not unlisted or (set(levels.values()) <= {0, 255} and len(legend) <= 2):
        return True
    if top and all(abs(level - index * 255 / top) <= top for index, level in levels.items()):
        return False
    return unlisted == {255} or not legend.by_value.keys() >= levels.keys()
