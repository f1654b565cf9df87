"""Opening, painting, saving, importing and exporting, through the API and the command, on small and large inputs.

python -m tests.benchmarks.large [INPUT ...] [--cpu-time] [--no-commands]

Every frame is labelled, but by copying a keyframe: `scaling` times the methods. Of the long input, the API exports and
imports every fifth frame, and the commands all of them.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import psutil

from labelprop_core import UNTOUCHED, Project, export, open_source, read_keyframes
from labelprop_core.formats import FORMATS, ExportOptions
from labelprop_core.labels.arrays import ids_in
from labelprop_core.labels.classes import default_classes
from labelprop_core.paint import Superpixels, brush, connected_region, flood_fill, polygon
from labelprop_core.paint.scribbles import fill_from_scribbles
from labelprop_core.scenes import street_scene
from tests.core.project.support import worked
from tests.videos import remux, write_video

# Frames, their size, and classes.
INPUTS = {
    "small": (50, (360, 480), 10),
    "4K": (4, (2160, 3840), 10),
    "long": (10_000, (24, 32), 10),
    "classes": (4, (1080, 1920), 200),
}
GAP = 25
REPEATS = 5
MOST_EXCHANGED = 2000
EXTRAS = "--images --confidence --probabilities"


class Table:
    """The median time of each row's work on each input."""

    def __init__(self, clock):
        self._clock, self._times = clock, defaultdict(lambda: defaultdict(list))
        self.column = None

    @contextmanager
    def timing(self, row):
        start = self._clock()
        yield
        self._times[row][self.column].append(1000 * (self._clock() - start))

    def timed(self, row, function, *arguments):
        with self.timing(row):
            return function(*arguments)

    def show(self, columns):
        frames, sizes, classes = zip(*map(INPUTS.get, columns), strict=True)
        rows = {
            "Milliseconds": columns,
            "Frames": [f"{count:,}" for count in frames],
            "Frames in each export and import": [f"{len(exchanged(count)):,}" for count in frames],
            "Size": [f"{width}x{height}" for height, width in sizes],
            "Classes": classes,
        } | {row: [f"{median(times[name]):,.0f}" for name in columns] for row, times in self._times.items()}
        for row, cells in rows.items():
            print(f"{row:40}" + "".join(f"{cell:>11}" for cell in cells))


def cpu_time():
    """Commands that have ended count too."""
    times = psutil.Process().cpu_times()
    return time.process_time() + times.children_user + times.children_system


def exchanged(frames):
    return range(0, frames, max(1, frames // MOST_EXCHANGED))


def street(size, classes):
    """A picture and its labels. To have many classes, the street's own are divided along a grid."""
    scene = street_scene(1, (360, 640))
    picture = cv2.resize(scene.frames[0], size[::-1], interpolation=cv2.INTER_CUBIC)
    labels = cv2.resize(scene.truth[0], size[::-1], interpolation=cv2.INTER_NEAREST)
    if classes > len(scene.classes):
        rows, columns = np.indices(size)
        labels = labels * 37 + rows * 12 // size[0] * 20 + columns * 20 // size[1]
    return picture, (labels % classes).astype(np.uint16)


def write_sources(folder, frames, picture):
    """The same number of frames as a video and as a folder."""
    piece = write_video(folder / "piece.mp4", [picture] * min(frames, 50), options={"preset": "ultrafast"})
    remux(piece, folder / "clip.mp4", repeat=max(1, frames // 50))
    write_copies(folder / "frames", range(frames), ".jpg", cv2.imencode(".jpg", picture)[1].tobytes())


def write_copies(folder, frames, suffix, content):
    folder.mkdir()
    for index in frames:
        (folder / f"{index:05}{suffix}").write_bytes(content)


def as_labelme(labels):
    shapes = [
        {"label": f"class {class_id}", "points": cv2.approxPolyDP(outline, 1, True)[:, 0].tolist()}
        for class_id in ids_in(labels)
        for outline in cv2.findContours(np.uint8(labels == class_id), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    return json.dumps({"shapes": [shape for shape in shapes if len(shape["points"]) > 2]}).encode()


def scribbles_on(labels):
    """Thin lines across the frame."""
    strokes, spacing = np.full_like(labels, UNTOUCHED), max(2, len(labels) // 24)
    strokes[spacing // 2 :: spacing] = labels[spacing // 2 :: spacing]
    return strokes


def opening(table, folder):
    for row, name in (("Open a folder of images", "frames"), ("Open a video", "clip.mp4")):
        with table.timing(row), open_source(folder / name) as source:
            assert source.fingerprint


def tools(table, picture, labels):
    size, random = labels.shape, np.random.default_rng(0)
    pieces = table.timed("Superpixels (in the background)", Superpixels, picture)
    for point in random.random((REPEATS, 2)) * size:
        dab = table.timed("Brush, radius 50, moved 300 pixels", brush, [point, point + 212], 50, size)
        table.timed("Superpixels under the brush", pieces.under, dab)
        table.timed("Lasso of 500 points", polygon, point + random.normal(0, 20, (500, 2)).cumsum(0), size)
        table.timed("Flood fill", flood_fill, picture, point, 20, labels)
        table.timed("Connected region", connected_region, labels, point)
    table.timed("Fill from scribbles (in the background)", fill_from_scribbles, picture, scribbles_on(labels))


def labelling(table, folder, labels, classes):
    source = open_source(folder / "clip.mp4")
    with table.timed("Create a project", Project.create, folder / "first.labelprop", source) as project:
        keyframes = dict.fromkeys(range(0, len(source), GAP), labels)
        with table.timing("Store a keyframe for every 25 frames"):
            project.import_keyframes(project.prepare_keyframes(keyframes), default_classes(range(classes)))
        run = table.timed("Plan a propagation", project.propagate)
        for delivery in worked(run):
            table.timed("Store one result", project.deliver, delivery)
        project.finish(run)
        table.timed("Undo the propagation", project.undo)
        project.redo()
        for point in np.random.default_rng(0).random((REPEATS, 2)) * labels.shape:
            editing(table, project, brush([point, point + 100], 20, labels.shape))
        table.timed("Save under another name", project.save_as, folder / "clip.labelprop")


def editing(table, project, stroke):
    table.timed("Save a stroke on a keyframe", project.paint, 0, stroke, 1)
    table.timed("The timeline's states", project.snapshot().states)
    table.timed("One class's error curve", project.snapshot().error_curve, 1)
    table.timed("Undo a stroke", project.undo)
    table.timed("Save a touch-up stroke", project.paint, 1, stroke, 1)
    table.timed("Read a frame's labels", project.snapshot().labels, 1)
    project.undo()
    table.timed("Merge two classes", project.merge_class, 1, 2)
    project.undo()


def exchange(table, folder):
    with table.timed("Reopen the project", Project.open, folder / "clip.labelprop") as project:
        options = ExportOptions(exchanged(len(project.source)), images=False)
        for name in FORMATS:
            with table.timing(f"Export {name}"):
                export(project.snapshot(), folder / name, name, options)
        for name in [*(name for name in FORMATS if name != "mp4"), "labelme"]:
            with table.timing(f"Import {name}"), read_keyframes(folder / name, project.source) as masks:
                assert len(project.prepare_keyframes(masks)) == len(options.frames)


def commands(table, folder):
    """Whole processes. With a keyframe on every frame, `propagate` only imports and exports."""
    for row, words in {
        "labelprop --help": "--help",
        "labelprop export, one frame": "export clip.labelprop --out one --range 0 0",
        "labelprop export, one with all extras": f"export clip.labelprop --out extras --range 1 1 {EXTRAS}",
        "labelprop export, over an earlier one": "export clip.labelprop --out png",
        "labelprop propagate, png to cvat": "propagate clip.mp4 --keyframes png --out converted --format cvat",
    }.items():
        with table.timing(row):
            subprocess.run(
                [sys.executable, "-m", "labelprop", *words.split()], cwd=folder, check=True, capture_output=True
            )


def measure(table, folder, name, with_commands):
    frames, size, classes = INPUTS[name]
    picture, labels = street(size, classes)
    write_sources(folder, frames, picture)
    write_copies(folder / "labelme", exchanged(frames), ".json", as_labelme(labels))
    table.column = name
    opening(table, folder)
    tools(table, picture, labels)
    labelling(table, folder, labels, classes)
    exchange(table, folder)
    if with_commands:
        commands(table, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="*", default=list(INPUTS), metavar="INPUT", help=", ".join(INPUTS))
    parser.add_argument("--cpu-time", action="store_true", help="add up all threads' time, for a busy machine")
    parser.add_argument("--no-commands", action="store_true", help="time only the API")
    arguments = parser.parse_args()
    table = Table(cpu_time if arguments.cpu_time else time.perf_counter)
    tools(Table(time.perf_counter), *street((360, 480), 10))  # imports, and compiles the kernels
    for name in arguments.inputs:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["LABELPROP_DATA"] = os.environ["LABELPROP_CACHE"] = folder
            measure(table, Path(folder), name, not arguments.no_commands)
    table.show(arguments.inputs)


if __name__ == "__main__":
    main()
