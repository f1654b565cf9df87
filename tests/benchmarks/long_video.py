"""One long video through painting, propagating, correcting, reopening and export: time, memory and disk.

python -m tests.benchmarks.long_video [--frames 3000] [--size 1280x720] [--gap 50]
"""

import argparse
import os
import resource
import time
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from labelprop_core import ExportOptions, Project, export, open_source
from labelprop_core.motion import Footage
from labelprop_core.paint import Region
from labelprop_core.scenes import street_scene
from tests.benchmarks.much_paint import deliver_all
from tests.videos import write_video

TURN = 25  # frames, after which the camera drives back


@contextmanager
def measured(name, folder):
    start = time.perf_counter()
    yield
    project, cache, exported = (
        sum(path.stat().st_size for path in folder.glob(pattern) if path.is_file()) / 1e6
        for pattern in ("*.labelprop*", "cache/*", "export/**/*")
    )
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(
        f"{name:12}{seconds:8.1f} s   peak {peak}"
        f" MB   project {project:.0f} MB   cache {cache:.0f} MB   export {exported:.0f} MB",
        flush=True,
    )


def run(folder, frames, size, gap):
    scene, order = street_scene(TURN + 1, size), [TURN - abs(TURN - index % (2 * TURN)) for index in range(frames)]
    write_video(video := folder / "drive.mp4", [scene.frames[place] for place in order])
    with open_source(video) as source, Project.create(folder / "drive.labelprop", source) as project:
        footage = Footage(source)
        with measured("Painting", folder):
            keyframes = {index: scene.truth[order[index]] for index in (*range(0, frames, gap), frames - 1)}
            project.import_keyframes(project.prepare_keyframes(keyframes), scene.classes)
        with measured("Propagating", folder):
            first = project.propagate()
            deliver_all(project, first, first.deliveries(footage))
        with measured("Correcting", folder):
            index = frames // 2 // gap * gap + gap // 2
            correction = project.paint(index, Region(size[0] - 40, 100, np.ones((5, 80), bool)), scene.classes[0].id)
            deliver_all(project, correction, chain([correction.effect()], correction.revisions(footage)))
            update = project.update()
            deliver_all(project, update, update.deliveries(footage, near=index))
    with measured("Reopening", folder):
        source = open_source(video)
        project = Project.open(folder / "drive.labelprop", source)
        project.snapshot().states()
    with source, project, measured("Exporting", folder):
        assert export(project.snapshot(), folder / "export", "png", ExportOptions()) == frames


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=3000)
    parser.add_argument("--size", default="1280x720", metavar="WIDTHxHEIGHT")
    parser.add_argument("--gap", type=int, default=50, help="frames from one keyframe to the next")
    arguments = parser.parse_args()
    width, height = map(int, arguments.size.split("x"))
    with TemporaryDirectory() as folder:
        os.environ.update(LABELPROP_DATA=f"{folder}/data", LABELPROP_CACHE=f"{folder}/cache")
        run(Path(folder), arguments.frames, (height, width), arguments.gap)


if __name__ == "__main__":
    main()
