"""Which frame a mask's name means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from ..media import Source
from ..runtime.errors import LabelPropError
from .found import Annotation

MASK_SUFFIX = re.compile(
    r"(_(l|leftimg8bit|gt(fine|coarse)_(labelids|labeltrainids|instanceids|color))|[-_.](mask|label|seg|gt))$"
)
_ENDING = r"(?:jpe?g|png|bmp|tiff?|webp)"
# What tools add to a picture's name, outermost first.
_ADDITIONS = (
    MASK_SUFFIX,
    re.compile(rf"(_{_ENDING})?\.rf\.[0-9a-z]+$"),  # Roboflow
    re.compile(rf"\.{_ENDING}$"),
    re.compile(r"^(?:[0-9a-f]{8}(?:-|__)){1,2}"),  # Label Studio
)
_FRAME_NUMBER = re.compile(r"(?:frame_?|.+_\d{6}_(?=\d{6}$))?(\d{1,18})")  # plain, CVAT's and Cityscapes' names


def match_frames(
    annotations: Iterable[Annotation], source: Source, renamed: Mapping[str, str]
) -> dict[int, Annotation]:
    """`renamed` gives the frame's NAME for stems that a format made up."""
    frame_called = _by_name(source) if source.has_own_names else _by_number(len(source))
    numbered = cache(lambda: _by_own_number(source))

    def is_counted(stem: str) -> bool:
        return _is_number(stem) and stem not in renamed and (not source.has_own_names or frame_called(stem) is None)

    matched: dict[int, Annotation] = {}
    unmatched = []
    for annotation in annotations:
        if isinstance(annotation.frame, int):
            index = annotation.frame if 0 <= annotation.frame < len(source) else None
        elif annotation.counts_from is not None and is_counted(annotation.frame):
            number, places = int(annotation.frame), numbered()
            index = places.get(number) if places else number - annotation.counts_from
            index = index if index is not None and 0 <= index < len(source) else None
        else:
            indices = map(frame_called, _names_of(renamed.get(annotation.frame, annotation.frame)))
            index = next((index for index in indices if index is not None), None)
        if index is None:
            unmatched.append(annotation)
        elif (other := matched.setdefault(index, annotation)) is not annotation:
            raise LabelPropError(f"{other.what} and {annotation.what} are both masks of frame {source.name(index)}")
    if refused := [each for each in unmatched if not (matched and each.may_be_stray)]:
        first, last = source.name(0), source.name(len(source) - 1)
        raise LabelPropError(f"{refused[0].what} matches no frame. The frames are called {first} to {last}.")
    return dict(sorted(matched.items()))


def frame_numbers(source: Source) -> Sequence[int]:
    """For formats that number their frames: the frames' names if they are such numbers, or else their places."""
    return list(_by_own_number(source)) or range(len(source))


def _by_own_number(source: Source) -> dict[int, int]:
    """Each frame's place by the number that is its name. Empty unless all have distinct ones of up to 6 digits."""
    names = map(source.name, range(len(source))) if source.has_own_names else ()
    places = {int(name): index for index, name in enumerate(names) if _is_number(name) and int(name) < 10**6}
    return places if len(places) == len(source) else {}


def _is_number(name: str) -> bool:
    return name.isdecimal() and len(name) <= 18


def _names_of(stem: str) -> Iterator[str]:
    """The names that a mask's frame may have, the likeliest first."""
    yield (name := _folded(stem))
    for addition in _ADDITIONS:
        yield (name := addition.sub("", name))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _by_name(source: Source) -> Callable[[str], int | None]:
    def hyphenated(name: str) -> str:  # uploading a file replaces its name's spaces and dots
        return re.sub(r"[\s._-]+", "-", name)

    exact = {_folded(source.name(index)): index for index in range(len(source))}
    names = {name.removesuffix("_leftimg8bit"): index for name, index in exact.items()} | exact
    sharing = Counter(map(hyphenated, names))
    loose = {hyphenated(name): index for name, index in names.items() if sharing[hyphenated(name)] == 1}
    return lambda name: names.get(name, loose.get(hyphenated(name)))


def _by_number(count: int) -> Callable[[str], int | None]:
    return lambda name: int(match[1]) if (match := _FRAME_NUMBER.fullmatch(name)) and int(match[1]) < count else None
