"""What every format's writer does."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import count
from typing import ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import VOID, Labels, Picture
from ...labels.classes import Colour, LabelClass, colour_table
from ...labels.objects import ObjectMap
from ...media import Source
from ...media.wording import some_of
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from ..encoding import Pixels
from ..exported_objects import ExportedObjects
from ..legend import background_among, means_void
from ..output import Output
from .segments import Segment


class Writer(ABC):
    """Takes frames in any order, from several threads. Building one refuses classes that the format cannot hold."""

    entries: ClassVar[tuple[str, ...]]  # the top-level names that it writes, apart from the pictures'
    image_suffix: ClassVar[str | None] = None  # if the format fixes it
    finishing_share: ClassVar[float] = 0.0  # of its work
    packing_share: ClassVar[float] = 0.0  # of that finishing
    object_entries: ClassVar[tuple[str, ...]] = ()  # the top-level names that it adds if there are objects

    def __init__(
        self, output: Output, source: Source, classes: Sequence[LabelClass], control: Control, with_objects: bool
    ) -> None:
        self.output, self.source, self.notice = output, source, control.notice
        self.with_objects = with_objects  # if so, every frame comes with an object map
        self.objects = ExportedObjects()
        self.object_classes = {each.id for each in classes if each.has_objects and with_objects}
        self.classes = sorted(classes, key=lambda label_class: label_class.id)
        self.values: dict[int, int] = {}  # what the files hold for each class id and for VOID
        self.colours: dict[int, Colour] = {}
        self.resources = ExitStack()  # closed when the export ends, however it ends
        self.prepare()

    def prepare(self) -> None:  # noqa: B027 - not every format has values or colours
        """Set `values` or `colours`."""

    @abstractmethod
    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        """Write one frame, and return the file that holds its labels. Void pixels have no object."""

    def object_value(self, number: int) -> int | None:
        """What the files call an object on every frame, if they do. It is asked after `finish`."""
        return None

    def object_mark(self, label_class: LabelClass) -> dict[str, bool]:
        """The field for a list in JSON that says whether a class has objects."""
        return {"has_objects": True} if label_class.id in self.object_classes else {}

    def is_crowd(self, segment: Segment) -> bool:
        return not segment.number and segment.class_id in self.object_classes

    def things(self, format_title: str) -> list[LabelClass]:
        """The classes to write in a format that holds only objects. A notice says what becomes of the others."""
        background = background_among(self.classes)
        others = [each for each in self.classes if each is not background]
        if not self.with_objects:
            aside = f", apart from {background.name}" if background else ""
            self.notice(f"{format_title} holds objects, and there are none, so each class is written as one{aside}.")
            return others
        if left_out := [each.name for each in others if not each.has_objects]:
            self.notice(
                f"{format_title} holds only classes that have objects, so these are left out: {some_of(left_out)}."
            )
        return [each for each in self.classes if each.has_objects]

    def image_stem(self, index: int) -> str:
        """Where the frame's picture goes, without its ending."""
        return f"images/{self.source.name(index)}"

    @abstractmethod
    def finish(self, images: Mapping[int, str], control: Control) -> None:
        """Write the rest. `images` has every frame in order, with the file that holds its picture, or would."""

    def pack(self, control: Control) -> None:  # noqa: B027 - not every format has an archive
        """Write what holds the other files, the manifest among them."""

    @property
    def clip_name(self) -> str:
        """The source's name, as one harmless word."""
        path = self.source.path.absolute() if self.source.path else None
        return re.sub(r"[\W_]+", "-", (path.stem if path.is_file() else path.name) if path else "").strip("-") or "clip"

    def use_ids_as_values(self, *, wide_allowed: bool = False) -> None:
        wide = [label_class for label_class in self.classes if label_class.id > 254]
        if wide and not wide_allowed:
            raise LabelPropError(
                f"This format holds class ids up to 254, but {wide[-1].name!r} has the id {wide[-1].id}. "
                "The formats png, colour, davis, cvat, camvid and coco hold any ids."
            )
        self.values = {label_class.id: label_class.id for label_class in self.classes} | {VOID: VOID if wide else 255}

    def use_distinct_colours(
        self, void: Colour, reserved: Sequence[Colour] = (), only: Sequence[LabelClass] | None = None
    ) -> None:
        """Classes of one colour would merge, so all but the first get the nearest free colour."""
        taken, wanted, moved = {void, *reserved}, {c.colour for c in self.classes}, []
        self.colours = {VOID: void}
        for label_class in self.classes if only is None else only:
            colour = red, green, blue = label_class.colour
            if colour in taken:
                nearby = ((red ^ step % 16, green ^ step // 16 % 16, blue ^ step // 256) for step in count(1))
                colour = next(other for other in nearby if other not in taken and other not in wanted)
                moved.append(label_class.name)
            taken.add(colour)
            self.colours[label_class.id] = colour
        if moved:
            self.notice(
                f"To tell them from other classes and void, these got a slightly different colour: {some_of(moved)}."
            )

    def names_without(self, forbidden: str, reserved: Sequence[str] = ()) -> dict[int, str]:
        """Distinct names by class id, with `_` for each match of a pattern that the format cannot hold."""
        names, taken = {}, set(reserved)
        for label_class in self.classes:
            name = re.sub(forbidden, "_", " ".join(label_class.name.split()))
            while name in taken:
                name = f"{name}_{label_class.id}"
            taken.add(name)
            names[label_class.id] = name
        return names

    def write_class_list(self, ids: Mapping[int, int] | None = None) -> None:
        """`classes.json`, for formats that have no list of their own. `ids` stand in for the classes' own."""
        listed = [
            {"id": ids[c.id] if ids else c.id, "name": c.name, "colour": self.colours.get(c.id, c.colour)}
            | class_mark(c)
            | self.object_mark(c)
            for c in self.classes
        ]
        self.output.write("classes.json", ("[\n" + ",\n".join(map(json.dumps, listed)) + "\n]\n").encode())

    def write_lines(self, name: str, lines: Iterable[str]) -> None:
        self.output.write(name, "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))

    def as_values(self, labels: Labels) -> Pixels:
        """Labels for a file, after `use_ids_as_values`. Narrowing to 8 bits turns VOID into 255."""
        return labels if self.values[VOID] == VOID else labels.astype(np.uint8)

    def as_colours(self, labels: Labels) -> Picture:
        packed = cv2.LUT(labels, self._colour_lookup)
        return cv2.cvtColor(packed.view(np.uint8).reshape(*labels.shape, 4), cv2.COLOR_RGBA2RGB)

    @cached_property
    def _colour_lookup(self) -> NDArray[np.int32]:
        """Four bytes a colour, which are copied as one number: several times faster than three."""
        return lookup_table({class_id: (*colour, 0) for class_id, colour in self.colours.items()}).view(np.int32)

    @cached_property
    def palette(self) -> bytes:
        return colour_table(self.classes)[:256].tobytes()


def class_mark(label_class: LabelClass) -> dict[str, bool]:
    """The field for a list in JSON that keeps a class called "ignore", or the like, from being read as void."""
    return {"is_class": True} if means_void(label_class.name) else {}


def lookup_table(by_id: Mapping[int, int] | Mapping[int, Sequence[int]]) -> NDArray[np.uint8]:
    """An array that `cv2.LUT` turns labels into the given values with."""
    values = np.array(list(by_id.values()), np.uint8)
    table = np.zeros((VOID + 1, *values.shape[1:]), np.uint8)
    table[list(by_id)] = values
    return table
