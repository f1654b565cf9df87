"""Image files, as they are shown."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from ..labels.arrays import Picture, Size
from ..runtime.errors import LabelPropError

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"})
MAX_PIXELS = 8192 * 8192
_LIMIT = "the limit is as many pixels as 8192x8192"


class UnreadableImage(LabelPropError):
    """The file is damaged, or is no image."""


def describe(size: Size) -> str:
    """A size as people write it: width first."""
    return f"{size[1]}x{size[0]}"


def check_size(size: Size, what: object) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise LabelPropError(f"{what} is {describe(size)}, and {_LIMIT}")


@contextmanager
def open_image(file: Path | IO[bytes], what: object) -> Iterator[ImageFile.ImageFile]:
    """Open an image of a bearable size. What goes wrong while it is open becomes an error that names it."""
    try:
        with Image.open(file) as image:
            check_size((image.height, image.width), what)
            yield image
    except UnidentifiedImageError as error:
        raise UnreadableImage(f"{what} is not an image that can be read") from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise LabelPropError(f"{what} is too large: {_LIMIT}") from error
    except (FileNotFoundError, PermissionError) as error:
        raise LabelPropError(f"{what} cannot be read: {error.strerror}") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UnreadableImage(f"{what} is damaged: {error}") from error


def read_picture(path: Path) -> Picture:
    """An image file as upright 8-bit RGB."""
    with open_image(path, path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
            return np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
        if image.mode == "P":  # Pillow warns if a palette with transparency goes straight to RGB
            return np.asarray(image.convert("RGBA").convert("RGB"))
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
