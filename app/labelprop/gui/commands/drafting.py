"""Drafts and labellers."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from ..models import Models
from ..session import Session
from ..updating import Updating


class Drafting(QObject):
    def __init__(self, session: Session, models: Models, updating: Updating, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._models, self._updating, self._window = session, models, updating, window
