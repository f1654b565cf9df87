"""Labellers: one learnt from finished work, or the user's own network."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from ..features.models import ModelSpec
from ..labels.arrays import VOID
from ..labels.classes import LabelClass, default_classes
from ..labels.result import FrameResult
from ..motion import Footage
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .protocol import Labeller

__all__ = ["Labeller", "for_classes", "load_labeller"]


def load_labeller(path: str | PathLike[str], control: Control | None = None) -> Labeller:
    """The labeller in a `.labeller` or `.onnx` file. Raises `LabelPropError` if it is missing or damaged."""
    if Path(path).suffix.lower() == ".onnx":
        from .network import load_network

        return load_network(Path(path))
    from .learnt import LearntLabeller

    return LearntLabeller.load(Path(path))


def for_classes(labeller: Labeller, classes: Sequence[LabelClass]) -> Labeller:
    """The labeller with the ids that `classes` give to its classes' names. Its other classes become void.

    A class that has no name, on either side, goes by its id.
    """
    by_name, by_id = {_plain(each.name): each for each in classes}, {each.id: each for each in classes}
    matches = {}
    for own in labeller.classes:
        same_id = by_id.get(own.id)
        has_no_name = same_id is not None and default_classes([own.id])[0].name in (own.name, same_id.name)
        if match := by_name.get(_plain(own.name), same_id if has_no_name else None):
            matches[own.id] = match
    if not matches:
        known, wanted = (", ".join(each.name for each in part[:5]) for part in (labeller.classes, classes))
        raise LabelPropError(f"{labeller.name} knows none of these classes: it has {known}; the list has {wanted}")
    return _Renumbered(labeller, matches)


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


@dataclass(frozen=True, eq=False)
class _Renumbered:
    labeller: Labeller
    matches: dict[int, LabelClass]  # by the labeller's own ids

    @property
    def name(self) -> str:
        return self.labeller.name

    @property
    def identity(self) -> str:
        changed = [f"-{each.id}:{self._id(each.id)}" for each in self.labeller.classes if self._id(each.id) != each.id]
        return self.labeller.identity + "".join(changed)

    @property
    def classes(self) -> Sequence[LabelClass]:
        return list(dict.fromkeys(self.matches.values()))

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        return self.labeller.models

    def _id(self, own: int) -> int:
        return self.matches[own].id if own in self.matches else VOID

    def draft(self, footage: Footage, index: int, control: Control) -> FrameResult:
        table = np.full(VOID + 1, VOID, np.uint16)
        table[list(self.matches)] = [each.id for each in self.matches.values()]
        draft = self.labeller.draft(footage, index, control)
        return replace(draft, ids=table[draft.ids])
