"""Edits to drafts and to the labeller."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..labels.arrays import UNTOUCHED, VOID, as_labels, ids_in
from ..labels.classes import LabelClass
from ..labels.result import FrameResult
from ..runtime.control import Control
from . import codec, labeller_file
from .class_edits import with_classes, with_ids
from .document import Document
from .records import CLASSES, LABELLER, Draft, Key, LabellerRecord, new_id, recorded_paths


@dataclass(eq=False)
class PreparedDrafts:
    """Compressed drafts by frame, and the class ids in them."""

    drafts: dict[int, Draft] = field(default_factory=dict)
    class_ids: set[int] = field(default_factory=set)

    def changes(self, merges_seen: int) -> dict[Key, Any]:
        return {("drafts", index): replace(draft, merges_seen=merges_seen) for index, draft in self.drafts.items()}


class DraftEdits:
    """Changes a document's drafts and labeller. `Project.update` then labels the frames from them."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def prepare_drafts(
        self, drafts: Mapping[int, ArrayLike | FrameResult], origin: str = "", control: Control | None = None
    ) -> PreparedDrafts:
        """Check and compress masks or results at the source's size, for `add_drafts`. For a worker thread.

        `origin` names where they came from.
        """
        document, control, prepared = self._document, control or Control(), PreparedDrafts()
        for given, draft in drafts.items():
            index = document.checked_frame(given)
            mask = draft.labels if isinstance(draft, FrameResult) else draft
            labels = as_labels(mask, document.source.size, f"Draft {index}")
            result = draft if isinstance(draft, FrameResult) else FrameResult.certain(index, labels)
            prepared.class_ids.update(ids_in(labels).tolist(), ids_in(result.ids[1:][result.levels[1:] > 0]).tolist())
            result = replace(result, ids=np.where(result.ids == UNTOUCHED, np.uint16(VOID), result.ids))
            prepared.drafts[index] = Draft(document.store.new_blob(codec.pack_result(result)), origin, new_id(), 0)
            document.identify_frame(index)
            control.advance_to(len(prepared.drafts) / len(drafts))
        prepared.class_ids -= {VOID, UNTOUCHED}
        return prepared

    def add_drafts(self, prepared: PreparedDrafts, classes: Iterable[LabelClass] = ()) -> None:
        """Add drafts and their classes as one step, in place of those frames' earlier drafts. No paint changes."""
        class_list = with_ids(self._document.contents.class_list, classes, prepared.class_ids)
        values = {CLASSES: class_list, **prepared.changes(len(class_list.merges))}
        self._document.edit("Import drafts", min(prepared.drafts, default=None), values)

    def clear_drafts(self, frames: Iterable[int] | None = None) -> None:
        """Remove the drafts of these frames, or all."""
        chosen = self._document.contents.drafts if frames is None else map(self._document.checked_frame, frames)
        self._document.edit("Clear drafts", None, {("drafts", index): None for index in chosen})

    def set_labeller(self, path: str | PathLike[str]) -> None:
        """Have a `.labeller` or `.onnx` file draft every frame that has no draft of its own.

        A project without classes takes the labeller's. Otherwise they are matched by name, and the rest are left out.
        """
        from ..labellers import for_classes

        document, class_list = self._document, self._document.contents.class_list
        document.check_writable()
        labeller = labeller_file.load(Path(path).resolve())
        if not class_list.classes:
            class_list = with_classes(class_list, labeller.classes)
        known = tuple((each.id, each.name) for each in for_classes(labeller, class_list.classes).classes)
        paths = recorded_paths(Path(path), document.store.path)
        record = LabellerRecord(labeller.name, *paths, labeller.identity, known, len(class_list.merges))
        document.edit("Choose labeller", None, {CLASSES: class_list, LABELLER: record})

    def remove_labeller(self) -> None:
        self._document.edit("Remove labeller", None, {LABELLER: None})
