"""DAVIS 2017."""

from collections.abc import Mapping

from ..labels.arrays import Labels
from ..media import Source
from ..media.wording import some_of
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .bundle import Bundle
from .class_list import ClassList
from .encoding import palette_png
from .found import Found, found_images
from .writer import Writer


class DavisWriter(Writer):
    entries = ("Annotations", "ImageSets", "classes.json")
    image_suffix = ".jpg"

    def prepare(self) -> None:
        self.use_ids_as_values()
        # Readers sort the files as text, so frames that are not named by numbers of one width get such names.
        names, width = map(self.source.name, range(len(self.source))), len(self.source.name(0))
        self._keeps_names = all(name.isdecimal() and len(name) == width for name in names)
        self._sequence = f"{'480p' if min(self.source.size) == 480 else 'Full-Resolution'}/{self.clip_name}"

    def _stem(self, index: int) -> str:
        return f"{self._sequence}/{self.source.name(index) if self._keeps_names else Source.name(self.source, index)}"

    def write(self, index: int, labels: Labels) -> str:
        return self.output.write(
            f"Annotations/{self._stem(index)}.png", palette_png(self.as_values(labels), self.palette)
        )

    def image_stem(self, index: int) -> str:
        return f"JPEGImages/{self._stem(index)}"

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        self.write_lines("ImageSets/2017/val.txt", [self.clip_name])
        self.write_class_list()


def find(bundle: Bundle, given: ClassList) -> Found | None:
    files = [file for file in bundle.images if "Annotations" in file.parts]
    if len(sequences := sorted({str(file.parent) for file in files})) > 1:
        raise LabelPropError(f"{bundle.path} holds several sequences ({some_of(sequences)}). Give the folder of one.")
    return found_images(bundle, files)
