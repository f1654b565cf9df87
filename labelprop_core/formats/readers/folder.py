"""Masks in a folder that has no tool's marks. This reader is asked last."""

from pathlib import PurePosixPath

from ...media.wording import some_of
from ...runtime.errors import LabelPropError
from ..bundle import USUAL_MASKS, Bundle
from ..found import Found, found_images
from ..legend import Legend
from ..matching import MASK_SUFFIX

_MASK_FOLDERS = ("masks", "labels", "annotations")
_PICTURE_FOLDERS = {"images", "jpegimages", "imgs", "img", "frames", "leftimg8bit"}
_PICTURE_TYPES = {".jpg", ".jpeg", ".webp", ".ppm"}


def is_picture_folder(folder: PurePosixPath) -> bool:
    return any(part.lower() in _PICTURE_FOLDERS for part in folder.parts)


def find(bundle: Bundle, given: Legend) -> Found | None:
    for name in _MASK_FOLDERS:
        if files := [file for file in bundle.images if name in map(str.lower, file.parent.parts)]:
            return found_images(bundle, _without_frames(files))
    files = [file for file in bundle.images if not is_picture_folder(file.parent)]
    folders = {f.parent for f in files if f.suffix.lower() in USUAL_MASKS} or {file.parent for file in files}
    if len(folders) > 1:
        listed = some_of(sorted(map(str, folders)))
        raise LabelPropError(f"{bundle.path} has images in several folders ({listed}). Give the one with the masks.")
    return found_images(bundle, _without_frames([file for file in files if file.parent in folders]))


def _without_frames(files: list[PurePosixPath]) -> list[PurePosixPath]:
    """Where a picture has a mask of its name beside it, the files that are named or saved like that one are frames."""
    stems = {file: file.stem.casefold() for file in files}
    suffixed = {file: MASK_SUFFIX.sub("", stem) for file, stem in stems.items() if MASK_SUFFIX.search(stem)}
    if {*suffixed.values()} & {stem for file, stem in stems.items() if file not in suffixed}:
        return list(suffixed)
    masks = [file for file in files if file.suffix.lower() not in _PICTURE_TYPES]
    masked = {stems[file] for file in masks}
    pictures = (file for file in files if file.suffix.lower() in _PICTURE_TYPES)
    return masks if any(stems[file] in masked or file.name.casefold() in masked for file in pictures) else files
