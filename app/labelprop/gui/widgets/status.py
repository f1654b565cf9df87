"""The status bar: how to use the tool in hand, the running job, and whether everything is saved."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QToolButton

from ..jobs import Job, Jobs
from ..session import Session
from ..tools import TOOLS
from .controls import label, row, tooltip, unfocusable


class StatusBar(QStatusBar):
    def __init__(self, session: Session, downloads: Jobs) -> None:
        super().__init__()
        self._session, self._queues = session, (session.jobs, downloads)
        self._shown_lane = ""  # what Cancel stops, even if a newer job has just begun
        self._hint, self._title, self._saved = label(name="muted"), label(), label(name="muted")
        self._hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedWidth(140)
        self.cancel = unfocusable(QToolButton())
        self.cancel.setText("Cancel")
        self.cancel.clicked.connect(self._cancel)
        self._job_row = row(self._title, self._progress, self.cancel)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(6, 0, 6, 0)
        self.addWidget(self._hint, 1)
        self.addPermanentWidget(self._job_row)
        self.addPermanentWidget(self._saved)
        self.setFixedHeight(self.cancel.sizeHint().height() + 8)
        self._job_row.hide()
        self._poll = QTimer(self, interval=100)
        self._poll.timeout.connect(self._show_job)
        for jobs in self._queues:
            jobs.titled_changed.connect(self._watch_jobs)
        for signal in (session.chosen, session.edited, session.told, session.keys.changed):
            signal.connect(self._refresh)

    def _cancel(self) -> None:
        for jobs in self._queues:
            jobs.cancel(self._shown_lane)

    def _foremost(self) -> Job | None:
        """Work on the project comes before a download."""
        return next(filter(None, (jobs.foremost() for jobs in self._queues)), None)

    def _watch_jobs(self) -> None:
        if self._foremost() is None:
            self._poll.stop()
            self._job_row.hide()
        elif not self._poll.isActive():
            self._poll.start()

    def _show_job(self) -> None:
        if job := self._foremost():
            self._shown_lane = job.lane
            self._title.setText(
                self.fontMetrics().elidedText(job.notice or job.title, Qt.TextElideMode.ElideRight, 480)
            )
            self._progress.setMaximum(0 if job.progress is None else 1000)
            self._progress.setValue(round((job.progress or 0) * 1000))
            self._job_row.show()

    def _refresh(self) -> None:
        session = self._session
        hint = session.request.prompt if session.request else session.keys.spelt(TOOLS[session.choices.tool].tool.hint)
        if not session.can_edit:
            hint = "This project is open for viewing. You can look through it and export it."
        self._hint.setText(hint if session.is_open else "")
        self._saved.setVisible(session.is_open)
        if session.is_open:
            self._saved.setText(
                "NOT SAVED" if session.project.unsaved else "Saved" if session.can_edit else "View only"
            )
            self._saved.setToolTip(tooltip(str(session.project.path)))
