"""Measure the papers' methods with an empty cache: accuracy, speed, and the wait after cancelling.

python -m tests.benchmarks.papers CLIP [--methods NAME ...]

The accuracy targets are for the 11-class CamVid drive with a keyframe every 25 frames.
"""

import argparse
import os
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Timer
from unittest import mock

from labelprop_core import Cancelled, propagate
from labelprop_core.evaluation import Tally
from labelprop_core.runtime.control import Control
from tests.benchmarks.stretches import Stretch

LEAST_MEAN_IOU = {"flow": 77, "patch": 79, "regions": 70}


@contextmanager
def empty_cache():
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, LABELPROP_CACHE=folder):
        yield


def wait_after_cancelling(clip, keyframes, method, delay):
    control = Control()
    timer = Timer(delay, control.cancel.set)
    with empty_cache(), suppress(Cancelled):
        start = time.perf_counter()
        timer.start()
        try:
            list(propagate(clip.frames, keyframes, method=method, cuts=(), control=control))
        finally:
            wait = time.perf_counter() - start - delay
            timer.cancel()
    return max(wait, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--methods", nargs="+", default=["flow", "patch", "regions", "guided"])
    arguments = parser.parse_args()
    clip = Stretch.read(arguments.clip)
    keyframes = {index: clip.keyframe(index) for index in range(0, len(clip.frames), clip.gap)}
    for method in arguments.methods:
        list(propagate(clip.frames[:3], {0: keyframes[0], 2: keyframes[0]}, method=method))  # compiles the kernels
        with empty_cache():
            start, cpu_start = time.perf_counter(), time.process_time()
            results = [r for r in propagate(clip.frames, keyframes, method=method, cuts=()) if r.index not in keyframes]
            seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        tally = Tally()
        for result in results:
            tally.add(clip.truth[result.index], result)
        wait = max(wait_after_cancelling(clip, keyframes, method, delay) for delay in (0.3, 0.9))
        print(
            f"{method:10} mean IoU {tally.scores().mean_iou:.1f} (target {LEAST_MEAN_IOU.get(method, '-')})"
            f"  {len(results) / seconds:.1f} frames/s (target 1)  {cpu_seconds / len(results):.2f} CPU s/frame"
            f"  cancels in {wait:.2f} s (target 0.5)",
            flush=True,
        )


if __name__ == "__main__":
    main()
