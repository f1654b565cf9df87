"""Arrays as the bytes of files, with the settings that cost least time on masks."""

import zipfile
import zlib
from io import BytesIO
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..labels.arrays import Picture

Pixels: TypeAlias = NDArray[np.uint8 | np.uint16]  # as a file holds them: (height, width), or RGB (height, width, 3)

_JPEG_QUALITY = 95


def _saved(image: Image.Image, kind: str, **settings: Any) -> bytes:
    buffer = BytesIO()
    image.save(buffer, kind, **settings)
    return buffer.getvalue()


def palette_png(indices: Pixels, palette: bytes) -> bytes:
    image = Image.fromarray(indices)
    image.putpalette(palette)
    return _saved(image, "PNG", compress_level=1, compress_type=zlib.Z_RLE)


def plain_png(pixels: Pixels) -> bytes:
    """Grey of 8 or 16 bits, or RGB. OpenCV takes half of Pillow's time, as it tries only one row filter."""
    return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels)[1].tobytes()


def jpeg(picture: Picture) -> bytes:
    return _saved(Image.fromarray(picture), "JPEG", quality=_JPEG_QUALITY, subsampling=0)


def npz(**arrays: NDArray[Any]) -> bytes:
    """What `np.savez_compressed` writes, at the fastest level of compression."""
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
    return buffer.getvalue()
