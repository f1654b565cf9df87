"""CamVid's colour masks, in the folders that CVAT keeps them in."""

from collections.abc import Mapping

from ...labels.arrays import Labels
from ...labels.objects import ObjectMap
from ...runtime.control import Control
from ..encoding import plain_png
from ..legend import BLACK
from .base import Writer


class CamvidWriter(Writer):
    entries = ("defaultannot", "default.txt", "label_colors.txt")
    image_suffix = ".png"

    def prepare(self) -> None:
        self.use_distinct_colours(void=BLACK)

    def _mask(self, index: int) -> str:
        return f"defaultannot/{self.source.name(index)}_L.png"

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        return self.output.write(self._mask(index), plain_png(self.as_colours(labels)))

    def image_stem(self, index: int) -> str:
        return f"default/{self.source.name(index)}"

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        names = self.names_without(r"\s", reserved=["Void"])
        labels = [*((self.colours[class_id], name) for class_id, name in names.items()), (BLACK, "Void")]
        self.write_lines("label_colors.txt", (f"{red} {green} {blue} {name}" for (red, green, blue), name in labels))
        pairs = ((f"/{image}", self._mask(index)) for index, image in images.items())
        self.write_lines("default.txt", (" ".join(f'"{p}"' if " " in p else p for p in pair) for pair in pairs))
