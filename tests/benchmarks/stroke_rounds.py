"""Measure how good a clip is after each round of simulated strokes on its worst frame.

python -m tests.benchmarks.stroke_rounds [--method deep] [--first] CLIP [CLIP ...]
"""

import argparse
from pathlib import Path

import numpy as np

from labelprop_core import UNTOUCHED, VOID, propagate
from labelprop_core.evaluation import Tally
from labelprop_training import annotator
from tests.benchmarks.stretches import Stretch


def rounds(clip, keyframes, method, count):
    random, strokes = np.random.default_rng(0), {}
    labels = dict.fromkeys(range(len(clip.frames)), np.full_like(clip.truth[0], VOID))
    for done in range(count + 1):
        tally = Tally()
        if keyframes or strokes:
            for result in propagate(clip.footage.source, keyframes, strokes=strokes, method=method, cuts=()):
                labels[result.index] = result.labels
                tally.add(clip.truth[result.index], result)
            yield tally.scores()
        index = max(labels, key=lambda each: annotator.harm(labels[each], clip.truth[each]))
        index = index if keyframes or done >= 2 else 0
        truth = clip.truth[index]
        drawn = annotator.corrections(labels[index], truth, 3 if len(np.unique(truth)) <= 2 else 12, random)[0]
        strokes[index] = np.where(drawn, truth, strokes.get(index, np.uint16(UNTOUCHED)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--method", default="fused")
    parser.add_argument("--first", action="store_true", help="start with the first frame painted, and not from blank")
    parser.add_argument("--rounds", type=int, default=6)
    arguments = parser.parse_args()
    for clip in map(Stretch.read, arguments.clips):
        scores = list(
            rounds(clip, {0: clip.keyframe(0)} if arguments.first else {}, arguments.method, arguments.rounds)
        )
        figures = " ".join(f"{each.mean_iou:5.1f}" for each in scores)
        print(f"{clip.name:16}mean IoU {figures}; calibration error {scores[-1].calibration_error:.1f}", flush=True)


if __name__ == "__main__":
    main()
