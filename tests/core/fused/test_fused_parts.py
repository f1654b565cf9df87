import numpy as np
import scipy.special

from labelprop_core import FrameResult
from labelprop_core.features.perceptron import Perceptron, softmax
from labelprop_core.features.topk import (
    classes_of,
    empty_topk,
    labels_of,
    probabilities_of,
    smooth_close_calls,
    store_topk,
    topk_from_labels,
)
from labelprop_core.labels.enlarge import enlarge


def test_backpropagation_matches_finite_differences():
    random = np.random.default_rng(0)
    network = Perceptron.untrained((3, 5, 4), random)
    features, truth = random.standard_normal((3, 16), np.float32), random.integers(4, size=16)
    gradient = Perceptron(network.widths, np.zeros_like(network.parameters))
    network._backpropagate(features, truth, gradient)

    def loss(change):
        moved = Perceptron(network.widths, network.parameters + change)
        return -scipy.special.log_softmax(moved.logits(features), 0)[truth, np.arange(16)].mean()

    steps = 1e-3 * np.eye(len(network.parameters), dtype=np.float32)
    np.testing.assert_allclose([(loss(step) - loss(-step)) / 2e-3 for step in steps], gradient.parameters, atol=3e-3)


def test_softmax_matches_scipy():
    logits = 6 * np.random.default_rng(0).standard_normal((7, 300), np.float32)
    np.testing.assert_allclose(softmax(logits), scipy.special.softmax(logits, 0), rtol=1e-3, atol=2e-5)


def test_votes_from_labels_are_shares_of_the_area():
    topk = topk_from_labels(np.array([[1, 1, 0, 0], [1, 2, 0, 0]], np.uint16), (1, 2))
    assert classes_of(topk)[0, 0, :2].tolist() == [1, 2]
    np.testing.assert_allclose(probabilities_of(topk)[0], [[0.75, 0.25, 0], [1, 0, 0]], atol=1e-4)


def test_casting_keeps_the_three_most_likely_in_order():
    probabilities = np.random.default_rng(0).dirichlet(np.ones(9), 20).astype(np.float32)
    topk = empty_topk((4, 5))
    store_topk(np.arange(20), np.arange(9, dtype=np.int32)[:, None], probabilities.T.copy(), topk)
    assert np.array_equal(classes_of(topk).reshape(20, 3), np.argsort(-probabilities, 1)[:, :3])


def test_a_doubtful_speck_joins_its_neighbours_and_a_sure_one_stays():
    chance = np.full((5, 9), 0.3, np.float32)
    chance[2, 2], chance[2, 6] = 0.55, 0.9
    topk, pixels = empty_topk(chance.shape), np.arange(chance.size)
    store_topk(pixels, np.array([[0], [1]], np.int32), np.stack([1 - chance.ravel(), chance.ravel()]), topk)
    smooth_close_calls(topk, pixels)
    assert np.argwhere(labels_of(topk)).tolist() == [[2, 6]]
    np.testing.assert_allclose(probabilities_of(topk).sum(2), 1, atol=1e-3)


def test_enlarging_turns_steps_into_a_slope():
    rows, columns = np.ogrid[:12, :12]
    small = FrameResult.certain(0, (rows > columns).astype(np.uint16))
    labels = enlarge(small, (96, 96)).labels
    border = labels[16:80].sum(1).astype(int)
    assert np.diff(border).max() <= 4
    assert labels[90, 5] == 1
    assert labels[5, 90] == 0
