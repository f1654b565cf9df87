"""The dialogs for exporting labels and importing keyframes."""

from pathlib import Path
from typing import Literal

import numpy as np
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QSpinBox,
    QWidget,
)

from labelprop_core import formats
from labelprop_core.formats.labelling import FrameState
from labelprop_core.project import STATES, Snapshot

from ..commands.exchanging import Exchanging
from ..file_dialogs import ask_for_file, ask_for_folder
from ..session import Session
from ..words import counted
from .controls import label, row
from .forms import PathDialog, remark

_ONLY: dict[str, Literal["all", "keyframes", "reviewed"]] = {
    "All frames": "all",
    "Keyframes only": "keyframes",
    "Reviewed frames only": "reviewed",
}


def _labelled_stretch(snapshot: Snapshot) -> range:
    """From the first labelled frame to the last: nobody wants the rest of a long video as void."""
    labelled = np.flatnonzero(snapshot.states() != STATES.index(FrameState.UNLABELLED))
    return range(labelled[0], labelled[-1] + 1) if len(labelled) else range(len(snapshot.source))


class ExportDialog(PathDialog):
    def __init__(self, session: Session, exchanging: Exchanging, parent: QWidget) -> None:
        super().__init__(parent, "Export labels", "Export")
        self._session, self._exchanging = session, exchanging
        frames, last = session.selection or _labelled_stretch(session.snapshot), session.length - 1
        self.format = QComboBox()
        for name, entry in formats.FORMATS.items():
            self.format.addItem(entry.title, name)
        self.format.setCurrentIndex(
            max(0, self.format.findData(session.settings.text("format", formats.DEFAULT_FORMAT)))
        )
        self.first, self.last = QSpinBox(maximum=last), QSpinBox(maximum=last)
        self.first.setValue(frames[0])
        self.last.setValue(frames[-1])
        self.stride = QSpinBox(minimum=1, maximum=max(last, 1))
        self.only = QComboBox()
        self.only.addItems(list(_ONLY))
        self.images, self.confidence = QCheckBox("The frames"), QCheckBox("Confidence")
        self.probabilities = QCheckBox("Probabilities")
        self.min_confidence = QDoubleSpinBox(maximum=1, singleStep=0.05)
        self.min_confidence.setSpecialValueText("Off")
        self.background = QCheckBox("Export void as a background class")
        self.background.setChecked(session.snapshot.mostly_void)
        self.allow_stale = QCheckBox("Export the stale frames as they are")
        self.summary, self._about = remark(), remark()
        self._proposed = ""
        self._lay_out()
        self.format.currentIndexChanged.connect(self._propose_images)
        self._propose_images()
        for signal in (
            *(box.valueChanged for box in (self.first, self.last, self.stride)),
            *(box.currentIndexChanged for box in (self.format, self.only)),
            self.path.textChanged,
            self.allow_stale.toggled,
            session.edited,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _lay_out(self) -> None:
        browse = self.browser("Choose…", lambda: ask_for_folder(self._session.settings, "Export to"))
        self.form.addRow("Format", self.format)
        self.form.addRow("", self._about)
        self.form.addRow("Folder", row(self.path, browse))
        self.form.addRow(
            "Frames", row(self.first, label("to"), self.last, label("in steps of"), self.stride, self.only, None)
        )
        self.form.addRow("Also write", row(self.images, self.confidence, self.probabilities, None))
        self.form.addRow(
            "Threshold", row(self.min_confidence, label("Pixels of lower confidence become void.", "muted"), None)
        )
        self.form.addRow("", self.background)
        self.form.addRow(self.summary)
        self.form.addRow(self.allow_stale)
        self.form.addRow(self.buttons)

    def _propose_images(self) -> None:
        self.images.setChecked(formats.FORMATS[self.format.currentData()].includes_images)

    def _options(self) -> "formats.ExportOptions":
        return formats.ExportOptions(
            frames=range(self.first.value(), self.last.value() + 1, self.stride.value()),
            only=_ONLY[self.only.currentText()],
            images=self.images.isChecked(),
            confidence=self.confidence.isChecked(),
            probabilities=self.probabilities.isChecked(),
            min_confidence=self.min_confidence.value(),
            void_as_background=self.background.isChecked(),
            allow_stale=self.allow_stale.isChecked(),
        )

    def _refresh(self) -> None:
        if not self._session.is_open:
            self.reject()
            return
        name, snapshot = self.format.currentData(), self._session.snapshot
        self._about.setText(formats.FORMATS[name].summary)
        proposed = str(self._exchanging.proposed_folder(name))
        if self.path.text() == self._proposed != proposed:
            self._proposed = proposed
            self.path.setText(proposed)
        states = snapshot.states()[formats.chosen_frames(snapshot, self._options())]
        counts = dict(zip(FrameState, np.bincount(states, minlength=len(FrameState)).tolist(), strict=True))
        parts = ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)
        text = f"{counted(len(states), 'frame')}: {parts}." if parts else "No frame matches."
        if counts[FrameState.UNLABELLED]:
            text += " Unlabelled frames are written as all void."
        if stale := counts[FrameState.STALE]:
            text += " Stale frames do not have your latest edits yet: propagate first."
        if found := snapshot.tracks.found:
            text += f" The project has {counted(len(found), 'new object')} that you have not confirmed."
        unsettled = {"flagged frame": len(snapshot.flagged), "open comment": len(snapshot.open_comments)}
        if left := " and ".join(counted(count, noun) for noun, count in unsettled.items() if count):
            text += f" The review has {left}."
        self.summary.setText(text)
        self.allow_stale.setVisible(bool(stale))
        self.go.setEnabled(bool(parts and self.path.text().strip() and (not stale or self.allow_stale.isChecked())))

    def accept(self) -> None:
        self._exchanging.export(self.chosen_path(), self.format.currentData(), self._options())
        super().accept()


class ImportDialog(PathDialog):
    def __init__(self, session: Session, exchanging: Exchanging, parent: QWidget, path: Path | None = None) -> None:
        super().__init__(parent, "Import keyframes", "Import")
        self._exchanging = exchanging
        self.every = QSpinBox(minimum=1, maximum=100_000)
        self.match = QCheckBox("Match objects by their motion, whatever numbers the files give them")
        kinds = "Annotations (*.png *.zip *.json *.xml);;All files (*)"
        folder = self.browser("Folder…", lambda: ask_for_folder(session.settings, "Import a folder of masks"))
        file = self.browser("File…", lambda: ask_for_file(session.settings, "Import annotations", kinds))
        about = (
            "Masks become keyframes, matched to frames by name. Indexed or colour PNG, DAVIS, CVAT, CamVid, "
            "Cityscapes, COCO, YOLO, LabelMe, X-AnyLabeling, Label Studio and Roboflow are recognised. "
            "For colour masks, load their class list first. An export of LabelProp's keeps each frame's state. "
            "You are asked before any paint is replaced."
        )
        self.form.addRow(remark(about))
        self.form.addRow("From", row(self.path, folder, file))
        self.form.addRow("Take one mask in", row(self.every, None))
        self.form.addRow("", self.match)
        self.form.setRowVisible(self.match, session.offers_objects)
        self.form.addRow(self.buttons)
        self.go.setEnabled(False)
        self.path.textChanged.connect(lambda text: self.go.setEnabled(bool(text.strip())))
        self.path.setText(str(path or ""))

    def accept(self) -> None:
        self._exchanging.import_keyframes(self.chosen_path(), self.every.value(), self.match.isChecked())
        super().accept()
