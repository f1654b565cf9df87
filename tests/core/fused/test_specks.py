import numpy as np
import pytest

from labelprop_core.features.topk import drop_specks, labels_of, probabilities_of, topk_from_planes


def without_specks(second_class, area):
    topk = topk_from_planes(np.array([1 - second_class, second_class], np.float32))
    drop_specks(topk, np.arange(second_class.size), area)
    assert (np.diff(probabilities_of(topk)) <= 0).all()
    return labels_of(topk)


def test_only_islands_that_are_both_small_and_doubtful_go():
    chance = np.full((30, 40), 0.02)
    chance[2:4, 2:4], chance[2:4, 10:12], chance[10:20, 10:20], chance[25, 5:35] = 0.6, 0.95, 0.6, 0.6
    chance[14, 14] = 0.4  # a hole
    expected = chance > 0.5
    expected[2:4, 2:4], expected[14, 14] = False, True
    np.testing.assert_array_equal(without_specks(chance, 10), expected)


@pytest.mark.parametrize("area", [0, 1])
def test_a_picture_too_small_for_specks_is_left_alone(area):
    chance = np.random.default_rng(0).uniform(0.3, 0.7, (6, 6))
    np.testing.assert_array_equal(without_specks(chance, area), chance > 0.5)
