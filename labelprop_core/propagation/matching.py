"""Giving common numbers to the objects of keyframes that were numbered each on its own."""

from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING

from ..labels.arrays import Labels, areas_of
from ..labels.objects import ObjectMap, object_areas
from ..labels.result import FrameResult
from ..labels.sections import PaintIndex
from ..motion import Footage
from ..objects.numbering import FoundNumbers
from ..objects.task import IdentityTask, Start
from ..runtime.control import Control
from ..runtime.jit import announcing_compilation
from ..runtime.spool import Spool
from .annotation import Annotation
from .sections import propagate_sections

if TYPE_CHECKING:
    from ..objects.matching import Matcher

_SHARE_FOR_CLASSES = 0.8  # of the progress


def match_objects(
    footage: Footage,
    keyframes: Mapping[int, Labels],
    objects: Mapping[int, ObjectMap],
    *,
    cuts: Iterable[int] = (),
    fixed: Collection[int] = (),
    reserved: Collection[int] = (),
    control: Control | None = None,
) -> dict[int, dict[int, int]]:
    """For each keyframe in `objects`, its objects' new numbers by their old ones. Masks are at the source's size.

    Keyframes in `fixed` keep their numbers, and the others are matched to them. Otherwise an object keeps the number
    that it has first, if that is neither taken nor `reserved`, and else gets the lowest free one. Nothing is matched
    across a cut. It labels the frames between the keyframes to follow the objects, so it takes as long as `fused`.
    """
    control, keys = control or Control(), sorted(index for index in keyframes if index in objects)
    shown = {key: object_areas(keyframes[key], objects[key]) for key in keys}
    classes = {class_id for areas in shown.values() for _, class_id in areas}
    index = PaintIndex(len(footage.source), keyframes, {key: areas_of(keyframes[key]) for key in keyframes}, cuts)
    annotation = Annotation(index, keyframes, {}, objects=objects, object_classes=classes)
    from ..objects.matching import Matcher

    matcher = Matcher({(key, number) for key in keys for number, _ in shown[key]}, fixed)
    for first, last in pairwise(keys):
        if classes and last in index.shot_around(first) and not (first in fixed and last in fixed):
            part = control.part(*((key - keys[0]) / (keys[-1] - keys[0]) for key in (first, last)))
            _match(footage, annotation, range(first + 1, last), matcher, part)
    control.advance_to(1)
    return {key: {} for key in keys} | matcher.numbers(reserved)


def _match(footage: Footage, annotation: Annotation, frames: range, matcher: "Matcher", control: Control) -> None:
    with Spool() as spool, announcing_compilation(control):
        sections, first = list(annotation.index.sections(frames)), control.part(0, _SHARE_FOR_CLASSES)
        for result in propagate_sections(footage, annotation, sections, control=first):
            spool[result.index] = [result.ids[:1], result.levels[:1]]
        before, after = (Start(annotation.keyframe_result(key)) for key in (frames.start - 1, frames.stop))

        def classes(index: int) -> FrameResult:
            return FrameResult(index, *spool[index])

        numbers, rest = FoundNumbers(len(footage.source), ()), control.part(_SHARE_FOR_CLASSES, 1)
        things = annotation.object_classes
        matcher.match(IdentityTask(footage, frames, frames, classes, things, numbers, rest, before, after))
