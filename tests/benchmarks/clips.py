"""Score `labelprop propagate` on a folder of clips, beside plain flow warping in the same run.

python -m tests.benchmarks.clips FOLDER [CLIP ...] [--method NAME] [--gap N] [--single] [--span FIRST LAST]

A clip is a folder with `frames/`, `labels/` and a `clip.json` such as {"group": "driving", "gap": 25}. The command is
timed as a whole process with an empty cache, and warping on frames that are already in memory.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from labelprop_core import FrameResult
from labelprop_core.evaluation import Tally
from labelprop_core.labels.arrays import as_labels
from labelprop_core.motion.flow import dis_flow, lifted_grey, pixel_grid, sample
from labelprop_training.clips import as_keyframe, find_clips


def warp(frames, keyframes):
    """Each frame takes the nearest keyframe's labels along chained full-size DIS flow."""
    greys, grid = [lifted_grey(frame) for frame in frames], pixel_grid(frames[0].shape[:2])
    nearest = {index: min(keyframes, key=lambda key: abs(key - index)) for index in range(len(frames))}
    origins, labels = dict.fromkeys(keyframes, grid), {}
    for index in sorted(set(nearest) - set(keyframes), key=lambda index: abs(nearest[index] - index)):
        inner = index + (1 if nearest[index] > index else -1)
        origins[index] = sample(origins[inner], grid + dis_flow(greys[index], greys[inner]))
        labels[index] = sample(keyframes[nearest[index]], origins[index], nearest=True)
    return labels


def propagate_command(source, keyframes, scratch, *options):
    """Write the keyframes, and return the command line and its environment."""
    for folder in ("keys", "out"):
        shutil.rmtree(scratch / folder, ignore_errors=True)
    (scratch / "keys").mkdir()
    for index, labels in keyframes.items():
        Image.fromarray(labels).save(scratch / "keys" / f"{index:05}.png")
    words = ["propagate", source, "--keyframes", scratch / "keys", "--out", scratch / "out", "--confidence", *options]
    return [sys.executable, "-m", "labelprop", *words], os.environ | {"LABELPROP_CACHE": str(scratch / "cache")}


def seconds_of(command, environment):
    start = time.perf_counter()
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def read_result(out, index):
    labels, levels = (np.asarray(Image.open(out / kind / f"{index:05}.png")) for kind in ("labels", "confidence"))
    return FrameResult(index, as_labels(labels, labels.shape, "A result")[None], levels[None])


def measure(clip, arguments, scratch):
    first, last = arguments.span or (0, len(clip.source) - 1)
    gap = arguments.gap or clip.gap
    keys = [0] if arguments.single else list(range(0, last - first + 1, gap))
    count = (gap if arguments.single else keys[-1]) + 1
    keyframes = {key: as_keyframe(clip.truth(first + key)) for key in keys}
    shown = set(np.unique(list(keyframes.values())).tolist()) - {clip.background}
    (scratch / "frames").mkdir()
    for index in range(count):
        (path,) = (clip.folder / "frames").glob(f"{clip.source.name(first + index)}.*")
        shutil.copyfile(path, scratch / "frames" / f"{index:05}{path.suffix}")

    frames = [clip.source[first + index] for index in range(count)]
    start = time.perf_counter()
    warped = warp(frames, keyframes)
    warp_seconds = time.perf_counter() - start
    seconds = seconds_of(*propagate_command(scratch / "frames", keyframes, scratch, "--method", arguments.method))
    ours, theirs = Tally(), Tally()
    for index, labels in warped.items():
        ours.add(clip.truth(first + index), read_result(scratch / "out", index))
        theirs.add(clip.truth(first + index), labels)
    scores = ours.scores(shown)
    figures = [theirs.scores(shown).mean_iou, scores.mean_iou, scores.calibration_error, scores.errors_caught]
    speeds = [len(warped) / warp_seconds, len(warped) / seconds]
    return [f"{figure:.1f}" for figure in figures + speeds] + [f"{warp_seconds / seconds:.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="CLIP", help="clips or groups; by default all")
    parser.add_argument("--method", default="fused")
    parser.add_argument("--gap", type=int, help="frames from one keyframe to the next")
    parser.add_argument("--single", action="store_true", help="give the first keyframe only, and score one gap")
    parser.add_argument("--span", type=int, nargs=2, metavar=("FIRST", "LAST"))
    arguments = parser.parse_args()
    print("| Clip | Warp IoU | IoU | Calibration error | Caught | Warp frames/s | Frames/s | Ratio |")
    for clip in find_clips(arguments.folder):
        if not arguments.names or {clip.name, clip.group} & set(arguments.names):
            with tempfile.TemporaryDirectory() as scratch:
                print("|", " | ".join([clip.name, *measure(clip, arguments, Path(scratch))]), "|", flush=True)


if __name__ == "__main__":
    main()
