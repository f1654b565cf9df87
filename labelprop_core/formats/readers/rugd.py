"""RUGD: its list of colours, above a folder of colour masks for each of its sequences."""

from ..bundle import Bundle
from ..found import Found, found_images
from ..legend import Legend
from .folder import is_picture_folder

_LIST = "RUGD_annotation-colormap.txt"


def find(bundle: Bundle, given: Legend) -> Found | None:
    files = [file for file in bundle.images if bundle.nearest(file, _LIST) and not is_picture_folder(file.parent)]
    found = found_images(bundle, files, _LIST)
    return found.among_others() if found and len({file.parent for file in files}) > 1 else found
