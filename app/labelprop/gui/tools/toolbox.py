"""The tool in hand, and the gesture that it is in the middle of."""

from PySide6.QtCore import QObject, Signal

from ..models import Models
from ..painting import Painting
from ..session import Session
from . import TOOLS
from .base import Pointer, Tool


class Toolbox(QObject):
    gestured = Signal()  # something half done may have begun or ended

    def __init__(self, session: Session, models: Models) -> None:
        super().__init__(session)
        self.painting = Painting(session)
        self._session, self._models = session, models
        self._tools = {name: entry.tool(self.painting) for name, entry in TOOLS.items()}
        self._pressed: Tool | None = None
        self._presses = 0
        session.leaving.connect(self.finish)
        session.opened.connect(self._put_away)
        for signal in (session.shown_changed, session.moved, session.chosen):
            signal.connect(self._refresh)

    @property
    def tool(self) -> Tool:
        return self._tools[self._session.choices.tool]

    @property
    def is_pressed(self) -> bool:
        return self._pressed is not None

    def pick_up(self, name: str) -> None:
        entry, presses = TOOLS[name], self._presses

        def switch() -> None:
            if self._presses != presses or not self._session.is_open:  # the annotator moved on during a download
                self._session.tell(self._session.keys.spelt(f"{entry.title} is ready. Press {{{name}}} to use it."))
                return
            self.finish()
            self._put_away()
            self._session.choose(tool=name)

        if model := self._tools[name].model:
            self._models.require(model, entry.title, switch)
        else:
            switch()

    def press(self, pointer: Pointer, pick_class: bool = False) -> None:
        tool = self._tools["picker"] if pick_class or self._session.request else self.tool
        if self._pressed or (pointer.secondary and not tool.takes_right_click):
            return
        self._session.set_playing(False)
        if tool is not self._tools["scribbles"]:
            self._session.jobs.wait_for("scribbles")  # a fill is dropped if the frame changes under it
        self._session.frames.now()
        if not tool.needs_class or self.painting.has_class():
            self._pressed = tool
            self._presses += 1
            tool.press(pointer)
            self.gestured.emit()

    def drag(self, pointer: Pointer) -> None:
        if self._pressed:
            self._pressed.drag(pointer)

    def release(self, pointer: Pointer) -> None:
        tool, self._pressed = self._pressed, None
        if tool:
            tool.release(pointer)
            self.gestured.emit()

    def finish(self) -> None:
        self._pressed = None
        with self._session.guarded():
            self.tool.finish()
        self._gesture_changed()

    def cancel(self) -> bool:
        self._pressed = None
        cancelled = self.tool.cancel() or self._session.drop_request()
        self._gesture_changed()
        return cancelled

    def step_back(self) -> bool:
        stepped = self.tool.step_back()
        self._gesture_changed()
        return stepped

    def _gesture_changed(self) -> None:
        self.painting.changed.emit(None)
        self.gestured.emit()

    def _put_away(self) -> None:
        self.tool.put_away()
        self.painting.show(None)

    def _refresh(self) -> None:
        if self._session.is_open:
            self.tool.refresh()
