"""The panels around the canvas: where they dock, and when they show."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDockWidget, QWidget

from .widgets.classes import ClassesPanel
from .widgets.controls import label
from .widgets.objects import ObjectsPanel

if TYPE_CHECKING:
    from .window import Window

Area = Qt.DockWidgetArea


class Panels(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window, self._session = window, window.session
        self._docks: dict[str, QDockWidget] = {}
        self._are_showing = False
        self._objects_shown = False, False  # whether a class has objects, and whether any is painted
        self._has_comments = False
        window.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self._add("Classes", window.classes)
        self._add("Overlay", window.inspector)
        self._add("Objects", window.object_list).hide()
        self._add("Comments", window.comment_list).hide()
        self._add("Timeline", window.transport, Area.BottomDockWidgetArea)
        self._default_layout = window.saveState()
        self._session.edited.connect(self._follow_objects)
        self._session.edited.connect(self._follow_comments)
        window.commenting.visited.connect(self._show_comments)

    def follow_project(self) -> None:
        """The panels go with the project, and come back where they were."""
        window, session, were_showing = self._window, self._session, self._are_showing
        self._are_showing = session.is_open
        for dock in self._docks.values():
            dock.toggleViewAction().setEnabled(session.is_open)
        if session.is_open:
            if not window.restoreState(session.settings.state("layout")):
                self.reset_layout()
            self._follow_comments(anew=True)
            self._follow_objects(anew=True)
        else:
            if were_showing:
                session.settings.setValue("layout", window.saveState())
            for part in (*self._docks.values(), *window.toolbars.bars):
                part.hide()

    def show_classes(self) -> ClassesPanel:
        self._docks["Classes"].show()
        self._docks["Classes"].raise_()
        return self._window.classes

    def show_objects(self) -> ObjectsPanel:
        self._docks["Objects"].show()
        self._docks["Objects"].raise_()
        return self._window.object_list

    def reset_layout(self) -> None:
        self._window.restoreState(self._default_layout)
        self._window.resizeDocks(
            [self._docks["Classes"]], [self._window.fontMetrics().averageCharWidth() * 38], Qt.Orientation.Horizontal
        )
        self._window.resizeDocks([self._docks["Timeline"], self._docks["Overlay"]], [1, 1], Qt.Orientation.Vertical)
        self._follow_comments(anew=True)
        self._follow_objects(anew=True)

    def _follow_objects(self, anew: bool = False) -> None:
        """Their panel comes with the first class that has objects, and comes to the front with the first object."""
        dock, overlay, offered = self._docks["Objects"], self._docks["Overlay"], self._session.offers_objects
        state = offered, offered and bool(self._session.snapshot.object_classes)
        if anew or state != self._objects_shown:
            if state[1] and not anew:
                self._window.resizeDocks([self._docks["Classes"], overlay, dock], [100] * 3, Qt.Orientation.Vertical)
            self._objects_shown = state
            self._offer(dock, offered)
            (dock if state[1] else overlay).raise_()

    def _follow_comments(self, anew: bool = False) -> None:
        """Their panel comes with the first comment."""
        has_comments = self._session.is_open and bool(self._session.snapshot.contents.comments)
        if anew or has_comments != self._has_comments:
            self._has_comments = has_comments
            self._offer(self._docks["Comments"], has_comments)

    def _show_comments(self) -> None:
        dock, classes = self._docks["Comments"], self._docks["Classes"]
        dock.show()
        dock.raise_()
        if dock.height() < classes.height():
            self._window.resizeDocks([classes, dock], [100, 120], Qt.Orientation.Vertical)

    def _offer(self, dock: QDockWidget, offered: bool) -> None:
        """Show a panel as a tab beside Overlay's, unless the annotator has moved either. Or put it out of sight."""
        window, overlay = self._window, self._docks["Overlay"]
        is_beside = window.dockWidgetArea(dock) == window.dockWidgetArea(overlay)
        if is_beside and not (dock.isFloating() or overlay.isFloating()):
            window.tabifyDockWidget(overlay, dock)
        dock.setVisible(offered)
        dock.toggleViewAction().setVisible(offered)

    def _add(self, title: str, panel: QWidget, area: Area = Area.RightDockWidgetArea) -> QDockWidget:
        window = self._window
        self._docks[title] = dock = QDockWidget(title, window)
        dock.setObjectName(title)
        dock.setWidget(panel)
        dock.setTitleBarWidget(label(title, "grip" if area == Area.BottomDockWidgetArea else "title"))
        dock.toggleViewAction().setText(f"{title} panel")
        window.addDockWidget(area, dock)
        window.menus.menus["View"].insertAction(window.menus.actions["reset_layout"], dock.toggleViewAction())
        return dock
