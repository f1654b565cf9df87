import numpy as np

from labelprop_core import FrameResult
from labelprop_core.methods.enlarge import enlarge
from labelprop_core.methods.fused.perceptron import Perceptron, softmax
from labelprop_core.methods.fused.votes import CLASS, SHARE, WHOLE, cast_votes, empty_votes, votes_from_labels


def test_backpropagation_matches_finite_differences():
    random = np.random.default_rng(0)
    network = Perceptron.untrained((3, 5, 4), random)
    features, truth = random.standard_normal((16, 3), np.float32), random.integers(4, size=16)
    gradient = Perceptron(network.widths, np.zeros_like(network.parameters))
    network._backpropagate(features, truth, gradient)

    def loss(change):
        moved = Perceptron(network.widths, network.parameters + change)
        return -np.log(softmax(moved.logits(features))[np.arange(16), truth]).mean()

    steps = 1e-3 * np.eye(len(network.parameters), dtype=np.float32)
    np.testing.assert_allclose([(loss(step) - loss(-step)) / 2e-3 for step in steps], gradient.parameters, atol=3e-3)


def test_votes_from_labels_are_shares_of_the_area():
    votes = votes_from_labels(np.array([[1, 1, 0, 0], [1, 2, 0, 0]], np.uint16), (1, 2))
    assert votes[0, 0, CLASS, :2].tolist() == [1, 2]
    np.testing.assert_allclose(votes[0, :, SHARE] / WHOLE, [[0.75, 0.25, 0], [1, 0, 0]], atol=1e-4)


def test_casting_keeps_the_three_most_likely_in_order():
    probabilities = np.random.default_rng(0).dirichlet(np.ones(9), 20).astype(np.float32)
    votes = empty_votes((4, 5))
    cast_votes(np.arange(20), np.arange(9)[None], probabilities, votes)
    assert np.array_equal(votes[..., CLASS, :].reshape(20, 3), np.argsort(-probabilities, 1)[:, :3])


def test_enlarging_turns_steps_into_a_slope():
    rows, columns = np.ogrid[:12, :12]
    small = FrameResult.certain(0, (rows > columns).astype(np.uint16))
    labels = enlarge(small, (96, 96)).labels
    border = labels[16:80].sum(1).astype(int)
    assert np.diff(border).max() <= 4
    assert labels[90, 5] == 1
    assert labels[5, 90] == 0
