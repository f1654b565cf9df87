"""Qt's actions, menus and toolbars, made from the table in `actions.py` and kept true to the session."""

from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from labelprop_core.methods import METHODS

from .actions import ACTIONS, KEEP_GESTURE, MENUS, OF_OBJECTS, Action
from .theme import icon
from .tools import TOOLS
from .widgets.controls import button, drop_down, label, number, row

if TYPE_CHECKING:
    from .window import Window

_REPEATING = {"undo", "redo", "smaller", "larger", "zoom_in", "zoom_out", "previous_class", "next_class"}
_REPEATING |= {"previous_frame", "next_frame", "back_ten", "forward_ten", "previous_keyframe", "next_keyframe"}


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
        self.toolbars = [self._make_main_bar(), self._make_tool_bar()]
        self._presets = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._furnish_panels()
        session = self._session
        changes = session.edited, session.moved, session.chosen, session.jobs.titled_changed, window.toolbox.gestured
        for signal in changes:
            signal.connect(self.refresh)

    def run(self, name: str) -> None:
        with self._session.guarded():
            if name not in KEEP_GESTURE:
                self._window.toolbox.finish()
            ACTIONS[name].run(self._window)
        self.refresh()

    def refresh(self) -> None:
        window, is_open = self._window, self._session.is_open
        offers_objects = self._session.offers_objects
        self.menus["Objects"].menuAction().setVisible(offers_objects)
        for name, action in self.actions.items():
            entry = ACTIONS[name]
            action.setVisible(offers_objects or name not in OF_OBJECTS)
            available = entry.needs is None or (is_open and action.isVisible())
            action.setEnabled(available and (entry.needs is None or bool(entry.needs(window))))
            if entry.checked:
                action.setChecked(available and bool(entry.checked(window)))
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
        self._presets.setIcon(icon("format-list-bulleted"))

    def _make(self, entry: Action) -> QAction:
        action = QAction(entry.text, self._window, checkable=entry.checked is not None)
        action.setIconText(entry.short or entry.text)
        action.setIconVisibleInMenu(False)
        action.setAutoRepeat(entry.name in _REPEATING)
        action.setShortcuts([QKeySequence(key) for key in entry.keys.split()])
        keys = " or ".join(key.toString(QKeySequence.SequenceFormat.NativeText) for key in action.shortcuts())
        heading = f"<nobr><b>{escape(entry.text.rstrip('…'))}</b> &nbsp;{escape(keys)}</nobr>"
        action.setToolTip(heading + (f"<br>{escape(entry.tip)}" if entry.tip else ""))
        action.triggered.connect(partial(self.run, entry.name))
        return action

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

    def _bar(self, name: str, area: Qt.ToolBarArea, icon_size: int) -> QToolBar:
        bar = QToolBar(name.title(), movable=False, iconSize=QSize(icon_size, icon_size))
        bar.setObjectName(name)
        bar.toggleViewAction().setVisible(False)
        self._window.addToolBar(area, bar)
        return bar

    def _make_tool_bar(self) -> QToolBar:
        bar = self._bar("tools", Qt.ToolBarArea.LeftToolBarArea, 22)
        for name in TOOLS:
            if name in ("superpixels", "relabel"):
                bar.addSeparator()
            bar.addAction(self.actions[name])
        bar.addSeparator()
        bar.addAction(self.actions["fill_gaps"])
        return bar

    def _make_main_bar(self) -> QToolBar:
        bar, session = self._bar("main", Qt.ToolBarArea.TopToolBarArea, 20), self._session

        def add(*names: str, with_text: bool = False) -> None:
            for name in names:
                bar.addAction(self.actions[name])
                tool_button = bar.widgetForAction(self.actions[name])
                assert isinstance(tool_button, QToolButton)
                tool_button.setObjectName("primary" if name == "propagate" else "")
                if with_text:
                    tool_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

        methods = drop_down(session, METHODS, lambda: session.choices.method, self._window.propagating.choose_method)
        methods.setToolTip("The propagation method")
        for place, entry in enumerate(METHODS.values()):
            methods.setItemData(place, entry.summary, Qt.ItemDataRole.ToolTipRole)
        group = number(session, "group", 1, 100)
        group.setToolTip("The number of frames in a group")
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        add("open", "undo", "redo")
        bar.addSeparator()
        add("propagate", "fill_between", with_text=True)
        bar.addWidget(row(label("Advance", "muted"), margins=(10, 0, 0, 0)))
        add("advance_back")
        bar.addWidget(group)
        add("advance")
        bar.addWidget(row(label("Method", "muted"), methods, margins=(10, 0, 4, 0)))
        bar.addSeparator()
        add("doubtful", "suggest", with_text=True)
        bar.addWidget(gap)
        add("hide", "fit", "keys")
        bar.addSeparator()
        add("export", with_text=True)
        return bar

    def _furnish_panels(self) -> None:
        window, actions = self._window, self.actions
        presets = QMenu(self._presets)
        presets.addActions([action for name, action in actions.items() if name.startswith(("preset_", "load_classes"))])
        self._presets.setMenu(presets)
        self._presets.setToolTip("Load a preset or a class list")
        self._presets.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        window.classes.add_buttons(button(actions["add_class"]), self._presets)
        class_edits = ("rename", "recolour", "hide", "lock", "merge", "delete")
        window.classes.table.addActions([actions[f"{edit}_class"] for edit in class_edits])
        window.classes.table.addAction(actions["has_objects"])
        visits = (button(actions[f"object_{place}"]) for place in ("first", "doubtful", "last"))
        labelled = (button(actions[name], with_text=True) for name in ("new_object", "confirm_object"))
        window.object_list.add_buttons(*labelled, None, *visits)
        object_edits = ("confirm", "name", "hide", "lock", "reclass", "merge", "split", "swap", "delete")
        window.object_list.table.addActions([actions[f"{edit}_object"] for edit in object_edits])
        frame_edits = ("accept", "copy", "paste", "delete", "make_touch_up", "make_keyframe", "cut", "reviewed")
        selecting = ("select_from", "select_to", "deselect")
        window.transport.timeline.addActions([actions[name] for name in (*frame_edits, *selecting)])
        window.transport.add_buttons(actions)
