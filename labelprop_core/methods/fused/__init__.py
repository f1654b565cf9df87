"""The default method: motion and appearance, weighed pixel by pixel. `docs/fused.md` describes it."""

from collections.abc import Iterator

from ...features.network import weights_path
from ...features.patches import PatchFeatures
from ...labels.result import FrameResult
from ..protocol import Task
from .checkpoints import Checkpoints
from .pipeline import fuse
from .stage_classifiers import shipped_classifiers


def propagate_span(task: Task) -> Iterator[FrameResult]:
    return propagate_with(task, "fused", None)


def propagate_with(task: Task, weights: str, patches: PatchFeatures | None) -> Iterator[FrameResult]:
    recipe = weights_path(weights).read_bytes() + (patches.identity.encode() if patches else b"")
    return fuse(task, shipped_classifiers(weights), patches, Checkpoints(task, recipe))
