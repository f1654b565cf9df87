"""Small pictures of frames, read in the background."""

import cv2
from cachetools import LRUCache
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QImage

from labelprop_core.runtime.errors import LabelPropError

from ..session import Session

_HEIGHT = 80  # enough for a screen of twice the usual density


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._held: LRUCache[int, QImage] = LRUCache(400)
        self._wanted: list[int] = []
        session.opened.connect(self._forget)
        session.shown_changed.connect(self._read_next)

    def get(self, indices: list[int]) -> list[QImage | None]:
        """Those that are ready. The others are read, until the next call asks for different ones."""
        self._wanted = indices
        self._read_next()
        return [self._held.get(index) for index in indices]

    def _forget(self) -> None:
        self._held.clear()
        self._wanted = []

    def _read_next(self) -> None:
        session = self._session
        index = next((index for index in self._wanted if index not in self._held), None)
        if index is None or session.jobs.busy("thumbnails") or session.playing or not session.shown:
            return
        source = session.project.source

        def read(_: object) -> QImage:
            width = max(1, round(_HEIGHT * source.size[1] / source.size[0]))
            try:
                small = cv2.resize(source[index], (width, _HEIGHT), interpolation=cv2.INTER_AREA)
            except LabelPropError:
                return QImage()  # the canvas tells of a damaged frame when the annotator gets there
            return QImage(small.data, width, _HEIGHT, small.strides[0], QImage.Format.Format_RGB888).copy()

        def keep(image: QImage) -> None:
            self._held[index] = image
            self._read_next()
            self.arrived.emit()

        session.jobs.start("thumbnails", read, keep)
