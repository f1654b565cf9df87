"""The tables of formats and class presets. Reading them imports no format."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal


@dataclass(frozen=True)
class FormatEntry:
    title: str
    summary: str
    writer: str  # "module:class" in the package `writers`
    includes_images: bool = False  # whether the frames are written too, unless the user says otherwise
    # What it keeps of objects: their tracks, only their shapes on each frame, or nothing.
    objects: Literal["tracks", "shapes", "none"] = "tracks"
    is_exact: bool = True  # whether every pixel comes back as it was, whatever the classes


DEFAULT_FORMAT = "png"
FORMATS = {
    "png": FormatEntry("Indexed PNG", "One palette PNG a frame, whose index is the class id", "png:IndexedWriter"),
    "colour": FormatEntry("Colour PNG", "One RGB PNG a frame, in the classes' colours", "png:ColourWriter"),
    "davis": FormatEntry("DAVIS", "A video object segmentation data set", "davis:DavisWriter", True, is_exact=False),
    "cvat": FormatEntry(
        "CVAT segmentation mask", "A zip to upload as Segmentation mask 1.1", "cvat:CvatWriter", objects="shapes"
    ),
    "camvid": FormatEntry("CamVid", "Colour masks and label_colors.txt", "camvid:CamvidWriter", True, "none"),
    "cityscapes": FormatEntry(
        "Cityscapes", "Label ids, train ids and colours", "cityscapes:CityscapesWriter", True, "shapes", False
    ),
    "coco": FormatEntry("COCO", "Run-length masks in JSON", "coco:CocoWriter"),
    "yolo": FormatEntry("YOLO semantic", "Grey masks and data.yaml", "yolo:YoloWriter", True, "none"),
    "step": FormatEntry("KITTI-STEP", "Classes and tracks in one RGB PNG a frame", "step:StepWriter", True),
    "mots": FormatEntry("MOTS", "Tracked objects, as 16-bit PNG and as text", "mots:MotsWriter", is_exact=False),
    "coco-panoptic": FormatEntry(
        "COCO panoptic", "Segment ids in PNG, and their classes in JSON", "coco_panoptic:PanopticWriter"
    ),
    "ytvis": FormatEntry(
        "YouTube-VIS", "Tracked objects in one JSON file", "ytvis:YouTubeVisWriter", True, is_exact=False
    ),
    "cvat-xml": FormatEntry(
        "CVAT XML", "Masks and their groups, to upload as CVAT 1.1", "cvat_xml:CvatXmlWriter", True
    ),
    "labelme": FormatEntry("LabelMe", "A JSON file a frame, with masks and group ids", "labelme:LabelMeWriter", True),
    "yolo-seg": FormatEntry(
        "YOLO polygons", "A polygon for each object, and data.yaml", "yolo_seg:YoloSegWriter", True, "shapes", False
    ),
    "mp4": FormatEntry(
        "MP4 preview", "A video with the overlay, for people to watch", "preview:PreviewWriter", is_exact=False
    ),
}
# The modules of `readers`, in the order in which they are asked whether some files have their layout.
READERS = (
    *("results", "labelme", "coco", "coco_panoptic", "ytvis", "cvat_xml", "label_studio"),
    *("cityscapes", "step", "voc", "davis", "yolo", "camvid", "roboflow", "rugd", "mots", "yolo_seg"),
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
