"""One PNG a frame, indexed or in colour."""

from collections.abc import Mapping

from ..labels.arrays import VOID, Labels
from ..media.wording import some_of
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .bundle import Bundle
from .class_list import BLACK, ClassList
from .encoding import palette_png, plain_png
from .found import Found, found_images
from .writer import Writer


class IndexedWriter(Writer):
    entries = ("labels", "classes.json")

    def prepare(self) -> None:
        self.use_ids_as_values(wide_allowed=True)

    def encode(self, labels: Labels) -> bytes:
        return plain_png(labels) if self.values[VOID] == VOID else palette_png(self.as_values(labels), self.palette)

    def write(self, index: int, labels: Labels) -> str:
        return self.output.write(f"labels/{self.source.name(index)}.png", self.encode(labels))

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        self.write_class_list()


class ColourWriter(IndexedWriter):
    def prepare(self) -> None:
        self.use_distinct_colours(void=BLACK)

    def encode(self, labels: Labels) -> bytes:
        return plain_png(self.as_colours(labels))


def find(bundle: Bundle, given: ClassList) -> Found | None:
    """Masks in one folder, or in the folder called `labels`. NAME.png beside NAME_L.png is the frame, not a mask."""
    folders = {file.parent for file in bundle.images}
    folders = {folder for folder in folders if folder.name.lower() == "labels"} or folders
    if len(folders) > 1:
        listed = some_of(sorted(map(str, folders)))
        raise LabelPropError(f"{bundle.path} has images in several folders ({listed}). Give the one with the masks.")
    files = [file for file in bundle.images if file.parent in folders]
    stems = {file.stem for file in files}
    by_colour = any(stem.endswith("_L") for stem in stems) and bool(bundle.nearest(files[0], "label_colors.txt"))
    return found_images(bundle, [file for file in files if f"{file.stem}_L" not in stems], by_colour=by_colour)
