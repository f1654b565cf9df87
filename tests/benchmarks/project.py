"""What the window's thread pays for painting and for the project, at 1080p and on a long video.

python -m tests.benchmarks.project [--cpu-time]
"""

import os
import sys
import tempfile
import time
import tracemalloc
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.paint import Superpixels, brush, connected_region, flood_fill, polygon
from labelprop_core.project import Project
from labelprop_core.scenes import street_scene
from tests.core.project.support import block, halves, new_project, worked

SIZE = (1080, 1920)
LONG = 10_000
clock = time.thread_time if "--cpu-time" in sys.argv else time.perf_counter
timings = defaultdict(list)


def timed(name, target, function, *arguments):
    start = clock()
    outcome = function(*arguments)
    timings[name, target].append(1000 * (clock() - start))
    return outcome


def tools(picture, labels, random):
    pieces = timed("superpixels (worker)", None, Superpixels, picture)
    for point in random.random((20, 2)) * SIZE:
        dab = timed("brush, radius 50, a move of 300 pixels", 16, brush, [point, point + 212], 50, SIZE)
        timed("superpixels under the brush", 16, pieces.under, dab)
        timed("lasso of 500 points", 50, polygon, point + random.normal(0, 20, (500, 2)).cumsum(0), SIZE)
        timed("flood fill", 50, flood_fill, picture, point, 20, labels)
        timed("connected region", 50, connected_region, labels, point)


def large_frames(folder, random):
    scene = street_scene(7, (540, 960), pace=3)
    frames = [cv2.resize(frame, SIZE[::-1]) for frame in scene.frames]
    truth = [cv2.resize(labels, SIZE[::-1], interpolation=cv2.INTER_NEAREST) for labels in scene.truth]
    tools(frames[0], truth[0], random)
    with Project.create(folder / "large.labelprop", ArraySource(frames)) as project:
        project.import_keyframes(project.prepare_keyframes({0: truth[0], 6: truth[6]}), scene.classes)
        run = project.propagate()
        for delivery in run.deliveries(Footage(project.source)):
            project.deliver(delivery)
        sizes = [result.pixels.size for result in project.snapshot().contents.results.values()]
        print(f"A stored result takes {np.mean(sizes) / 1000:.0f} kB at 1080p")
        for turn, point in enumerate(random.random((40, 2)) * SIZE):
            index, stroke = 1 + turn % 5, brush([point, point + 100], 20, SIZE)
            result = timed("read all of a result", None, project.snapshot().result, index)
            delivery = timed("compress a result (worker)", None, project.propagate(redo=True).pack, result)
            timed("store a result", 50, project.deliver, delivery)
            timed("save a touch-up stroke", 50, project.paint, index, stroke, scene.classes[turn % 3].id)
            timed("read a frame's labels", 30, project.snapshot().labels, index)
            timed("save a keyframe stroke", 50, project.paint, 0, stroke, scene.classes[turn % 3].id)
            timed("undo", 50, project.undo)


def long_video(folder):
    with new_project(folder / "long.labelprop", LONG) as project:
        project.import_keyframes(project.prepare_keyframes(dict.fromkeys(range(0, LONG, 25), halves())))
        for delivery in worked(timed(f"{LONG:,} frames: plan them all", 50, project.propagate)):
            timed(f"{LONG:,} frames: store a result", 50, project.deliver, delivery)
        timed(f"{LONG:,} frames: undo the propagation", None, project.undo)
        project.redo()
        for index in range(0, 500, 25):
            timed(f"{LONG:,} frames: save a stroke", 50, project.paint, index, block(), 3)
            timed(f"{LONG:,} frames: the timeline's states", 50, project.snapshot().states)
            timed(f"{LONG:,} frames: one class's error curve", 50, project.snapshot().error_curve, 1)
    timed(f"{LONG:,} frames: open", 2000, Project.open, project.path, project.source).close()
    tracemalloc.start()
    with Project.open(project.path, project.source):
        print(f"{LONG:,} propagated frames take {tracemalloc.get_traced_memory()[0] / 1e6:.1f} MB of memory")


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LABELPROP_DATA"] = os.environ["LABELPROP_CACHE"] = folder
        large_frames(Path(folder), np.random.default_rng(0))
        long_video(Path(folder))
    print(f"{'95th percentile':48}{'ms':>8}{'target':>8}")
    for (name, target), values in timings.items():
        print(f"{name:48}{np.percentile(values, 95):8.1f}{target or '':>8}")


if __name__ == "__main__":
    main()
