"""Masks as they stand in files, before anyone says which class a value or a colour means.

A code is a mask value, or a colour as `COLOUR | 0xBBGGRR`, or CLEAR for a transparent pixel. The 255 of an 8-bit mask
may be void, an object or a class, so it has a code of its own.
"""

from dataclasses import dataclass, replace
from typing import IO, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageFile, ImageOps

from ..labels.arrays import VOID, Size, runs_of
from ..labels.classes import Colour
from ..media.pictures import describe, open_image
from ..runtime.errors import LabelPropError

Codes: TypeAlias = NDArray[np.integer[Any]]  # (n,)
RunLengths: TypeAlias = NDArray[np.integer[Any]]  # (runs,), in pixels
Palette: TypeAlias = NDArray[np.uint8]  # RGBA, (256, 4)

BYTE_255 = 1 << 16
VOID_255 = BYTE_255 + 1  # a palette's index 255, when its colour shows that it is void
COLOUR = 1 << 24
CLEAR = 1 << 25
WHITE = COLOUR | 0xFFFFFF


def colour_of(code: int) -> Colour:
    return code & 255, code >> 8 & 255, code >> 16 & 255


def code_of(colour: Colour) -> int:
    return COLOUR | colour[0] | colour[1] << 8 | colour[2] << 16


def is_grey(colour: Colour) -> bool:
    return colour[0] == colour[1] == colour[2]


def number_of(code: int) -> int:
    """The number in the file for a value's code."""
    return 255 if code in (BYTE_255, VOID_255) else code


@dataclass(frozen=True, eq=False)
class CodedMask:
    """Run-length coded, so that a mask is small and is translated run by run."""

    codes: Codes  # distinct and ascending
    runs: NDArray[np.int32]  # places in `codes`
    lengths: RunLengths
    has_alpha: bool = False
    lossy: bool = False
    palette: Palette | None = None  # if the codes are indices into it

    @classmethod
    def of_runs(cls, codes: Codes, lengths: RunLengths, has_alpha: bool = False, lossy: bool = False) -> Self:
        distinct, runs = np.unique(codes, return_inverse=True)
        return cls(distinct, runs.astype(np.int32), lengths.astype(np.int32), has_alpha, lossy)

    @classmethod
    def of_ids(cls, labels: NDArray[np.integer[Any]]) -> Self:
        """From class ids or VOID, (height, width)."""
        return cls.of_runs(*runs_of(labels.ravel()))

    @property
    def nbytes(self) -> int:
        return self.runs.nbytes + self.lengths.nbytes

    def pixel_counts(self) -> dict[int, int]:
        return dict(zip(self.codes.tolist(), np.bincount(self.runs, self.lengths).astype(int).tolist(), strict=True))

    def recoded(self, codes: ArrayLike) -> Self:
        """The mask in which each of its codes is replaced by the one in the same place of `codes`."""
        distinct, places = np.unique(codes, return_inverse=True)
        return replace(self, codes=distinct, runs=places.astype(np.int32)[self.runs], palette=None)

    def painted_with(self, values: NDArray[np.uint16], size: Size) -> NDArray[np.uint16]:
        """The picture, (height, width), in which each code is replaced by its value."""
        return np.repeat(values[self.runs], self.lengths).reshape(size)


def check_mask_size(found: Size, size: Size, what: str) -> None:
    if found != size:
        raise LabelPropError(f"{what} is {describe(found)}, but the frames are {describe(size)}")


def decode_mask(file: IO[bytes], what: str, size: Size, *, as_strokes: bool) -> CodedMask:
    """An image file's pixels, upright. It must have the frames' size."""
    is_lossless_webp = b"VP8L" in file.read(4096)
    file.seek(0)
    with open_image(file, what) as image:
        if sorted(image.size) != sorted(size):  # refuse before decoding
            check_mask_size((image.height, image.width), size, what)
        if image.mode in ("RGB", "RGBA") and any(";16" in str(tile.args) for tile in image.tile):
            raise LabelPropError(f"{what} has several 16-bit channels. Save it as one 16-bit channel, or as 8-bit RGB.")
        lossy = image.format in ("JPEG", "MPO") or (image.format == "WEBP" and not is_lossless_webp)
        stretch = _stretch(image)
        ImageOps.exif_transpose(image, in_place=True)
        check_mask_size((image.height, image.width), size, what)
        if not lossy and image.mode.startswith(("1", "L", "I", "F", "P")):
            return _decode_values(image, what, as_strokes, stretch)
        has_alpha = image.has_transparency_data
        pixels, lengths = runs_of(np.asarray(image.convert("RGBA")).view("<u4").ravel())
    codes = _with_alpha(pixels & 0xFFFFFF | COLOUR, pixels >> 24, lengths, what)
    return CodedMask.of_runs(codes, lengths, has_alpha, lossy)


def _stretch(image: ImageFile.ImageFile) -> float:
    """The factor by which Pillow scales the values of a PGM file whose stated maximum is not 255 or 65535."""
    if image.format == "PPM" and image.mode in ("L", "I") and isinstance(settings := image.tile[0].args, tuple):
        return float((255 if image.mode == "L" else VOID) / settings[-1]) if settings[-1] > 1 else 1
    return 1


def _decode_values(image: Image.Image, what: str, as_strokes: bool, stretch: float) -> CodedMask:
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
    values = np.rint(values / stretch).astype(np.uint32)
    if pixels.dtype == np.uint8:
        values[values == 255] = BYTE_255
    mask = CodedMask.of_runs(_with_alpha(values, opacity, lengths, what), lengths, has_alpha)
    return replace(mask, palette=_palette(image)) if image.mode.startswith("P") else mask


def _palette(image: Image.Image) -> Palette:
    image.apply_transparency()
    entries = np.array(image.getpalette("RGBA") or [], np.uint8).reshape(-1, 4)
    return np.vstack([entries, np.full((256 - len(entries), 4), (0, 0, 0, 255), np.uint8)])


def _with_alpha(codes: Codes, alpha: Codes, lengths: RunLengths, what: str) -> Codes:
    """One level of alpha is an overlay's opacity. Several are soft edges, which only one object may have."""
    levels = np.unique(alpha[alpha > 0])
    if len(levels) <= 1:
        return np.where(alpha == 0, CLEAR, codes)
    inside = alpha > levels[-1] // 2
    shown = codes[inside].astype(np.int64)
    levels_as_codes = [np.where(alpha == 255, BYTE_255, alpha), COLOUR | alpha * 0x010101]
    if any((shown == each[inside]).all() for each in levels_as_codes):  # white that fades to black as it fades out
        shown[:] = WHITE
    if np.ptp(shown):
        soft = lengths[(alpha > 0) & (alpha < levels[-1])].sum()
        raise LabelPropError(
            f"{what} has soft edges: {soft:,} pixels are partly transparent, so their class is unknown"
        )
    return np.where(inside, shown[0], CLEAR)
