import json

import numpy as np
import pytest

from labelprop_core.features.network import Network, StaleWeights, load_networks, weights_path
from labelprop_training import signatures

RECORDED = json.loads(signatures.PATH.read_text())


@pytest.fixture(scope="module")
def measured():
    return signatures.measure()


def misplaced(found, recorded):
    """The pairs of features whose values would suit the record clearly better under each other's names."""
    values, known = (np.array([each[name] for name in recorded]) for each in (found, recorded))
    gaps = np.abs(values[:, None] - known).sum(2)
    swapped, kept = gaps + gaps.T, gaps.diagonal()[:, None] + gaps.diagonal()
    return [(list(recorded)[i], list(recorded)[j]) for i, j in np.argwhere(np.triu(swapped < 0.3 * kept))]


@pytest.mark.parametrize("network", RECORDED)
def test_each_feature_holds_what_its_name_says(measured, network):
    assert list(measured[network]) == list(RECORDED[network])
    assert misplaced(measured[network], RECORDED[network]) == []


def test_a_swap_is_noticed(measured):
    found = dict(measured["fused.merge"])
    pair = "near.track.shear", "far.track.shear"
    found[pair[0]], found[pair[1]] = found[pair[1]], found[pair[0]]
    assert pair in misplaced(found, RECORDED["fused.merge"])


def test_weights_refuse_features_in_another_order():
    network = load_networks(weights_path("fused"))["sweep"]
    first, second, *rest = network.inputs
    with pytest.raises(StaleWeights, match="Fit them again"):
        Network((second, first, *rest), network.perceptron).checked(network.inputs)
