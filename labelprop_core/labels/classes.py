"""Classes and their colours."""

import colorsys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .arrays import UNTOUCHED, VOID

Colour: TypeAlias = tuple[int, int, int]

MAX_CLASSES = 1000


@dataclass(frozen=True)
class LabelClass:
    id: int
    name: str
    colour: Colour
    has_objects: bool = False  # true of things that can be counted, such as cars


def default_colour(class_id: int) -> Colour:
    """A bright colour far from those of nearby ids; never black, which files use for void."""
    hue = (0.58 + class_id * 0.6180339887) % 1
    saturation = 0.9 - 0.4 * (class_id * 0.7548776662 % 1)
    value = 1 - 0.35 * (class_id * 0.5698402910 % 1)
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(hue, saturation, value))
    return red, green, blue


def default_classes(ids: Iterable[int]) -> list[LabelClass]:
    """Classes for masks that come without a class list."""
    return [LabelClass(i, f"class {i}", default_colour(i)) for i in sorted(map(int, ids)) if i < UNTOUCHED]


def colour_table(classes: Iterable[LabelClass]) -> NDArray[np.uint8]:
    """RGB by label value, (65536, 3). Void and unknown ids are black."""
    table = np.zeros((VOID + 1, 3), np.uint8)
    for label_class in classes:
        table[label_class.id] = label_class.colour
    return table
