"""How good drafts are without any paint, and what learning a labeller costs.

python -m tests.benchmarks.drafts learn CLIP OTHER [--learn-from 0 15 30] [--label 40 50] [--out FILE]
python -m tests.benchmarks.drafts patches CLIP [CLIP ...]
python -m tests.benchmarks.drafts cost CLIP
"""

import argparse
import resource
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from labelprop_core import VOID, propagate
from labelprop_core.evaluation import Tally
from labelprop_core.labellers.learning import MOST_FRAMES, LabelledFrame, learn
from labelprop_training.clips import Clip

WRONG = 0.15


def learnt_from(clip, indices):
    return learn([LabelledFrame(clip.source, index, partial(clip.truth, index)) for index in indices], [])


def summary(results, truth):
    tally = Tally()
    for result in results:
        tally.add(truth[result.index], result)
    scores = tally.scores()
    return (
        f"pixels right {scores.global_accuracy:.1f}, mean IoU {scores.mean_iou:.1f}, "
        f"calibration error {scores.calibration_error:.1f}"
    )


def label_another(arguments):
    taught, other = map(Clip.open, arguments.clips)
    labeller = learnt_from(taught, arguments.learn_from or range(len(taught.source)))
    if arguments.out:
        labeller.save(arguments.out)
    first, last = arguments.label or (0, len(other.source) - 1)
    frames = range(first, last + 1)
    results = propagate([other.source[index] for index in frames], labeller=labeller, cuts=())
    print(f"{taught.name} to {other.name}: {summary(results, list(map(other.truth, frames)))}")


def with_wrong_patches(random, truth):
    draft, scored = truth.copy(), truth != VOID
    while (draft != truth)[scored].mean() < WRONG:
        centre, axes = random.random(2) * truth.shape[::-1], random.uniform(0.05, 0.25, 2) * len(truth)
        class_id = int(random.choice(np.unique(truth[scored])))
        cv2.ellipse(draft, (tuple(centre), tuple(axes), random.uniform(0, 180)), class_id, -1)
    return draft


def mend_patches(arguments):
    for clip in map(Clip.open, arguments.clips):
        random, truth = np.random.default_rng(0), [clip.truth(index) for index in range(len(clip.source))]
        drafts = {index: with_wrong_patches(random, labels) for index, labels in enumerate(truth)}
        results = list(propagate(clip.source, drafts=drafts, cuts=()))
        before, after = (
            sum(np.count_nonzero((labels != truth[index]) & (truth[index] != VOID)) for index, labels in each)
            for each in (drafts.items(), ((result.index, result.labels) for result in results))
        )
        print(f"{clip.name}: {100 * (1 - after / before):.0f}% fewer wrong pixels; {summary(results, truth)}")


def cost(arguments):
    """A short clip's frames are taken several times. Each is encoded anew, so the cost is that of distinct ones."""
    clip, start = Clip.open(arguments.clips[0]), time.perf_counter()
    learnt_from(clip, np.linspace(0, len(clip.source) - 1, MOST_FRAMES, dtype=int).tolist())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{MOST_FRAMES} frames: {time.perf_counter() - start:.0f} s, {peak} MB")


def main():
    jobs = {"learn": label_another, "patches": mend_patches, "cost": cost}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--learn-from", nargs="+", type=int, metavar="FRAME")
    parser.add_argument("--label", nargs=2, type=int, metavar=("FIRST", "LAST"))
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    jobs[arguments.job](arguments)


if __name__ == "__main__":
    main()
