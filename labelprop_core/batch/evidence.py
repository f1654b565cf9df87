"""What a clip is labelled from: its paint, its drafts and its labeller, all with one class list."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..formats.class_files import read_classes
from ..formats.drafts import Drafts, read_drafts
from ..formats.importing import Masks, read_strokes
from ..formats.legend import Legend
from ..formats.work import Work, read_work
from ..labellers import Labeller, for_classes, load_labeller
from ..labels.arrays import UNTOUCHED, Labels, Mask, Strokes
from ..labels.by_frame import ByFrame
from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..media import Source
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .settings import ClipJob


@dataclass(frozen=True)
class Evidence:
    """Masks are (height, width) by frame number, and are read when wanted."""

    source: Source
    classes: Legend
    work: Work | None  # what was given as keyframes
    new_strokes: Masks | None
    new_drafts: Drafts | None
    labeller: Labeller | None

    @property
    def places(self) -> list[Path]:
        """A file of each input."""
        return [each.place for each in (self.work, self.new_strokes, self.new_drafts) if each]

    @property
    def keyframes(self) -> Mapping[int, Labels]:
        return self.work.keyframes if self.work else {}

    @cached_property
    def strokes(self) -> Mapping[int, Strokes]:
        """New strokes lie on top of those that an export carries."""
        old, new = self.work.strokes if self.work else {}, self.new_strokes or dict[int, Strokes]()

        def read(index: int) -> Strokes:
            if index in old and index in new:
                return np.where(new[index] == UNTOUCHED, old[index], new[index])
            return (new if index in new else old)[index]

        return ByFrame(sorted({*old, *new}), read)

    @cached_property
    def selections(self) -> Mapping[int, Mask]:
        old, new = self.work.selections if self.work else {}, self.new_strokes or dict[int, Strokes]()
        return ByFrame(old, lambda index: old[index] & (new[index] == UNTOUCHED) if index in new else old[index])

    @cached_property
    def drafts(self) -> Mapping[int, FrameResult]:
        """New drafts take the place of those in an export."""
        old, new = self.work.drafts if self.work else {}, self.new_drafts or dict[int, FrameResult]()
        return ByFrame(sorted({*old, *new}), lambda index: (new if index in new else old)[index])

    @cached_property
    def objects(self) -> Mapping[int, ObjectMap]:
        """Those of the painted frames. It is empty if the paint has none."""
        frames = {index for masks in (self.work, self.new_strokes) if masks for index in masks.objects}
        return ByFrame(sorted(frames), self._objects_of)

    def _objects_of(self, index: int) -> ObjectMap:
        """A stroke without a number keeps the object under it, if it keeps the class."""
        work, strokes, none = self.work, self.new_strokes, np.zeros(self.source.size, np.uint16)
        under, over = (masks.objects.get(index, none) if masks else none for masks in (work, strokes))
        if work and strokes and index in work.objects and index in strokes:
            painted, below = strokes[index], (work.keyframes if index in work.keyframes else work.strokes)[index]
            under = under * ((painted == UNTOUCHED) | (painted == below))
        return np.where(over > 0, over, under)

    @property
    def object_classes(self) -> list[int]:
        """A class list alone makes no objects: masks must have some, or a labeller's class must."""
        in_masks = self.objects or any(each and each.has_objects for each in (self.work, self.new_drafts))
        drafted = {each.id for each in self.labeller.classes if each.has_objects} if self.labeller else set()
        return [each.id for each in self.classes if each.has_objects and (in_masks or each.id in drafted)]

    @property
    def objects_are_linked(self) -> bool:
        return all(masks.objects_are_linked for masks in (self.work, self.new_strokes) if masks)

    @property
    def is_only_an_export(self) -> bool:
        """Whether nothing was added to an export, so that there is no reason to change its frames."""
        return bool(self.work and not (self.work.edited or self.new_strokes or self.new_drafts or self.labeller))

    def contents(self) -> Iterator[bytes | memoryview]:
        """All that the labels depend on, for a digest."""
        work = self.work
        yield repr((self.classes, self.labeller and self.labeller.identity, self.objects_are_linked)).encode()
        yield repr(work and (work.states, sorted(work.reviewed), sorted(work.edited), work.origin)).encode()
        for masks in (self.keyframes, self.strokes, self.selections, self.objects):
            yield repr(list(masks)).encode()
            yield from (np.ascontiguousarray(mask).data for mask in masks.values())
        yield repr(list(self.drafts)).encode()
        for draft in self.drafts.values():
            planes = draft.ids, draft.levels, draft.objects, draft.identity_levels
            yield from (np.ascontiguousarray(each).data for each in planes if each is not None)


def read_evidence(job: ClipJob, source: Source, stack: ExitStack, control: Control) -> Evidence:
    """With a class list, paint may hold no other classes. Without one, the list starts as the labeller's."""
    listed = read_classes(job.classes) if job.classes else None
    classes, work, strokes, drafts = listed or Legend(), None, None, None
    labeller = load_labeller(job.labeller, control) if job.labeller else None
    if labeller and listed:
        labeller = for_classes(labeller, listed)
    elif labeller:
        classes = Legend(labeller.classes)
    if job.keyframes:
        work = stack.enter_context(read_work(job.keyframes, source, classes, control, add_unknown=not listed))
        classes = work.classes
    if job.drafts:  # before the strokes, whose plain ids then mean the classes that the drafts name
        drafts = stack.enter_context(read_drafts(job.drafts, source, classes, control, add_unknown=not listed))
        classes = drafts.classes
    if job.strokes:
        strokes = stack.enter_context(read_strokes(job.strokes, source, classes, control, add_unknown=not listed))
        classes = strokes.classes
    for conflict in (work and work.object_conflict, strokes and strokes.object_conflict):
        if conflict and not job.match_objects:
            raise LabelPropError(f"{conflict} If each frame is numbered on its own, add --match-objects.")
    return Evidence(source, classes, work, strokes, drafts, labeller)
