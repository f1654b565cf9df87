"""Roboflow's masks: `NAME_mask.png` beside each picture and `_classes.csv`, in a folder for each split."""

from ..bundle import Bundle
from ..found import Found, found_images
from ..legend import Legend

_LIST = "_classes.csv"


def find(bundle: Bundle, given: Legend) -> Found | None:
    masks = (file for file in bundle.images if file.stem.endswith("_mask"))
    return found_images(bundle, [file for file in masks if ".rf." in file.name or bundle.nearest(file, _LIST)], _LIST)
