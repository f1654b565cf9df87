"""CVAT's "Segmentation mask 1.1", which is VOC's layout with a list of colours."""

from collections.abc import Mapping

from ..labels.arrays import Labels
from ..runtime.control import Control
from .bundle import Bundle
from .class_list import BLACK, ClassList
from .encoding import plain_png
from .found import Found, found_images
from .writer import Writer

_ARCHIVE = "upload-to-cvat.zip"
_LAYOUT = ("SegmentationClass", "ImageSets", "labelmap.txt")
_IMAGES = "JPEGImages"
_VOID_COLOUR = (224, 224, 192)  # VOC's


class CvatWriter(Writer):
    entries = (*_LAYOUT, _ARCHIVE)
    finishing_share = 0.1

    def prepare(self) -> None:
        # Readers need a label called "background" in first place, and make up a black one if there is none.
        self._background = next((c.id for c in self.classes if c.name.casefold() == "background"), None)
        self.use_distinct_colours(_VOID_COLOUR, reserved=[BLACK] if self._background is None else [])

    def write(self, index: int, labels: Labels) -> str:
        return self.output.write(f"SegmentationClass/{self.source.name(index)}.png", plain_png(self.as_colours(labels)))

    def image_stem(self, index: int) -> str:
        return f"{_IMAGES}/{self.source.name(index)}"

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        names = self.names_without(":|^#", reserved=["void"])
        labels = [
            ("background", BLACK if self._background is None else self.colours[self._background]),
            *((name, self.colours[class_id]) for class_id, name in names.items() if class_id != self._background),
            ("void", _VOID_COLOUR),
        ]
        lines = [f"{name}:{red},{green},{blue}::" for name, (red, green, blue) in labels]
        self.write_lines("labelmap.txt", ["# label:color_rgb:parts:actions", *lines])
        self.write_lines("ImageSets/Segmentation/default.txt", map(self.source.name, images))
        self.output.write_archive(_ARCHIVE, (*_LAYOUT, _IMAGES), control)


def find(bundle: Bundle, given: ClassList) -> Found | None:
    files = [file for file in bundle.images if "SegmentationClass" in file.parts]
    has_colours = bool(files and bundle.nearest(files[0], "labelmap.txt"))
    return found_images(bundle, files, "labelmap.txt", by_colour=has_colours)
