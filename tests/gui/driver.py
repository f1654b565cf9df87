"""Working the window through mouse and key events, as an annotator would. The benchmarks use it too."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QKeySequence, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from labelprop.gui.window import Window

Button, Modifier = Qt.MouseButton, Qt.KeyboardModifier
BACKGROUND_LANES = ("motion", "cuts", "warm-up")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "The window did not get there"
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.001)


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def mouse(widget, kind, position, button=Button.LeftButton, modifiers=Modifier.NoModifier):
    changed = Button.NoButton if kind == "Move" else button
    held = Button.NoButton if kind == "ButtonRelease" else button
    event = QMouseEvent(QEvent.Type[f"Mouse{kind}"], position, widget.mapToGlobal(position), changed, held, modifiers)
    QApplication.sendEvent(widget, event)


def drag(widget, positions, button=Button.LeftButton, modifiers=Modifier.NoModifier):
    mouse(widget, "ButtonPress", positions[0], button, modifiers)
    for position in positions[1:]:
        mouse(widget, "Move", position, button, modifiers)
    mouse(widget, "ButtonRelease", positions[-1], button, modifiers)


def wheel(widget, position, notches):
    turn, still = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(position, position, QPoint(), turn, Button.NoButton, Modifier.NoModifier, still, False)
    QApplication.sendEvent(widget, event)


class Driver:
    def __init__(self, size=(1100, 720)):
        self.window = Window()
        self.session, self.canvas = self.window.session, self.window.canvas
        self.timeline = self.window.transport.timeline
        self.window.showNormal()
        self.window.resize(*size)
        self.focus()

    @property
    def snapshot(self):
        return self.session.snapshot

    @property
    def labels(self):
        """The labels that the canvas is showing."""
        return self.session.shown.labels

    @property
    def message(self):
        notice = self.window.toast.notice
        return notice.text if notice else ""

    @property
    def dialog(self):
        return next(dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible())

    def focus(self):
        self.window.activateWindow()
        wait_until(lambda: QApplication.activeWindow() is self.window)

    def settle(self):
        """Wait for everything that the annotator would wait for."""
        queues = self.session.jobs, self.window.models.jobs
        wait_until(
            lambda: (
                all(job.lane in BACKGROUND_LANES for jobs in queues for job in jobs.running)
                and not self.window.updating.is_at_work
            )
        )
        QApplication.processEvents()

    def open(self, path):
        self.window.open_path(path)
        self.settle()

    def close(self):
        self.window.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    def press(self, *keys, settle=True):
        for key in keys:
            QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))
            if settle:
                self.settle()

    def type(self, text):
        QApplication.focusWidget().insert(text)

    def choose(self, action):
        """Pick a menu item."""
        assert self.window.menus.actions[action].isEnabled()
        self.window.menus.actions[action].trigger()
        self.settle()

    def take_offer(self, text):
        self.window.toast.buttons[text].click()
        self.settle()

    def answer(self, text, settle=True):
        """Press a button of the question that is showing."""
        next(button for button in self.dialog.buttons() if button.text() == text).click()
        self.focus()
        if settle:
            self.settle()

    def add_classes(self, *names):
        self.press("Ctrl+N")
        for name in names:
            self.type(name)
            self.press("Return")
        self.press("Esc")
        return [each.id for each in self.snapshot.classes][-len(names) :]

    def on_canvas(self, point):
        """Where the middle of a pixel, given as (row, column), is on the canvas."""
        return self.canvas.viewport.to_widget(QPointF(point[1] + 0.5, point[0] + 0.5))

    def stroke(self, *points, settle=True, **how):
        drag(self.canvas, [self.on_canvas(point) for point in points], **how)
        if settle:
            self.settle()

    def hover(self, point):
        mouse(self.canvas, "Move", self.on_canvas(point), Button.NoButton)

    def on_timeline(self, frame):
        return QPointF(self.timeline.x_of(frame + 0.5), 30)

    def go_to(self, frame):
        drag(self.timeline, [self.on_timeline(frame)])
        self.settle()
        assert self.session.shown.index == frame

    def import_masks(self, path, every=1):
        self.press("Ctrl+I")
        self.dialog.path.setText(str(path))
        self.dialog.every.setValue(every)
        self.confirm_dialog()

    def export(self, out, settle=True):
        self.press("Ctrl+E", settle=settle)
        self.dialog.path.setText(str(out))
        self.confirm_dialog(settle)

    def confirm_dialog(self, settle=True):
        assert self.dialog.go.isEnabled()
        self.dialog.go.click()
        self.focus()
        if settle:
            self.settle()

    def seen(self):
        """What is on the canvas, as RGB."""
        return pixels_of(self.canvas.grab().toImage())

    def seen_at(self, point):
        position = self.on_canvas(point) * self.canvas.devicePixelRatioF()
        return self.seen()[int(position.y()), int(position.x())].tolist()
