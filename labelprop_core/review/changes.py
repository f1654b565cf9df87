"""Where two labellings of a picture differ."""

from ..labels.arrays import Labels, Mask
from ..labels.objects import ObjectMap
from ..labels.result import FrameResult


def changed_pixels(result: FrameResult, labels: Labels, objects: ObjectMap | None) -> Mask:
    """Where the result has another class or another object than these. All arrays are (height, width)."""
    changed: Mask = result.labels != labels
    return changed if objects is None or result.objects is None else changed | (result.objects != objects)
