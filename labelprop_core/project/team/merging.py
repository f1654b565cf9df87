"""Planning a merge, which changes nothing, and applying it as one undo step."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from .. import linking
from ..document import Document
from ..errors import NotSaved, SourceChanged
from ..history import Step
from ..layout import Layout
from ..records import CLASSES, CUT_EDITS, FOUND_CUTS, blobs_of
from ..snapshot import Snapshot
from ..store import Store
from . import marks
from .borrowing import BorrowedBlob
from .classes import ClassMerge
from .conflicts import Choices, Chooser, Conflict
from .divergence import Divergence, Side
from .frames import FrameMerge
from .journal import GENERAL
from .objects import ObjectMerge
from .results import merged_results
from .seams import Seams
from .translation import Translation

if TYPE_CHECKING:
    from ..project import Project

_OUTSIDE_UNDO = ("activity", "found_cuts", "frames")


class UnresolvedConflicts(LabelPropError):
    def __init__(self, conflicts: Sequence[Conflict]) -> None:
        count = "1 conflict needs" if len(conflicts) == 1 else f"{len(conflicts):,} conflicts need"
        super().__init__(f"{count} a choice, so nothing was merged.")
        self.conflicts = list(conflicts)


class _Part:
    """One moment of another project's file, with its records on the frames of our source."""

    def __init__(self, path: Path, document: Document, control: Control) -> None:
        if path.exists() and path.samefile(document.store.path):
            raise LabelPropError(f"{path} cannot be merged into itself")
        with ExitStack() as on_failure:
            self.store = on_failure.enter_context(closing(Store(path, read_only=True)))
            try:
                contents = linking.linked(self.store, document.source, False, control)
            except SourceChanged as error:
                theirs, ours = self.store.contents.source, document.contents.source
                videos = [
                    f"{r.path or 'frames in memory'} ({r.frames} frames of {r.size[1]}x{r.size[0]})"
                    for r in (theirs, ours)
                ]
                raise LabelPropError(
                    f"{path.name} is a project of another video, so it cannot be merged. It labels {videos[0]}, "
                    f"whose pictures are not those of {videos[1]}."
                ) from error
            self.snapshot = Snapshot(document.source, self.store, contents, Layout(contents))
            self.same_objects: dict[tuple[object, ...], list[tuple[int, int]]] = {}  # by the choices before this part
            on_failure.pop_all()


class Merge:
    """A planned merge. It holds copies of the parts until it is closed, so use it in a `with` block.

    Planning and `choose` may run on a worker. `apply` belongs to the thread that edits.
    """

    def __init__(self, document: Document, parts: list[_Part], join_objects: bool) -> None:
        self._document, self._parts, self._join_objects = document, parts, join_objects
        self._then = self._merged = document.snapshot
        self.choices: dict[Conflict, Side | None] = {}  # of every conflict, None while it is open
        self.notes: list[str] = []  # sentences about what the merge decides without asking

    @property
    def paths(self) -> list[Path]:
        """The parts, in the order in which they are merged."""
        return [part.store.path for part in self._parts]

    @property
    def conflicts(self) -> list[Conflict]:
        return list(self.choices)

    @property
    def unresolved(self) -> list[Conflict]:
        return [conflict for conflict, side in self.choices.items() if side is None]

    @property
    def is_outdated(self) -> bool:
        """Whether the project was edited since planning began. Results that have arrived do not count."""
        changes = self._then.contents.changes_to(self._document.contents)
        return any(name not in ("results", "proposals", *_OUTSIDE_UNDO) for name, _ in changes)

    @property
    def preview(self) -> Snapshot:
        """The project as it would be. What is in conflict and not chosen yet is shown as ours."""
        return self._merged

    @property
    def changes(self) -> dict[str, int]:
        """How many records would change, by kind. It is empty if the parts bring no work."""
        kinds = {"paint": "painted frames", "results": "results", "reviews": "reviews", "drafts": "drafts"}
        names = [name for name, _ in self._then.contents.changes_to(self._merged.contents)]
        counts = {
            label: names.count(name) for name, label in (kinds | {"comments": "comments", "objects": "objects"}).items()
        }
        old, new = ({each.id: each for each in now.classes} for now in (self._then, self._merged))
        counts["classes"] = sum(old.get(i) != new.get(i) for i in {*old, *new})
        counts["cuts"] = len({*self._then.cuts} ^ {*self._merged.cuts})
        counts["labellers"] = names.count("labeller")
        return {label: count for label, count in counts.items() if count}

    def choose(self, choices: Choices | str, control: Control | None = None) -> None:
        """Plan again, with a side for each of some conflicts, or one side for all. Earlier choices stay.

        A choice can bring up a conflict that was not there before, so look at `unresolved` again.
        """
        if isinstance(choices, str):
            choices = _side(choices)
        else:
            choices = {c: side for c, side in self.choices.items() if side} | {c: _side(s) for c, s in choices.items()}
        control, merged = control or Control(), self._then
        answers, notes = dict[Conflict, Side | None](), list[str]()
        for done, part in enumerate(self._parts):
            divergence = Divergence(merged, part.snapshot)
            chooser = Chooser(part.store.path, divergence, choices)
            share = control.part(done / len(self._parts), (done + 1) / len(self._parts))
            merged = self._with_part(merged, part, divergence, chooser, tuple(answers.items()), notes, share)
            answers |= chooser.conflicts
        self._merged, self.choices, self.notes = merged, answers, notes

    def _with_part(
        self,
        ours: Snapshot,
        part: _Part,
        divergence: Divergence,
        chooser: Chooser,
        earlier_choices: tuple[object, ...],
        notes: list[str],
        control: Control,
    ) -> Snapshot:
        target, theirs = self._document.store, part.snapshot
        snapshots, stores = {Side.OURS: ours, Side.THEIRS: theirs}, {Side.OURS: target, Side.THEIRS: part.store}
        classes = ClassMerge(snapshots, divergence, chooser)
        values = {
            CLASSES: classes.record,
            **marks.merged_cuts({s: now.contents for s, now in snapshots.items()}, chooser),
        }

        def find_same(sides: Mapping[Side, Translation]) -> list[tuple[int, int]]:
            """Following objects takes long, so it is done again only if a choice bears on it."""
            key = (*earlier_choices, *chooser.conflicts.items())
            if self._join_objects and key not in part.same_objects:
                cuts = (values[FOUND_CUTS].frames | values[CUT_EDITS].added) - values[CUT_EDITS].removed
                part.same_objects[key] = Seams(sides, cuts).same_objects(control.part(0, 0.5))
            return part.same_objects.get(key, [])

        sides = {
            side: Translation(now, stores[side], target, classes.record, classes.ids(side), classes.restored(side))
            for side, now in snapshots.items()
        }
        objects = ObjectMerge(sides, divergence, chooser, find_same)
        sides = objects.sides
        values |= objects.values() | marks.merged_comments(sides, divergence) | marks.merged_labeller(sides, chooser)
        values |= marks.merged_activity(ours.contents, theirs.contents)
        both = ours.contents, theirs.contents
        frames = sorted({index for each in both for index in (*each.paint, *each.reviews, *each.drafts)})
        for done, index in enumerate(frames):
            control.advance_to(0.5 + 0.3 * done / len(frames))
            values |= FrameMerge(index, sides, divergence, chooser, self._document).values
        # Their digests spare us decoding those frames.
        values |= {("frames", i): frame for i, frame in theirs.contents.frames.items() if i not in ours.contents.frames}
        merged = ours.after(values | divergence.journals(i for i in frames if ("paint", i) in values))
        name = part.store.path.name
        notes += classes.notes
        if objects.joined:
            notes.append(f"{objects.joined} of the objects in {name} were joined to objects of the project.")
        if {entry.frame.digest for entry in theirs.contents.detached} - {
            e.frame.digest for e in ours.contents.detached
        }:
            notes.append(f"{name} has work on pictures that the source lacks. That work stays there.")
        return merged.after(merged_results(merged, sides, divergence, control.part(0.8, 1)))

    def apply(self) -> bool:
        """Make the merge one undo step. Returns whether the parts brought any work.

        Raises `UnresolvedConflicts`, and changes nothing, unless every conflict has its choice.
        """
        document, then = self._document, self._then.contents
        document.check_writable()
        if self.unresolved:
            raise UnresolvedConflicts(self.unresolved)
        if self.is_outdated:
            raise LabelPropError("The project changed while the merge was being planned. Merge again.")
        values = then.changes_to(self._merged.contents)
        facts = {key: values.pop(key) for key in list(values) if key[0] in _OUTSIDE_UNDO}
        # Even a merge that only brings journal entries is a step: older steps must not be undone from under them.
        if values:
            values.setdefault(("journal", GENERAL), then.journal.get(GENERAL, b""))
        document.contents.update(facts)
        document.store.unsaved.update(facts)
        try:
            if values:
                document.extend(Step("Merge", None), values)
            elif facts:
                document.apply(facts)
        except NotSaved:
            for blob in blobs_of(tuple(values.values())):
                if isinstance(blob, BorrowedBlob):
                    blob.load()
            raise
        return bool(self.changes)

    def close(self) -> None:
        for part in self._parts:
            part.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _side(name: str) -> Side:
    if name not in list(Side):
        raise LabelPropError(f"{name!r} is not a side of a merge. Choose 'ours' or 'theirs'.")
    return Side(name)


def plan_merge(
    project: "Project",
    parts: Iterable[str | PathLike[str]] | str | PathLike[str],
    *,
    take: Side | str | None = None,
    join_objects: bool = True,
    control: Control | None = None,
) -> Merge:
    """Work out what merging these parts or copies into the project would do. No file changes.

    `take` is the side for every conflict. With `join_objects`, objects that each side painted on its own are made one
    where they lie on each other, or where motion leads from one to the other.
    """
    control, opened = control or Control(), list[_Part]()
    paths = [parts] if isinstance(parts, str | PathLike) else parts
    merge = Merge(project.document, opened, join_objects)
    with ExitStack() as on_failure:
        on_failure.callback(merge.close)
        for path in dict.fromkeys(Path(path).resolve() for path in paths):
            opened.append(_Part(path, project.document, Control(control.cancel)))
        merge.choose({} if take is None else take, control)
        on_failure.pop_all()
    return merge
