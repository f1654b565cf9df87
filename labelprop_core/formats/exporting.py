"""Writing labels in any format, all or nothing."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import VOID, Labels
from ..labels.classes import LabelClass
from ..labels.objects import ObjectMap
from ..labels.result import CERTAIN, FrameResult
from ..media import Source
from ..media.wording import describe_frames
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from ..runtime.parallel import parallel_map
from .bundle import MANIFEST
from .encoding import npz, plain_png
from .images import encode_image, image_suffix
from .labelling import KEYFRAME_STATES, FrameState, Labelling, Origin
from .legend import BLACK, background_among
from .manifest import WrittenFrame, check_same_source, outline_checksum, write_manifest
from .options import ExportOptions
from .output import Output
from .stroke_files import FrameStrokes, encode_strokes, stroke_file
from .table import DEFAULT_FORMAT, FORMATS, load
from .writers.base import Writer

_SHARE_FOR_IMAGES = 0.7
_LOSSES = {
    "shapes": "tells objects apart on each frame, but cannot hold their numbers",
    "none": "holds only classes, so the objects are left out",
}


class StaleFrames(LabelPropError):
    """Some of the chosen frames do not reflect the latest edits."""

    def __init__(self, frames: Sequence[int]) -> None:
        super().__init__(f"Edits have made {describe_frames(frames)} stale. Propagate again to bring them up to date.")
        self.frames = frames


def chosen_frames(labelling: Labelling, options: ExportOptions) -> list[int]:
    """The frames that an export with these options writes."""
    frames = options.frames_among(len(labelling.source))
    if options.only == "keyframes":
        return [index for index in frames if labelling.state(index) in KEYFRAME_STATES]
    return [index for index in frames if options.only == "all" or labelling.is_reviewed(index)]


def export(
    labelling: Labelling,
    out: str | PathLike[str],
    format_name: str = DEFAULT_FORMAT,
    options: ExportOptions | None = None,
    control: Control | None = None,
) -> int:
    """Write the chosen frames into the folder `out`, in place of this source's earlier export, and count them."""
    options, control = options or ExportOptions(), control or Control()
    labelling.source.check_unchanged()
    states = {index: labelling.state(index) for index in chosen_frames(labelling, options)}
    if not states:
        kind = {"all": "frames", "keyframes": "keyframes", "reviewed": "reviewed frames"}[options.only]
        raise LabelPropError(f"There are no {kind} to export")
    stale = [index for index, state in states.items() if state == FrameState.STALE]
    if stale and not options.allow_stale:
        raise StaleFrames(stale)

    source, classes = labelling.source, labelling.classes
    with_objects = any(each.has_objects for each in classes) and any(labelling.objects(i) is not None for i in states)
    with Export(Path(out), source, classes, format_name, options, control, with_objects=with_objects) as job:

        def write(index: int) -> None:
            state, reviewed = states[index], labelling.is_reviewed(index)
            if job.needs_probabilities:
                job.write(index, labelling.result(index), state, reviewed)
            else:
                objects = labelling.objects(index) if with_objects else None
                job.write(index, labelling.labels(index), state, reviewed, objects)
            if state in (FrameState.TOUCHED_UP, FrameState.STALE) and (paint := labelling.strokes(index)) is not None:
                job.write_strokes(
                    index, FrameStrokes(paint, labelling.stroke_numbers(index), labelling.selections(index))
                )

        _for_each(write, list(states), control.part(0, 1 - job.finishing_share))
        job.finish(control.part(1 - job.finishing_share, 1), origin=labelling.origin)
    for state, remark in (
        (FrameState.STALE, "Exported although stale"),
        (FrameState.UNLABELLED, "Unlabelled, so all void"),
    ):
        if frames := [index for index in states if states[index] == state]:
            control.notice(f"{remark}: {describe_frames(frames)}.")
    return len(states)


class Export:
    """One export in the making. Frames may be written in any order, from any thread; nothing shows until `finish`."""

    def __init__(
        self,
        out: Path,
        source: Source,
        classes: Sequence[LabelClass],
        format_name: str,
        options: ExportOptions,
        control: Control,
        inputs: Sequence[Path] = (),
        *,
        with_objects: bool = False,
    ) -> None:
        """Neither the source nor any of `inputs` is ever replaced."""
        if format_name not in FORMATS:
            raise LabelPropError(f"There is no format called {format_name!r}. Choose from {', '.join(FORMATS)}.")
        self._format_name, self._options = format_name, options
        self._images = FORMATS[format_name].includes_images if options.images is None else options.images
        self.needs_probabilities = bool(options.confidence or options.probabilities or options.min_confidence)
        self._written: dict[int, WrittenFrame] = {}
        self._background = _background(classes) if options.void_as_background else None
        if self._background and self._background not in classes:
            classes = [*classes, self._background]
        check_same_source(out, source)
        with ExitStack() as stack:
            self._output = stack.enter_context(Output(out, [*inputs, source.path] if source.path else inputs))
            self._writer: Writer = load(f"writers.{FORMATS[format_name].writer}")(
                self._output, source, classes, control, with_objects
            )
            stack.push(self._writer.resources)
            if with_objects and (loss := _LOSSES.get(FORMATS[format_name].objects)):
                control.notice(f"The format {format_name} {loss}. Use png, step or coco to keep them.")
            extras = {"confidence": options.confidence, "probabilities": options.probabilities}
            extras[self._writer.image_stem(0).partition("/")[0]] = self._images
            extras |= dict.fromkeys(self._writer.object_entries, with_objects)
            self._output.begin([MANIFEST, *self._writer.entries, *(name for name in extras if extras[name])])
            self._resources = stack.pop_all()

    @property
    def finishing_share(self) -> float:
        """How much of the work is left when every frame has been written."""
        return max(self._writer.finishing_share, _SHARE_FOR_IMAGES * self._images)

    def write(
        self,
        index: int,
        frame: FrameResult | Labels,
        state: FrameState,
        reviewed: bool = False,
        objects: ObjectMap | None = None,
        expected_error: float | None = None,
    ) -> None:
        """Labels, with `objects` and `expected_error`, will do for a result unless `needs_probabilities`."""
        options, name = self._options, self._writer.source.name(index)
        ids = frame.ids[: None if options.probabilities else 1] if isinstance(frame, FrameResult) else frame[None]
        if self._background and state != FrameState.UNLABELLED:  # nobody has said that those frames are empty
            ids = np.where(ids == VOID, np.uint16(self._background.id), ids)
        labels = ids[0]
        if isinstance(frame, FrameResult):
            objects = frame.objects
            if options.min_confidence:
                labels = np.where(
                    frame.confidence_levels < options.min_confidence * CERTAIN - 1e-6, np.uint16(VOID), labels
                )
            if options.confidence:
                self._output.write(f"confidence/{name}.png", plain_png(frame.confidence_levels))
            if options.probabilities:
                self._output.write(f"probabilities/{name}.npz", self._distributions(ids, frame.levels))
        error = frame.expected_error if isinstance(frame, FrameResult) else expected_error
        if self._writer.with_objects:
            objects = np.zeros_like(labels) if objects is None else objects * (labels != VOID)
            self._writer.objects.add(index, labels, objects)
        objects, entry = objects if self._writer.with_objects else None, FORMATS[self._format_name]
        file = self._writer.write(index, labels, objects)
        checksum = outline_checksum(labels, objects if entry.objects == "tracks" else None) if entry.is_exact else None
        self._written[index] = WrittenFrame(index, state, reviewed, error, file, checksum)

    def write_strokes(self, index: int, strokes: FrameStrokes) -> None:
        """Carry a touched-up frame's paint, so that importing the export can tell it from the frame's other pixels."""
        if self._background:
            strokes = strokes._replace(labels=np.where(strokes.labels == VOID, self._background.id, strokes.labels))
        if self._format_name != "mp4":
            self._output.write(stroke_file(self._writer.source.name(index)), encode_strokes(strokes))

    def _distributions(self, ids: NDArray[np.uint16], levels: NDArray[np.uint8]) -> bytes:
        narrow = all(label_class.id < 255 for label_class in self._writer.classes)
        ids, levels = (np.dstack(list(planes)) for planes in (ids.astype(np.uint8) if narrow else ids, levels))
        return npz(ids=ids, probabilities=levels / np.float32(CERTAIN))

    def finish(self, control: Control, inputs: str | None = None, origin: Origin | None = None) -> None:
        """`inputs` is a digest of what the labels were made from, for the manifest."""
        writer, source, frames = self._writer, self._writer.source, sorted(self._written)
        images = {i: writer.image_stem(i) + (writer.image_suffix or image_suffix(source, i)) for i in frames}
        split = 0.0 if not self._images else 0.5 if writer.finishing_share else 1.0
        if self._images:
            _for_each(
                lambda index: self._output.write(images[index], encode_image(source, index, images[index])),
                frames,
                control.part(0, split),
            )
        packing = 1 - (1 - split) * writer.packing_share
        writer.finish(images, control.part(split, packing))
        written = map(self._written.__getitem__, frames)
        write_manifest(writer, self._format_name, self._options, origin or Origin(), inputs, written)
        writer.pack(control.part(packing, 1))
        control.advance_to(1)
        self._output.commit()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()


def _for_each(work: Callable[[int], object], frames: Sequence[int], control: Control) -> None:
    with closing(parallel_map(work, frames)) as outcomes:
        for done, _ in enumerate(outcomes, 1):
            control.advance_to(done / len(frames))


def _background(classes: Sequence[LabelClass]) -> LabelClass:
    """The class called background, or an unnamed class 0, or else a new class with the lowest free id."""
    taken = {label_class.id for label_class in classes}
    return background_among(classes) or LabelClass(next(i for i in count() if i not in taken), "background", BLACK)
