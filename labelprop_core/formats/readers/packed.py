"""Images that hold a class and an object in each pixel, and what the layouts of such images share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import VOID, Size, runs_of
from ...labels.classes import LabelClass
from ...labels.objects import MAX_OBJECT
from ...media.pictures import open_image
from ...media.wording import some_of
from ...runtime.errors import LabelPropError
from ..bundle import Bundle
from ..codes import CLEAR, COLOUR, CodedMask, check_mask_size, colour_of, decode_mask, is_grey, number_of
from ..found import Annotation, Found, Numbering, ObjectKeys
from ..legend import Legend, is_background
from ..manifest import Manifest
from ..palettes import BINARY_BACKGROUND

Numbers: TypeAlias = NDArray[np.integer[Any]]  # what a file holds in each pixel, (height, width)
Meaning: TypeAlias = Callable[[int], tuple[int, int] | None]  # a number's class id and key, or None if it has none
_Sequence = TypeVar("_Sequence")


def grey_numbers(bundle: Bundle, file: PurePosixPath, size: Size) -> Numbers:
    """Grey levels, or a palette's indices."""
    with bundle.open(file) as opened:
        mask = decode_mask(opened, bundle.describe(file), size, as_strokes=False)
    codes = [0 if code == CLEAR else code for code in mask.codes.tolist()]
    if mask.lossy or not all(is_grey(colour_of(code)) for code in codes if code & COLOUR):
        raise LabelPropError(f"{bundle.describe(file)} holds no object numbers. Save them as a 16-bit grey PNG.")
    numbers = [colour_of(code)[0] if code & COLOUR else number_of(code) for code in codes]
    return mask.painted_with(np.array(numbers, np.uint16), size)


def colour_numbers(bundle: Bundle, file: PurePosixPath, size: Size) -> Numbers:
    """Red + 256 * green + 65536 * blue."""
    with bundle.open(file) as opened, open_image(opened, bundle.describe(file)) as image:
        check_mask_size((image.height, image.width), size, bundle.describe(file))
        return np.asarray(image.convert("RGBA")).view("<u4")[..., 0] & 0xFFFFFF


def packed_annotation(
    file: PurePosixPath,
    frame: str,
    what: str,
    read: Callable[[Size], Numbers],
    meaning: Meaning,
    *,
    ground: int | None = None,
    counts_from: int | None = None,
) -> Annotation:
    """`ground` is the number of the pixels that nobody marked, which strokes leave untouched."""

    def decoded(size: Size, untouched: int | None) -> tuple[CodedMask, list[tuple[int, int]]]:
        mask = CodedMask.of_runs(*runs_of(read(size).ravel()))
        meanings = {number: (VOID, 0) if number == untouched else meaning(number) for number in mask.codes.tolist()}
        if unknown := [str(number) for number in meanings if meanings[number] is None]:
            raise LabelPropError(f"{what} holds ids that are not listed: {some_of(unknown)}")
        return mask, [each for each in meanings.values() if each]

    def load(size: Size, as_strokes: bool) -> CodedMask:
        mask, meanings = decoded(size, ground if as_strokes else None)
        return mask.recoded([class_id for class_id, _ in meanings])

    def load_objects(size: Size) -> ObjectKeys:
        mask, meanings = decoded(size, None)
        return np.repeat(np.array([key for _, key in meanings])[mask.runs], mask.lengths).reshape(size)

    return Annotation(file, frame, what, load, load_objects=load_objects, counts_from=counts_from)


def found_packed(
    bundle: Bundle,
    files: Iterable[PurePosixPath],
    read: Callable[[Bundle, PurePosixPath, Size], Numbers],
    meaning: Meaning,
    legend: Legend,
    manifest: Manifest | None,
    *,
    ground: int | None = None,
) -> Found:
    """Images that are named by their frames' numbers, and whose ids are tracks."""

    def as_exported(number: int) -> tuple[int, int] | None:
        if not (found := meaning(number)) or not found[1] or not manifest or not manifest.numbers:
            return found
        return found[0], manifest.numbers.get(found, MAX_OBJECT + found[1])

    annotation = partial(packed_annotation, meaning=as_exported, ground=ground, counts_from=0)
    annotations = [annotation(file, file.stem, bundle.describe(file), partial(read, bundle, file)) for file in files]
    return Found(annotations, legend, True, Numbering.BY_TRACK, manifest.names if manifest else {})


def with_ground(legend: Legend, given: Legend, *, add: bool = False) -> tuple[Legend, int]:
    """For formats that mark only things: the legend, and the class id or VOID of all the rest.

    That is the background, if a list has one. With `add` and no given list, one is made.
    """
    theirs = next(filter(is_background, given), None)
    own = next(filter(is_background, legend), None)
    if given and not theirs:
        return legend, VOID
    if own or not (theirs or add):
        return legend, own.id if own else VOID
    taken = {each.id for each in legend}
    ground = LabelClass(max(taken) + 1 if 0 in taken else 0, theirs.name if theirs else "background", BINARY_BACKGROUND)
    extended = legend.extended([ground])
    extended.by_value = legend.by_value
    extended.sort(key=lambda each: each.id)
    return extended, ground.id


def one_sequence(bundle: Bundle, sequences: Mapping[str, _Sequence]) -> _Sequence:
    """The only one, or the one that is named like the source."""
    names = [name for name in sequences if len(sequences) == 1 or PurePosixPath(name).stem == bundle.source_name]
    if len(names) != 1:
        raise LabelPropError(
            f"{bundle.path} holds several sequences ({some_of(sorted(sequences))}). "
            "Give the folder of one, or name the source like one."
        )
    return sequences[names[0]]


def by_folder(files: Sequence[PurePosixPath]) -> dict[str, list[PurePosixPath]]:
    folders: dict[str, list[PurePosixPath]] = {}
    for file in files:
        folders.setdefault(str(file.parent), []).append(file)
    return folders
