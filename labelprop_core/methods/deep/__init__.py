"""`fused` with DINOv2's features as further evidence."""

from collections.abc import Iterator
from functools import partial

from ...labels.result import FrameResult
from ..fused.pipeline import fuse
from ..fused.stage_classifiers import StageClassifiers, shipped_classifiers
from ..protocol import Task
from .matching import PatchMatcher
from .tokens import Tokens


def propagate_span(task: Task) -> Iterator[FrameResult]:
    return fuse_with_features(task, shipped_classifiers("deep"))


def fuse_with_features(task: Task, classifiers: StageClassifiers) -> Iterator[FrameResult]:
    return fuse(task, classifiers, partial(PatchMatcher, Tokens(task.footage, task.control), task.footage.coarse_size))
