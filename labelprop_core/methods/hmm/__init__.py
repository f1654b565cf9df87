"""The coupled hidden Markov model, with each of its mappings between frames."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...labels.result import FrameResult
from ...runtime.spool import Spool
from ..protocol import Task
from .flows import flow_step, tvl1_flow
from .inference import Mapping, infer
from .patches import PatchSettings, patch_step

__all__ = [
    "PatchSettings",
    "propagate_by_flow",
    "propagate_by_patches",
    "propagate_by_regions",
    "propagate_by_tvl1_flow",
]


def propagate_by_flow(task: Task) -> Iterator[FrameResult]:
    flow = task.footage.flow
    return infer(task, Mapping(lambda index, other: flow_step(flow(index, other), flow(other, index))))


def propagate_by_tvl1_flow(task: Task) -> Iterator[FrameResult]:
    flow = partial(tvl1_flow, task.footage)
    return infer(task, Mapping(lambda index, other: flow_step(flow(index, other), flow(other, index))))


def propagate_by_patches(task: Task, settings: PatchSettings | None = None) -> Iterator[FrameResult]:
    settings = settings or PatchSettings()
    step = partial(patch_step, task.footage, settings, task.control)
    return infer(task, Mapping(step, settings.variance, settings.iterations))


def propagate_by_regions(task: Task) -> Iterator[FrameResult]:
    from .regions import RegionTracks  # which alone needs scipy and scikit-image

    ends = [task.frames[0], task.frames[-1], *(anchor.index for anchor in task.anchors)]
    with Spool() as spool:
        tracks = RegionTracks(task.footage, range(min(ends), max(ends) + 1), spool, task.control.part(0, 0.5))
        yield from infer(replace(task, control=task.control.part(0.5, 1)), Mapping(tracks.step))
