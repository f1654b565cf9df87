"""Masks in a folder that has no tool's marks. This reader is asked last."""

from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from ...media.wording import some_of
from ...runtime.errors import LabelPropError
from ..bundle import USUAL_MASKS, Bundle
from ..found import Found, Numbering, found_images
from ..legend import Legend
from ..matching import MASK_SUFFIX
from .packed import grey_numbers

_MASK_FOLDERS = ("masks", "labels", "annotations")
OBJECT_FOLDER = "instances"
_PICTURE_FOLDERS = {"images", "jpegimages", "imgs", "img", "frames", "leftimg8bit"}
_PICTURE_TYPES = {".jpg", ".jpeg", ".webp", ".ppm"}


def is_picture_folder(folder: PurePosixPath) -> bool:
    return any(part.lower() in _PICTURE_FOLDERS for part in folder.parts)


def has_mask_folder(bundle: Bundle) -> bool:
    return any(part.lower() in _MASK_FOLDERS for file in bundle.images for part in file.parent.parts)


def find(bundle: Bundle, given: Legend) -> Found | None:
    for name in _MASK_FOLDERS:
        if files := [file for file in bundle.images if name in map(str.lower, file.parent.parts)]:
            found = found_images(bundle, _without_frames(files))
            return found and _with_objects(bundle, found, name)
    files = [file for file in bundle.images if not is_picture_folder(file.parent)]
    folders = {f.parent for f in files if f.suffix.lower() in USUAL_MASKS} or {file.parent for file in files}
    if len(folders) > 1:
        listed = some_of(sorted(map(str, folders)))
        raise LabelPropError(f"{bundle.path} has images in several folders ({listed}). Give the one with the masks.")
    return found_images(bundle, _without_frames([file for file in files if file.parent in folders]))


def _with_objects(bundle: Bundle, found: Found, mask_folder: str) -> Found:
    """Pair each mask with the file that has its name in the folder `instances` beside the masks' own."""

    def place(file: PurePosixPath, folder: str) -> tuple[str | None, ...]:
        parts = (None if part == folder else part for part in map(str.lower, file.parent.parts))
        return *parts, MASK_SUFFIX.sub("", file.stem.casefold())

    masks = {place(each.file, mask_folder) for each in found.annotations}
    folders = {each[:-1] for each in masks}
    files: dict[tuple[str | None, ...], PurePosixPath] = {}
    for file in bundle.images:
        if (key := place(file, OBJECT_FOLDER))[:-1] in folders and files.setdefault(key, file) != file:
            raise LabelPropError(f"{bundle.describe(files[key])} and {file.name} both hold one frame's objects")
    annotations = [
        replace(each, load_objects=partial(grey_numbers, bundle, files[key]))
        if (key := place(each.file, mask_folder)) in files
        else each
        for each in found.annotations
    ]
    # Files may be left over where masks were deleted, but not together with masks that lack one.
    if (stray := files.keys() - masks) and masks - files.keys():
        file = min(files[key] for key in stray)
        raise LabelPropError(f"{bundle.describe(file)} has no mask of its name in the folder {mask_folder}")
    return replace(found, annotations=annotations, numbering=Numbering.AS_GIVEN)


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
