"""What one edit costs in a short video and in a long one, each with paint on every tenth frame.

python -m tests.benchmarks.much_paint [--frames 300 3000] [--size 480x360]

Painted frames are keyframes and stroked frames in turn. Only the frames around the edit are propagated; the others
get copies of a keyframe, so that there are as many results to keep track of.
"""

import argparse
import os
import time
import tracemalloc
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from labelprop_core import Project
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.paint import Region
from labelprop_core.scenes import street_scene
from tests.core.project.support import complete

GAP, EDITED = 10, 140


def deliver_all(project, edit, deliveries):
    count = sum(project.deliver(delivery) for delivery in deliveries if delivery)
    project.finish(edit)
    return count


def painted_project(path, frames, size):
    scene = street_scene(2 * GAP + 1, size)
    there_and_back = [abs((index + 2 * GAP) % (4 * GAP) - 2 * GAP) for index in range(frames)]
    project = Project.create(path, ArraySource([scene.frames[place] for place in there_and_back]))
    keyframes = {index: scene.truth[there_and_back[index]] for index in range(0, frames, 2 * GAP)}
    project.import_keyframes(project.prepare_keyframes(keyframes), scene.classes)
    class_id = int(scene.truth[GAP][-5, size[1] // 2])
    for index in range(GAP, frames, 2 * GAP):
        project.paint(index, Region(size[0] - 6, size[1] // 2, np.ones((3, 12), bool)), class_id)
    complete(project, project.propagate())
    run = project.propagate(range(EDITED - 2 * GAP, EDITED + 2 * GAP), redo=True)
    deliver_all(project, run, run.deliveries(Footage(project.source)))
    return project


def edit(project, side):
    """Paint a square on a keyframe, and do all that follows. Returns each part's seconds, and the frames stored."""
    footage, marks = Footage(project.source), [time.perf_counter()]
    correction = project.paint(EDITED, Region(20, 20, np.ones((side, side), bool)), 7)
    project.snapshot().states()
    marks.append(time.perf_counter())
    count = deliver_all(project, correction, chain([correction.effect()], correction.revisions(footage)))
    marks.append(time.perf_counter())
    run = project.update()
    count += deliver_all(project, run, run.deliveries(footage, near=EDITED))
    marks.append(time.perf_counter())
    project.undo()
    return np.diff(marks), count


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--size", default="480x360", metavar="WIDTHxHEIGHT")
    arguments = parser.parse_args()
    width, height = map(int, arguments.size.split("x"))
    print("frames  painted  edit   saved and drawn   revised   labelled again   frames stored   peak memory")
    for frames in arguments.frames:
        with TemporaryDirectory() as folder:
            os.environ["LABELPROP_DATA"] = os.environ["LABELPROP_CACHE"] = folder
            with painted_project(Path(folder) / "clip.labelprop", frames, (height, width)) as project:
                for name, side in (("small", height // 30), ("large", height // 4)):
                    tracemalloc.start()  # this first pass also fills the cache of motion
                    edit(project, side)
                    peak = tracemalloc.get_traced_memory()[1]
                    tracemalloc.stop()
                    (saved, revised, again), count = edit(project, side)
                    print(
                        f"{frames:6}{frames // GAP:9}  {name}{1000 * saved:14.0f} ms{revised:8.2f} s{again:15.2f} s"
                        f"{count:16}{peak >> 20:11} MB"
                    )


if __name__ == "__main__":
    main()
