"""Keyframes in, every frame's result out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Literal

import numpy as np

from .labels.arrays import UNTOUCHED, VOID, Array, Labels, Picture, Strokes, as_labels, ids_in
from .labels.by_frame import ByFrame
from .labels.classes import MAX_CLASSES
from .labels.result import FrameResult, with_paint
from .labels.spans import Span, plan_spans
from .media import ArraySource, Source, open_source
from .methods import DEFAULT_METHOD, load_method
from .methods.enlarge import enlarge
from .methods.protocol import Anchor, Method, Task
from .motion import Footage
from .motion.shots import find_cuts
from .runtime.control import Control
from .runtime.errors import LabelPropError
from .runtime.jit import announcing_compilation

_SHARE_FOR_CUTS = 0.03
_SHARE_FOR_TOUCH_UPS = 0.2


def propagate(
    frames: Source | str | PathLike[str] | Sequence[Picture] | Array,
    keyframes: Mapping[int, Array],
    *,
    strokes: Mapping[int, Array] | None = None,
    method: str | Method = DEFAULT_METHOD,
    cuts: Literal["auto"] | Iterable[int] = "auto",
    only: range | None = None,
    control: Control | None = None,
) -> Iterator[FrameResult]:
    """Yield every frame's result once, in the order in which they become ready.

    `keyframes` and `strokes` map frame numbers to integer masks, and may load them on demand. In an 8-bit mask, 255 is
    void on a keyframe and "not touched" among strokes; wider masks use `VOID` and `UNTOUCHED`. Paint comes back
    unchanged. `cuts` lists the first frames of new shots, which labels never cross. `only` limits the results to
    these frames, and the work to their spans. Bad input raises `LabelPropError` before the first result.
    """
    control = control or Control()
    with ExitStack() as stack:
        if isinstance(frames, str | PathLike):
            frames = stack.enter_context(open_source(frames, control.part(0, 0)))
        source = frames if isinstance(frames, Source) else ArraySource(frames)
        load_method(method)
        labels = _widened(keyframes, source, "Keyframe", VOID)
        paint = _widened(strokes or {}, source, "Touch-up", UNTOUCHED)
        _check(labels, paint, control)
        spans = plan_spans(range(len(source)), labels, _cuts(cuts, source, labels, control))
        wanted = range(len(source)) if only is None else only
        spans = [span for span in spans if any(index in wanted for index in span.frames)]

        anchors = ByFrame(labels, partial(_overpainted, labels, paint))
        for index in filter(wanted.__contains__, anchors):
            control.check()
            yield FrameResult.certain(index, anchors[index])
        rest = control.part(_SHARE_FOR_CUTS, 1)
        results = propagate_spans(Footage(source), spans, anchors, strokes=paint, method=method, control=rest)
        yield from (result for result in results if result.index in wanted)
        control.advance_to(1)


def propagate_spans(
    footage: Footage,
    spans: Sequence[Span],
    anchors: Mapping[int, Labels],
    *,
    strokes: Mapping[int, Strokes] | None = None,
    method: str | Method = DEFAULT_METHOD,
    control: Control | None = None,
) -> Iterator[FrameResult]:
    """Yield the result of each frame inside the spans once. Both mappings are read one span at a time."""
    control = control or Control()
    total, done = sum(len(span.frames) for span in spans), 0
    with announcing_compilation(control):
        for span in spans:
            part = control.part(done / total, (done + len(span.frames)) / total)
            if span.anchors:
                task = Task(footage, span.frames, [Anchor(index, anchors[index]) for index in span.anchors], part)
                yield from _inferred(task, method, strokes or {})
            else:
                yield from _unlabelled(footage.source, span.frames, strokes or {}, part)
            part.advance_to(1)
            done += len(span.frames)


def _inferred(task: Task, method: str | Method, strokes: Mapping[int, Strokes]) -> Iterator[FrameResult]:
    has_strokes = any(index in task.frames for index in strokes)
    split, control = 1 - _SHARE_FOR_TOUCH_UPS * has_strokes, task.control
    results = load_method(method)(Task(task.footage, task.frames, task.anchors, control.part(0, split)))
    enlarged = (enlarge(result, task.footage.source.size) for result in results)
    if not has_strokes:
        return enlarged
    from .methods.strokes.whole_span import with_touch_ups

    known = {class_id for anchor in task.anchors for class_id in ids_in(anchor.labels).tolist()}
    return with_touch_ups(task.footage, task.frames, enlarged, strokes, known, control.part(split, 1))


def _unlabelled(
    source: Source, frames: range, strokes: Mapping[int, Strokes], control: Control
) -> Iterator[FrameResult]:
    first, last = source.name(frames[0]), source.name(frames[-1])
    subject = f"Frame {first} stays void: its" if len(frames) == 1 else f"Frames {first} to {last} stay void: their"
    control.notice(f"{subject} shot has no keyframe, and labels never cross a cut.")
    for index in frames:
        control.check()
        result = FrameResult.unlabelled(index, source.size)
        if index in strokes:
            result = with_paint(result, strokes[index])
        yield result


def _widened(masks: Mapping[int, Array], source: Source, what: str, meaning_of_255: int) -> Mapping[int, Labels]:
    """A caller's masks, checked and widened whenever one is read."""
    frames = sorted(_frame_number(index, source, what) for index in masks)
    return ByFrame(frames, lambda index: as_labels(masks[index], source.size, f"{what} {index}", meaning_of_255))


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


def _check(keyframes: Mapping[int, Labels], strokes: Mapping[int, Strokes], control: Control) -> None:
    """Read every mask once, so that a bad one is found before any work is done."""
    if not keyframes:
        raise LabelPropError("There are no keyframes")
    used: set[int] = set()
    for masks in (keyframes, strokes):
        for index in masks:
            control.check()
            used.update(ids_in(masks[index]).tolist())
            if masks is keyframes and UNTOUCHED in used:
                raise LabelPropError(f"Keyframe {index} holds {UNTOUCHED}, which is no class id; void is {VOID}")
            if (count := len(used - {VOID, UNTOUCHED})) > MAX_CLASSES:
                raise LabelPropError(f"The masks hold {count} classes by frame {index}; the limit is {MAX_CLASSES}")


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
