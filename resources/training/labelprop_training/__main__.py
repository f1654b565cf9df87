"""Fit the networks of `fused` or `deep`, and write them where that method loads them."""

import sys
from argparse import ArgumentParser
from pathlib import Path

from labelprop_core.methods.fused.pipeline import fuse
from labelprop_core.methods.fused.stage_classifiers import load_networks, save_networks, weights_path
from labelprop_core.runtime.parallel import one_blas_thread

from .clips import find_clips
from .examples import excerpts, generated_examples
from .rounds import Pipeline, fit


def main(words: list[str]) -> None:
    parser = ArgumentParser("python -m labelprop_training", description=__doc__)
    parser.add_argument("--method", choices=["fused", "deep"], default="fused")
    parser.add_argument(
        "--clips", type=Path, help="a folder of clips with true masks; without it, generated scenes only"
    )
    parser.add_argument("--leave-out", nargs="*", default=[], metavar="CLIP", help="clips to keep for scoring")
    parser.add_argument("--scenes", type=int, default=50, help="how many scenes to generate")
    parser.add_argument("--excerpts", type=int, default=8, help="how many stretches to take of each clip")
    parser.add_argument("--steps", type=int, default=70_000, help="training steps for each network in the last round")
    parser.add_argument("--out", type=Path, help="the .npz file to write, in place of the method's own")
    arguments = parser.parse_args(words)

    clips = find_clips(arguments.clips) if arguments.clips else []
    if unknown := set(arguments.leave_out) - {clip.name for clip in clips}:
        parser.error(f"there is no clip present {', '.join(sorted(unknown))}")
    pipeline: Pipeline = fuse
    start = load_networks(weights_path("fused")) if arguments.method == "deep" else None
    if arguments.method == "deep":
        from labelprop_core.methods.deep import fuse_with_features

        pipeline = fuse_with_features
    examples = list(generated_examples(arguments.scenes))
    for clip in clips:
        if clip.name not in arguments.leave_out:
            examples += excerpts(clip, arguments.excerpts, unchanged=arguments.method == "deep")
    with one_blas_thread():
        networks = fit(examples, pipeline, arguments.steps, print, start)
    save_networks(arguments.out or weights_path(arguments.method), networks)


if __name__ == "__main__":
    main(sys.argv[1:])
