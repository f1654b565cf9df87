"""How the time and memory of `labelprop propagate` grow, on a generated street.

python -m tests.benchmarks.scaling [again | pixels | classes | objects | memory | compiling ...]
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import psutil

from labelprop_core import propagate
from labelprop_core.scenes import street_scene
from labelprop_core.scenes.render import Card, draw_scene, textured
from labelprop_core.scenes.street import walker
from tests.benchmarks.clips import propagate_command, seconds_of
from tests.benchmarks.papers import empty_cache
from tests.videos import write_video

SMALL = 360, 480


def street(scratch, count, size):
    """A video that drives forth and back, and its two end keyframes."""
    scene = street_scene(26, min(size, (720, 960)))
    order = [25 - abs(25 - index % 50) for index in range(count)]
    frames = [cv2.resize(frame, size[::-1]) for frame in scene.frames]
    path = scratch / f"{count}-{size[0]}.mp4"
    write_video(path, [frames[index] for index in order])
    ends = {key: scene.truth[order[key]] for key in (0, count - 1)}
    return path, {key: cv2.resize(ends[key], size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) for key in ends}


def again(scratch):
    video, keyframes = street(scratch, 26, SMALL)
    edited = {**keyframes, 0: cv2.circle(keyframes[0].copy(), (200, 300), 20, 3, -1)}
    first, second = (seconds_of(*propagate_command(video, keys, scratch)) for keys in (keyframes, edited))
    print(
        f"Again after an edit, whole process: {first:.2f} s, then {second:.2f} s: {first / second:.2f} times (target 2)"
    )
    times = []
    for runs in ([keyframes], [keyframes, edited]):  # the first loads the kernels
        with empty_cache():
            for keys in runs:
                start = time.perf_counter()
                list(propagate(video, keys))
                times.append(time.perf_counter() - start)
    print(f"The same in a running program: {times[1]:.2f} s, then {times[2]:.2f} s: {times[1] / times[2]:.2f} times")


def pixels(scratch):
    for size in (SMALL, (720, 960), (1080, 1920), (2160, 3840)):
        seconds = seconds_of(*propagate_command(*street(scratch, 26, size), scratch)) / 24
        print(f"{size[1]}x{size[0]}: {seconds:.2f} s a frame, {seconds / np.prod(size) * 1e6:.2f} s a megapixel")


def classes(scratch):
    """The same borders, with more and more names for the regions between them."""
    video, keyframes = street(scratch, 26, SMALL)
    rows, columns = np.ogrid[: SMALL[0], : SMALL[1]]
    tiles = rows // 45 * 8 + columns // 60
    _, regions = np.unique([labels * 64 + tiles for labels in keyframes.values()], return_inverse=True)
    for count in (10, 100):
        keys = dict(zip(keyframes, (regions % count).astype(np.uint16), strict=True))
        seconds = seconds_of(*propagate_command(video, keys, Path(tempfile.mkdtemp(dir=scratch))))
        print(f"{len(np.unique(list(keys.values())))} classes: {seconds:.2f} s")


def objects(_):
    """The same pictures and classes, divided among more and more objects."""
    frames, classes, numbers = parade(26, SMALL)
    keyframes, seconds = {key: classes[key] for key in (0, 25)}, {}
    for count in (10, 10, 100):  # the first loads the kernels
        # With ten objects, each is a whole row, so the pixels to divide stay the same.
        given = {key: -(-numbers[key].astype(int) * count // 100) for key in keyframes}
        with empty_cache():
            start = time.process_time()
            results = list(propagate(frames, keyframes, objects=given, cuts=[]))
            seconds[count] = time.process_time() - start
        in_view = min(len(np.unique(result.objects)) - 1 for result in results)
        print(f"{in_view} objects in view on every frame: {seconds[count]:.2f} s of processor time")
    print(f"100 objects take {seconds[100] / seconds[10]:.2f} times as long as 10 (target 1.5)")


def parade(count, size):
    """The frames, classes and objects of ten rows of ten people, each row at its own speed."""
    random, (height, width) = np.random.default_rng(0), size
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    cards = [Card(0, textured(random, size, (120, 120, 120), 6), lambda _: square * (width, height))]
    for number, (row, column) in enumerate(np.ndindex(10, 10), 1):
        corners = (square * (0.3, 0.9) + (column + 1, row)) * (width / 12, height / 10)
        step = np.array([(row - 4.5) / 4, 0])
        cards.append(Card(1, walker(random), lambda frame, at=corners, by=step: at + frame * by, number=number))
    scene = draw_scene(cards, count, size, [])
    return scene.frames, scene.truth, scene.objects


def memory(scratch, runs=((SMALL, 150), (SMALL, 1500), ((1080, 1920), 150), ((1080, 1920), 1500))):
    for size, between in runs:
        command, environment = propagate_command(*street(scratch, between + 2, size), scratch)
        start, peak = time.perf_counter(), 0
        with psutil.Popen(command, env=environment, stderr=subprocess.DEVNULL) as child:
            while child.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, child.memory_info().rss)
                time.sleep(0.05)
        assert (scratch / "out" / "labels").is_dir()
        target = 700 if size == SMALL else 1500
        seconds = time.perf_counter() - start
        print(
            f"{size[1]}x{size[0]}, {between} frames: {peak / 1e6:.0f} MB (target {target}), {seconds:.0f} s", flush=True
        )


def compiling(scratch):
    command, environment = propagate_command(*street(scratch, 3, SMALL), scratch)
    print(f"First use: {seconds_of(command, environment | {'NUMBA_CACHE_DIR': str(scratch)}):.1f} s (target 20)")


if __name__ == "__main__":
    for study in (again, pixels, classes, objects, memory, compiling):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder:
                study(Path(folder))
