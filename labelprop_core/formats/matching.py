"""Which frame a mask's name means."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping

from ..media import Source
from ..runtime.errors import LabelPropError
from .found import Annotation

MASK_SUFFIX = re.compile(r"_(l|leftimg8bit|gt(fine|coarse)_(labelids|labeltrainids|color))$")
_FRAME_NUMBER = re.compile(r"(?:frame_?|.+_\d{6}_(?=\d{6}$))?(\d{1,18})")  # plain, CVAT's and Cityscapes' names


def match_frames(
    annotations: Iterable[Annotation], source: Source, renamed: Mapping[str, str]
) -> dict[int, Annotation]:
    """`renamed` gives the frame's NAME for stems that a format made up."""
    frame_called = _by_name(source) if source.has_own_names else _by_number(len(source))
    matched: dict[int, Annotation] = {}
    for annotation in annotations:
        name = _folded(renamed.get(annotation.stem, annotation.stem))
        index = frame_called(name)
        if index is None:
            index = frame_called(MASK_SUFFIX.sub("", name))
        if index is None:
            first, last = source.name(0), source.name(len(source) - 1)
            raise LabelPropError(f"{annotation.what} matches no frame. The frames are called {first} to {last}.")
        if (other := matched.setdefault(index, annotation)) is not annotation:
            raise LabelPropError(f"{other.what} and {annotation.what} are both masks of frame {source.name(index)}")
    return dict(sorted(matched.items()))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _by_name(source: Source) -> Callable[[str], int | None]:
    names = {_folded(source.name(index)): index for index in range(len(source))}
    return ({name.removesuffix("_leftimg8bit"): index for name, index in names.items()} | names).get


def _by_number(count: int) -> Callable[[str], int | None]:
    return lambda name: int(match[1]) if (match := _FRAME_NUMBER.fullmatch(name)) and int(match[1]) < count else None
