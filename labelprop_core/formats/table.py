"""The tables of formats and class presets. Reading them imports no format."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class FormatEntry:
    title: str
    summary: str
    writer: str  # "module:class" in the package `writers`
    includes_images: bool = False  # whether the frames are written too, unless the user says otherwise


DEFAULT_FORMAT = "png"
FORMATS = {
    "png": FormatEntry("Indexed PNG", "One palette PNG a frame, whose index is the class id", "png:IndexedWriter"),
    "colour": FormatEntry("Colour PNG", "One RGB PNG a frame, in the classes' colours", "png:ColourWriter"),
    "davis": FormatEntry("DAVIS", "A video object segmentation data set", "davis:DavisWriter", True),
    "cvat": FormatEntry("CVAT segmentation mask", "A zip to upload as Segmentation mask 1.1", "cvat:CvatWriter"),
    "camvid": FormatEntry("CamVid", "Colour masks and label_colors.txt", "camvid:CamvidWriter", True),
    "cityscapes": FormatEntry("Cityscapes", "Label ids, train ids and colours", "cityscapes:CityscapesWriter", True),
    "coco": FormatEntry("COCO", "Run-length masks in JSON", "coco:CocoWriter"),
    "yolo": FormatEntry("YOLO semantic", "Grey masks and data.yaml", "yolo:YoloWriter", True),
    "mp4": FormatEntry("MP4 preview", "A video with the overlay, for people to watch", "preview:PreviewWriter"),
}
# The modules of `readers`, in the order in which they are asked whether some files have their layout.
READERS = (
    *("labelme", "coco", "cvat_xml", "label_studio"),
    *("cityscapes", "voc", "davis", "yolo", "camvid", "roboflow", "rugd"),
    "folder",
)

PRESETS = {
    "camvid11": "CamVid, 11 classes",
    "camvid32": "CamVid, 32 classes",
    "cityscapes": "Cityscapes, every label id",
    "cityscapes19": "Cityscapes, 19 train ids",
    "nyu40": "NYU Depth, 40 classes",
}


def load(location: str) -> Any:
    module, name = location.split(":")
    return getattr(import_module(f".{module}", __package__), name)
