import numpy as np
import pytest

from labelprop_core import FrameResult
from labelprop_core.evaluation import Truth, compare_methods
from labelprop_core.evaluation.training import training_study
from labelprop_core.media import ArraySource


@pytest.fixture(scope="module")
def halves():
    """A still picture whose left is red and class 1, and whose right is blue and class 2."""
    picture, labels = np.zeros((16, 32, 3), np.uint8), np.ones((16, 32), np.uint16)
    picture[:, :16, 0], picture[:, 16:, 2], labels[:, 16:] = 150, 150, 2
    return ArraySource([picture] * 21), labels


def test_keyframes_are_taken_from_the_masks_that_exist(halves):
    source, labels = halves
    truth = Truth(source, dict.fromkeys([2, 5, 8, 11, 14, 17], labels))
    assert (truth.plan(5).keyframes, truth.plan(5).scored) == ((2, 8, 14), (5, 11))
    assert (truth.plan(10, single=True).keyframes, truth.plan(10, single=True).scored) == ((2,), (5, 8, 11))


def test_a_method_never_sees_the_masks_that_it_is_scored_on(halves):
    source, labels = halves
    [trial] = compare_methods(Truth(source, {0: labels, 1: labels, 2: 3 - labels, 3: labels}), ["flow"], [3])
    assert trial.by_frame == {1: 100, 2: 0}


def test_the_training_study_shows_what_wrong_labels_cost(halves, monkeypatch):
    source, labels = halves
    swapped = lambda _, plan, *__: (FrameResult.certain(index, 3 - labels) for index in plan.scored)  # noqa: E731
    monkeypatch.setattr(Truth, "propagate", swapped)
    monkeypatch.setattr("labelprop_core.evaluation.training._relit", lambda picture, _: picture)
    truth = Truth(source, dict.fromkeys(range(11), labels))
    true, _, propagated = training_study(truth, truth, ["flow"], [10], forests=1)
    assert true.class_accuracy == 100
    assert propagated.class_accuracy_lost > 90
