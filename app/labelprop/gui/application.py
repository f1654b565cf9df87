"""Starting Qt and the window."""

import gc
import os
import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from .log import start_logging
from .session import Session
from .theme import Style
from .window import Window


def _explain_fatal(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    """Qt's own account of a display that it cannot use blames the installation, and then aborts."""
    if kind == QtMsgType.QtFatalMsg:
        display = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("DISPLAY")
        print(f"labelprop: Qt cannot show the window on the display {display!r}.", file=sys.stderr)
        os._exit(1)


def make_application() -> QApplication:
    qInstallMessageHandler(_explain_fatal)
    application = QApplication(["LabelProp"])
    qInstallMessageHandler(None)
    application.setStyle(Style())
    # The GUI thread gives up the GIL in every array operation, and would wait 5 ms each time to get it back.
    sys.setswitchinterval(0.0005)
    return application


def keep_collections_short(session: Session) -> None:
    """A full garbage collection stops every thread, for a quarter of a second once torch is loaded.

    So what survives one is left out of the next, until the project is closed.
    """

    def freeze_survivors(phase: str, details: dict[str, int]) -> None:
        if phase == "stop" and details["generation"] == 2:
            gc.freeze()

    def collect_after_closing() -> None:
        if not session.is_open:
            gc.unfreeze()
            gc.collect()

    gc.freeze()
    gc.callbacks.append(freeze_survivors)
    session.opened.connect(collect_after_closing)


def run(path: Path | None, demo: bool) -> int:
    application = make_application()
    start_logging()
    window = Window()

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        window.session.report(error)

    sys.excepthook = report
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    heartbeat = QTimer(interval=300)  # Python sees Ctrl+C only while it runs
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
    window.show()
    keep_collections_short(window.session)
    window.models.start_with_recommended_method()
    if demo:
        window.open_demo()
    elif path:
        window.documents.open(path)
    return application.exec()
