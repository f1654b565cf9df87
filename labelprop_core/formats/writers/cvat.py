"""CVAT's "Segmentation mask 1.1", which is VOC's layout with a list of colours."""

from collections.abc import Mapping

import numpy as np

from ...labels.arrays import VOID, Labels, runs_of
from ...labels.objects import ObjectMap
from ...media.wording import describe_frames
from ...runtime.control import Control
from ..bundle import MANIFEST
from ..encoding import palette_png, plain_png
from ..legend import BLACK
from ..palettes import voc_palette
from ..stroke_files import STROKE_FOLDER
from .base import Writer

_ARCHIVE = "upload-to-cvat.zip"
_LAYOUT = ("SegmentationClass", "SegmentationObject", "ImageSets", "labelmap.txt")
_IMAGES = "JPEGImages"
_VOID_COLOUR = (224, 224, 192)  # VOC's
_MAX_OBJECTS = 255


class CvatWriter(Writer):
    entries = (*_LAYOUT, _ARCHIVE)
    finishing_share = 0.1
    packing_share = 1.0

    def prepare(self) -> None:
        # Readers need a label called "background" in first place, and make up a black one if there is none.
        self._background = next((c.id for c in self.classes if c.name == "background"), None)
        self.use_distinct_colours(_VOID_COLOUR, reserved=[BLACK] if self._background is None else [])
        self._crowded: list[int] = []

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        # CVAT makes a shape of each object, and needs a label in the task for it. Void and background are no objects.
        name = self.source.name(index)
        keys = labels.astype(np.uint32) << 16 | (0 if objects is None else objects)
        values, lengths = runs_of(keys.ravel())
        distinct, places = np.unique(values, return_inverse=True)
        is_shape = ~np.isin(distinct >> 16, [VOID, VOID if self._background is None else self._background])
        if is_shape.sum() <= _MAX_OBJECTS:
            numbers = np.repeat((np.cumsum(is_shape) * is_shape).astype(np.uint8)[places], lengths)
            shapes = palette_png(numbers.reshape(labels.shape), voc_palette()[:, :3].tobytes())
            self.output.write(f"SegmentationObject/{name}.png", shapes)
        else:
            self._crowded.append(index)
        return self.output.write(f"SegmentationClass/{name}.png", plain_png(self.as_colours(labels)))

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
        if self._crowded and self.with_objects:
            self.notice(
                f"With more than {_MAX_OBJECTS} shapes in {describe_frames(self._crowded)}, the objects there are not "
                "told apart, and the task in CVAT needs labels called void and background too."
            )
        elif self._crowded:
            self.notice(
                f"With more than {_MAX_OBJECTS} classes in {describe_frames(self._crowded)}, the task in CVAT needs "
                "labels called void and background too."
            )

    def pack(self, control: Control) -> None:
        self.output.write_archive(_ARCHIVE, (*_LAYOUT, _IMAGES, STROKE_FOLDER, MANIFEST), control)
