"""`propagate`, which checks a caller's masks and labels a whole source."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Literal

import numpy as np

from ..labellers import Labeller, load_labeller
from ..labels.arrays import UNTOUCHED, VOID, Array, Labels, Mask, Picture, Strokes, areas_of, as_labels, ids_in
from ..labels.by_frame import ByFrame
from ..labels.classes import MAX_CLASSES
from ..labels.objects import ObjectMap, as_objects
from ..labels.result import FrameResult
from ..labels.sections import Areas, PaintIndex
from ..media import ArraySource, Source, open_source
from ..methods import DEFAULT_METHOD, load_method
from ..methods.protocol import Method
from ..motion import Footage
from ..motion.shots import find_cuts
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .annotation import Annotation
from .painted_objects import add_objects, matched
from .with_objects import propagate_sections

_SHARE_FOR_CUTS, _SHARE_UP_TO_MATCHING = 0.03, 0.5  # of the progress


def propagate(
    frames: Source | str | PathLike[str] | Sequence[Picture] | Array,
    keyframes: Mapping[int, Array] | None = None,
    *,
    strokes: Mapping[int, Array] | None = None,
    selections: Mapping[int, Array] | None = None,
    drafts: Mapping[int, Array | FrameResult] | None = None,
    labeller: Labeller | str | PathLike[str] | None = None,
    objects: Mapping[int, Array] | None = None,
    object_classes: Collection[int] | None = None,
    match_objects: bool = False,
    method: str | Method = DEFAULT_METHOD,
    cuts: Literal["auto"] | Iterable[int] = "auto",
    only: range | None = None,
    control: Control | None = None,
) -> Iterator[FrameResult]:
    """Yield every frame's result once, in the order in which they become ready.

    `keyframes` and `strokes` map frame numbers to integer masks, and may load them on demand. In an 8-bit mask, 255 is
    void on a keyframe and "not touched" among strokes; wider masks use `VOID` and `UNTOUCHED`. Either is enough,
    and paint comes back unchanged. `selections` marks the pixels of `strokes` that are exact outlines, and do not grow.
    `cuts` lists the first frames of new shots, which labels never cross. `only` limits the results to these frames,
    and the work to their spans. Bad input raises `LabelPropError` before the first result.

    `drafts` are masks or results that may be wrong, and whose void says nothing. A `labeller`, or its file, drafts the
    other frames, with its own class ids. Either is enough without paint, and paint overrules them.

    `objects` maps painted frames to masks of object numbers, with 0 for none. Results then have objects in
    `object_classes`, by default the classes on which `objects` has numbers, and those that have objects for the
    labeller. A number is the same object on every frame, unless `match_objects` says that each keyframe is numbered
    on its own. A number in a result that is on no painted frame belongs to a found object.
    """
    control = control or Control()
    with ExitStack() as stack:
        if isinstance(frames, str | PathLike):
            frames = stack.enter_context(open_source(frames, control.part(0, 0)))
        source = frames if isinstance(frames, Source) else ArraySource(frames)
        load_method(method)
        labels = _widened(keyframes or {}, source, "Keyframe", VOID)
        paint = _widened(strokes or {}, source, "Touch-up", UNTOUCHED)
        areas = _areas(labels, paint, control)
        if isinstance(labeller, str | PathLike):
            labeller = load_labeller(labeller)
        given = _drafts(drafts or {}, source, control)
        if not (areas or given or labeller):
            raise LabelPropError("There are no keyframes, and no strokes, drafts or labeller")
        shots = _cuts(cuts, source, labels, control)
        annotation = Annotation(
            PaintIndex(len(source), labels, areas, shots, range(len(source)) if labeller else given),
            ByFrame(labels, partial(_overpainted, labels, paint)),
            ByFrame([index for index in areas if index not in labels], paint.__getitem__),
            ByFrame(selections or {}, lambda index: _selection(selections or {}, index, source)),
            drafts=given,
            labeller=labeller,
        )
        annotation = add_objects(
            annotation, _objects(objects or {}, source), object_classes, not match_objects, control
        )
        if labeller and object_classes is None:
            countable = {each.id for each in labeller.classes if each.has_objects}
            annotation = replace(annotation, object_classes={*annotation.object_classes, *countable})
        footage, done = Footage(source), _SHARE_FOR_CUTS
        if match_objects and annotation.painted_objects:
            done = _SHARE_UP_TO_MATCHING
            annotation = matched(footage, annotation, shots, control.part(_SHARE_FOR_CUTS, done))
        wanted = range(len(source)) if only is None else only
        for index in filter(wanted.__contains__, labels):
            control.check()
            yield annotation.keyframe_result(index)
        if chosen := [index for index in wanted if 0 <= index < len(source)]:
            hull, rest = range(min(chosen), max(chosen) + 1), control.part(done, 1)
            sections = [
                section
                for section in annotation.index.sections(hull)
                if any(index in wanted for index in section.frames)
            ]
            results = propagate_sections(footage, annotation, sections, only=hull, method=method, control=rest)
            yield from (result for result in results if result.index in wanted)
        control.advance_to(1)


def _widened(masks: Mapping[int, Array], source: Source, what: str, meaning_of_255: int) -> Mapping[int, Labels]:
    """A caller's masks, checked and widened whenever one is read."""
    frames = sorted(_frame_number(index, source, what) for index in masks)
    return ByFrame(frames, lambda index: as_labels(masks[index], source.size, f"{what} {index}", meaning_of_255))


def _drafts(drafts: Mapping[int, Array | FrameResult], source: Source, control: Control) -> Mapping[int, FrameResult]:
    """It reads every draft once, so that a bad one is found before any work is done."""

    def read(index: int) -> FrameResult:
        draft = drafts[index]
        labels = as_labels(draft.labels if isinstance(draft, FrameResult) else draft, source.size, f"Draft {index}")
        if isinstance(draft, FrameResult):
            return replace(draft, index=index)
        return FrameResult.certain(index, np.where(labels == UNTOUCHED, np.uint16(VOID), labels))

    checked = ByFrame(sorted(_frame_number(index, source, "Draft") for index in drafts), read)
    for _ in checked.values():
        control.check()
    return checked


def _objects(masks: Mapping[int, Array], source: Source) -> Mapping[int, ObjectMap]:
    frames = sorted(_frame_number(index, source, "Object mask") for index in masks)
    return ByFrame(frames, lambda index: as_objects(masks[index], source.size, f"Object mask {index}"))


def _overpainted(keyframes: Mapping[int, Labels], strokes: Mapping[int, Strokes], index: int) -> Labels:
    if index not in strokes:
        return keyframes[index]
    paint = strokes[index]
    return np.where(paint == UNTOUCHED, keyframes[index], paint)


def _frame_number(index: object, source: Source, what: str) -> int:
    if not isinstance(index, Integral):
        raise LabelPropError(f"{what} {index!r} is not a frame number")
    if not 0 <= int(index) < len(source):
        raise LabelPropError(f"{what} {index} is outside the source, whose frames are 0 to {len(source) - 1}")
    return int(index)


def _areas(keyframes: Mapping[int, Labels], strokes: Mapping[int, Strokes], control: Control) -> dict[int, Areas]:
    """Of each frame that has paint. It reads every mask once, so that a bad one is found before any work is done."""
    used: set[int] = set()
    areas: dict[int, Areas] = {}
    for index in sorted({*keyframes, *strokes}):
        control.check()
        if index in keyframes and UNTOUCHED in ids_in(keyframes[index]):
            raise LabelPropError(f"Keyframe {index} holds {UNTOUCHED}, which is no class id; void is {VOID}")
        if found := areas_of(_overpainted(keyframes, strokes, index) if index in keyframes else strokes[index]):
            areas[index] = found
        used.update(found)
        if (count := len(used - {VOID})) > MAX_CLASSES:
            raise LabelPropError(f"The masks hold {count} classes by frame {index}; the limit is {MAX_CLASSES}")
    return areas


def _selection(selections: Mapping[int, Array], index: int, source: Source) -> Mask:
    return as_labels(selections[index], source.size, f"Selection {index}") > 0


def _cuts(
    cuts: Literal["auto"] | Iterable[int], source: Source, keyframes: Mapping[int, Labels], control: Control
) -> list[int]:
    if not isinstance(cuts, str):
        return [_frame_number(cut, source, "Cut") for cut in cuts]
    if cuts != "auto":
        raise LabelPropError(f'Cuts must be "auto" or a list of frame numbers, not {cuts!r}')
    found = find_cuts(source, control.part(0, _SHARE_FOR_CUTS)) if len(keyframes) < len(source) else []
    if found:
        control.notice(f"A new shot starts at frame {', '.join(map(source.name, found))}.")
    return found
