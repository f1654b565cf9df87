"""The main window, which only assembles the parts."""

from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QMessageBox, QStackedWidget, QVBoxLayout, QWidget

from ..demo import demo_project
from .actions import key_sheet
from .commands.documents import Documents
from .commands.editing import Editing
from .commands.exchanging import Exchanging
from .commands.moving import Moving
from .commands.objects import ObjectCommands
from .commands.propagating import Propagating
from .commands.reviewing import Reviewing
from .looking_ahead import LookingAhead
from .menus import Menus
from .models import Models
from .session import Session
from .theme import THEMES, apply_theme, icon
from .tools.toolbox import Toolbox
from .updating import Updating
from .widgets.canvas import Canvas
from .widgets.classes import ClassesPanel
from .widgets.controls import label
from .widgets.distribution import DistributionChart
from .widgets.exchange import ExportDialog, ImportDialog
from .widgets.inspector import Inspector
from .widgets.objects import ObjectsPanel
from .widgets.sheets import KeySheet
from .widgets.status import StatusBar
from .widgets.toast import Toast
from .widgets.tool_options import ToolOptions
from .widgets.transport import Transport
from .widgets.welcome import Welcome
from .words import source_title

Area = Qt.DockWidgetArea


class Window(QMainWindow):
    # What the table of actions works with.
    session: Session
    models: Models
    toolbox: Toolbox
    documents: Documents
    editing: Editing
    exchanging: Exchanging
    moving: Moving
    objects: ObjectCommands
    propagating: Propagating
    reviewing: Reviewing
    updating: Updating
    canvas: Canvas
    classes: ClassesPanel
    object_list: ObjectsPanel
    transport: Transport

    def __init__(self) -> None:
        super().__init__()
        self.session = session = Session(self)
        saved_theme = session.settings.text("theme")
        self.theme = saved_theme if saved_theme in THEMES else "dark"
        apply_theme(self.theme)
        self.models = Models(session, self)
        self.toolbox = Toolbox(session, self.models)
        self.documents, self.editing = Documents(session, self), Editing(session, self.toolbox)
        self.exchanging, self._looking_ahead = Exchanging(session), LookingAhead(session, self.toolbox)
        self.moving, self.reviewing = Moving(session), Reviewing(session)
        self.updating = Updating(session, self.toolbox)
        self.propagating = Propagating(session, self.models, self.updating)
        self.canvas, self.transport = Canvas(session, self.toolbox), Transport(session)
        self.classes, self.inspector = ClassesPanel(session), Inspector(session)
        self.objects = ObjectCommands(session, self.toolbox.painting, self)
        self.object_list = ObjectsPanel(session, self.objects)
        self.distribution = DistributionChart(session, self.canvas)
        self.inspector.add_chart(self.distribution)
        self.menus = Menus(self)
        self.menus.draw_icons()
        self.status = StatusBar(session, self.models.jobs)
        self.setStatusBar(self.status)
        self._assemble_pages()
        self._assemble_docks()
        self.canvas.escaped.connect(self.propagating.cancel)
        self.classes.finished.connect(self.canvas.setFocus)
        self.object_list.finished.connect(self.canvas.setFocus)
        self.setFocusProxy(self.canvas)
        self.setAcceptDrops(True)
        self.setWindowIcon(icon("layers-triple", "#3d8bfd"))
        self.resize((self.screen().availableSize() * 0.9).boundedTo(QSize(1600, 1000)))
        if self.height() < 800:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.restoreGeometry(self._saved("geometry"))
        self._default_layout = self.saveState()
        self._showing_project = False
        self._objects_shown = False, False  # whether a class has objects, and whether any is painted
        session.opened.connect(self._show_page)
        session.edited.connect(self._follow_objects)
        self._show_page()

    def open_path(self, path: Path) -> None:
        with self.session.guarded():
            self.documents.open(path)

    def open_demo(self) -> None:
        if self.documents.close():
            self.documents.open_with(Path("the demo"), demo_project, lambda: self.propagating.propagate(redo=True))

    def show_export(self) -> None:
        self.session.wait_for_strokes()
        ExportDialog(self.session, self.exchanging, self).open()

    def show_import(self, path: Path | None = None) -> None:
        ImportDialog(self.session, self.exchanging, self, path).open()

    def show_keys(self) -> None:
        KeySheet(key_sheet(self.session.offers_objects), self).show()

    def show_about(self) -> None:
        text = f"LabelProp {version('labelprop')}\n\nFree software under the GNU GPL, version 3 or later."
        QMessageBox.about(self, "About LabelProp", text)

    def show_classes(self) -> ClassesPanel:
        self._docks["Classes"].show()
        self._docks["Classes"].raise_()
        return self.classes

    def show_objects(self) -> ObjectsPanel:
        self._docks["Objects"].show()
        self._docks["Objects"].raise_()
        return self.object_list

    def set_theme(self, name: str) -> None:
        self.theme = name
        self.session.settings.setValue("theme", name)
        apply_theme(name)
        self.menus.draw_icons()

    def reset_layout(self) -> None:
        self.restoreState(self._default_layout)
        self.resizeDocks(
            [self._docks["Classes"]], [self.fontMetrics().averageCharWidth() * 38], Qt.Orientation.Horizontal
        )
        self.resizeDocks([self._docks["Timeline"], self._docks["Overlay"]], [1, 1], Qt.Orientation.Vertical)
        self._follow_objects(anew=True)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        kind = path.suffix.lower() if self.session.is_open and path.is_file() else ""
        with self.session.guarded():
            if kind in (".zip", ".json", ".png"):
                self.show_import(path)
            elif kind in (".txt", ".csv"):
                self.exchanging.load_classes(path)
            else:
                self.documents.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self.documents.prepare_to_close())
        if event.isAccepted():
            self.session.settings.setValue("geometry", self.saveGeometry())
            self.hide()  # a model that is loading can take seconds to stop
            self.models.close()
            self.session.close()
            self.session.settings.sync()

    def _saved(self, key: str) -> QByteArray:
        value = self.session.settings.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def _assemble_pages(self) -> None:
        self._editor, self._pages = QWidget(), QStackedWidget()
        self.welcome = Welcome(self.session, self.menus.actions, self.open_path)
        layout = QVBoxLayout(self._editor)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(ToolOptions(self.session))
        layout.addWidget(self.canvas, 1)
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._editor)
        self.setCentralWidget(self._pages)
        self.toast = Toast(self.session, self._pages)

    def _assemble_docks(self) -> None:
        self._docks: dict[str, QDockWidget] = {}
        self.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        for title, panel, area in (
            ("Classes", self.classes, Area.RightDockWidgetArea),
            ("Overlay", self.inspector, Area.RightDockWidgetArea),
            ("Objects", self.object_list, Area.RightDockWidgetArea),
            ("Timeline", self.transport, Area.BottomDockWidgetArea),
        ):
            self._docks[title] = dock = QDockWidget(title, self)
            dock.setObjectName(title)
            dock.setWidget(panel)
            dock.setTitleBarWidget(label(title, "grip" if panel is self.transport else "title"))
            dock.toggleViewAction().setText(f"{title} panel")
            self.addDockWidget(area, dock)
            self.menus.menus["View"].insertAction(self.menus.actions["reset_layout"], dock.toggleViewAction())
        self._docks["Objects"].hide()

    def _follow_objects(self, anew: bool = False) -> None:
        """Their panel comes with the first class that has objects, and comes to the front with the first object."""
        dock, overlay, offered = self._docks["Objects"], self._docks["Overlay"], self.session.offers_objects
        state = offered, offered and bool(self.session.snapshot.object_classes)
        if anew or state != self._objects_shown:
            if state[1] and not anew:
                self.resizeDocks([self._docks["Classes"], overlay, dock], [100] * 3, Qt.Orientation.Vertical)
            self._objects_shown = state
            if self.dockWidgetArea(dock) == self.dockWidgetArea(overlay) and not (
                dock.isFloating() or overlay.isFloating()
            ):
                self.tabifyDockWidget(overlay, dock)
            dock.setVisible(offered)
            dock.toggleViewAction().setVisible(offered)
            (dock if state[1] else overlay).raise_()

    def _show_page(self) -> None:
        """The panels go with the editor, and come back where they were."""
        session, was_showing = self.session, self._showing_project
        self._showing_project = session.is_open
        self._pages.setCurrentWidget(self._editor if session.is_open else self.welcome)
        for dock in self._docks.values():
            dock.toggleViewAction().setEnabled(session.is_open)
        if session.is_open:
            self.setWindowTitle(f"{source_title(session.source_path)} - LabelProp")
            if not self.restoreState(self._saved("layout")):
                self.reset_layout()
            self._follow_objects(anew=True)
            self.canvas.setFocus()
        else:
            self.setWindowTitle("LabelProp")
            if was_showing:
                session.settings.setValue("layout", self.saveState())
            for part in (*self._docks.values(), *self.menus.toolbars):
                part.hide()
        self.menus.refresh()
