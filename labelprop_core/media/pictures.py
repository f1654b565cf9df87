"""Image files, as they are shown."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import BITSPERSAMPLE, SAMPLEFORMAT, TiffImageFile

from ..labels.arrays import Picture, Size
from ..runtime.errors import LabelPropError
from .levels import Samples, as_picture

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"})
MAX_PIXELS = 8192 * 8192
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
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
    """An image file on its own, as upright 8-bit RGB."""
    samples = read_samples(path)
    return samples.astype(np.uint8, copy=False) if samples.dtype == np.uint8 else as_picture(samples)


def read_samples(path: Path) -> Samples:
    """An image file, upright. Files of up to 8 bits come as uint8 RGB, and the others keep their sample type."""
    try:
        with open_image(path, path) as image:
            if not _pillow_loses_bits(image):
                return _read_with_pillow(image)
    except UnreadableImage as error:
        if not isinstance(error.__cause__, UnidentifiedImageError) or not _is_tiff(path):
            raise
        return _read_scientific_tiff(path)
    return _read_with_opencv(path)


def _pillow_loses_bits(image: ImageFile.ImageFile) -> bool:
    """Pillow cuts colour to 8 bits, and has no signed 8-bit or unsigned 32-bit samples."""
    if isinstance(image, TiffImageFile):
        bits, signed = max(image.tag_v2.get(BITSPERSAMPLE, (1,))), 2 in image.tag_v2.get(SAMPLEFORMAT, ())
        return (image.mode, signed) in (("L", True), ("I", False)) or (bits > 8 and image.mode.startswith("RGB"))
    layout = image.tile[0].args if image.tile and image.mode.startswith("RGB") else None
    if image.format == "PPM" and isinstance(layout, tuple):
        return int(layout[-1]) > 255  # the file's highest value
    return image.format == "PNG" and str(layout).endswith(";16B")


def _read_with_pillow(image: ImageFile.ImageFile) -> Samples:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM"):
        return np.asarray(image).astype(np.uint16, copy=False)
    if image.mode == "P":  # Pillow warns if a palette with transparency goes straight to RGB
        return np.asarray(image.convert("RGBA").convert("RGB"))
    return np.asarray(image if image.mode in ("RGB", "I", "F") else image.convert("RGB"))


def _read_with_opencv(path: Path) -> Samples:
    import cv2

    samples = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if samples is None:
        raise UnreadableImage(f"{path} is not an image that can be read")
    return samples if samples.ndim == 2 else np.ascontiguousarray(samples[..., 2::-1])


def _is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _TIFF_STARTS


def _read_scientific_tiff(path: Path) -> Samples:
    """Sample types that Pillow does not know: half and double floats, and signed or float colour."""
    import tifffile

    try:
        with tifffile.TiffFile(path) as file:
            page = file.pages.first
            check_size((page.imagelength, page.imagewidth), path)
            if page.dtype != np.float16:
                return _read_with_opencv(path)
            planes = page.asarray(squeeze=False)[:, 0]  # (planes, height, width, samples in a plane)
    except (OSError, ValueError, LookupError, struct.error) as error:
        raise UnreadableImage(f"{path} is not an image that can be read: {error}") from error
    samples: Samples = np.concatenate(planes, axis=-1)
    return samples[..., :3] if samples.shape[2] >= 3 else samples[..., 0]
