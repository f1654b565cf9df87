"""Fit every shipped network, and write it where LabelProp loads it."""

import sys
from argparse import ArgumentParser
from pathlib import Path

import torch

from labelprop_core.features.network import load_networks, save_networks, weights_path
from labelprop_core.runtime import cache
from labelprop_core.runtime.parallel import one_blas_thread

from . import signatures
from .clips import find_clips
from .examples import all_examples, panoramas
from .keyframe_stages import fit_stages
from .stroke_stages import fit_stroke_stages
from .touch_ups import fit_touch_ups

WEIGHTS = "fused", "deep", "touch_up", "strokes"  # each is fitted on the results of those before it
FOR_SCORING_ONLY = "school", "traffic"
_CACHE_BYTES = 30 << 30  # so that the examples' motion is computed once


def main(words: list[str]) -> None:
    parser = ArgumentParser("python -m labelprop_training", description=__doc__)
    parser.add_argument(
        "--clips", type=Path, help="a folder of clips with true masks; without it, generated scenes only"
    )
    parser.add_argument("--leave-out", nargs="*", default=[], metavar="CLIP", help="further clips to keep for scoring")
    parser.add_argument("--only", nargs="+", choices=WEIGHTS, default=WEIGHTS, help="fit these, and keep the others")
    parser.add_argument("--scenes", type=int, default=50, help="how many scenes to generate")
    parser.add_argument("--excerpts", type=int, default=10, help="how many stretches to take of each clip")
    parser.add_argument("--steps", type=int, default=24_000, help="the most training steps in one round")
    parser.add_argument("--rounds", type=int, default=3, help="of simulated strokes")
    parser.add_argument("--out", type=Path, help="a folder to write to, in place of the shipped weights")
    arguments = parser.parse_args(words)

    clips = find_clips(arguments.clips) if arguments.clips else []
    if unknown := set(arguments.leave_out) - {clip.name for clip in clips}:
        parser.error(f"there is no clip called {', '.join(sorted(unknown))}")
    clips = [clip for clip in clips if clip.name not in (*FOR_SCORING_ONLY, *arguments.leave_out)]
    examples, steps = all_examples(clips, arguments.scenes, arguments.excerpts), arguments.steps
    # Pretrained features behave otherwise on generated scenes, so those must not outweigh real footage.
    mostly_real = [example for number, example in enumerate(examples) if example.is_real or number % 3 == 0]
    turning = (each for clip in clips if clip.background is None for each in panoramas(clip, arguments.excerpts // 2))
    torch.set_num_threads(1)
    cache.LIMIT_BYTES = _CACHE_BYTES

    fitted = {name: load_networks(weights_path(name)) for name in WEIGHTS if name not in arguments.only}
    fits = {
        "fused": lambda: fit_stages(examples, False, steps),
        "deep": lambda: fit_stages(mostly_real, True, steps * 2 // 3, fitted["fused"]),
        "touch_up": lambda: {"touch_up": fit_touch_ups(mostly_real[::2], fitted["fused"], steps // 4)},
        "strokes": lambda: fit_stroke_stages([*mostly_real, *turning], fitted, arguments.rounds, steps // 2),
    }
    with one_blas_thread():
        for name in filter(arguments.only.__contains__, WEIGHTS):
            fitted[name] = fits[name]()
            save_networks(arguments.out / f"{name}.npz" if arguments.out else weights_path(name), fitted[name])
            load_networks.cache_clear()
    if not arguments.out and "strokes" in arguments.only:
        signatures.record()


if __name__ == "__main__":
    main(sys.argv[1:])
