"""Every route to results, with the identity pass after the classes. Without classes with objects, it adds nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ..labels.arrays import UNTOUCHED, ids_in
from ..labels.objects import ObjectMap, object_areas
from ..labels.result import CERTAIN, FrameResult
from ..labels.sections import Section
from ..labels.spans import common_frames
from ..media import ArraySource
from ..methods import DEFAULT_METHOD
from ..methods.protocol import Method
from ..motion import Footage
from ..objects.numbering import FoundNumbers
from ..objects.task import IdentityTask, Start
from ..runtime.control import Control
from ..runtime.jit import announcing_compilation
from ..runtime.spool import Spool
from . import preview, revision
from . import sections as class_pass
from .annotation import Annotation
from .revision import Edit
from .stretches import Previous, Results, plan_stretch

_SHARE_FOR_CLASSES = 0.8  # of the progress


def propagate_sections(
    footage: Footage,
    annotation: Annotation,
    sections: Sequence[Section],
    *,
    only: range | None = None,
    method: str | Method = DEFAULT_METHOD,
    control: Control | None = None,
    results: Results | None = None,
    previous: Previous | None = None,
) -> Iterator[FrameResult]:
    """Yield once each frame of the sections that lies among the consecutive frames `only`, at the source's size.

    A frame's classes depend on its section's paint, and its objects on its span's. Objects need the classes of the
    frames up to that paint, so those are labelled too, unless `results` has them up to date. Found objects keep the
    numbers that they have in `previous`, the objects of an earlier run.
    """
    control = control or Control()
    if not annotation.object_classes:
        yield from class_pass.propagate_sections(
            footage, annotation, sections, only=only, method=method, control=control
        )
        return
    only = only or range(len(footage.source))
    numbers = FoundNumbers(len(footage.source), annotation.painted_objects)
    chosen = [section for section in sections if common_frames(section.frames, only)]
    total, done = sum(len(common_frames(section.frames, only)) for section in chosen), 0
    for _, of_span in groupby(chosen, lambda section: section.span):
        group = list(of_span)
        asked = {index for section in group for index in common_frames(section.frames, only)}
        part = control.part(done / total, (done + len(asked)) / total)
        near = [index for section in group for index in (section.frames[0], section.frames[-1], *section.stroked)]
        stretch = plan_stretch(annotation, range(min(asked), max(asked) + 1), results, range(min(near), max(near) + 1))
        with Spool() as spool, announcing_compilation(control):
            for index in stretch.frames:
                if index not in asked and results and (known := results(index)):
                    spool[index] = [known.ids, known.levels]
            missing = [index for index in stretch.frames if index not in spool]
            hull, first = range(missing[0], missing[-1] + 1), part.part(0, _SHARE_FOR_CLASSES)
            needed = list(annotation.index.sections(hull))
            for result in class_pass.propagate_sections(
                footage, annotation, needed, only=hull, method=method, control=first
            ):
                spool[result.index] = [result.ids, result.levels]
            task = stretch.task(footage, _reader(spool), numbers, part.part(_SHARE_FOR_CLASSES, 1), previous)
            yield from (result for result in _identities(task) if result.index in asked)
        done += len(asked)


def identify(
    footage: Footage, annotation: Annotation, frames: range, results: Results, control: Control | None = None
) -> Iterator[FrameResult]:
    """Redo the objects of those `frames` that have `results` and are no keyframes, and leave their classes alone.

    It starts from the paint, and reads the results of each span as far as they run unbroken. Their objects serve only
    to keep the numbers of found ones.
    """
    return _identify(footage, annotation, frames, results, control or Control(), resume=False)


def _identify(
    footage: Footage, annotation: Annotation, frames: range, results: Results, control: Control, resume: bool
) -> Iterator[FrameResult]:
    numbers = FoundNumbers(len(footage.source), annotation.painted_objects)

    def previous(index: int) -> ObjectMap | None:
        return result.objects if (result := results(index)) else None

    def classes(index: int) -> FrameResult:
        result = results(index)
        assert result
        return result

    def span_start(index: int) -> int | None:
        control.check()
        is_inferred = not annotation.index.is_keyframe(index) and results(index)
        return annotation.index.span_around(index).frames.start if is_inferred else None

    with announcing_compilation(control):
        for start, run in groupby(common_frames(frames, range(len(footage.source))), span_start):
            if start is not None:
                indices = list(run)
                wanted = range(indices[0], indices[-1] + 1)
                if not annotation.object_classes:
                    yield from (classes(index).without_objects() for index in wanted)
                    continue
                part = control.part(*((edge - frames.start) / len(frames) for edge in (wanted.start, wanted.stop)))
                stretch = plan_stretch(annotation, wanted, results, resume=resume)
                yield from _identities(stretch.task(footage, classes, numbers, part, previous))
    control.advance_to(1)


def revise(
    footage: Footage,
    annotation: Annotation,
    edit: Edit,
    results: Callable[[int], FrameResult],
    frames: range,
    control: Control | None = None,
) -> Iterator[FrameResult]:
    """Yield those of `frames` whose classes or objects the edit changes, with their paint on top.

    `frames` are consecutive, hold the edited frame, and all have `results`, which worker threads call. `annotation`
    includes the edit. If the edit is not local, the classes are a preview of five frames each way.
    """
    control = control or Control()
    if not annotation.object_classes:
        yield from revision.revise(footage, annotation, edit, results, frames, control)
        return
    index, renumbers = edit.after.index, _renumbers(annotation, edit)
    class_edit = Edit(edit.before.without_objects(), edit.after.without_objects())
    part = control.part(0, 0.5 if renumbers else 1)
    revised = revision.revise(footage, annotation, class_edit, lambda i: results(i).without_objects(), frames, part)
    if not renumbers:
        from ..objects.mending import with_objects_of

        areas = {} if edit.after.objects is None else object_areas(edit.after.labels, edit.after.objects * edit.changed)
        fallback = {class_id: number for number, class_id in sorted(areas, key=areas.__getitem__)}
        for result in revised:
            yield with_objects_of(result, results(result.index), annotation.object_classes, fallback)
        return
    with Spool() as spool:
        spool[index] = [edit.after.ids, edit.after.levels]
        for result in revised:
            spool[result.index] = [result.ids, result.levels]

        def present(each: int) -> FrameResult | None:
            if each not in frames:
                return None
            if each not in spool:
                return results(each)
            return replace(results(each), ids=spool[each][0], levels=spool[each][1])

        for result in _identify(footage, annotation, frames, present, control.part(0.5, 1), resume=True):
            old = edit.after if result.index == index else results(result.index)
            has_new_classes = result.index != index and result.index in spool
            if has_new_classes or old.objects is None or (old.objects != result.objects).any():
                yield result


def _renumbers(annotation: Annotation, edit: Edit) -> bool:
    """Whether the paint brings a new object to the frame, or moves pixels from one of a class's objects to another."""
    index, before = edit.after.index, edit.before
    if before.objects is None:
        return True
    if index not in annotation.keyframes and index not in annotation.strokes:
        return False
    paint, numbers = annotation.numbered_paint(index)
    said = (paint != UNTOUCHED) & ((numbers > 0) | (index in annotation.keyframes))
    moved = said & (paint == before.labels) & (numbers != before.objects)
    return bool(moved.any()) or not np.isin(ids_in(numbers), [0, *ids_in(before.objects)]).all()


def first_look(
    footage: Footage, annotation: Annotation, index: int, control: Control | None = None
) -> Iterator[FrameResult]:
    """Rough results for a frame that is no keyframe and for a few on the way to it, from its nearer keyframe alone.

    It takes as long wherever the frame lies, since it skips frames. Without a keyframe in the shot it yields the
    frame's draft, if there is one.
    """
    looks = preview.first_look(footage, annotation, index, control)
    if not annotation.object_classes:
        yield from looks
    elif not annotation.index.span_around(index).anchors:
        for look in looks:
            unsure = np.isin(look.labels, list(annotation.object_classes))
            levels = np.where(unsure, np.uint8(CERTAIN // 4), np.uint8(CERTAIN))
            yield replace(look, objects=np.zeros_like(look.labels), identity_levels=levels)
    elif rough := list(looks):
        key = min(annotation.index.span_around(index).anchors, key=lambda anchor: abs(anchor - index))
        rough = [annotation.keyframe_result(key), *sorted(rough, key=lambda result: abs(result.index - key))]
        task = IdentityTask(
            Footage(ArraySource([footage.source[result.index] for result in rough])),
            range(1, len(rough)),
            range(1, len(rough)),
            lambda step: replace(rough[step], index=step),
            annotation.object_classes,
            FoundNumbers(len(footage.source), annotation.painted_objects),
            Control((control or Control()).cancel),
            Start(replace(rough[0], index=0)),
        )
        for result in _identities(task):
            assert result.objects is not None and result.identity_levels is not None
            # A number from skipped frames would not be the one that the thing gets later.
            found = (result.objects > 0) & ~np.isin(result.objects, list(annotation.painted_objects))
            result.objects[found], result.identity_levels[found] = 0, CERTAIN // 4
            yield replace(result, index=rough[result.index].index)


def _identities(task: IdentityTask) -> Iterator[FrameResult]:
    from ..objects.identity import find_identities  # its libraries would add a tenth to a short run without objects

    return find_identities(task)


def _reader(spool: Spool) -> Callable[[int], FrameResult]:
    return lambda index: FrameResult(index, *spool[index])
