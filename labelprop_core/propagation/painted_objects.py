"""Checking the objects that a caller of `propagate` gives, and adding them to the paint."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Integral

import numpy as np

from ..labels.arrays import MAX_CLASS_ID
from ..labels.by_frame import ByFrame
from ..labels.objects import ObjectMap, object_areas, renumbered
from ..motion import Footage
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .annotation import Annotation
from .matching import match_objects


def add_objects(
    annotation: Annotation,
    objects: Mapping[int, ObjectMap],
    object_classes: Collection[int] | None,
    are_linked: bool,
    control: Control,
) -> Annotation:
    """It reads every map once, so that a bad one is found before any work is done."""
    for class_id in () if object_classes is None else object_classes:
        if not isinstance(class_id, Integral) or not 0 <= int(class_id) <= MAX_CLASS_ID:
            raise LabelPropError(f"{class_id!r} is among the classes with objects, but is no class id")
    painted = [index for index in objects if index in annotation.keyframes or index in annotation.strokes]
    for index in objects.keys() - painted:
        if objects[index].any():
            raise LabelPropError(f"Frame {index} has objects, but no keyframe or strokes to give them a class")
    known: dict[int, tuple[int, int]] = {}  # each number's class, and a frame that shows it
    classes = set() if object_classes is None else set(map(int, object_classes))
    numbers = set()
    for index, paint in annotation.paint_of(painted).items():
        control.check()
        if not are_linked:
            known.clear()
        for number, class_id in object_areas(paint, objects[index]):
            if object_classes is not None and class_id not in classes:
                raise LabelPropError(
                    f"Object {number} on frame {index} is of class {class_id}, which is no class with objects"
                )
            other, frame = known.setdefault(number, (class_id, index))
            if other != class_id:
                advice = "" if frame == index else ". If each keyframe is numbered on its own, have the objects matched"
                raise LabelPropError(
                    f"Object {number} is of class {other} on frame {frame} and of class {class_id} on frame {index}, "
                    f"but an object has one class{advice}"
                )
            classes.add(class_id)
            numbers.add(number)
    return replace(
        annotation, objects=ByFrame(painted, objects.__getitem__), object_classes=classes, painted_objects=numbers
    )


def matched(footage: Footage, annotation: Annotation, cuts: Collection[int], control: Control) -> Annotation:
    """With common numbers on the keyframes. Those under strokes stay, and mean what they do on the first keyframe."""
    objects = annotation.objects
    first = min((index for index in objects if index in annotation.keyframes), default=None)
    stroked = {
        n for i in objects if i in annotation.strokes for n in np.unique(annotation.numbered_paint(i)[1]).tolist()
    }
    fixed = [] if first is None else [first]
    numbers = match_objects(
        footage, annotation.keyframes, objects, cuts=cuts, fixed=fixed, reserved=stroked, control=control
    )
    common = ByFrame(objects, lambda i: renumbered(objects[i], numbers[i]) if i in numbers else objects[i])
    return add_objects(annotation, common, annotation.object_classes, True, control)
