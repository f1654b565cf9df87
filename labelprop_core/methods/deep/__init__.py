"""`fused` with DINOv2's features as further evidence."""

from collections.abc import Iterator
from functools import partial

from ...labels.result import FrameResult
from ..fused.judges import Judges, judges_from, load_networks, weights_path
from ..fused.pipeline import fuse
from ..protocol import Task
from .adviser import FeatureAdviser
from .tokens import Tokens


def propagate_span(task: Task) -> Iterator[FrameResult]:
    return fuse_with_features(task, judges_from(load_networks(weights_path("deep"))))


def fuse_with_features(task: Task, judges: Judges) -> Iterator[FrameResult]:
    return fuse(task, judges, partial(FeatureAdviser, Tokens(task.footage, task.control), task.footage.coarse_size))
