"""The name under which the annotator's work is recorded."""

import getpass

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QInputDialog, QWidget

from ..session import Session

MAX_NAME = 80  # characters


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have none
        return ""


class Authoring(QObject):
    """The name is the login name until somebody else is likely to see it. Then it is asked for, once."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._window = session, window
        session.opened.connect(self._tell_project)
        session.edited.connect(self._offer_if_shared)

    @property
    def name(self) -> str:
        return self._session.settings.text("author", _login_name())

    @property
    def was_asked(self) -> bool:
        return self._session.settings.contains("author")

    def set_name(self, name: str) -> None:
        self._session.settings.setValue("author", " ".join(name.split())[:MAX_NAME])
        self._tell_project()

    def ask(self) -> None:
        about = "The name under which your paint, reviews and comments are recorded"
        name, accepted = QInputDialog.getText(self._window, "Your name", about, text=self.name)
        if accepted:
            self.set_name(name)

    def _tell_project(self) -> None:
        if self._session.is_open:
            self._session.project.author = self.name

    def _offer_if_shared(self) -> None:
        session = self._session
        if self.was_asked or not session.can_edit or (session.project.notices and not session.project.undo_name):
            return
        contents, name = session.snapshot.contents, self.name
        has_colleagues = any(each.author not in ("", name) for each in contents.activity.values())
        if has_colleagues or contents.part or contents.reviews or contents.comments:
            self.set_name(name)
            under = f"under the name “{name}”" if name else "without a name"
            session.tell(f"Your work is recorded {under}.", {"Give your name…": self.ask})
