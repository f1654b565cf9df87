"""Seeded random actions on the window, few of which wait for the one before."""

import logging
import random
import threading
import time
import zlib
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication, QColorDialog, QDialog, QInputDialog, QMessageBox

from labelprop.gui.actions import ACTIONS, MENUS
from labelprop.gui.tools import TOOLS
from labelprop_core import formats
from tests.gui.clips import BOX, SIZE, sliding_box
from tests.gui.driver import Button, Modifier, drag, mouse, wait_until, wheel
from tests.videos import write_images, write_video

# These need a file to be chosen, a model, or another project. `Monkey` has its own ways to do the rest of them.
_LEFT_OUT = {"open", "open_folder", "demo", "save_as", "load_classes", "close", "quit", "about", "import", "export"}
_LEFT_OUT |= {"second_project", "merge", "your_name"}
_LEFT_OUT |= {name for name, entry in TOOLS.items() if entry.tool.model}
_LEAVE_PAINT_ALONE = [action.name for menu in ("Go", "Propagate", "Review", "View") for action in MENUS[menu] if action]
_LEAVE_PAINT_ALONE = [name for name in _LEAVE_PAINT_ALONE if name not in _LEFT_OUT]
_OFTEN = ["undo"] * 8 + ["redo"] * 3 + ["propagate", "advance", "stop", "brush", "next_class"] * 3
_OFTEN += ["new_object", "next_object"] * 5


class _Errors(logging.Handler):
    def __init__(self):
        super().__init__(logging.ERROR)
        self.texts = []

    def emit(self, record):
        self.texts.append(self.format(record))


@contextmanager
def _answered_dialogs(chance):
    with ExitStack() as stack:
        for owner, name, answer in (
            (QColorDialog, "getColor", lambda *_: QColor(chance.randrange(1 << 24))),
            (QInputDialog, "getItem", lambda *asked, **_: (chance.choice(asked[3]), True)),
            (QMessageBox, "exec", lambda box: next(b for b in box.buttons() if "and close" in b.text()).click()),
        ):
            stack.enter_context(patch.object(owner, name, answer))
        yield


class Monkey:
    def __init__(self, driver, folder, seed):
        self.driver, self.session, self.window = driver, driver.session, driver.window
        self.folder, self.chance = folder, random.Random(seed)
        frames, truth = sliding_box(24)
        self.video = write_video(folder / "clip.mp4", frames)
        self.masks = write_images(folder / "masks", truth)
        self.names = [name for name in ACTIONS if name not in _LEFT_OUT] + _OFTEN
        driver.open(self.video)
        driver.import_masks(self.masks, every=11)
        self.session.project.set_class_has_objects(BOX)

    def run(self, count):
        weights = {
            self.act: 46,
            self.stroke: 22,
            self.half_a_gesture: 5,
            self.key: 4,
            self.scrub: 6,
            self.zoom: 2,
            self.set_an_option: 3,
            self.wait: 6,
            self.exchange: 1.5,
            self.check_that_only_edits_change_paint: 2,
            self.reopen: 1,
        }
        errors = _Errors()
        logging.getLogger("labelprop").addHandler(errors)
        try:
            with _answered_dialogs(self.chance):
                for step in self.chance.choices(list(weights), list(weights.values()), k=count):
                    step()
                    self.close_dialogs()  # a click may have been for a comment
                    QApplication.processEvents()
                    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
                    assert not errors.texts, errors.texts[0]
                self.reopen()
        finally:
            logging.getLogger("labelprop").removeHandler(errors)

    def paint(self):
        self.window.toolbox.finish()
        self.session.wait_for_strokes()
        self.session.jobs.wait_for("files")
        snapshot = self.session.snapshot
        painted = {index: snapshot.labels(index) for index in snapshot.keyframes}
        painted |= {index: snapshot.strokes(index) for index in snapshot.touch_ups}
        return {
            index: zlib.crc32(np.stack([array, *snapshot.paint_numbers(index)]).tobytes())
            for index, array in painted.items()
        }

    def point(self):
        return self.driver.on_canvas([self.chance.uniform(-10, side + 10) for side in SIZE])

    def act(self, names=None):
        self.window.menus.actions[self.chance.choice(names or self.names)].trigger()
        self.close_dialogs()
        self.window.chooser.close()

    def close_dialogs(self):
        for dialog in self.window.findChildren(QDialog):
            dialog.close()

    def stroke(self):
        button = self.chance.choices([Button.LeftButton, Button.RightButton, Button.MiddleButton], [12, 1, 1])[0]
        held = self.chance.choices([Modifier.NoModifier, Modifier.ShiftModifier, Modifier.ControlModifier], [8, 1, 1])[
            0
        ]
        drag(self.driver.canvas, [self.point() for _ in range(self.chance.randint(1, 4))], button, held)
        self.window.chooser.close()

    def half_a_gesture(self):
        mouse(self.driver.canvas, self.chance.choice(["ButtonPress", "Move", "ButtonRelease"]), self.point())

    def key(self):
        self.window.canvas.setFocus()
        self.driver.press(self.chance.choice(["Return", "Esc", "Backspace"]), settle=False)

    def scrub(self):
        timeline, held = (
            self.driver.timeline,
            self.chance.choices([Modifier.NoModifier, Modifier.ShiftModifier], [6, 1]),
        )
        places = [QPointF(self.chance.uniform(-20, timeline.width() + 20), 30) for _ in range(3)]
        drag(timeline, places, modifiers=held[0])

    def zoom(self):
        wheel(
            self.chance.choice([self.driver.canvas, self.driver.timeline]), self.point(), self.chance.randint(-20, 20)
        )

    def set_an_option(self):
        self.session.choose(
            size=self.chance.choice([1, 5, 20, 500]),
            group=self.chance.randint(1, 9),
            method=self.chance.choice(["fused", "fused", "flow", "guided"]),
        )
        self.window.resize(self.chance.randint(500, 1100), self.chance.randint(400, 720))

    def wait(self):
        until = time.monotonic() + self.chance.choice([0.01, 0.05, 0.4])
        wait_until(lambda: time.monotonic() > until or not self.session.jobs.running)

    def exchange(self):
        if self.chance.random() < 0.3:
            self.window.exchanging.import_keyframes(self.masks, self.chance.randint(5, 24))
            self.session.jobs.wait_for("files")
            for question in self.window.findChildren(QMessageBox):
                if question.isVisible():
                    self.chance.choice(question.buttons()).click()
            return
        self.window.menus.actions["export"].trigger()
        dialog = self.driver.dialog
        dialog.format.setCurrentIndex(self.chance.randrange(len(formats.FORMATS)))
        dialog.path.setText(str(self.folder / "out"))
        dialog.allow_stale.setChecked(True)
        dialog.go.click()
        dialog.close()

    def check_that_only_edits_change_paint(self):
        before = self.paint()
        for _ in range(3):
            self.act(_LEAVE_PAINT_ALONE)
            self.wait()
        assert self.paint() == before

    def reopen(self):
        """Close in the middle of whatever is running, an export included."""
        before = self.paint()
        if self.chance.random() < 0.5:
            self.window.exchanging.export(self.folder / "out", "png", formats.ExportOptions(allow_stale=True))
        assert self.window.documents.close()
        assert [thread.name for thread in threading.enumerate() if thread.name.startswith("labelprop")] == []
        self.driver.open(self.video)
        assert self.paint() == before
