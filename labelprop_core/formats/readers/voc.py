"""VOC's `SegmentationClass` folder, as CVAT ("Segmentation mask 1.1") and LabelMe export it."""

from dataclasses import replace

from ..bundle import Bundle
from ..found import Found, found_images
from ..legend import Legend

_FOLDERS = ("SegmentationClass", "SegmentationClassPNG")


def find(bundle: Bundle, given: Legend) -> Found | None:
    found = found_images(bundle, bundle.images_under(*_FOLDERS), "labelmap.txt", "class_names.txt")
    if found and (legend := found.legend or given).by_line:  # a value is the number of a line
        return replace(found, legend=legend.with_values(legend.by_line))
    return found
