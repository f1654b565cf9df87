"""MOTS as images, as CVAT's "MOTS PNG 1.0", and as text. An id is the class times 1000, plus the track id."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from ...labels.arrays import VOID, Size
from ...media.pictures import UnreadableImage, open_image
from ...runtime.errors import LabelPropError
from ..bundle import MAX_DOCUMENT_BYTES, Bundle
from ..codes import check_mask_size
from ..found import Found, Numbering, document_errors
from ..legend import Legend, person_among
from ..manifest import Manifest, read_manifest
from ..text import MAX_LIST_BYTES, as_text
from .folder import OBJECT_FOLDER, has_mask_folder
from .packed import Numbers, by_folder, found_packed, grey_numbers, one_sequence, packed_annotation, with_ground
from .shapes import Canvas, ids_by_name, legend_of_names

IDS_A_CLASS = 1000
IGNORED = 10
LIST = "labels.txt"
_LINE = re.compile(r"(\d{1,9})\s+(\d{1,9})\s+(\d{1,2})\s+(\d{1,9})\s+(\d{1,9})\s+([0-o]+)")
_TRACK_0 = 1 << 30  # its key: 0 is a track like any other
_LOOKED_AT = 200  # images, for one that is not empty


class _Mask(NamedTuple):
    size: Size
    runs: str
    value: int  # its class
    track: int


_Decoder = Callable[[int, int], tuple[int, int] | None]  # a class and a track id as a class id and a key


def find(bundle: Bundle, given: Legend) -> Found | None:
    return None if has_mask_folder(bundle) else _find_images(bundle, given) or _find_text(bundle, given)


def _find_images(bundle: Bundle, given: Legend) -> Found | None:
    images = bundle.with_suffix(".png")
    marked = [file for file in images if OBJECT_FOLDER in bundle.folders_of(file)]
    if not (files := marked or [file for file in images if not file.parent.parts]):
        return None
    manifest = read_manifest(bundle, marked)
    if not manifest and not _holds_ids(bundle, files, given, bool(marked)):
        return None
    if not all(file.parent.name == OBJECT_FOLDER for file in files):  # CVAT's subsets are parts of one sequence
        files = one_sequence(bundle, by_folder(files))
    legend, decode = _meanings(bundle, files[0], given, manifest)
    return found_packed(
        bundle, files, grey_numbers, lambda number: decode(*divmod(number, IDS_A_CLASS)), legend, manifest, ground=0
    )


def _holds_ids(bundle: Bundle, files: list[PurePosixPath], given: Legend, is_marked: bool) -> bool:
    """Whether the first image that is not empty holds MOTS ids, and not class ids of 16 bits."""
    for file in files[:_LOOKED_AT]:
        try:
            with bundle.open(file) as opened, open_image(opened, file) as image:
                if not image.mode.startswith("I"):
                    return False
                ids = np.unique(np.asarray(image)).tolist()
        except UnreadableImage:
            return False
        if ids := [each for each in ids if each]:
            listed = bundle.legend_near(file) or given
            if min(ids) < IDS_A_CLASS or max(ids) >= VOID or listed.by_value.keys() & ids:
                return False
            is_kitti = re.fullmatch(r"\d{6}", file.stem) and {each // IDS_A_CLASS for each in ids} <= {1, 2, IGNORED}
            return bool(is_marked or is_kitti or bundle.nearest(file, LIST))
    return is_marked


def _meanings(bundle: Bundle, file: PurePosixPath, given: Legend, manifest: Manifest | None) -> tuple[Legend, _Decoder]:
    if manifest:
        legend, ids = manifest.classes, manifest.classes.by_value
    else:
        person = person_among(given)
        names = ["car", person.name if person else "pedestrian"]
        if listing := bundle.nearest(file, LIST):
            text = as_text(bundle.read(listing, MAX_LIST_BYTES), bundle.describe(listing))
            names = [line.strip() for line in text.splitlines() if line.strip()]
        legend = legend_of_names(names, str(bundle.path))
        named = ids_by_name(legend, names)
        ids = {IGNORED: VOID} | {line: named[name] for line, name in enumerate(names, 1)}
    legend, ground = with_ground(legend, given, add=True)

    def decode(value: int, track: int) -> tuple[int, int] | None:
        if value not in ids:
            return None if value or track else (ground, 0)
        return ids[value], 0 if ids[value] == ground else track or _TRACK_0

    return legend, decode


def _find_text(bundle: Bundle, given: Legend) -> Found | None:
    if not (files := {str(file): file for file in bundle.with_suffix(".txt") if _starts_like_mots(bundle, file)}):
        return None
    file = one_sequence(bundle, files)
    legend, decode = _meanings(bundle, file, given, None)
    counts_from = int(file.name == "gt.txt" or file.name.startswith("MOTS20"))  # MOTSChallenge counts from 1
    annotations = []
    for frame, masks in _frames(bundle, file).items():
        what = f"{bundle.describe(file)} (frame {frame})"
        meanings = [decode(0, 0), *(decode(each.value, each.track) for each in masks)]
        if None in meanings:
            raise LabelPropError(
                f"{what} holds the class {masks[meanings.index(None) - 1].value}, which {LIST} must name"
            )
        read, meaning = partial(_draw, masks, what), meanings.__getitem__
        annotations.append(packed_annotation(file, str(frame), what, read, meaning, ground=0, counts_from=counts_from))
    return Found(annotations, legend, True, Numbering.BY_TRACK)


def _starts_like_mots(bundle: Bundle, file: PurePosixPath) -> bool:
    with bundle.open(file) as opened:
        lines = opened.read(4096).decode("utf-8-sig", "replace").splitlines()
    matches = (_LINE.fullmatch(line.strip()) for line in lines)
    return any(match and not match[6].isdecimal() for match in matches)


def _frames(bundle: Bundle, file: PurePosixPath) -> dict[int, list[_Mask]]:
    """Lines before the first mask are a title, unless they start with a number."""
    what, frames = bundle.describe(file), defaultdict[int, list[_Mask]](list)
    for place, line in enumerate(as_text(bundle.read(file, MAX_DOCUMENT_BYTES), what).splitlines(), 1):
        if match := _LINE.fullmatch(line := line.strip()):
            frame, number, value, height, width = map(int, match.groups()[:5])
            # Trackers' results count their ids on from 0, without the class in front.
            track = number % IDS_A_CLASS if number // IDS_A_CLASS == value else number
            frames[frame].append(_Mask((height, width), match[6], value, track))
        elif line and not line.startswith("#") and (frames or re.match(r"\d+\s+\d", line)):
            raise LabelPropError(f"{what}, line {place} does not have the form 'frame id class height width rle'")
    return frames


def _draw(masks: list[_Mask], what: str, size: Size) -> Numbers:
    """Each pixel's mask, counted from 1."""
    canvas = Canvas(size, 0)
    with document_errors(what, "MOTS text"):
        for place, mask in enumerate(masks, 1):
            check_mask_size(mask.size, size, what)
            canvas.fill_runs(mask.runs, place)
    return canvas.values
