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
LETTERS = dict(zip(FrameState, "KATps.d", strict=True))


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
    """The run's deliveries, by a method that copies the nearest keyframe, stroked frame or draft."""
    for section, frames, seen in run.batches:
        for index in frames:
            painted = section.span.anchors or section.stroked
            if not (painted or section.drafted):
                yield run.pack(FrameResult.unlabelled(index, seen.source.size))
                continue
            nearest = min(painted or section.drafted, key=lambda other: abs(other - index))
            result = guess(index, seen.labels(nearest) if painted else seen.draft(nearest).labels)
            objects = (
                seen.objects(nearest) if painted else np.zeros_like(result.labels) if seen.object_classes else None
            )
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
    """A letter a frame: K painted, A accepted, T touched up, p propagated, s stale, . unlabelled, d drafted."""
    now = project.snapshot()
    states = [STATES[code] for code in now.states()]
    assert states == [now.state(index) for index in range(len(now.source))]
    return "".join(LETTERS[state] for state in states)


def everything(now):
    """All that a snapshot shows, in a form that compares with ==."""
    results = map(now.result, range(len(now.source)))
    strokes = map(now.strokes, range(len(now.source)))
    return {
        "classes": (tuple(now.classes), now.locked, now.hidden, now.contents.class_list.is_fixed),
        "marks": (now.states().tolist(), now.keyframes, now.touch_ups, now.cuts, now.reviewed),
        "results": [
            [None if part is None else part.tobytes() for part in (r.ids, r.levels, r.objects, r.identity_levels)]
            for r in results
        ],
        "objects": (now.contents.objects, [(n, t.class_id, t.frames.tolist()) for n, t in now.tracks.items()]),
        "strokes": [None if painted is None else painted.tobytes() for painted in strokes],
        "scribbles": [None if (each := now.scribbles(i)) is None else each.tobytes() for i in range(len(now.source))],
        "selections": [None if (each := now.selections(i)) is None else each.tobytes() for i in range(len(now.source))],
        "drafts": [(i, each.origin, now.draft(i).ids.tobytes()) for i, each in sorted(now.contents.drafts.items())],
        "proposals": [(index, now.proposed(index).tobytes()) for index in now.flagged],
        "comments": sorted(
            (c.frame, len(c.frames), c.text, c.place or (), c.object_number, c.is_resolved, [r.text for r in c.replies])
            for c in now.comments
        ),
        "errors": (now.error_curve().tobytes(), now.error_curve(1).tobytes()),
    }


def ids_in_project(project):
    """Every stamp and blob id."""
    contents = project.snapshot().contents
    records = [*contents.paint.values(), *contents.results.values()]
    return {paint.stamp for paint in contents.paint.values()} | {blob.id for record in records for blob in record.blobs}
