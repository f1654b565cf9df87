"""The default method: motion and appearance, fractions pixel by pixel. `docs/fused.md` describes it."""

from collections.abc import Iterator

from ...labels.result import FrameResult
from ..protocol import Task
from .pipeline import fuse
from .stage_classifiers import shipped_classifiers


def propagate_span(task: Task) -> Iterator[FrameResult]:
    return fuse(task, shipped_classifiers("fused"))
