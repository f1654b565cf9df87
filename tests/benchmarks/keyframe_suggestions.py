"""Compare suggested keyframes with as many evenly spaced ones. The true masks stand in for the annotator.

python -m tests.benchmarks.keyframe_suggestions CLIP [CLIP ...] [--full]

Each clip starts with its two ends as keyframes. A figure is the number of wrong pixels with suggested keyframes over
that with even spacing, so the target is a mean below 1.
"""

import argparse
from functools import cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from labelprop_core.motion.footage import fit_within
from labelprop_core.review import suggest_keyframe
from tests.benchmarks.stretches import Stretch


def reduced(clip):
    size, stride = fit_within(clip.truth[0].shape, 45_000)[::-1], 2
    frames = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in clip.frames[::stride]]
    truth = [cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT) for mask in clip.truth[::stride]]
    return Stretch(clip.name, frames, truth, clip.gap // stride)


def span_errors(clip, first, last):
    """The expected error and the count of wrong pixels of each frame between two keyframes."""
    results = clip.propagated(
        {index: clip.keyframe(index) for index in (first, last)}, only=range(first + 1, last)
    ).values()
    return {result.index: (result.expected_error, clip.wrong(result)) for result in results}


def ratios(clip, most):
    between = cache(lambda first, last: span_errors(clip, first, last))

    def errors(keyframes):
        return {index: pair for ends in pairwise(sorted(keyframes)) for index, pair in between(*ends).items()}

    suggested = [0, len(clip.frames) - 1]
    for count in range(3, most + 3):
        suggested.append(suggest_keyframe({index: expected for index, (expected, _) in errors(suggested).items()}))
        even = np.linspace(0, len(clip.frames) - 1, count).round().astype(int).tolist()
        ours, theirs = (sum(wrong for _, wrong in errors(keyframes).values()) for keyframes in (suggested, even))
        yield ours / theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--added", type=int, default=4, help="how many keyframes to add")
    parser.add_argument("--full", action="store_true", help="use every frame at full size, which takes minutes")
    arguments = parser.parse_args()
    print(f"{'keyframes added':16}" + "".join(f"{count + 1:7}" for count in range(arguments.added)))
    rows = []
    for clip in map(Stretch.read, arguments.clips):
        rows.append(list(ratios(clip if arguments.full else reduced(clip), arguments.added)))
        print(f"{clip.name:16}" + "".join(f"{ratio:7.3f}" for ratio in rows[-1]), flush=True)
    print(
        f"{'mean':16}" + "".join(f"{ratio:7.3f}" for ratio in np.mean(rows, axis=0)) + f"   overall {np.mean(rows):.3f}"
    )


if __name__ == "__main__":
    main()
