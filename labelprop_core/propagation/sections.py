"""Labelling sections: by a method from keyframes, then by the draft pass and the stroke pass. All routes end here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import TypeAlias

import numpy as np

from ..features.patches import PatchFeatures
from ..labels.arrays import UNTOUCHED, Strokes, ids_in
from ..labels.by_frame import ByFrame
from ..labels.enlarge import enlarge
from ..labels.result import FrameResult
from ..labels.sections import Section
from ..labels.spans import common_frames
from ..media import Source
from ..methods import DEFAULT_METHOD, METHODS, load_method
from ..methods.fused.stage_classifiers import shipped_classifiers
from ..methods.protocol import Anchor, Method, Task
from ..motion import Footage
from ..motion.lighting import ColourChanged
from ..runtime.control import Control
from ..runtime.jit import announcing_compilation
from ..runtime.parallel import one_blas_thread, parallel_map
from ..runtime.spool import Spool
from .annotation import Annotation
from .drafted import weighed_drafts

Base: TypeAlias = Callable[[int], FrameResult]  # what a frame is before the strokes count

_SHARE_FOR_KEYFRAMES = 0.4  # of the progress, in a section that has strokes too


def propagate_sections(
    footage: Footage,
    annotation: Annotation,
    sections: Sequence[Section],
    *,
    only: range | None = None,
    method: str | Method = DEFAULT_METHOD,
    control: Control | None = None,
) -> Iterator[FrameResult]:
    """Yield once each frame of the sections that lies among the consecutive frames `only`, at the source's size.

    A frame's result depends on its section's paint and on the method, and not on which other frames are asked for.
    """
    control, only = control or Control(), only or range(len(footage.source))
    wanted = [common_frames(each.frames, only) for each in sections]
    total, done = sum(map(len, wanted)), 0
    with announcing_compilation(control):
        for section, frames in zip(sections, wanted, strict=True):
            if frames:
                part = control.part(done / total, (done + len(frames)) / total)
                yield from in_colour_or_grey(footage, partial(_label, annotation, section, frames, method, part))
                part.advance_to(1)
                done += len(frames)


def in_colour_or_grey(footage: Footage, label: Callable[[Footage], Iterator[FrameResult]]) -> Iterator[FrameResult]:
    """If the camera turns out to switch to or from grey, the remaining frames are labelled by brightness alone."""
    done = set()
    try:
        for result in label(footage):
            done.add(result.index)
            yield result
    except ColourChanged:
        yield from (result for result in label(footage.in_grey) if result.index not in done)


def from_keyframes(
    footage: Footage, annotation: Annotation, section: Section, frames: range, method: str | Method, control: Control
) -> Iterator[FrameResult]:
    """What the method makes of these frames of the section's span, without its strokes."""
    span = section.span
    anchors = [Anchor(index, annotation.keyframes[index]) for index in span.anchors]
    task = Task(footage, span.frames, anchors, control, frames, dict(annotation.paint_of(section.references)))
    return (enlarge(result, footage.source.size) for result in load_method(method)(task) if result.index in frames)


def _label(
    annotation: Annotation, section: Section, frames: range, method: str | Method, control: Control, footage: Footage
) -> Iterator[FrameResult]:
    anchors, stroked = section.span.anchors, section.stroked
    if not (stroked or section.drafted):
        if anchors:
            yield from from_keyframes(footage, annotation, section, frames, method, control)
        else:
            yield from _unlabelled(footage.source, frames, control)
        return
    read = range(min([frames.start, *stroked]), max([frames[-1], *stroked]) + 1)
    split = _SHARE_FOR_KEYFRAMES * bool(anchors)
    with ExitStack() as stack:
        spool = stack.enter_context(Spool())
        if anchors:
            for result in from_keyframes(footage, annotation, section, read, method, control.part(0, split)):
                spool[result.index] = [result.ids, result.levels]
        base = (lambda index: FrameResult(index, *spool[index])) if anchors else None
        if section.drafted:
            undrafted = _SHARE_FOR_KEYFRAMES * (1 - split) * (not set(read) <= set(section.drafted))
            part, split = control.part(split, split + undrafted), split + undrafted
            weigh = stack.enter_context(weighed_drafts(footage, annotation, section, read, method, part))
            base = partial(_with_drafts, weigh, base, spool)
        if stroked:
            yield from _with_strokes(footage, annotation, section, frames, method, control.part(split, 1), base)
            return
        assert base
        stack.enter_context(one_blas_thread())
        for done, result in enumerate(stack.enter_context(closing(parallel_map(base, frames))), 1):
            yield result
            control.advance_to(split + (1 - split) * done / len(frames))


def _with_drafts(
    weigh: Callable[[int, FrameResult | None], FrameResult], base: Base | None, spool: Spool, index: int
) -> FrameResult:
    if ("weighed", index) not in spool:
        result = weigh(index, base(index) if base else None)
        spool["weighed", index] = [result.ids, result.levels]
        return result
    return FrameResult(index, *spool["weighed", index])


def _with_strokes(
    footage: Footage,
    annotation: Annotation,
    section: Section,
    frames: range,
    method: str | Method,
    control: Control,
    base: Base | None,
) -> Iterator[FrameResult]:
    from ..methods.strokes.passes import follow_strokes
    from ..methods.strokes.task import StrokeTask

    task = StrokeTask(
        footage,
        frames,
        annotation.paint_of(section.stroked),
        control,
        annotation.selections,
        annotation.paint_of(section.span.anchors),
        _references(annotation, section),
        base,
    )
    # A labeller that has the pretrained features anyway lends them to any method.
    models = (METHODS[method].models if isinstance(method, str) else ()) or (
        annotation.labeller and annotation.labeller.models
    )
    patches = PatchFeatures(footage, control, section.painted) if models else None
    return follow_strokes(task, shipped_classifiers("strokes"), patches)


def _references(annotation: Annotation, section: Section) -> ByFrame[Strokes]:
    """Of another shot's paint, only the classes that this section has itself."""
    paint = annotation.paint_of(sorted({*section.references, *section.stroke_references} - {*section.span.anchors}))
    shot = annotation.index.shot_around(section.frames.start)

    def read(index: int) -> Strokes:
        if index in shot:
            return paint[index]
        own = np.concatenate([ids_in(annotation.strokes[each]) for each in section.stroked])
        return np.where(np.isin(paint[index], own), paint[index], np.uint16(UNTOUCHED))

    return ByFrame(paint, read)


def _unlabelled(source: Source, frames: range, control: Control) -> Iterator[FrameResult]:
    first, last = source.name(frames[0]), source.name(frames[-1])
    subject = f"Frame {first} stays void: its" if len(frames) == 1 else f"Frames {first} to {last} stay void: their"
    control.notice(f"{subject} shot has no paint, and labels never cross a cut.")
    for index in frames:
        control.check()
        yield FrameResult.unlabelled(index, source.size)
