"""Masks as they stand in files, before anyone says which class a value or a colour means.

A code is a mask value, or a colour as `COLOUR | 0xBBGGRR`, or CLEAR. The 255 of an 8-bit mask has the code VOID.
"""

from dataclasses import dataclass
from typing import IO, Self

import numpy as np
from PIL import Image, ImageOps

from ..labels.arrays import VOID, Array, Size, runs_of
from ..labels.classes import Colour
from ..media.pictures import describe, open_image
from ..runtime.errors import LabelPropError

COLOUR = 1 << 24
CLEAR = 1 << 25


def colour_of(code: int) -> Colour:
    return code & 255, code >> 8 & 255, code >> 16 & 255


@dataclass(frozen=True, eq=False)
class CodedMask:
    """Run-length coded, so that a mask is small and is translated run by run."""

    codes: Array  # distinct and ascending
    runs: Array  # places in `codes`
    lengths: Array
    has_alpha: bool = False
    lossy: bool = False

    @classmethod
    def of_runs(cls, codes: Array, lengths: Array, has_alpha: bool = False, lossy: bool = False) -> Self:
        distinct, runs = np.unique(codes, return_inverse=True)
        return cls(distinct, runs.astype(np.int32), lengths.astype(np.int32), has_alpha, lossy)

    @classmethod
    def of_ids(cls, labels: Array) -> Self:
        return cls.of_runs(*runs_of(labels.ravel()))

    @property
    def nbytes(self) -> int:
        return self.runs.nbytes + self.lengths.nbytes

    def pixel_counts(self) -> dict[int, int]:
        return dict(zip(self.codes.tolist(), np.bincount(self.runs, self.lengths).astype(int).tolist(), strict=True))

    def painted_with(self, values: Array, size: Size) -> Array:
        """The picture in which each of `codes` is replaced by its value."""
        return np.repeat(values[self.runs], self.lengths).reshape(size)


def check_mask_size(found: Size, size: Size, what: str) -> None:
    if found != size:
        raise LabelPropError(f"{what} is {describe(found)}, but the frames are {describe(size)}")


def decode_mask(file: IO[bytes], what: str, size: Size, *, by_colour: bool, as_strokes: bool) -> CodedMask:
    """`by_colour`: a palette's colours count, not its indices."""
    with open_image(file, what) as image:
        if sorted(image.size) != sorted(size):  # refuse before decoding
            check_mask_size((image.height, image.width), size, what)
        if image.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in image.tile):
            raise LabelPropError(f"{what} has several 16-bit channels. Save it as one 16-bit channel, or as 8-bit RGB.")
        lossy = image.format in ("JPEG", "MPO")
        ImageOps.exif_transpose(image, in_place=True)
        check_mask_size((image.height, image.width), size, what)
        indexed = image.mode in ("P", "PA") and not by_colour
        if not lossy and (indexed or image.mode.startswith(("1", "L", "I", "F"))):
            return _decode_values(image, what, as_strokes)
        has_alpha = image.has_transparency_data
        pixels, lengths = runs_of(np.asarray(image.convert("RGBA")).view("<u4").ravel())
    codes = _with_alpha(pixels & 0xFFFFFF | COLOUR, pixels >> 24, lengths, what)
    return CodedMask.of_runs(codes, lengths, has_alpha, lossy)


def _decode_values(image: Image.Image, what: str, as_strokes: bool) -> CodedMask:
    pixels = np.asarray(image.convert("L") if image.mode == "1" else image)
    # A keyframe's palette often makes the background see-through, only for display.
    has_alpha = pixels.ndim == 3 or (as_strokes and image.has_transparency_data)
    codes = pixels[..., 0] if pixels.ndim == 3 else pixels
    if has_alpha:
        alpha = pixels[..., 1] if pixels.ndim == 3 else np.asarray(image.convert("RGBA"))[..., 3]
        packed, lengths = runs_of((codes.astype(np.uint32) << 8 | alpha).ravel())
        values, opacity = packed >> 8, packed & 255
    else:
        values, lengths = runs_of(codes.ravel())
        opacity = np.full(len(values), 255)
    if not ((values >= 0) & (values <= VOID) & (values % 1 == 0)).all():
        raise LabelPropError(f"{what} holds values that are not whole numbers from 0 to {VOID}")
    values = values.astype(np.uint32)
    if pixels.dtype == np.uint8:
        values[values == 255] = VOID
    return CodedMask.of_runs(_with_alpha(values, opacity, lengths, what), lengths, has_alpha)


def _with_alpha(codes: Array, alpha: Array, lengths: Array, what: str) -> Array:
    levels = np.unique(alpha[alpha > 0])
    if len(levels) > 1:  # one level is an overlay's opacity; several are soft edges
        soft = lengths[(alpha > 0) & (alpha < levels[-1])].sum()
        raise LabelPropError(
            f"{what} has soft edges: {soft:,} pixels are partly transparent, so their class is unknown"
        )
    return np.where(alpha == 0, CLEAR, codes)
