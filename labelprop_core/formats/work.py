"""Reading masks as somebody's work: an export of ours keeps each frame's state, and other masks are keyframes."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import lru_cache
from os import PathLike
from pathlib import PurePosixPath
from typing import cast

from ..labels.arrays import UNTOUCHED, VOID, Labels, Mask, Strokes, ids_in
from ..labels.by_frame import ByFrame
from ..labels.classes import LabelClass
from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..media import Source
from ..media.wording import describe_frames
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .bundle import OpenFiles
from .importing import Masks, read_keyframes
from .labelling import KEYFRAME_STATES, FrameState, Origin
from .manifest import outline_checksum
from .mask_drafts import MaskDrafts
from .own_export import ExportedFrame, OwnExport
from .stroke_files import FrameStrokes, decode_strokes, stroke_file
from .table import FORMATS


def read_work(
    path: str | PathLike[str],
    source: Source,
    classes: Sequence[LabelClass] | None = None,
    control: Control | None = None,
    *,
    add_unknown: bool = True,
) -> "Work":
    """Like `read_keyframes`, but what an export of ours had only inferred comes back as drafts, and not as paint."""
    control = control or Control()
    with ExitStack() as on_failure:
        masks = on_failure.enter_context(read_keyframes(path, source, classes, control, add_unknown=add_unknown))
        work = Work(masks, source, control, add_unknown)
        on_failure.pop_all()
    return work


class Work(OpenFiles):
    """Masks are (height, width) by frame number, read when wanted. Any thread may read them until they are closed.

    No frame is among both `keyframes` and `strokes`. Reviewed frames are keyframes, and so are the `edited` ones, which
    were changed after the export. The export's other frames are `drafts`, apart from those that were unlabelled.
    `objects` has the numbers of the keyframes and strokes, and `states` has every frame that was read.
    """

    keyframes: Mapping[int, Labels]
    strokes: Mapping[int, Strokes]
    selections: Mapping[int, Mask]
    objects: Mapping[int, ObjectMap]
    drafts: Mapping[int, FrameResult]

    def __init__(self, masks: Masks, source: Source, control: Control, add_unknown: bool) -> None:
        self._masks, self._size = masks, source.size
        self._reader = reader = MaskDrafts(masks, source)
        self.classes = reader.classes if add_unknown else masks.classes
        self.place, self.origin = masks.place, reader.export.origin if reader.export else Origin()
        self.objects_are_linked, self.object_conflict = masks.objects_are_linked, masks.object_conflict
        self.has_objects = bool(masks.objects)  # on any frame, painted or not
        self.states = dict.fromkeys(masks, FrameState.PAINTED)
        self.reviewed: set[int] = set()
        self.edited = {index for index in masks if reader.frames and index not in reader.frames}
        self._stroke_files: dict[int, PurePosixPath] = {}
        self._strokes = lru_cache(4)(self._read_strokes)
        if reader.export:
            self._take_states(reader.export, control)
        self.states = {index: state for index, state in self.states.items() if state is not FrameState.UNLABELLED}
        final = [index for index, state in self.states.items() if state in KEYFRAME_STATES]
        numbered, selected = [index for index in final if index in masks.objects], []
        for index in self._stroke_files:
            control.check()
            strokes = self._strokes(index)
            numbered += [index] if strokes.objects is not None and self.has_objects else []
            selected += [index] if strokes.selections is not None else []
        self.keyframes = ByFrame(final, masks.__getitem__)
        self.strokes = ByFrame(self._stroke_files, lambda index: self._strokes(index).labels)
        self.selections = ByFrame(selected, lambda index: cast(Mask, self._strokes(index).selections))
        self.objects = ByFrame(sorted(numbered), self._objects_of)
        self.drafts = ByFrame([index for index in self.states if index not in self.keyframes], reader.read)

    def _take_states(self, export: OwnExport, control: Control) -> None:
        without_strokes = []
        for index, frame in self._reader.frames.items():
            control.check()
            file = export.folder / stroke_file(frame.name)
            if self._was_edited(export, index, frame):
                self.edited.add(index)
            elif frame.reviewed:
                self.reviewed.add(index)
                self.states[index] = frame.state if frame.state in KEYFRAME_STATES else FrameState.ACCEPTED
            elif frame.state not in KEYFRAME_STATES and self._masks.bundle.has(file):
                self.states[index], self._stroke_files[index] = frame.state, file
            elif frame.state is FrameState.TOUCHED_UP:
                without_strokes.append(index)
            else:
                self.states[index] = frame.state
        path = self._masks.bundle.path
        if self.edited:
            control.notice(f"{path}: changed after the export, so taken as painted: {describe_frames(self.edited)}.")
        if without_strokes:
            control.notice(f"{path} lacks the strokes of {describe_frames(without_strokes)}, so all of it is paint.")

    def _was_edited(self, export: OwnExport, index: int, frame: ExportedFrame) -> bool:
        """A file of its own tells by its bytes. In a file of all frames, or without a ledger, the outlines tell."""
        files = self._masks.annotations[index].file, export.folder / "instances" / f"{frame.name}.png"
        changed = export.was_changed(files[1]) or export.was_changed(files[0])
        if changed is False or (changed and export.has_own_file(frame)) or frame.checksum is None:
            return bool(changed)
        keeps_objects = export.format_name in FORMATS and FORMATS[export.format_name].objects == "tracks"
        objects = self._masks.objects.get(index) if keeps_objects else None
        return outline_checksum(self._masks[index], objects) != frame.checksum

    def _read_strokes(self, index: int) -> FrameStrokes:
        bundle, file = self._masks.bundle, self._stroke_files[index]
        strokes, table = decode_strokes(bundle, file, self._size), self._reader.exported_ids
        known = {each.id for each in self.classes}
        if unknown := [
            each for each in ids_in(strokes.labels).tolist() if each < UNTOUCHED and table[each] not in known
        ]:
            names = {each.id: repr(each.name) for each in self._reader.classes} | {VOID: str(unknown[0])}
            name = names[int(table[unknown[0]])]
            raise LabelPropError(f"{bundle.describe(file)} holds the class {name}, which is not in the class list")
        return strokes._replace(labels=table[strokes.labels])

    def _objects_of(self, index: int) -> ObjectMap:
        return self._masks.objects[index] if index in self.keyframes else cast(ObjectMap, self._strokes(index).objects)

    def knows_confidence(self, index: int) -> bool:
        """Whether a draft has each pixel's confidence. Without it, all its pixels have the same."""
        return self._reader.knows_confidence(index)

    def expected_error(self, index: int) -> float | None:
        """What the manifest says of a draft."""
        return self._reader.frames[index].expected_error

    def close(self) -> None:
        self._masks.close()
