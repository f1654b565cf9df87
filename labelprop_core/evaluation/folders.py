"""Folders of masks that come without their footage."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from natsort import natsorted
from numpy.typing import NDArray

from ..formats.bundle import IMAGE_SUFFIXES
from ..formats.matching import MASK_SUFFIX
from ..labels.arrays import Picture
from ..media import Source
from ..media.pictures import describe, read_picture
from ..runtime.errors import LabelPropError

ConfidenceMap: TypeAlias = NDArray[np.uint8]  # (height, width), where 255 is certain


class MaskedFrames(Source):
    """Stands in for the source: the frames that the files in these folders are named after. It has no pictures."""

    has_own_names = True
    fingerprint = ""  # with no pictures, nothing is ever cached

    def __init__(self, folders: Sequence[Path]) -> None:
        images = [image for folder in folders for image in _images_in(folder)]
        self._names: list[str] = natsorted({MASK_SUFFIX.sub("", image.stem.casefold()) for image in images})
        self.size = read_picture(images[0]).shape[:2]

    def __len__(self) -> int:
        return len(self._names)

    def name(self, index: int) -> str:
        return self._names[index]

    def __getitem__(self, index: int) -> Picture:
        raise LabelPropError("The masks came without their footage")


def _images_in(folder: Path) -> list[Path]:
    if not folder.exists():
        raise LabelPropError(f"{folder}: there is no such file or folder")
    images = [p for p in sorted(folder.rglob("[!.]*")) if p.suffix.lower() in IMAGE_SUFFIXES]
    if not images:
        raise LabelPropError(f"{folder} is not a folder of images, so its frames are unknown: give the source too")
    return images


def exported_confidence(out: Path, source: Source) -> Callable[[int], ConfidenceMap] | None:
    """A reader of the confidence maps that `labelprop propagate --confidence` left in `out`, if it left any."""
    files = {MASK_SUFFIX.sub("", file.stem.casefold()): file for file in out.glob("confidence/*.png")}

    def read(index: int) -> ConfidenceMap:
        file = files.get(MASK_SUFFIX.sub("", source.name(index).casefold()))
        if file is None:
            raise LabelPropError(f"{out / 'confidence'} has no map for frame {source.name(index)}")
        levels = read_picture(file)[..., 0]
        if levels.shape != source.size:
            raise LabelPropError(f"{file} is {describe(levels.shape)}, but the masks are {describe(source.size)}")
        return levels

    return read if files else None
