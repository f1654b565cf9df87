"""DAVIS and YouTube-VOS: an `Annotations` folder, with a folder for each sequence."""

from ...media.wording import some_of
from ...runtime.errors import LabelPropError
from ..bundle import Bundle
from ..found import Found, found_images
from ..legend import Legend


def find(bundle: Bundle, given: Legend) -> Found | None:
    files = bundle.images_under("Annotations")
    if len(sequences := sorted({str(file.parent) for file in files})) > 1:
        raise LabelPropError(f"{bundle.path} holds several sequences ({some_of(sequences)}). Give the folder of one.")
    return found_images(bundle, files)
