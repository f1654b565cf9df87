"""`fused` with DINOv2's features as further evidence."""

from collections.abc import Iterator

from ..features.patches import PatchFeatures
from ..labels.result import FrameResult
from .fused import propagate_with
from .protocol import Task


def propagate_span(task: Task) -> Iterator[FrameResult]:
    painted = [*(anchor.index for anchor in task.anchors), *task.references]
    return propagate_with(task, "deep", PatchFeatures(task.footage, task.control, painted))
