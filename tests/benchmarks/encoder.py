"""DINOv2's CPU time a frame, and the cosine of its features to transformers', on each clip's first frame.

python -m tests.benchmarks.encoder CLIP [CLIP ...]
"""

import argparse
import time
from pathlib import Path

import numpy as np

from labelprop_core.features.models import DINO, fetch
from labelprop_core.features.patches import PatchFeatures
from labelprop_core.media import open_source
from labelprop_core.motion import Footage
from labelprop_core.neural import load_encoder
from labelprop_core.runtime.control import Control
from tests.models import cosines, float_encoder, transformers_features


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    clips, folder = parser.parse_args().clips, fetch(DINO, Control())
    encoders = {"float": float_encoder(folder), "int8": load_encoder()}
    figures = {name: [] for name in encoders}
    for clip in clips:
        footage = Footage(open_source(clip / "frames"))
        picture, grid = footage.picture(0), PatchFeatures(footage, Control()).size
        expected = transformers_features(folder, picture, grid)
        for name, encoder in encoders.items():
            start = time.thread_time()
            features = encoder.encode(picture, grid)
            figures[name].append((time.thread_time() - start, cosines(features, expected).mean()))
    for name, rows in figures.items():
        print("| {} | {:.2f} | {:.3f} |".format(name, *np.mean(rows, 0)))


if __name__ == "__main__":
    main()
