"""Time touch-ups and scribble fill at 1080p, and the search for cuts.

python -m tests.benchmarks.correction_speed
"""

import os
import tempfile
import threading
import time
from contextlib import contextmanager

import numpy as np

from labelprop_core.media import ArraySource
from labelprop_core.motion.shots import find_cuts
from labelprop_core.paint.scribbles import fill_from_scribbles
from labelprop_core.paint.touchup import touch_up, warm_up
from labelprop_core.scenes import street_scene
from labelprop_training import annotator
from tests.benchmarks.stretches import Stretch


def milliseconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


@contextmanager
def watching_for_stalls():
    """Gives a list of how long another thread, such as the window's, waited to run."""
    waits, done = [], threading.Event()

    def watch():
        while not done.is_set():
            waits.append(milliseconds(done.wait, 0.005) - 5)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield waits
    finally:
        done.set()
        watcher.join()


def report(what, times, target, percentile=95):
    median, high = np.percentile(times, [50, percentile])
    print(f"{what}: median {median:.1f} ms, {percentile}th percentile {high:.1f} ms (target {target})")


def main():
    random = np.random.default_rng(0)
    scene = street_scene(4, (1080, 1920), seed=7, pace=8)
    stretch = Stretch("generated", scene.frames, scene.truth, 3)
    # A car that the keyframe lacks makes for large corrections beside the small ones.
    car = next(each.id for each in scene.classes if each.name == "car")
    results = stretch.propagated({0: stretch.keyframe(0, scene.truth[0] == car)})
    strokes = [
        (
            scene.frames[index],
            results[index],
            annotator.paint(scene.truth[index], [annotator.rough_stroke(region, random)]),
        )
        for index in (1, 2, 3)
        for region in annotator.wrong_regions(results[index].labels, scene.truth[index], 12)
    ]
    scribbled = [
        (picture, annotator.scribbles(truth, random)) for picture, truth in zip(scene.frames, scene.truth, strict=True)
    ]
    warm_up()
    with watching_for_stalls() as waits:
        report("Touch-up", [milliseconds(touch_up, *stroke) for stroke in strokes], 150)
        report("Fill from scribbles", [milliseconds(fill_from_scribbles, *each) for each in scribbled * 2], 1000)
    report("Stall of another thread", waits, 50, percentile=100)

    source = ArraySource(street_scene(60, (360, 480)).frames)
    assert source.fingerprint  # hashed here, so that the search alone is timed
    print(f"Search for cuts: {milliseconds(find_cuts, source) / len(source):.2f} ms a frame (target 1)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["LABELPROP_CACHE"]:
        main()
