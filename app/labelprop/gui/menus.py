"""Qt's actions and menus, made from the table in `actions` and kept true to the session."""

from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from .actions import ACTIONS, MENUS, Action
from .theme import icon

if TYPE_CHECKING:
    from .window import Window


class Menus(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self.actions = {name: self._make(action) for name, action in ACTIONS.items()}
        window.addActions(list(self.actions.values()))
        self.menus = {title: self._make_menu(title) for title in MENUS}
        self._recent = QMenu("Open a recent project", window)
        self._recent.aboutToShow.connect(self._list_recent)
        self.menus["File"].insertMenu(self.actions["demo"], self._recent)
        session = self._session
        changes = session.edited, session.moved, session.chosen, session.jobs.titled_changed, window.toolbox.gestured
        for signal in (*changes, window.commenting.changed):
            signal.connect(self.refresh)
        self._class_actions: list[QAction] = []
        session.keys.declare({name: action.keys for name, action in ACTIONS.items()})
        for signal in (session.keys.changed, session.class_keys.changed):
            signal.connect(self._bind_keys)
        self._bind_keys()

    def run(self, name: str) -> None:
        with self._session.guarded():
            if not ACTIONS[name].keeps_gesture:
                self._window.toolbox.finish()
            ACTIONS[name].run(self._window)
        self.refresh()

    def refresh(self) -> None:
        window, is_open = self._window, self._session.is_open
        for name, action in self.actions.items():
            entry = ACTIONS[name]
            action.setVisible(entry.shown is None or (is_open and bool(entry.shown(window))))
            available = entry.needs is None or (is_open and action.isVisible())
            allowed = available and (self._session.can_edit or not entry.edits)
            action.setEnabled(allowed and (entry.needs is None or bool(entry.needs(window))))
            if entry.checked:
                action.setChecked(available and bool(entry.checked(window)))
        for title, menu in self.menus.items():
            menu.menuAction().setVisible(any(self.actions[entry.name].isVisible() for entry in MENUS[title] if entry))
        if is_open:
            project = self._session.project
            last_step = None if window.toolbox.tool.is_under_way else project.undo_name
            for name, step in (("undo", last_step), ("redo", project.redo_name)):
                self.actions[name].setText(f"{name.title()} {(step or '').lower()}".strip())

    def draw_icons(self) -> None:
        for name, action in self.actions.items():
            if ACTIONS[name].icon:
                action.setIcon(icon(ACTIONS[name].icon))
        self.actions["play"].setIcon(icon("play", when_on="pause"))
        self.actions["propagate"].setIcon(icon(ACTIONS["propagate"].icon, "white"))

    def _make(self, entry: Action) -> QAction:
        action = QAction(entry.text, self._window, checkable=entry.checked is not None)
        action.setIconText(entry.short or entry.text)
        action.setIconVisibleInMenu(False)
        action.setAutoRepeat(entry.repeats)
        action.triggered.connect(partial(self.run, entry.name))
        return action

    def _bind_keys(self) -> None:
        session = self._session
        for name, action in self.actions.items():
            entry = ACTIONS[name]
            action.setShortcuts([QKeySequence(key) for key in session.keys.of_action(name)])
            heading = f"<nobr><b>{escape(entry.title)}</b> &nbsp;{escape(session.keys.describe(name))}</nobr>"
            action.setToolTip(heading + (f"<br>{escape(session.keys.spelt(entry.tip))}" if entry.tip else ""))
        while self._class_actions:
            self._window.removeAction(action := self._class_actions.pop())
            action.deleteLater()
        for class_id, key in session.class_keys.by_class.items():
            self._class_actions.append(action := QAction(self, shortcut=QKeySequence(key), autoRepeat=False))
            action.triggered.connect(partial(self._choose_class, class_id))
        self._window.addActions(self._class_actions)

    def _choose_class(self, class_id: int) -> None:
        self._session.choose(class_id=class_id)

    def _make_menu(self, title: str) -> QMenu:
        menu = self._window.menuBar().addMenu(f"&{title}")
        for entry in MENUS[title]:
            if entry:
                menu.addAction(self.actions[entry.name])
            else:
                menu.addSeparator()
        return menu

    def _list_recent(self) -> None:
        self._recent.clear()
        for entry in self._session.settings.recent():
            action = self._recent.addAction(entry.title.replace("&", "&&"))
            action.triggered.connect(partial(self._window.open_path, Path(entry.project)))
        if self._recent.isEmpty():
            self._recent.addAction("None yet").setEnabled(False)
