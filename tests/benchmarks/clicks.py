"""Click to select: how fast a click answers at 1080p, and how many clicks an object takes.

    python -m tests.benchmarks.clicks [CLIP ...]

Each CLIP is a folder with `frames/`, `labels/` and `clip.json`.
"""

import argparse
import time
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from labelprop_core.labels.arrays import VOID
from labelprop_core.neural import Click, Selector
from labelprop_core.scenes import street_scene
from tests.benchmarks.stretches import Stretch

GOAL, MOST_CLICKS = 0.85, 20


def latency(selector):
    picture = cv2.resize(street_scene(2).frames[0], (1920, 1080))
    start = time.perf_counter()
    embedding = selector.embed(picture, "1080p")
    print(f"Embedding, once a frame in the background: {time.perf_counter() - start:.1f} s")
    times = []
    for points in np.random.default_rng(0).random((10, 4, 2)) * embedding.size:
        for count in range(1, 5):
            start = time.perf_counter()
            selector.select(embedding, [Click(*point) for point in points[:count]])
            times.append(time.perf_counter() - start)
    print(f"A click, 95th percentile: {1000 * np.percentile(times, 95):.0f} ms (target 200)")
    start = time.perf_counter()
    selector.segments(embedding)
    print(f"The whole frame's segments: {time.perf_counter() - start:.1f} s")


def clicks_needed(selector, embedding, wanted, scored):
    """Each click goes to the middle of the deepest error. An object that never gets there counts as MOST_CLICKS."""
    clicks, mask = [], np.zeros_like(wanted)
    while len(clicks) < MOST_CLICKS and (mask & wanted).sum() < GOAL * (mask & scored | wanted).sum():
        errors = wanted & ~mask, mask & scored & ~wanted
        depths = np.array([distance_transform_edt(np.pad(error, 1))[1:-1, 1:-1] for error in errors])
        surplus, row, column = np.unravel_index(depths.argmax(), depths.shape)
        clicks.append(Click(row + 0.5, column + 0.5, not surplus))
        mask = selector.select(embedding, clicks).whole(embedding.size)
    return len(clicks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", type=Path)
    parser.add_argument("--frames", type=int, default=3, help="evenly spread frames of each clip")
    parser.add_argument("--segments", action="store_true", help="score the one-click segments instead")
    arguments, selector = parser.parse_args(), Selector()
    if not arguments.clips:
        latency(selector)
    counts = []
    for clip in map(Stretch.read, arguments.clips):
        for index in ((np.arange(arguments.frames) + 0.5) / arguments.frames * len(clip.frames)).astype(int):
            truth, embedding = clip.truth[index], selector.embed(clip.frames[index], (clip.name, index))
            scored = truth != VOID
            if arguments.segments:
                ids = selector.segments(embedding).ids
                votes = np.zeros((ids.max() + 1, truth[scored].max() + 1))
                np.add.at(votes, (ids[scored], truth[scored]), 1)
                print(f"{clip.name} {index}: {len(votes)} segments get {votes.max(1).sum() / votes.sum():.1%} right")
                continue
            for class_id in np.setdiff1d(truth, [0, VOID]):
                counts.append(clicks_needed(selector, embedding, truth == class_id, scored))
                print(f"{clip.name} {index}, object {class_id}: {counts[-1]} clicks", flush=True)
    if counts:
        mean, median = np.mean(counts), np.median(counts)
        print(f"Clicks to {GOAL:.0%} IoU over {len(counts)} objects: mean {mean:.1f}, median {median:g}")


if __name__ == "__main__":
    main()
