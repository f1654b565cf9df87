"""Reading keyframes and strokes in any format."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path

import numpy as np

from ..labels.arrays import UNTOUCHED, VOID, Labels
from ..labels.by_frame import ByFrame
from ..labels.classes import MAX_CLASSES, LabelClass
from ..labels.objects import ObjectMap
from ..media import Source
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from ..runtime.parallel import parallel_map
from .bundle import Bundle, OpenFiles
from .codes import CLEAR, CodedMask
from .found import Annotation, Found
from .imported_objects import ImportedObjects
from .interpretation import Survey, interpret
from .legend import Legend
from .manifest import read_manifest
from .matching import match_frames
from .palettes import resolve_palette
from .soft_edges import grey_levels, harden
from .table import READERS, load
from .text import simplified

_KEPT_BYTES = 32 << 20  # masks beyond this are read again when they are wanted
_PICTURE_LEVELS = 32  # with so many values, a mask is checked for being its own frame


def read_keyframes(
    path: str | PathLike[str],
    source: Source,
    classes: Sequence[LabelClass] | None = None,
    control: Control | None = None,
    *,
    add_unknown: bool = True,
) -> "Masks":
    """Check every mask in a folder, a zip archive or one file, and match it to its frame.

    Where the files name their classes, these are matched to `classes` by name. A class that `classes` lacks is added
    if `add_unknown`, and refused otherwise. An unknown colour is always refused.
    """
    bundle = Bundle(Path(path), source.path)
    masks = Masks(bundle, source, classes or (), control or Control(), add_unknown=add_unknown, as_strokes=False)
    if not masks:
        masks.close()
        raise LabelPropError(f"{path} holds no masks")
    return masks


def read_strokes(
    path: str | PathLike[str],
    source: Source,
    classes: Sequence[LabelClass] | None = None,
    control: Control | None = None,
    *,
    add_unknown: bool = True,
) -> "Masks":
    """Like `read_keyframes`, with UNTOUCHED where a file is transparent or, if it has no alpha channel, void.

    It needs no keyframes: without `classes`, the result's classes are those that the strokes hold, and may be none.
    """
    bundle = Bundle(Path(path), source.path)
    return Masks(bundle, source, classes or (), control or Control(), add_unknown=add_unknown, as_strokes=True)


class Masks(Mapping[int, Labels], OpenFiles):
    """Labels by frame number, read when wanted. Any thread may read them, until they are closed.

    `objects` has an object map for each frame whose file tells objects apart, and is empty if none has an object.
    `objects_are_linked` says whether equal numbers on different frames are the same object. If the format promises
    that and the files break it, `object_conflict` says where.
    """

    classes: Legend
    objects: Mapping[int, ObjectMap]
    objects_are_linked: bool
    object_conflict: str | None

    def __init__(
        self,
        bundle: Bundle,
        source: Source,
        classes: Sequence[LabelClass],
        control: Control,
        *,
        add_unknown: bool,
        as_strokes: bool,
    ) -> None:
        self._size, self._as_strokes = source.size, as_strokes
        self._kept: dict[Annotation, CodedMask] = {}
        given = Legend.of(classes)
        with ExitStack() as stack:
            self.bundle = stack.enter_context(closing(bundle))
            found = next(filter(None, (load(f"readers.{name}:find")(bundle, given) for name in READERS)), Found([]))
            manifest = None if found.drawn else read_manifest(bundle, [each.file for each in found.annotations])
            own = (manifest and manifest.classes) or found.legend
            self._drawn, self._listed = found.drawn, own or given
            self.annotations = match_frames(found.annotations, source, manifest.names if manifest else found.names)
            if self.annotations and not found.drawn:
                self._refuse_frames(source)
            self._meanings, self.classes = interpret(
                self._survey(control), own, given, add_unknown=add_unknown, as_strokes=as_strokes
            )
            self.ground = self._meanings.get(found.ground, VOID)  # what a detection is if it is wrong
            objects = ImportedObjects(
                self.annotations, self.__getitem__, self._size, self.classes, found.numbering, control
            )
            self.objects = ByFrame(objects.frames, objects.read) if objects.frames else {}
            self.objects_are_linked, self.object_conflict = objects.are_linked, objects.conflict
            countable = {simplified(each.name) for each in own or () if each.has_objects and self.objects}
            self.classes.give_objects(
                objects.class_ids | {c.id for c in self.classes if simplified(c.name) in countable}
            )
            stack.pop_all()

    def _load(self, annotation: Annotation) -> CodedMask:
        if kept := self._kept.get(annotation):
            return kept
        mask = annotation.load(self._size, self._as_strokes)
        if self._drawn:
            return mask
        mask = resolve_palette(mask, self._listed)
        return harden(mask, self._size, self._listed, annotation.what, as_strokes=self._as_strokes)

    def _refuse_frames(self, source: Source) -> None:
        """A grey frame would pass for a mask with a class for each level. Frames come together, so one is checked."""
        index, annotation = next(iter(self.annotations.items()))
        mask = annotation.load(self._size, self._as_strokes)
        if len(mask.codes) < _PICTURE_LEVELS or (levels := grey_levels(mask)) is None:
            return
        try:
            frame = source[index].mean(2)
        except LabelPropError:  # the masks came without their footage
            return
        if np.ptp(frame) and np.corrcoef(mask.painted_with(levels, self._size).ravel(), frame.ravel())[0, 1] > 0.98:
            raise LabelPropError(f"{annotation.what} is the picture of frame {source.name(index)}, not a mask")

    def _survey(self, control: Control) -> Survey:
        first_seen: dict[int, Annotation] = {}
        room, lossy = _KEPT_BYTES, False
        with closing(parallel_map(self._load, self.annotations.values())) as masks:
            for done, (annotation, mask) in enumerate(zip(self.annotations.values(), masks, strict=True), 1):
                control.advance_to(done / len(self))
                first_seen |= {code: annotation for code in mask.codes.tolist() if code not in first_seen}
                lossy |= mask.lossy
                if (room := room - mask.nbytes) >= 0:
                    self._kept[annotation] = mask
                if len(first_seen) > 4 * MAX_CLASSES:  # sure to be refused, so the rest need not be read
                    break
        return Survey(str(self.bundle.path), first_seen, lossy, self._drawn, self._load)

    def __getitem__(self, index: int) -> Labels:
        annotation = self.annotations[index]
        mask = self._load(annotation)
        meanings = {CLEAR: UNTOUCHED if self._as_strokes else VOID} | self._meanings
        if not meanings.keys() >= set(mask.codes.tolist()):
            raise LabelPropError(f"{annotation.what} was changed while it was in use")
        values = np.array([meanings[code] for code in mask.codes.tolist()], np.uint16)
        if self._as_strokes and not mask.has_alpha:
            values[values == VOID] = UNTOUCHED
        return mask.painted_with(values, self._size)

    @property
    def class_ids(self) -> set[int]:
        """Those that some mask holds."""
        return set(self._meanings.values()) - {VOID}

    @property
    def place(self) -> Path:
        """Where the first mask is."""
        return Path(next((self.bundle.describe(a.file) for a in self.annotations.values()), self.bundle.path))

    def __contains__(self, index: object) -> bool:
        return index in self.annotations

    def __iter__(self) -> Iterator[int]:
        return iter(self.annotations)

    def __len__(self) -> int:
        return len(self.annotations)

    def close(self) -> None:
        self.bundle.close()
