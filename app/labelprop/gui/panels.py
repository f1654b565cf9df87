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
        window.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        self._add("Classes", window.classes)
        self._add("Overlay", window.inspector)
        self._add("Objects", window.object_list).hide()
        self._add("Timeline", window.transport, Area.BottomDockWidgetArea)
        self._default_layout = window.saveState()
        self._session.edited.connect(self._follow_objects)

    def follow_project(self) -> None:
        """The panels go with the project, and come back where they were."""
        window, session, were_showing = self._window, self._session, self._are_showing
        self._are_showing = session.is_open
        for dock in self._docks.values():
            dock.toggleViewAction().setEnabled(session.is_open)
        if session.is_open:
            if not window.restoreState(session.settings.state("layout")):
                self.reset_layout()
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
        self._follow_objects(anew=True)

    def _follow_objects(self, anew: bool = False) -> None:
        """Their panel comes with the first class that has objects, and comes to the front with the first object."""
        dock, overlay, offered = self._docks["Objects"], self._docks["Overlay"], self._session.offers_objects
        state = offered, offered and bool(self._session.snapshot.object_classes)
        if anew or state != self._objects_shown:
            if state[1] and not anew:
                self._window.resizeDocks([self._docks["Classes"], overlay, dock], [100] * 3, Qt.Orientation.Vertical)
            self._objects_shown = state
            if self._window.dockWidgetArea(dock) == self._window.dockWidgetArea(overlay) and not (
                dock.isFloating() or overlay.isFloating()
            ):
                self._window.tabifyDockWidget(overlay, dock)
            dock.setVisible(offered)
            dock.toggleViewAction().setVisible(offered)
            (dock if state[1] else overlay).raise_()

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
