"""CamVid in the folders of SegNet and CVAT, whose names end in `annot`."""

from ..bundle import Bundle
from ..found import Found, found_images
from ..legend import Legend


def find(bundle: Bundle, given: Legend) -> Found | None:
    files = [file for file in bundle.images if any(folder.endswith("annot") for folder in file.parent.parts)]
    return found_images(bundle, files, "label_colors.txt")
