"""Opening, stepping and jumping in 1080p H.264, and memory against the length of the video.

python -m tests.benchmarks.sources
"""

import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import psutil

from labelprop_core import open_source
from labelprop_core.scenes import street_scene
from tests.videos import remux, write_video

HOUR = 30 * 3600


def street_video(path, size, group, count):
    """A slow pan over a generated street, with a key frame every `group` frames."""
    still = cv2.resize(
        street_scene(1, (540, 1060)).frames[0], (size[1] + count, size[0]), interpolation=cv2.INTER_CUBIC
    )
    options = {"crf": "23", "x264-params": f"keyint={group}:scenecut=0"}
    return write_video(path, (still[:, shift : shift + size[1]] for shift in range(count)), options=options)


def read_times(source, frames):
    times = []
    for index in frames:
        start = time.perf_counter()
        source[index]
        times.append(1000 * (time.perf_counter() - start))
    return np.percentile(times, 95)


def stepping(path, title):
    random = np.random.default_rng(0)
    for what, frames, target in (
        ("step forward", range(500, 650), 30),
        ("step back", range(650, 500, -1), 30),
        ("random jump", random.integers(0, 2500, 20), 300),
    ):
        with open_source(path) as source:
            print(f"{title}: {what:13}{read_times(source, frames):7.0f} ms at the 95th percentile (target {target})")


def opening(path):
    start = time.perf_counter()
    with open_source(path) as source:
        source[0]
        seconds = time.perf_counter() - start
        about = f"{path.suffix}, {len(source):,} frames, {path.stat().st_size >> 20} MB"
    print(f"first frame of an hour ({about}): {seconds:.2f} s (target 2)")


def memory(path):
    process, used = psutil.Process(), {}
    with open_source(path) as source:
        for index in range(10_000):
            source[index]
            if index + 1 in (200, 10_000):
                used[index + 1] = process.memory_info().rss >> 20
    print(f"process memory at 480x360: {used[200]} MB after 200 frames, {used[10_000]} MB after 10,000 (target: level)")


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["LABELPROP_CACHE"] = str(folder / "cache")
        memory(remux(street_video(folder / "small.mp4", (360, 480), 50, 50), folder / "long.mp4", repeat=200))
        for group in (30, 250):  # a camera's, and x264's default
            piece = street_video(folder / f"{group}.mp4", (1080, 1920), group, group)
            stepping(remux(piece, folder / "clip.mp4", repeat=2500 // group + 1), f"groups of {group:3}")
        for suffix in (".mp4", ".mkv"):
            opening(hour := remux(folder / "30.mp4", folder / f"hour{suffix}", repeat=HOUR // 30))
            hour.unlink()


if __name__ == "__main__":
    main()
