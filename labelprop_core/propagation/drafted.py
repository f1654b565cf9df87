"""Giving every frame of a section a draft: its own, the labeller's, or one propagated from the nearest."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from threading import Condition

from cachetools import LRUCache, cached

from ..labels.arrays import VOID
from ..labels.enlarge import enlarge
from ..labels.result import FrameResult, overlaid
from ..labels.sections import Section
from ..labels.spans import common_frames
from ..methods import load_method
from ..methods.drafts.weighing import WeighedDrafts
from ..methods.protocol import Anchor, Method, Task
from ..motion import Footage
from ..runtime.control import Control
from ..runtime.parallel import MAX_THREADS
from ..runtime.spool import Spool
from .annotation import Annotation


def draft_of(footage: Footage, annotation: Annotation, index: int, control: Control) -> FrameResult:
    """The frame's own draft, with the labeller's wherever that says nothing. It must have one or the other."""
    control.check()
    own = annotation.drafts[index].without_objects() if index in annotation.drafts else None
    if not annotation.labeller or (own and (own.labels != VOID).all()):
        assert own
        return own
    made = annotation.labeller.draft(footage, index, Control(control.cancel))
    return overlaid(made, own, own.labels != VOID) if own else made


@contextmanager
def weighed_drafts(
    footage: Footage, annotation: Annotation, section: Section, frames: range, method: str | Method, control: Control
) -> Iterator[Callable[[int, FrameResult | None], FrameResult]]:
    """A function that gives any of `frames` its result, given what the keyframes make of it. Any thread may call it."""
    span, shot = section.span, annotation.index.shot_around(section.frames.start)
    with Spool() as spool:

        @cached(LRUCache(MAX_THREADS), condition=Condition())
        def draft(index: int) -> FrameResult:
            if index not in spool:
                made = draft_of(footage, annotation, index, control)
                spool[index] = [made.ids, made.levels]
            return FrameResult(index, *spool[index])

        inside = [index for index in section.drafted if index in span.frames]
        for before, after in pairwise([span.frames.start - 1, *inside, span.frames.stop]):
            between = range(before + 1, after)
            if wanted := common_frames(between, frames):
                anchors = [Anchor(index, draft(index).labels) for index in (before, after) if index in span.frames]
                part = control.part(*((edge - frames.start) / len(frames) for edge in (wanted.start, wanted.stop)))
                for result in load_method(method)(Task(footage, between, anchors, part, wanted)):
                    result = enlarge(result, footage.source.size)
                    spool[result.index] = [result.ids, result.levels]
        drafted = {index for index in section.drafted if index in shot}
        yield WeighedDrafts(footage, draft, drafted, annotation.paint_of(section.draft_references)).result
