"""One PNG a frame, indexed or in colour."""

from collections.abc import Mapping

from ...labels.arrays import VOID, Labels
from ...labels.objects import ObjectMap
from ...runtime.control import Control
from ..encoding import palette_png, plain_png
from ..legend import BLACK
from .base import Writer


class IndexedWriter(Writer):
    entries = ("labels", "classes.json")
    object_entries = ("instances",)

    def prepare(self) -> None:
        self.use_ids_as_values(wide_allowed=True)

    def encode(self, labels: Labels) -> bytes:
        return plain_png(labels) if self.values[VOID] == VOID else palette_png(self.as_values(labels), self.palette)

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        if objects is not None:
            self.output.write(f"instances/{self.source.name(index)}.png", plain_png(objects))
        return self.output.write(f"labels/{self.source.name(index)}.png", self.encode(labels))

    def object_value(self, number: int) -> int:
        return number

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        self.write_class_list()


class ColourWriter(IndexedWriter):
    def prepare(self) -> None:
        self.use_distinct_colours(void=BLACK)

    def encode(self, labels: Labels) -> bytes:
        return plain_png(self.as_colours(labels))
