import numpy as np
import pytest

from labelprop_core.labels.arrays import VOID
from labelprop_core.paint.clean_up import CleanUp, cleaned
from labelprop_core.runtime.errors import LabelPropError

SIZE = (60, 80)
NOTHING = np.zeros(SIZE, bool)


def halves():
    return np.repeat(np.uint16([1, 2]), 40)[None].repeat(60, 0)


def test_islands_and_holes_below_their_limits_join_what_lies_around_them():
    labels, expected = halves(), halves()
    labels[5:8, 5:8], labels[5:15, 35:45], labels[0, 70] = 2, VOID, 3
    for kept in (labels, expected):
        kept[20:24, 5:10], kept[30:50, 50:60] = 3, VOID
    assert (cleaned(labels, None, NOTHING, CleanUp(20, 200, 0))[0] == expected).all()


def test_a_speck_on_void_becomes_void_and_one_that_holds_a_fixed_pixel_stays_whole():
    labels, fixed = np.full(SIZE, VOID, np.uint16), NOTHING.copy()
    labels[5:8, 5:8], labels[20:23, 20:23], fixed[21, 21] = 1, 1, True
    after = cleaned(labels, None, fixed, CleanUp(smoothing=0))[0]
    assert (after[20:23, 20:23] == 1).all()
    assert (after == 1).sum() == 9


def test_a_ragged_border_comes_closer_to_the_truth():
    ragged = np.where(np.arange(80) < 40 + np.random.default_rng(0).integers(-2, 3, (60, 1)), 1, 2).astype(np.uint16)
    after = cleaned(ragged, None, NOTHING, CleanUp(0, 0, 3))[0]
    assert (after != halves()).sum() < 0.5 * (ragged != halves()).sum()


def test_smoothing_keeps_a_pole_joined_to_the_ground_and_a_small_thing():
    labels = halves()
    labels[30, 10:40], labels[10:12, 10:12] = 2, 3
    after = cleaned(labels, None, NOTHING, CleanUp(0, 0, 2))[0]
    assert (after[30, 13:] == 2).all()
    assert (after[10:12, 10:12] == 3).all()


def test_an_object_keeps_its_largest_piece_and_takes_over_specks_within_it():
    labels = halves()
    objects = (labels == 2) * np.uint16(65000)
    labels[5:7, 5:7] = labels[20, 20] = 2
    objects[5:7, 5:7] = objects[20, 20] = objects[30, 60] = 7
    labels[40, 60], objects[40, 60] = 1, 0
    after, numbers = cleaned(labels, objects, NOTHING, CleanUp())
    assert np.argwhere(numbers == 7).tolist() == [[5, 5], [5, 6], [6, 5], [6, 6]]
    assert (numbers[:, 40:] == 65000).all()
    assert ((after == 2) == (numbers > 0)).all()


def test_a_frame_of_nothing_but_specks_stays():
    labels = np.uint16([[1, 2], [3, VOID]])
    assert (cleaned(labels, None, np.zeros((2, 2), bool), CleanUp())[0] == labels).all()


def test_amounts_out_of_range_are_refused():
    with pytest.raises(LabelPropError, match="smoothing from 0 to 10"):
        CleanUp(smoothing=11)
