"""The default method: motion and appearance, weighed pixel by pixel. `docs/fused.md` describes it."""

from collections.abc import Iterator

from ...labels.result import FrameResult
from ..protocol import Task
from .judges import judges_from, load_networks, weights_path
from .pipeline import fuse


def propagate_span(task: Task) -> Iterator[FrameResult]:
    return fuse(task, judges_from(load_networks(weights_path("fused"))))
