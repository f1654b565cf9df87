import numpy as np
import pytest
from sklearn import metrics

from labelprop_core import VOID, FrameResult, LabelPropError
from labelprop_core.evaluation import Tally


def test_accuracy_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    truth = random.choice(np.array([0, 3, 255, 900, VOID], np.uint16), (4, 20, 30))
    noise = random.choice(np.array([0, 3, 7, VOID], np.uint16), truth.shape)
    guess = np.where(random.random(truth.shape) < 0.7, truth, noise)
    tally = Tally()
    by_frame = [tally.add(*pair) for pair in zip(truth, guess, strict=True)]
    scores = tally.scores()

    known, ids = truth != VOID, [0, 3, 255, 900]
    pair = truth[known], guess[known]
    iou = 100 * metrics.jaccard_score(*pair, labels=ids, average=None)
    assert scores.global_accuracy == pytest.approx(100 * metrics.accuracy_score(*pair))
    assert scores.class_accuracy == pytest.approx(100 * metrics.recall_score(*pair, labels=ids, average="macro"))
    assert scores.iou == pytest.approx(dict(zip(ids, iou, strict=True)))
    assert scores.mean_iou == pytest.approx(iou.mean())
    assert by_frame[2] == pytest.approx(100 * (truth[2] == guess[2])[known[2]].mean())
    assert tally.scores([3, 7]).mean_iou == pytest.approx(iou[1])
    assert scores.calibration_error is None


def test_calibration_of_a_known_case():
    # Ten pixels claim 20% and half are right. Ninety claim certainty and five are wrong.
    truth = np.zeros((1, 100), np.uint16)
    labels, levels = truth.copy(), np.full((1, 100), 255, np.uint8)
    labels[0, 5:15], levels[0, :10] = 1, 51
    tally = Tally()
    tally.add(truth, FrameResult(0, labels[None], levels[None]))
    scores = tally.scores()
    assert scores.calibration_error == pytest.approx(3 + 5)
    assert scores.errors_caught == pytest.approx(50)
    assert np.allclose(scores.reliability, [(20, 50), (100, 100 * 85 / 90)])


def test_void_truth_gives_nothing_to_score():
    tally = Tally()
    assert tally.add(np.full((2, 2), VOID, np.uint16), np.zeros((2, 2), np.uint16)) is None
    with pytest.raises(LabelPropError, match="nothing to score"):
        tally.scores()
