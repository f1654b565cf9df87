"""Learning a labeller from files: projects, or a source with its masks."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ..formats.class_files import read_classes
from ..formats.importing import read_strokes
from ..formats.interpretation import merged_classes
from ..formats.legend import Legend
from ..formats.work import read_work
from ..labellers import learning
from ..labellers.learning import LabelledFrame
from ..labellers.learnt import LearntLabeller
from ..labels.arrays import UNTOUCHED, VOID, Strokes
from ..labels.classes import LabelClass
from ..media import Source, open_source
from ..project import Project
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .projects import open_for_reading

Place: TypeAlias = str | PathLike[str]
SUFFIX = ".labeller"


def learn(
    *work: Place | Project | Source,
    keyframes: Place | None = None,
    strokes: Place | None = None,
    classes: Place | Sequence[LabelClass] | None = None,
    out: Place | None = None,
    control: Control | None = None,
) -> LearntLabeller:
    """Learn a labeller from the paint and the reviewed frames of projects, or from one source and its masks.

    A project may be given by its file or by its source. Classes are matched by name, and with `classes` only those are
    learnt. The labeller is saved as `out`, if that is given.
    """
    control = control or Control()
    if out is not None:
        _check_place(Path(out))
    if not work:
        raise LabelPropError("There is nothing to learn from. Give projects, or a source and its masks.")
    listed = read_classes(classes) if isinstance(classes, str | PathLike) else Legend.of(classes or ())
    with ExitStack() as stack:
        if keyframes or strokes:
            if len(work) > 1 or isinstance(work[0], Project) or str(work[0]).lower().endswith(".labelprop"):
                raise LabelPropError("Masks belong to one video or folder of images. Give it alone, or only projects.")
            frames, legend = _from_masks(work[0], keyframes, strokes, listed, stack, control.part(0, 0))
        else:
            frames, legend = _from_projects(work, listed, stack, control.part(0, 0))
        labeller = learning.learn(frames, legend, control)
    if out is not None:
        labeller.save(Path(out))
    return labeller


def _check_place(out: Path) -> None:
    """The ending also keeps a slip from replacing a project or a video."""
    if out.suffix.lower() != SUFFIX:
        raise LabelPropError(f"{out}: a labeller's name ends in {SUFFIX}")
    if out.is_dir():
        raise LabelPropError(f"{out} is a folder")
    if not out.parent.is_dir():
        raise LabelPropError(f"{out.parent}: there is no such folder")


def _from_masks(
    given: Place | Source,
    keyframes: Place | None,
    strokes: Place | None,
    listed: Legend,
    stack: ExitStack,
    control: Control,
) -> tuple[list[LabelledFrame], Legend]:
    source = given if isinstance(given, Source) else stack.enter_context(open_source(given, control))
    legend, layers = listed, list[Mapping[int, Strokes]]()
    if keyframes:
        work = stack.enter_context(read_work(keyframes, source, legend, control, add_unknown=not listed))
        legend, layers = work.classes, [work.keyframes, work.strokes]
        if unpainted := len(work.drafts.keys() - work.strokes.keys()):
            control.notice(f"{keyframes}: {unpainted:,} frames were neither painted nor reviewed, and are left out.")
    if strokes:
        masks = stack.enter_context(read_strokes(strokes, source, legend, control, add_unknown=not listed))
        legend, layers = masks.classes, [*layers, masks]

    def paint(index: int) -> Strokes:
        first, *others = (layer[index] for layer in layers if index in layer)
        for later in others:
            first = np.where(later == UNTOUCHED, first, later)
        return first

    if not (painted := sorted({index for layer in layers for index in layer})):
        raise LabelPropError(f"{keyframes or strokes} holds no paint and no reviewed frames to learn from")
    return [LabelledFrame(source, index, partial(paint, index)) for index in painted], legend


def _from_projects(
    given: Iterable[Place | Project | Source], listed: Legend, stack: ExitStack, control: Control
) -> tuple[list[LabelledFrame], Legend]:
    frames, legend = [], listed
    for each in dict.fromkeys(given):
        if isinstance(each, Source):
            raise LabelPropError("A source needs its masks: give keyframes or strokes")
        advice = "Give its masks with --keyframes."
        project = (
            each if isinstance(each, Project) else stack.enter_context(open_for_reading(Path(each), control, advice))
        )
        snapshot = project.snapshot()
        if not (final := snapshot.labelled_frames()):
            raise LabelPropError(f"{project.path} has no paint and no reviewed frames to learn from")
        merged, ids = merged_classes(snapshot.classes, legend, str(project.path))
        if listed:
            ids = {own: new for own, new in ids.items() if any(new == wanted.id for wanted in listed)}
            if not ids:
                raise LabelPropError(f"{project.path} has none of the classes in the class list")
        else:
            legend = merged
            legend.give_objects({ids[class_id] for class_id in snapshot.object_classes})
        frames += _renumbered(final, ids)
    return frames, legend


def _renumbered(frames: Iterable[LabelledFrame], ids: Mapping[int, int]) -> list[LabelledFrame]:
    """Classes that `ids` lacks teach nothing."""
    table = np.full(VOID + 1, VOID, np.uint16)
    table[list(ids)] = list(ids.values())

    def read(frame: LabelledFrame) -> Strokes:
        return table[frame.labels()]

    return [replace(frame, labels=partial(read, frame)) for frame in frames]
