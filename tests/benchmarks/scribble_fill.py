"""Measure fill from scribbles, with up to three simulated strokes a class.

python -m tests.benchmarks.scribble_fill CLIP [CLIP ...]
"""

import argparse
from pathlib import Path

import numpy as np

from labelprop_core.evaluation import Tally
from labelprop_core.labels.arrays import UNTOUCHED
from labelprop_core.paint.scribbles import fill_from_scribbles
from labelprop_training import annotator
from tests.benchmarks.stretches import Stretch


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    print(f"{'clip':16}{'painted':>9}{'right':>9}{'mean IoU':>9}")
    for clip in map(Stretch.read, parser.parse_args().clips):
        random, tally, painted = np.random.default_rng(0), Tally(), []
        for index in np.linspace(0, len(clip.frames) - 1, 4).astype(int):
            strokes = annotator.scribbles(clip.truth[index], random)
            tally.add(clip.truth[index], fill_from_scribbles(clip.frames[index], strokes))
            painted.append(100 * (strokes != UNTOUCHED).mean())
        scores = tally.scores()
        print(f"{clip.name:16}{np.mean(painted):9.1f}{scores.global_accuracy:9.1f}{scores.mean_iou:9.1f}", flush=True)


if __name__ == "__main__":
    main()
