"""Exporting a 1080p project in every format, and reading the result back as keyframes.

python -m tests.benchmarks.exchange
"""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from labelprop_core.formats import FORMATS, ExportOptions, export, read_keyframes
from labelprop_core.media import ArraySource
from labelprop_core.project import Project
from labelprop_core.scenes import street_scene

FRAMES = 100
SIZE = (1080, 1920)


def rate(work):
    start, cpu = time.perf_counter(), time.process_time()
    work()
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    return f"{FRAMES / wall:6.0f} frames/s, {1000 * cpu / FRAMES:4.0f} ms of CPU a frame"


def read_all(out, source):
    with read_keyframes(out, source) as masks:
        for index in masks:
            masks[index]


def main():
    scene = street_scene(1, SIZE)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LABELPROP_DATA"] = scratch
        source, out = ArraySource(scene.frames * FRAMES), Path(scratch, "out")
        with Project.create(Path(scratch, "street.labelprop"), source) as project:
            masks = ((index, np.roll(scene.truth[0], index, axis=1)) for index in range(FRAMES))
            project.import_keyframes(project.prepare_keyframes(masks), scene.classes)
            for name in FORMATS:
                written = rate(partial(export, project.snapshot(), out / name, name, ExportOptions(images=False)))
                print(f"export {name:11}{written}" + " (target 100 frames/s)" * (name == "png"))
                if name != "mp4":
                    print(f"import {name:11}{rate(partial(read_all, out / name, source))}")


if __name__ == "__main__":
    main()
