"""The main window, which only assembles the parts."""

from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow, QMessageBox, QStackedWidget, QVBoxLayout, QWidget

from ..demo import demo_project
from .actions import Action
from .actions.sheet import key_sheet
from .commands.authoring import Authoring
from .commands.cleaning import Cleaning
from .commands.commenting import Commenting, Pin
from .commands.documents import Documents
from .commands.drafting import Drafting
from .commands.editing import Editing
from .commands.exchanging import Exchanging
from .commands.flags import Flags
from .commands.merging import Merging
from .commands.moving import Moving
from .commands.objects import ObjectCommands
from .commands.propagating import Propagating
from .commands.reviewing import Reviewing
from .keymap import native
from .looking_ahead import LookingAhead
from .menus import Menus
from .models import Models
from .panels import Panels
from .session import Session
from .theme import THEMES, apply_theme, icon
from .toolbars import Toolbars
from .tools.toolbox import Toolbox
from .updating import Updating
from .widgets.canvas import Canvas
from .widgets.class_chooser import ClassChooser
from .widgets.classes import ClassesPanel
from .widgets.comment_dialog import CommentDialog
from .widgets.comment_marks import CommentMarks
from .widgets.comments import CommentsPanel
from .widgets.distribution import DistributionChart
from .widgets.exchange import ExportDialog, ImportDialog
from .widgets.flag_marks import FlagMarks
from .widgets.inspector import Inspector
from .widgets.key_editor import KeyEditor
from .widgets.objects import ObjectsPanel
from .widgets.sheets import KeySheet
from .widgets.split_dialog import SplitDialog
from .widgets.status import StatusBar
from .widgets.status_dialog import StatusDialog
from .widgets.toast import Toast
from .widgets.tool_options import ToolOptions
from .widgets.transport import Transport
from .widgets.welcome import Welcome
from .words import project_title, share_of, source_title


class Window(QMainWindow):
    # What the table of actions works with.
    session: Session
    models: Models
    toolbox: Toolbox
    authoring: Authoring
    cleaning: Cleaning
    commenting: Commenting
    documents: Documents
    drafting: Drafting
    editing: Editing
    exchanging: Exchanging
    flags: Flags
    merging: Merging
    moving: Moving
    objects: ObjectCommands
    propagating: Propagating
    reviewing: Reviewing
    updating: Updating
    canvas: Canvas
    chooser: ClassChooser
    classes: ClassesPanel
    comment_list: CommentsPanel
    inspector: Inspector
    menus: Menus
    panels: Panels
    toolbars: Toolbars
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
        self.exchanging, self._looking_ahead = Exchanging(session, self), LookingAhead(session, self.toolbox)
        self.updating = Updating(session, self.toolbox)
        self.propagating = Propagating(session, self.models, self.updating)
        self.drafting = Drafting(session, self.models, self.updating)
        self.canvas, self.transport = Canvas(session, self.toolbox), Transport(session)
        self.moving, self.reviewing = Moving(session), Reviewing(session, self.canvas.doubt)
        self.chooser, self.cleaning = ClassChooser(session, self.canvas), Cleaning(session, self.updating, self)
        self.classes, self.inspector = ClassesPanel(session), Inspector(session)
        self.objects = ObjectCommands(session, self.toolbox.painting, self)
        self.object_list = ObjectsPanel(session, self.objects)
        self.distribution = DistributionChart(session, self.canvas)
        self.inspector.add_chart(self.distribution)
        self.authoring, self.commenting = Authoring(session, self), Commenting(session)
        self.flags, self.merging = Flags(session), Merging(session, self)
        self.menus = Menus(self)
        self.comment_list = CommentsPanel(session, self.commenting, self.menus.actions)
        self.comment_marks = CommentMarks(session, self.commenting, self.canvas, self.transport.timeline)
        self.flag_marks = FlagMarks(session, self.flags, self.canvas, self.transport.timeline, self.menus.actions)
        self.toolbars = Toolbars(self, self.menus.actions)
        self._draw_icons()
        self.status = StatusBar(session, self.models.jobs)
        self.setStatusBar(self.status)
        self._assemble_pages()
        self.panels = Panels(self)
        self.canvas.escaped.connect(self._escape)
        for panel in (self.classes, self.object_list, self.comment_list):
            panel.finished.connect(self.canvas.setFocus)
        self.setFocusProxy(self.canvas)
        self.setAcceptDrops(True)
        self.setWindowIcon(icon("layers-triple", "#3d8bfd"))
        self.resize((self.screen().availableSize() * 0.9).boundedTo(QSize(1600, 1000)))
        if self.height() < 800:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.restoreGeometry(session.settings.state("geometry"))
        session.opened.connect(self._show_page)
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
        self.session.project.document.check_writable()
        ImportDialog(self.session, self.exchanging, self, path).open()

    def show_split(self) -> None:
        self.session.wait_for_strokes()
        SplitDialog(self.session, self).open()

    def show_status(self) -> None:
        StatusDialog(self.session, self).open()

    def write_comment(self) -> None:
        self.session.set_playing(False)
        prompt = "Click the place or the object that the comment is about."
        self.canvas.with_pixel(prompt, lambda pixel: self._show_comment_dialog(self.commenting.pins_at(pixel)))

    def send_back(self) -> None:
        self._show_comment_dialog([self.commenting.pin_to_send_back()])

    def _show_comment_dialog(self, pins: list[Pin]) -> None:
        CommentDialog(self.session, self.commenting, self.authoring, pins, self).open()

    def show_keys(self) -> None:
        session = self.session

        def keys_of(action: Action) -> str:
            return session.keys.describe(action.name) if self.menus.actions[action.name].isVisible() else ""

        sheet = key_sheet(keys_of, session.keys.spelt)
        if of_classes := [(native(key), session.class_name(i)) for i, key in session.class_keys.by_class.items()]:
            sheet["This project's classes"] = sorted(of_classes)
        KeySheet(sheet, self).show()

    def edit_keys(self, of_class: bool = False) -> None:
        KeyEditor(self.session, self, self.session.choices.class_id if of_class else None).open()

    def show_about(self) -> None:
        text = f"LabelProp {version('labelprop')}\n\nFree software under the GNU GPL, version 3 or later."
        QMessageBox.about(self, "About LabelProp", text)

    def set_theme(self, name: str) -> None:
        self.theme = name
        self.session.settings.setValue("theme", name)
        apply_theme(name)
        self._draw_icons()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        path = next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        kind = path.suffix.lower() if self.session.is_open and path.is_file() else ""
        with self.session.guarded():
            if kind in (".zip", ".json", ".png"):
                self.show_import(path)
            elif kind in (".labeller", ".onnx"):
                self.session.project.document.check_writable()
                self.drafting.use_labeller(path)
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

    def _show_page(self) -> None:
        session = self.session
        self._pages.setCurrentWidget(self._editor if session.is_open else self.welcome)
        self.setWindowTitle(f"{self._title()} - LabelProp" if session.is_open else "LabelProp")
        self.panels.follow_project()
        if session.is_open:
            self.canvas.setFocus()
        self.menus.refresh()

    def _title(self) -> str:
        session = self.session
        title = project_title(session.source_path, session.project.path)
        if part := session.snapshot.contents.part:
            title = f"{source_title(session.source_path)}, part {part.number} of {part.count}: {share_of(part)}"
        return title if session.can_edit else f"{title}, for viewing"

    def _escape(self) -> None:
        if self.menus.actions["stop"].isEnabled() or not self.toast.notice:
            self.propagating.cancel()
        else:
            self.toast.dismiss()

    def _draw_icons(self) -> None:
        self.menus.draw_icons()
        self.toolbars.draw_icons()
