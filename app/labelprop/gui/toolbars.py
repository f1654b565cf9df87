"""Where actions appear as buttons and in context menus."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from labelprop_core.methods import METHODS

from .theme import icon
from .tools import TOOLS
from .widgets.controls import button, drop_down, label, number, row

if TYPE_CHECKING:
    from .window import Window


class Toolbars:
    def __init__(self, window: "Window", actions: Mapping[str, QAction]) -> None:
        self._window, self._session, self._actions = window, window.session, actions
        self.bars = [self._make_main_bar(), self._make_tool_bar()]
        self._presets = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._furnish_panels()

    def draw_icons(self) -> None:
        self._presets.setIcon(icon("format-list-bulleted"))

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
            bar.addAction(self._actions[name])
        bar.addSeparator()
        bar.addActions([self._actions["fill_gaps"], self._actions["clean_up"]])
        return bar

    def _make_main_bar(self) -> QToolBar:
        bar, session = self._bar("main", Qt.ToolBarArea.TopToolBarArea, 20), self._session

        def add(*names: str, with_text: bool = False) -> None:
            for name in names:
                bar.addAction(self._actions[name])
                tool_button = bar.widgetForAction(self._actions[name])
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
        window, actions = self._window, self._actions
        presets = QMenu(self._presets)
        of_the_list = "preset_", "load_classes", "lock_class_list"
        presets.addActions([action for name, action in actions.items() if name.startswith(of_the_list)])
        self._presets.setMenu(presets)
        self._presets.setToolTip("Load a preset or a class list")
        self._presets.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        window.classes.add_filters(actions["classes_on_frame"], actions["recent_classes"])
        window.classes.add_buttons(button(actions["add_class"]), self._presets)
        window.classes.table.addAction(actions["class_key"])
        class_edits = ("rename", "recolour", "hide", "lock", "merge", "delete")
        window.classes.table.addActions([actions[f"{edit}_class"] for edit in class_edits])
        window.classes.table.addAction(actions["has_objects"])
        visits = (button(actions[f"object_{place}"]) for place in ("first", "doubtful", "last"))
        labelled = (button(actions[name], with_text=True) for name in ("new_object", "confirm_object"))
        window.object_list.add_buttons(*labelled, None, *visits)
        object_edits = ("confirm", "name", "hide", "lock", "reclass", "merge", "split", "swap", "delete")
        window.object_list.table.addActions([actions[f"{edit}_object"] for edit in object_edits])
        frame_edits = ("accept", "copy", "paste", "delete", "make_touch_up", "make_keyframe", "cut", "reviewed")
        selecting = ("send_back", "select_from", "select_to", "deselect", "clean_up")
        window.transport.timeline.addActions([actions[name] for name in (*frame_edits, *selecting)])
        window.transport.add_buttons(actions)
