"""One clip, from keyframe files to an export."""

import hashlib
import re
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

from ..formats.class_files import read_classes
from ..formats.exporting import Export
from ..formats.importing import Masks, read_keyframes, read_strokes
from ..formats.labelling import FrameState
from ..formats.legend import Legend
from ..formats.options import ExportOptions
from ..formats.table import DEFAULT_FORMAT
from ..labels.arrays import UNTOUCHED
from ..labels.by_frame import ByFrame
from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..media import Source, open_source
from ..methods import DEFAULT_METHOD
from ..propagation import propagate
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from ..runtime.parallel import parallel_map


@dataclass(frozen=True)
class ClipJob:
    source: Path
    keyframes: Path | None
    out: Path
    strokes: Path | None = None
    classes: str | None = None  # a file or a preset
    method: str = DEFAULT_METHOD
    cuts: Literal["auto"] | tuple[int, ...] = "auto"
    format_name: str = DEFAULT_FORMAT
    options: ExportOptions = field(default_factory=ExportOptions)
    match_objects: bool = False  # whether each painted frame numbers its objects on its own


def parse_cuts(text: str) -> Literal["auto"] | tuple[int, ...]:
    """From "auto", "none", or the first frames of new shots, such as "120,480"."""
    word = text.strip().lower()
    if word in ("auto", "none"):
        return "auto" if word == "auto" else ()
    numbers = re.split(r"[\s,;]+", word.strip(",;"))
    if not all(number.isdecimal() for number in numbers):
        raise LabelPropError(f"Cuts are auto, none, or frame numbers such as 120,480, not {text!r}")
    return tuple(map(int, numbers))


@dataclass(frozen=True)
class OpenClipJob:
    """A job whose files have been checked."""

    job: ClipJob
    source: Source
    keyframes: Masks | None
    strokes: Masks | None
    classes: Legend

    @property
    def _paint(self) -> list[Masks]:
        return [masks for masks in (self.keyframes, self.strokes) if masks]

    @property
    def _objects(self) -> ByFrame[ObjectMap]:
        """The objects of the painted frames. It is empty if the paint has none."""
        return ByFrame(sorted(index for masks in self._paint for index in masks.objects), self._objects_of)

    def _objects_of(self, index: int) -> ObjectMap:
        """A stroke without a number keeps the keyframe's object under it, if it keeps the class."""
        keyframes, strokes = self.keyframes, self.strokes
        none = np.zeros(self.source.size, np.uint16)
        under, over = (masks.objects.get(index, none) if masks else none for masks in (keyframes, strokes))
        if keyframes and strokes and index in keyframes and index in strokes:
            painted = strokes[index]
            under = under * ((painted == UNTOUCHED) | (painted == keyframes[index]))
        return np.where(over > 0, over, under)

    @property
    def _matches_objects(self) -> bool:
        return self.job.match_objects or not all(masks.objects_are_linked for masks in self._paint)

    def digest(self) -> str:
        """Changes with everything that the export depends on."""
        job = self.job
        settings = self.source.fingerprint, self.classes, job.method, job.cuts, job.format_name, job.options
        digest = hashlib.sha256(repr(settings).encode())
        digest.update(repr([self.source.name(index) for index in range(len(self.source))]).encode())
        for masks in self._paint:
            digest.update(repr(list(masks)).encode())
            for labels in masks.values():
                digest.update(labels.data)
        for index, objects in self._objects.items():
            digest.update(repr((index, self._matches_objects)).encode())
            digest.update(objects.data)
        return digest.hexdigest()

    def run(self, control: Control, digest: str | None = None) -> None:
        """Propagate, writing each frame as it becomes ready."""
        job, chosen = self.job, self.job.options.frames_among(len(self.source))
        if not chosen:
            raise LabelPropError(f"{job.source} has frames 0 to {len(self.source) - 1}, and none of them was chosen")
        inputs, with_objects = [masks.place for masks in self._paint], bool(self._objects)
        if job.match_objects and not with_objects:
            control.notice("The masks have no objects, so there are none to match.")
        with Export(
            job.out, self.source, self.classes, job.format_name, job.options, control, inputs, with_objects=with_objects
        ) as export:
            split = 1 - export.finishing_share / 3
            results = self._results(chosen, control.part(0, split))

            def write(result: FrameResult) -> None:
                export.write(result.index, result, self._state(result))

            with closing(results), closing(parallel_map(write, results)) as written:
                deque(written, maxlen=0)
            export.finish(control.part(split, 1), digest)

    def _results(self, chosen: range, control: Control) -> Generator[FrameResult, None, None]:
        """The chosen frames. Work stops with the last of them."""
        objects = self._objects or None  # a class list alone makes no objects
        results = propagate(
            self.source,
            self.keyframes,
            strokes=self.strokes,
            objects=objects,
            object_classes=[each.id for each in self.classes if each.has_objects] if objects else None,
            match_objects=bool(objects) and self._matches_objects,
            method=self.job.method,
            cuts=self.job.cuts,
            only=chosen,
            control=control,
        )
        yield from islice(results, len(chosen))

    def _state(self, result: FrameResult) -> FrameState:
        if self.keyframes and result.index in self.keyframes:
            return FrameState.PAINTED
        if self.strokes and result.index in self.strokes:
            return FrameState.TOUCHED_UP
        return FrameState.PROPAGATED if result.levels[0].any() else FrameState.UNLABELLED


@contextmanager
def open_job(job: ClipJob, control: Control) -> Iterator[OpenClipJob]:
    """With a class list, the masks may hold no other classes."""
    if not (job.keyframes or job.strokes):
        raise LabelPropError("There is nothing to label from. Give --keyframes, --strokes or both.")
    listed = read_classes(job.classes) if job.classes else None
    classes, keyframes, strokes = listed, None, None
    with ExitStack() as stack:
        source = stack.enter_context(open_source(job.source, control))
        if job.keyframes:
            keyframes = read_keyframes(job.keyframes, source, classes, control, add_unknown=not listed)
            classes = stack.enter_context(keyframes).classes
        if job.strokes:
            strokes = read_strokes(job.strokes, source, classes, control, add_unknown=not listed)
            classes = stack.enter_context(strokes).classes
        for masks in filter(None, (keyframes, strokes)):
            if masks.object_conflict and not job.match_objects:
                raise LabelPropError(
                    f"{masks.object_conflict} If each frame is numbered on its own, add --match-objects."
                )
        assert classes is not None
        yield OpenClipJob(job, source, keyframes, strokes, classes)
