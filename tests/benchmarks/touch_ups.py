"""Measure what strokes in a frame's five largest wrong regions repair there and nearby, and what a new class picks up.

python -m tests.benchmarks.touch_ups CLIP [CLIP ...]

`repaired` and `neighbours` are the net fall in wrong pixels, in per cent of the regions' area: on the frame,
and on average over five frames each way. `said` and `right` are the confidence and the
accuracy of the pixels that changed class there. For a new object, the keyframes lack its class, and the middle
frame gets one rough stroke; its IoU is given on that frame and on the others.
"""

import argparse
from pathlib import Path

import numpy as np

from labelprop_core.evaluation import Tally
from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_training import annotator
from tests.benchmarks.stretches import Stretch


def corrected(stretch, results, index, strokes):
    keyframes = {key: results[key].labels for key in (0, len(results) - 1)}
    return stretch.propagated(keyframes, {index: strokes})


def repairs(stretch, results, index, style):
    random, truth = np.random.default_rng(0), stretch.truth[index]
    regions = annotator.wrong_regions(results[index].labels, truth, 5)
    strokes = annotator.paint(truth, [style(region, random) for region in regions])
    after = corrected(stretch, results, index, strokes)
    saved = {i: 100 * (stretch.wrong(results[i]) - stretch.wrong(after[i])) / np.sum(regions) for i in results}
    near = [saved[i] for i in range(1, len(results) - 1) if 0 < abs(i - index) <= 5]
    flipped = (after[index].labels != results[index].labels) & (strokes == UNTOUCHED) & (truth != VOID)
    said, right = after[index].confidence[flipped], (after[index].labels == truth)[flipped]
    return saved[index], np.mean(near), *(100 * each.sum() / max(len(each), 1) for each in (said, right))


def new_object(stretch):
    """For the clips that have one class on a background of 0."""
    last, empty = len(stretch.frames) - 1, np.zeros_like(stretch.truth[0])
    truth = stretch.truth[last // 2]
    stroke = annotator.rough_stroke(annotator.largest_regions(truth, truth == 1, 1)[0], np.random.default_rng(0), 0.9)
    after = corrected(stretch, stretch.propagated({0: empty, last: empty}), last // 2, annotator.paint(truth, [stroke]))
    there, elsewhere = Tally(), Tally()
    for index in range(1, last):
        (there if index == last // 2 else elsewhere).add(stretch.truth[index], after[index].labels)
    return there.scores().iou[1], elsewhere.scores().iou[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--span", type=int, default=1, help="which span to use, counted from 0")
    arguments = parser.parse_args()
    print(f"{'clip':16}{'strokes':16}{'repaired':>11}{'neighbours':>11}{'said':>11}{'right':>11}")
    for clip in map(Stretch.read, arguments.clips):
        stretch = clip.part(arguments.span * clip.gap, clip.gap + 1)
        results = stretch.propagated({index: stretch.keyframe(index) for index in (0, clip.gap)})
        for style in (annotator.careful_stroke, annotator.rough_stroke):
            figures = np.mean([repairs(stretch, results, clip.gap * third // 3, style) for third in (1, 2)], axis=0)
            print(f"{clip.name:16}{style.__name__:16}" + "".join(f"{each:11.1f}" for each in figures), flush=True)
        if stretch.keyframe(clip.gap // 2).max() == 1:
            print(f"{clip.name:16}new object: IoU {'{:.1f} and {:.1f}'.format(*new_object(stretch))}", flush=True)


if __name__ == "__main__":
    main()
