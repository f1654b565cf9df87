"""The fitted networks that turn evidence into probabilities. They are the same for every class and clip."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ...features.perceptron import Perceptron, softmax
from ...features.weights import weights_path as weights_path
from ...labels.arrays import Array, Size
from .evidence import CANDIDATES

STAGES = SWEEP, MERGE, REFINE = "sweep", "merge", "refine"


@dataclass(frozen=True, eq=False)
class Hearing:
    """Some pixels of one frame, and the evidence on them."""

    stage: str
    index: int
    size: Size
    pixels: Array  # flat indices
    candidates: Array  # (CANDIDATES, pixels) places in `ids`, or -1
    features: Array  # one column a pixel
    general: Array  # which features describe a class or a frame, and not a pixel
    ids: Array


# Gives the probability of each candidate, and last that of "none of them".
Judge: TypeAlias = Callable[[Hearing], Array]
# By stage. Fitting leaves out the stages that it has not reached, and those are skipped.
Judges: TypeAlias = Mapping[str, Judge]


def judges_from(networks: Mapping[str, Perceptron]) -> Judges:
    def judge(hearing: Hearing) -> Array:
        logits = networks[hearing.stage].logits(hearing.features)
        logits[:CANDIDATES] -= np.float32(1e3) * (hearing.candidates < 0)
        return softmax(logits)

    return dict.fromkeys(networks, judge)


@cache
def load_networks(path: Path) -> dict[str, Perceptron]:
    with np.load(path) as saved:
        return {stage: Perceptron(tuple(saved[f"{stage}_widths"].tolist()), saved[stage]) for stage in STAGES}


def save_networks(path: Path, networks: Mapping[str, Perceptron]) -> None:
    arrays = {stage: network.parameters for stage, network in networks.items()}
    arrays |= {f"{stage}_widths": np.array(network.widths) for stage, network in networks.items()}
    np.savez(path, allow_pickle=False, **arrays)
