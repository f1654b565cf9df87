"""What a reader returns when the files have its layout."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from pathlib import PurePosixPath
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import VOID, Size
from ..runtime.errors import LabelPropError
from .bundle import USUAL_MASKS, Bundle
from .codes import CodedMask, decode_mask
from .legend import Legend

# What a file calls each pixel's object, (height, width). 0 is none. A key above MAX_OBJECT cannot be kept as a number.
ObjectKeys: TypeAlias = NDArray[np.integer[Any]]


class Numbering(Enum):
    """What equal keys mean."""

    AS_GIVEN = auto()  # they are object numbers already
    BY_TRACK = auto()  # in one class, the same object on every frame
    BY_FRAME = auto()  # in one class, the same object on that frame only


@dataclass(frozen=True, eq=False)
class Annotation:
    """One frame's labels, not yet read."""

    file: PurePosixPath
    frame: str | int  # a name without its ending, or a place in the source from 0
    what: str  # for messages
    load: Callable[[Size, bool], CodedMask]  # given the frames' size, and whether these are strokes
    may_be_stray: bool = False  # whether it is passed over, and not refused, if it matches no frame
    load_objects: Callable[[Size], ObjectKeys] | None = None
    counts_from: int | None = None  # if `frame` is the frame's number as text: the number of the first frame
    load_scores: Callable[[Size], ObjectKeys] | None = None  # of each pixel's shape, from 1 to 255; 0 is none


@dataclass(frozen=True)
class Found:
    annotations: list[Annotation]
    legend: Legend | None = None  # of the files' own class list
    drawn: bool = False  # whether the reader draws or decodes them itself, so that they hold the legend's class ids
    numbering: Numbering = Numbering.BY_FRAME
    names: Mapping[str, str] = field(default_factory=dict)  # the frames' NAMEs, for stems that a format made up
    ground: int = VOID  # if there are scores: the class id of what no shape covers

    def among_others(self) -> "Found":
        """The same, where the files of other sources lie among those of this one."""
        return replace(self, annotations=[replace(each, may_be_stray=True) for each in self.annotations])


def found_images(bundle: Bundle, files: Iterable[PurePosixPath], *class_files: str) -> Found | None:
    """Masks that are image files, with the class list that lies nearest to them. `class_files` are tried first."""

    def load(file: PurePosixPath, size: Size, as_strokes: bool) -> CodedMask:
        with bundle.open(file) as opened:
            return decode_mask(opened, bundle.describe(file), size, as_strokes=as_strokes)

    annotations = [
        Annotation(file, file.stem, bundle.describe(file), partial(load, file), file.suffix.lower() not in USUAL_MASKS)
        for file in files
    ]
    return Found(annotations, bundle.legend_near(annotations[0].file, *class_files)) if annotations else None


def stem_of(path: str) -> str:
    """The stem of a path that a document gives, written on any system."""
    return PurePosixPath(path.replace("\\", "/")).stem


@contextmanager
def document_errors(what: str, format_title: str) -> Iterator[None]:
    """Turn what a malformed document makes go wrong into a message that names it."""
    try:
        with np.errstate(over="raise", invalid="raise"):
            yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, SyntaxError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise LabelPropError(f"{what} is not valid {format_title}: {cause}") from error
