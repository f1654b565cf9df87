"""Keyframes in, every frame's result out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike

from .arrays import Array, Labels, Picture, as_labels
from .control import Control
from .errors import LabelPropError
from .media import ArraySource, Source, open_source
from .methods import DEFAULT_METHOD, load_method
from .methods.enlarge import enlarge
from .methods.protocol import Anchor, Task
from .motion import Footage
from .result import FrameResult
from .spans import Span, plan_spans


def propagate(
    frames: Source | str | PathLike[str] | Sequence[Picture] | Array,
    keyframes: Mapping[int, Array],
    *,
    method: str = DEFAULT_METHOD,
    control: Control | None = None,
) -> Iterator[FrameResult]:
    """Yield every frame's result once, as it becomes ready. Keyframes come back unchanged."""
    with ExitStack() as stack:
        if isinstance(frames, str | PathLike):
            frames = stack.enter_context(open_source(frames))
        source = frames if isinstance(frames, Source) else ArraySource(frames)
        if not keyframes:
            raise LabelPropError("There are no keyframes")
        labels = {index: as_labels(mask, source.size, f"Keyframe {index}") for index, mask in keyframes.items()}
        for index in labels:
            yield FrameResult.certain(index, labels[index])
        spans = plan_spans(range(len(source)), labels)
        yield from propagate_spans(Footage(source), spans, labels, method=method, control=control)


def propagate_spans(
    footage: Footage,
    spans: Sequence[Span],
    anchors: Mapping[int, Labels],
    *,
    method: str = DEFAULT_METHOD,
    control: Control | None = None,
) -> Iterator[FrameResult]:
    """Yield the result of each frame inside the spans once. `anchors` is read one span at a time."""
    control = control or Control()
    run = load_method(method)
    size = footage.source.size
    total, done = sum(len(span.frames) for span in spans), 0
    for span in spans:
        part = control.part(done / total, (done + len(span.frames)) / total)
        if span.anchors:
            task = Task(footage, span.frames, [Anchor(index, anchors[index]) for index in span.anchors], part)
            yield from (enlarge(result, size) for result in run(task))
        else:
            yield from (FrameResult.unlabelled(index, size) for index in span.frames)
        part.advance_to(1)
        done += len(span.frames)
