"""What the annotator has chosen to work with."""

from dataclasses import dataclass
from enum import StrEnum

from labelprop_core.labels.arrays import VOID
from labelprop_core.methods import DEFAULT_METHOD


class ClassFilter(StrEnum):
    ON_FRAME = "the classes on this frame"
    RECENT = "the recent classes"


@dataclass(frozen=True)
class Choices:
    tool: str = "brush"
    class_id: int = VOID
    number: int = 0  # the object that tools paint, of that class: 0 for none, and negative until a new one is painted
    size: int = 20  # the brush's width in the picture's pixels
    tolerance: int = 20
    spacing: int = 24
    only_void: bool = False
    straight: bool = False  # a brush draws a line from where it was pressed
    replace: bool = False  # a selection becomes the object's whole mask on the frame
    group: int = 5
    method: str = DEFAULT_METHOD
    curve_follows_class: bool = False
    class_filter: ClassFilter | None = None
