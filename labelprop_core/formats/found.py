"""What a format's `find(bundle, given_classes)` returns when the files are its own."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

import numpy as np

from ..labels.arrays import VOID, Array, Size
from ..runtime.errors import LabelPropError
from .bundle import Bundle
from .class_list import ClassList
from .codes import CodedMask, decode_mask


@dataclass(frozen=True, eq=False)
class Annotation:
    """One frame's labels, not yet read."""

    file: PurePosixPath
    stem: str  # says which frame
    what: str  # for messages
    load: Callable[[Size, bool], CodedMask]  # given the frames' size, and whether these are strokes


@dataclass(frozen=True)
class Found:
    annotations: list[Annotation]
    classes: ClassList | None = None  # the files' own list


def found_images(
    bundle: Bundle, files: Iterable[PurePosixPath], *class_files: str, by_colour: bool = False
) -> Found | None:
    """Masks that are image files, with the class list that lies nearest to them."""

    def load(file: PurePosixPath, size: Size, as_strokes: bool) -> CodedMask:
        with bundle.open(file) as opened:
            return decode_mask(opened, bundle.describe(file), size, by_colour=by_colour, as_strokes=as_strokes)

    annotations = [Annotation(file, file.stem, bundle.describe(file), partial(load, file)) for file in files]
    return Found(annotations, bundle.classes_near(annotations[0].file, *class_files)) if annotations else None


def stem_of(path: str) -> str:
    """The stem of a path that a document gives, written on any system."""
    return PurePosixPath(path.replace("\\", "/")).stem


@contextmanager
def document_errors(what: str, format_title: str) -> Iterator[None]:
    """Turn what a malformed JSON document makes go wrong into a message that names it."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise LabelPropError(f"{what} is not valid {format_title}: {cause}") from error


def uncovered_label(classes: ClassList) -> int:
    """In LabelMe's class lists, `_background_` is everything that no shape covers."""
    return next((label_class.id for label_class in classes if label_class.name == "_background_"), VOID)


def checked_points(coordinates: object, size: Size) -> Array:
    """(x, y) rows. Drawing takes time and memory by the length of the outline, so far points are refused."""
    points = np.array(coordinates, float).reshape(-1, 2)
    if not (abs(points) < 10 * max(size)).all():
        raise ValueError("a shape lies far outside the picture")
    return points
