"""YOLO's semantic layout: a YAML file with `names`, and masks in the folder that its `masks_dir` names."""

from pathlib import PurePosixPath

from ..bundle import Bundle
from ..class_documents import parse_yaml
from ..found import Found, found_images
from ..legend import Legend
from ..text import MAX_LIST_BYTES


def find(bundle: Bundle, given: Legend) -> Found | None:
    for file in bundle.with_suffix(".yaml", ".yml") if any(file.parent.parts for file in bundle.images) else ():
        about = parse_yaml(bundle.read(file, MAX_LIST_BYTES), bundle.describe(file))
        if isinstance(about, dict) and "names" in about:
            masks = bundle.images_under(PurePosixPath(str(about.get("masks_dir") or "masks")).name)
            if found := found_images(bundle, masks, file.name):
                return found
    return None
