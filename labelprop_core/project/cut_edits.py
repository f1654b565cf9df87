"""Edits to the cuts."""

from collections.abc import Iterable

from ..runtime.errors import LabelPropError
from .document import Document
from .records import CUT_EDITS, FOUND_CUTS, CutEdits, FoundCuts


class CutEditing:
    """Changes a document's cuts. A cut is known by the first frame of the shot after it."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def set_found_cuts(self, cuts: Iterable[int], within: range | None = None) -> None:
        """Store what a search of the whole source found, or of some frames. It is no undo step.

        The annotator's own additions and removals outrank it.
        """
        old, searched = (
            self._document.contents.found_cuts,
            range(len(self._document.source)) if within is None else within,
        )
        kept = {cut for cut in old.frames if cut not in searched}
        found = frozenset(map(self._document.checked_frame, cuts)) - {0}
        self._document.apply({FOUND_CUTS: FoundCuts(found | kept, old.complete or within is None)})

    def add_cut(self, index: int) -> None:
        """Make this frame the first of a new shot."""
        index, edits = self._document.checked_frame(index), self._document.contents.cut_edits
        if index == 0:
            raise LabelPropError("A cut goes before a frame, and nothing comes before the first")
        if index not in self._document.snapshot.cuts:
            self._document.edit("Add cut", index, {CUT_EDITS: CutEdits(edits.added | {index}, edits.removed - {index})})

    def remove_cut(self, index: int) -> None:
        index, edits = self._document.checked_frame(index), self._document.contents.cut_edits
        if index in self._document.snapshot.cuts:
            self._document.edit(
                "Remove cut", index, {CUT_EDITS: CutEdits(edits.added - {index}, edits.removed | {index})}
            )
