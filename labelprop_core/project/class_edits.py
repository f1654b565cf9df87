"""Edits to the list of classes."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import Any

from ..labels.arrays import MAX_CLASS_ID, VOID
from ..labels.classes import MAX_CLASSES, Colour, LabelClass, default_classes, default_colour
from ..runtime.errors import LabelPropError
from .document import Document
from .freshness import keeping_fresh
from .records import CLASSES, ClassRecord


def _checked(classes: Iterable[LabelClass]) -> tuple[LabelClass, ...]:
    by_id: dict[int, LabelClass] = {}
    names = set()
    for given in classes:
        name = given.name.strip()
        if not name:
            raise LabelPropError("A class needs a name")
        if name in names:
            raise LabelPropError(f"There is already a class called {name!r}")
        if given.id in by_id:
            raise LabelPropError(f"{name!r} cannot have id {given.id}, which belongs to {by_id[given.id].name!r}")
        if not 0 <= given.id <= MAX_CLASS_ID:
            raise LabelPropError(f"{name!r} has id {given.id}, but ids go from 0 to {MAX_CLASS_ID}")
        red, green, blue = map(int, given.colour)
        if not all(0 <= part <= 255 for part in given.colour):
            raise LabelPropError(f"{name!r} has the colour {given.colour}, but its parts go from 0 to 255")
        tidy = LabelClass(int(given.id), name, (red, green, blue), bool(given.has_objects))
        names.add(name)
        by_id[tidy.id] = tidy
        if len(by_id) > MAX_CLASSES:
            raise LabelPropError(f"A project holds at most {MAX_CLASSES:,} classes")
    return tuple(by_id.values())


def _check_not_fixed(record: ClassRecord, refused: str) -> None:
    if record.is_fixed:
        raise LabelPropError(f"The class list is locked, so {refused}. Unlock it first.")


def with_classes(present: ClassRecord, added: Iterable[LabelClass]) -> ClassRecord:
    """The record plus these classes. One that is there already, by id and name, keeps its colour."""
    known = {(label_class.id, label_class.name.casefold()) for label_class in present.classes}
    new = [given for given in added if (given.id, given.name.strip().casefold()) not in known]
    if new:
        _check_not_fixed(present, f"{new[0].name!r} cannot be added")
    return replace(present, classes=_checked([*present.classes, *new]))


def with_ids(present: ClassRecord, given: Iterable[LabelClass], ids: Iterable[int]) -> ClassRecord:
    """The record plus the given classes, and default classes for those of the ids that have none."""
    record = with_classes(present, given)
    return with_classes(record, default_classes(set(ids) - {each.id for each in record.classes}))


class ClassEdits:
    """Adds, changes and removes a document's classes."""

    def __init__(self, document: Document) -> None:
        self._document = document

    @property
    def _record(self) -> ClassRecord:
        return self._document.contents.class_list

    def _edit_classes(self, step_name: str, **fields: Any) -> None:
        self._document.edit(step_name, None, {CLASSES: replace(self._record, **fields)})

    def _check_name_is_free(self, name: str, class_id: int) -> None:
        """Class lists ignore letter case, so an export with both "Car" and "car" could not be read back."""
        for other in self._record.classes:
            if other.id != class_id and other.name.casefold() == name.strip().casefold():
                raise LabelPropError(f"There is already a class called {other.name!r}")

    def add_class(
        self, name: str, colour: Colour | None = None, class_id: int | None = None, has_objects: bool = False
    ) -> LabelClass:
        """Without an id, it takes the lowest free one but 0 and 255, which other tools read as background and void."""
        _check_not_fixed(self._record, f"{name!r} cannot be added")
        present = self._record.classes
        if class_id is None:
            taken = {label_class.id for label_class in present} | {255}
            class_id = next(i for i in count(1) if i not in taken)
        self._check_name_is_free(name, class_id)
        classes = _checked([*present, LabelClass(class_id, name, colour or default_colour(class_id), has_objects)])
        self._edit_classes("Add class", classes=classes)
        return classes[-1]

    def add_classes(self, classes: Iterable[LabelClass]) -> None:
        self._document.edit("Add classes", None, {CLASSES: with_classes(self._record, classes)})

    def _replace_class(self, step_name: str, changed: LabelClass) -> None:
        present = self._record.classes
        self._edit_classes(step_name, classes=_checked(changed if old.id == changed.id else old for old in present))

    def rename_class(self, class_id: int, name: str) -> None:
        _check_not_fixed(self._record, "no class can be renamed")
        self._check_name_is_free(name, class_id)
        self._replace_class("Rename class", replace(self._record.by_id(class_id), name=name))

    def recolour_class(self, class_id: int, colour: Colour) -> None:
        self._replace_class("Recolour class", replace(self._record.by_id(class_id), colour=colour))

    def set_class_has_objects(self, class_id: int, has_objects: bool = True) -> None:
        """Painted objects are kept while their class has none, and come back."""
        name = "Give class objects" if has_objects else "Take objects from class"
        self._replace_class(name, replace(self._record.by_id(class_id), has_objects=has_objects))

    def lock_class(self, class_id: int, locked: bool = True) -> None:
        """No tool paints over a locked class."""
        present, chosen = self._record.locked, {self._record.by_id(class_id).id}
        self._edit_classes(
            "Lock class" if locked else "Unlock class", locked=present | chosen if locked else present - chosen
        )

    def lock_class_list(self, locked: bool = True) -> None:
        """While the list is locked, no class can be added, deleted, renamed or merged."""
        self._edit_classes("Lock class list" if locked else "Unlock class list", is_fixed=bool(locked))

    def hide_class(self, class_id: int, hidden: bool = True) -> None:
        present, chosen = self._record.hidden, {self._record.by_id(class_id).id}
        self._edit_classes(
            "Hide class" if hidden else "Show class", hidden=present | chosen if hidden else present - chosen
        )

    def merge_class(self, class_id: int, into: int) -> None:
        """Give a class's pixels, painted and propagated, to another class, and remove it."""
        if class_id == into:
            raise LabelPropError("A class cannot be merged into itself")
        self._remove_class("Merge classes", class_id, self._record.by_id(into).id)

    def delete_class(self, class_id: int) -> None:
        """Remove a class. Its pixels become void, and its touch-up strokes are gone."""
        self._remove_class("Delete class", class_id, VOID)

    def _remove_class(self, step_name: str, class_id: int, into: int) -> None:
        present, removed = self._record, self._record.by_id(class_id)
        _check_not_fixed(present, f"{removed.name!r} cannot be removed")
        if removed.id in present.locked:
            raise LabelPropError(f"{removed.name!r} is locked. Unlock it first.")
        class_list = replace(
            present,
            classes=tuple(kept for kept in present.classes if kept is not removed),
            hidden=present.hidden - {removed.id},
            merges=(*present.merges, (removed.id, into)),
        )
        # Paint and results lose the class alike, so results stay fresh even if their sections now read other frames.
        self._document.edit(step_name, None, keeping_fresh(self._document.snapshot, {CLASSES: class_list}))
