"""A tiny source, and stand-ins for workers, so that the document is tested apart from any method."""

from dataclasses import replace

import numpy as np

from labelprop_core.formats.labelling import FrameState
from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.classes import default_classes
from labelprop_core.labels.objects import MAX_OBJECT
from labelprop_core.labels.result import FrameResult
from labelprop_core.media import ArraySource
from labelprop_core.paint import Region
from labelprop_core.project import STATES, Project

SIZE = (20, 30)
LETTERS = dict(zip(FrameState, "KATps.", strict=True))


def blank_source(frames=21, size=SIZE, shade=0):
    return ArraySource([np.full((*size, 3), shade, np.uint8)] * frames)


def new_project(path, frames=21, size=SIZE):
    project = Project.create(path, blank_source(frames, size))
    project.add_classes(default_classes([1, 2, 3]))
    return project


def block(top=2, left=2, height=3, width=3):
    return Region(top, left, np.ones((height, width), bool))


def halves(left=1, right=2, size=SIZE):
    labels = np.full(size, left, np.uint16)
    labels[:, size[1] // 2 :] = right
    return labels


def guess(index, labels, level=190, runner_up=VOID):
    ids = np.stack([labels, np.full_like(labels, runner_up)])
    return FrameResult(index, ids, np.stack([np.full(labels.shape, n, np.uint8) for n in (level, 255 - level)]))


def worked(run):
    """The run's deliveries, by a method that copies the nearest keyframe, or else the nearest stroked frame."""
    for section in run.sections:
        for index in sorted(set(section.frames) & set(run.frames)):
            nearest = min(section.span.anchors or section.stroked, key=lambda painted: abs(painted - index))
            result, objects = guess(index, run.snapshot.labels(nearest)), run.snapshot.objects(nearest)
            if objects is not None:
                found = (objects == 0) & np.isin(result.labels, list(run.snapshot.object_classes))
                objects = np.where(found, MAX_OBJECT - result.labels, objects).astype(np.uint16)
                result = replace(result, objects=objects, identity_levels=np.where(found, 170, 255).astype(np.uint8))
            yield run.pack(result)


def complete(project, run):
    kept = [delivery.index for delivery in worked(run) if project.deliver(delivery)]
    project.finish(run)
    return kept


def timeline(project):
    """A letter a frame: K painted, A accepted, T touched up, p propagated, s stale, . unlabelled."""
    now = project.snapshot()
    states = [STATES[code] for code in now.states()]
    assert states == [now.state(index) for index in range(len(now.source))]
    return "".join(LETTERS[state] for state in states)


def everything(now):
    """All that a snapshot shows, in a form that compares with ==."""
    results = map(now.result, range(len(now.source)))
    strokes = map(now.strokes, range(len(now.source)))
    return {
        "classes": (tuple(now.classes), now.locked, now.hidden),
        "marks": (now.states().tolist(), now.keyframes, now.touch_ups, now.cuts, now.reviewed),
        "results": [
            [None if part is None else part.tobytes() for part in (r.ids, r.levels, r.objects, r.identity_levels)]
            for r in results
        ],
        "objects": (now.contents.objects, [(n, t.class_id, t.frames.tolist()) for n, t in now.tracks.items()]),
        "strokes": [None if painted is None else painted.tobytes() for painted in strokes],
        "scribbles": [None if (each := now.scribbles(i)) is None else each.tobytes() for i in range(len(now.source))],
        "selections": [None if (each := now.selections(i)) is None else each.tobytes() for i in range(len(now.source))],
        "errors": (now.error_curve().tobytes(), now.error_curve(1).tobytes()),
    }


def ids_in_project(project):
    """Every stamp and blob id."""
    contents = project.snapshot().contents
    records = [*contents.paint.values(), *contents.results.values()]
    return {paint.stamp for paint in contents.paint.values()} | {blob.id for record in records for blob in record.blobs}
