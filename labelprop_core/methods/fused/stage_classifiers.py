"""The fitted networks that turn evidence into probabilities. They are the same for every class and clip."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...features.network import Features, Network, load_networks, weights_path
from ...features.perceptron import softmax
from ...labels.arrays import ClassIds, Pixels, Size
from .evidence import Candidates, Evidence
from .evidence_kernels import CANDIDATES

STAGES = SWEEP, MERGE, REFINE = "sweep", "merge", "refine"

# (CANDIDATES + 1, pixels): the probability of each candidate, and last that of "none of them".
Probabilities: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class FeatureBatch:
    """Some pixels of one frame, and their features."""

    stage: str
    index: int
    size: Size
    pixels: Pixels
    candidates: Candidates  # places in `ids`
    features: Features
    evidence: Evidence  # which names the features
    ids: ClassIds


StageClassifier: TypeAlias = Callable[[FeatureBatch], Probabilities]
# By stage. Training leaves out the stages that it has not reached, and those are skipped.
StageClassifiers: TypeAlias = Mapping[str, StageClassifier]


def classifiers_from(networks: Mapping[str, Network]) -> StageClassifiers:
    def classify(batch: FeatureBatch) -> Probabilities:
        logits = networks[batch.stage].checked(batch.evidence.names).logits(batch.features)
        logits[:CANDIDATES] -= np.float32(1e3) * (batch.candidates < 0)
        return softmax(logits)

    return dict.fromkeys(networks, classify)


def shipped_classifiers(name: str) -> StageClassifiers:
    return classifiers_from(load_networks(weights_path(name)))
