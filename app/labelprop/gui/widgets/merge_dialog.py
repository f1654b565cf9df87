"""The dialog that shows a planned merge, takes a choice for each conflict, and applies it."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QCheckBox, QGridLayout, QListWidget, QPushButton, QWidget

from labelprop_core.media import Source
from labelprop_core.project import team
from labelprop_core.runtime.control import Control

from ..session import Session
from ..theme import ATTENTION, icon
from ..words import counted
from .comparison import SideView, labelled_image, surroundings
from .controls import label, row
from .forms import FormDialog, remark

MERGE, _COMPARISON = "merge", "comparison"  # lanes
_NOUNS = {"classes": ("class", "classes"), "results": ("propagated frame", "propagated frames")}


class _Pictures(NamedTuple):
    images: tuple[QImage | None, ...] = (None, None)  # ours and theirs
    close_up: QRectF | None = None


def _pictures(conflict: "team.Conflict", source: Source, control: Control) -> _Pictures:
    if conflict.frame is None:
        return _Pictures()
    picture, disputed = source[conflict.frame], conflict.disputed() if conflict.disputed else None
    views = conflict.ours.view, conflict.theirs.view
    images = tuple(labelled_image(picture, view(), disputed) if view else None for view in views)
    return _Pictures(images, None if disputed is None else surroundings(disputed))


def _brought(merge: "team.Merge") -> str:
    return ", ".join(
        f"{count:,} {_NOUNS.get(kind, (kind[:-1], kind))[count > 1]}" for kind, count in merge.changes.items()
    )


class MergeDialog(FormDialog):
    """It owns the merge, and closes it."""

    def __init__(self, session: Session, merge: "team.Merge", parent: QWidget) -> None:
        super().__init__(parent, "Merge", "Merge")
        self._session, self._merge, self._sides = session, merge, (team.Side.OURS, team.Side.THEIRS)
        self._choices: dict[team.Conflict, team.Side | None] = {}
        self._pictures = _Pictures()
        self.summary, self.progress = label(), remark()
        self.summary.setWordWrap(True)
        self.list = QListWidget()
        self.list.setWordWrap(True)
        self.list.setMaximumWidth(280)
        self.list.setSpacing(2)
        self.list.currentRowChanged.connect(self._show_conflict)
        self.views, self.captions = (SideView(), SideView()), (remark(), remark())
        self.choose = [QPushButton(text, autoDefault=False) for text in ("Keep mine", "Take theirs")]
        self.choose_all = [QPushButton(f"{each.text()} for the rest", autoDefault=False) for each in self.choose]
        self.close_up = QCheckBox("Zoom to the disputed pixels")
        self.close_up.setChecked(True)
        self.close_up.toggled.connect(self._draw)
        self._conflicts = QWidget()
        grid = QGridLayout(self._conflicts)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.list, 0, 0, 3, 1)
        grid.addWidget(self.close_up, 3, 0)
        for place, side in enumerate(self._sides):
            self.choose[place].setCheckable(True)
            self.choose[place].clicked.connect(partial(self._choose, side))
            self.choose_all[place].clicked.connect(partial(self._choose_for_the_rest, side))
            grid.addWidget(self.captions[place], 0, 1 + place, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(self.views[place], 1, 1 + place)
            grid.addWidget(row(self.choose[place], self.choose_all[place], None), 3, 1 + place)
            grid.setColumnStretch(1 + place, 1)
        grid.setRowStretch(1, 1)
        for part in (self.summary, self._conflicts, self.progress, self.buttons):
            self.form.addRow(part)
        session.opened.connect(self.reject)
        self._show_plan()

    def _show_plan(self) -> None:
        merge, parent = self._merge, self.parentWidget()
        self._choices = dict(merge.choices)
        brought = f"The merge changes {_brought(merge)}." if merge.changes else ""
        conflicts = f"It needs your choice in {counted(len(merge.conflicts), 'conflict')}." * bool(merge.conflicts)
        self.summary.setText(" ".join(filter(None, [brought, conflicts, *merge.notes, "Nothing has changed yet."])))
        self._conflicts.setVisible(bool(merge.conflicts))
        if merge.conflicts and parent:
            self.resize(parent.size() * 0.85)
        with QSignalBlocker(self.list):
            self.list.clear()
            self.list.addItems([""] * len(self._choices))
        self._go_to_an_open_conflict()

    @property
    def _current(self) -> "team.Conflict | None":
        return list(self._choices)[self.list.currentRow()] if self.list.currentRow() >= 0 else None

    def _refresh(self) -> None:
        names = dict(zip(self._sides, ("\nMine", "\nTheirs"), strict=True))
        marks = icon("help-circle", ATTENTION), icon("check")
        for place, (conflict, side) in enumerate(self._choices.items()):
            where = "" if conflict.frame is None else f"Frame {conflict.frame}: "
            self.list.item(place).setText(f"{where}{conflict.summary}{names[side] if side else ''}")
            self.list.item(place).setIcon(marks[side is not None])
        left = list(self._choices.values()).count(None)
        for place, side in enumerate(self._sides):
            self.choose[place].setChecked(self._current is not None and self._choices[self._current] is side)
            self.choose_all[place].setEnabled(left > 0)
        self.progress.setText(f"{counted(left, 'conflict')} to go." if left else "A merge is one undo step.")
        self._conflicts.setEnabled(True)
        self.go.setEnabled(not left)

    def _go_to_an_open_conflict(self) -> None:
        if open_rows := [place for place, side in enumerate(self._choices.values()) if side is None]:
            self.list.setCurrentRow(next((each for each in open_rows if each > self.list.currentRow()), open_rows[0]))
        self._refresh()

    def _choose(self, side: "team.Side") -> None:
        if conflict := self._current:
            self._choices[conflict] = side
        self._go_to_an_open_conflict()

    def _choose_for_the_rest(self, side: "team.Side") -> None:
        self._choices = {conflict: chosen or side for conflict, chosen in self._choices.items()}
        self._refresh()

    def _show_conflict(self) -> None:
        jobs = self._session.jobs
        jobs.cancel(_COMPARISON)
        self._present(_Pictures())
        if conflict := self._current:
            ours = "This project" + " with the earlier parts" * (conflict.part != self._merge.paths[0])
            sides = (ours, conflict.ours), (conflict.part.name, conflict.theirs)
            for caption, (name, version) in zip(self.captions, sides, strict=True):
                caption.setText(f"{name}{f', by {version.author}' * bool(version.author)}\n{version.text}")
            jobs.start(_COMPARISON, partial(_pictures, conflict, self._session.project.source), self._present)
        self._refresh()

    def _present(self, pictures: _Pictures) -> None:
        self._pictures = pictures
        self._draw()

    def _draw(self) -> None:
        for view, image in zip(self.views, self._pictures.images, strict=True):
            view.present(image, self._pictures.close_up if self.close_up.isChecked() else None)

    def accept(self) -> None:
        if self._choices == self._merge.choices:
            self._apply()
            return
        choices = {conflict: side for conflict, side in self._choices.items() if side}
        self._conflicts.setEnabled(False)
        self.go.setEnabled(False)
        self.progress.setText("Merging…")
        work = partial(self._merge.choose, choices)
        self._session.jobs.start(MERGE, work, lambda _: self._apply(), title="Merging", ended=self._refresh)

    def _apply(self) -> None:
        session, merge = self._session, self._merge
        if merge.unresolved:  # a choice has brought up another conflict
            self._show_plan()
            return
        try:
            brought = merge.apply()
            session.paint_changed.emit()  # results alone may have come, and be stale
            done = f"Merged {_brought(merge)}." if brought else "The project keeps what it had."
            session.tell(session.keys.spelt(f"{done} {{undo}} undoes the merge."))
        except Exception as error:
            session.report(error)
        super().accept()

    def done(self, result: int) -> None:
        self._session.jobs.cancel(MERGE, _COMPARISON)
        self._merge.close()
        super().done(result)
