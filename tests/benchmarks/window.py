"""How quickly the window answers, on 1080p video. Times run from the event to the end of the repaint.

The targets for edits are for `--size 960x720 first_labels edits`, with motion cached.
It draws offscreen unless QT_QPA_PLATFORM says otherwise.
"""

import argparse
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from labelprop.gui.application import keep_collections_short, make_application
from labelprop_core.motion import Footage
from labelprop_core.project import STATES
from labelprop_core.scenes import street_scene
from tests.gui.driver import Driver, mouse
from tests.videos import remux, write_video

FRAMES, SPAN = 120, 10
LABELLED = 3 * SPAN + 1
START_UP = (
    "from labelprop.gui.application import Window, make_application; app = make_application();"
    "window = Window(); window.show(); app.processEvents(); print(flush=True); window.close()"
)


def report(name, seconds, target):
    figure = np.percentile(seconds, 95) * 1000
    print(f"{name:44}{figure:7.0f} ms   target {target:4} ms   (median {np.median(seconds) * 1000:.0f})", flush=True)


def until(condition):
    """Run the event loop as the application does, asleep between events."""
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()


def pause(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def timed(act, condition=lambda: True):
    start = time.perf_counter()
    act()
    until(condition)
    return time.perf_counter() - start


def longest_stall(act, condition):
    beats, heart = [time.perf_counter()], QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    heart.timeout.connect(lambda: beats.append(time.perf_counter()))
    heart.start()
    act()
    until(condition)
    heart.stop()
    return [np.diff([*beats, time.perf_counter()]).max()]


class Bench:
    def __init__(self, folder, size):
        scene = street_scene(SPAN + 1, (540, 960))
        frames = [cv2.resize(frame, size[::-1]) for frame in scene.frames]
        there_and_back = [abs((index + SPAN) % (2 * SPAN) - SPAN) for index in range(FRAMES)]
        self.video = write_video(
            folder / "clip.mp4", (frames[index] for index in there_and_back), options={"g": "60", "crf": "23"}
        )
        self.truth = [cv2.resize(labels, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) for labels in scene.truth]
        self.folder, self.size, self.chance = folder, size, np.random.default_rng(0)
        self.driver = Driver((1600, 1000))
        self.session, self.window, self.jobs = self.driver.session, self.driver.window, self.driver.session.jobs
        keep_collections_short(self.session)
        self.driver.open(self.video)
        project = self.session.project
        keyframes = {index: self.truth[there_and_back[index]] for index in range(0, LABELLED, SPAN)}
        project.import_keyframes(project.prepare_keyframes(keyframes), scene.classes)
        until(lambda: not self.jobs.busy("warm-up"))

    def visit(self, index):
        return timed(lambda: self.session.go_to(index), lambda: self.session.shown.index == index)

    def idle(self, *lanes):
        return lambda: not any(map(self.jobs.busy, lanes))

    def propagation(self):
        self.session.select(range(LABELLED))
        self.visit(SPAN // 2)
        stall = longest_stall(self.window.propagating.propagate, self.idle("propagation"))
        report("longest stall while propagating", stall, 50)
        waits = []
        for delay in (0.3, 0.7, 1.1):
            self.window.propagating.propagate(redo=True)
            pause(delay)
            start = time.perf_counter()
            self.window.propagating.cancel()
            self.jobs.start("propagation", lambda _: None)  # runs once the cancelled worker has let go
            until(self.idle("propagation"))
            waits.append(time.perf_counter() - start)
        report("cancel, until the worker has stopped", waits, 500)

    def moving(self):
        for name, frames in (("next", range(1, LABELLED)), ("previous", range(FRAMES - 2, FRAMES - 50, -1))):
            self.visit(frames[0] - frames.step)
            report(f"step to the {name} frame", [pause(0.1) or self.visit(index) for index in frames], 30)
        jumps = []
        for index in self.chance.permutation(FRAMES)[:20].tolist():
            jumps.append(pause(0.1) or self.visit(index))
        report("random jump", jumps, 300)
        self.visit(0)
        seconds = timed(self.window.moving.play_or_pause, lambda: not self.session.playing)
        print(f"{'playback with the overlay':44}{(LABELLED - 1) / seconds:7.1f} /s   target   30 /s")
        self.session.select(None)

    def brush(self):
        self.visit(0)
        self.session.choose(size=40, class_id=7)
        canvas, moves, releases = self.driver.canvas, [], []
        for _ in range(5):
            path = self.chance.uniform(0.3, 0.7, 2) * self.size + self.chance.normal(0, 25, (30, 2)).cumsum(0)
            places = [self.driver.on_canvas(point) for point in path]
            moves.append(timed(lambda: mouse(canvas, "ButtonPress", places[0])))  # noqa: B023
            moves += [pause(0.008) or timed(lambda: mouse(canvas, "Move", place)) for place in places]  # noqa: B023
            releases.append(timed(lambda: mouse(canvas, "ButtonRelease", places[-1])))  # noqa: B023
        report("brush to screen", moves, 16)
        report("putting a stroke down, saved", releases, 50)
        report("undo", [timed(self.window.editing.undo) for _ in releases], 50)
        until(self.settled)

    def stroke_in(self, labels, class_id):
        """A short stroke in the middle of a class."""
        depth = cv2.distanceTransform(np.pad(labels == class_id, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        middle = np.array(np.unravel_index(depth.argmax(), depth.shape))
        return middle - depth.max() / 3, middle + depth.max() / 3

    def settled(self):
        return not (self.window.updating.is_at_work or any(map(self.jobs.busy, ("touch-up", "propagation"))))

    def first_labels(self):
        """In the middle of a span of 59 frames, which is then unlabelled again."""
        first, last, project = LABELLED - 1, LABELLED - 1 + 6 * SPAN, self.session.project
        project.copy_keyframe(first, last)
        self.visit(middle := (first + last) // 2)
        waits = []
        for _ in range(2):  # the first run fills the cache of motion
            start = self.window.propagating.fill_between
            waits.append(timed(start, lambda: middle in self.session.snapshot.contents.results))
            until(self.settled)
            project.undo()
        project.undo()
        report("first labels in view, motion not cached", waits[:1], 2000)
        report("first labels in view", waits[1:], 2000)

    def label_again(self):
        """Every frame up to the last keyframe. Returns the seconds."""
        self.session.select(range(LABELLED))
        seconds = timed(lambda: self.window.propagating.propagate(redo=True), self.settled)
        self.session.select(None)
        return seconds

    def edits(self):
        self.label_again()
        self.touch_ups()
        self.keyframe_edits()

    def touch_ups(self):
        self.session.choose(size=10, class_id=1)
        answers, neighbours, stalls = [], [], []
        for class_id in (4, 6, 7, 8):
            self.visit(index := SPAN // 2)
            stroke = partial(self.driver.stroke, *self.stroke_in(self.truth[index], class_id), settle=False)
            answers.append(timed(stroke, self.idle("touch-up")))
            neighbours.append(answers[-1] + timed(lambda: None, self.idle("revision")))
            stalls += longest_stall(lambda: None, self.settled)
            self.window.editing.undo()
            until(self.settled)
        report("touch-up, its own frame", answers, 100)
        report("touch-up, five frames each way", neighbours, 2000)
        report("longest stall while frames are updated", [max(stalls)], 50)

    def keyframe_edits(self):
        """A dab on the keyframe between two spans, against labelling those spans."""
        self.visit(SPAN)
        whole = timed(self.window.propagating.fill_between, self.settled)
        self.session.choose(size=self.size[0] // 40, class_id=1)
        times, agreements, project = [], [], self.session.project
        for class_id in (4, 6, 7):
            point = np.mean(self.stroke_in(self.truth[SPAN], class_id), axis=0)
            stroke = partial(self.driver.stroke, point, settle=False)
            times.append(timed(stroke, self.is_fresh))
            until(self.settled)
            now, run = self.session.snapshot, project.fill_between(SPAN)
            again = (now.inferred(each.index, each.result) for each in run.deliveries(Footage(project.source)))
            agreements += [(result.labels == now.labels(result.index)).mean() for result in again]
            self.window.editing.undo()
        report("small keyframe edit, settled", times, round(1000 * whole / 4))
        print(f"{'its agreement with a full run':44}{np.mean(agreements):9.2%}   target 99.5%")

    def is_fresh(self):
        return STATES.index("stale") not in self.session.snapshot.states()

    def scribbles(self):
        self.visit(8 * SPAN)
        self.window.toolbox.pick_up("scribbles")
        fills = []
        for class_id in range(9):
            points = self.stroke_in(self.truth[0], class_id)
            self.session.choose(class_id=class_id)
            fills.append(timed(lambda: self.driver.stroke(*points, settle=False), self.idle("touch-up")))  # noqa: B023
        report("fill from scribbles", fills[1:], 1000)
        until(self.settled)
        stall = longest_stall(lambda: self.window.toolbox.pick_up("superpixels"), self.idle("regions"))
        report("longest stall while finding superpixels", stall, 50)
        self.window.toolbox.pick_up("brush")

    def long_video(self):
        tiny = write_video(
            self.folder / "still.mp4", [np.full((*self.size, 3), 90, np.uint8)] * 60, options={"g": "60"}
        )
        remux(tiny, self.folder / "hour.mp4", repeat=1800)
        self.window.documents.close()
        opening = timed(lambda: self.window.open_path(self.folder / "hour.mp4"), lambda: self.session.shown)
        report(f"first frame of an hour ({self.session.length:,} frames)", [opening], 2000)


def start_up():
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", START_UP], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        return time.perf_counter() - start


def main():
    parts = ["propagation", "moving", "brush", "first_labels", "edits", "scribbles", "long_video"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, metavar="PART", help=", ".join(parts))
    parser.add_argument("--size", default="1920x1080", metavar="WIDTHxHEIGHT")
    arguments = parser.parse_args()
    width, height = map(int, arguments.size.split("x"))
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with TemporaryDirectory() as folder:
        os.environ.update(LABELPROP_DATA=f"{folder}/data", LABELPROP_CACHE=f"{folder}/cache")
        print("95th percentiles")
        report("window up", [start_up() for _ in range(3)], 2000)
        make_application()
        bench = Bench(Path(folder), (height, width))
        for part in arguments.parts:
            getattr(bench, part)()
        bench.driver.close()


if __name__ == "__main__":
    main()
