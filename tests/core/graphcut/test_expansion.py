from itertools import product

import numpy as np
import pytest

from labelprop_core.graphcut import expansion
from labelprop_core.graphcut.expansion import STEPS, Energy, minimise
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import Cancelled


def random_problem(seed, classes, size, planes):
    random = np.random.default_rng(seed)
    ids = np.broadcast_to(np.arange(classes, dtype=np.uint16)[:, None, None], (classes, *size))
    costs = random.integers(0, 64, ids.shape) / 16
    energy = Energy(ids, costs, np.inf, random.integers(0, 24, (planes, *size)) / 16)
    return energy, random.integers(0, classes, size).astype(np.uint16), random.random(size) < 0.2


def energies_by_definition(energy, labellings):
    total = np.zeros(len(labellings))
    height, width = labellings.shape[1:]
    for row, column in np.ndindex(height, width):
        total += energy.costs[labellings[:, row, column], row, column]
        for weights, (down, right) in zip(energy.weights, STEPS, strict=False):
            if row + down < height and 0 <= column + right < width:
                total += weights[row, column] * (
                    labellings[:, row, column] != labellings[:, row + down, column + right]
                )
    return total


def all_labellings(classes, start, fixed):
    labellings = np.array(list(product(range(classes), repeat=start.size))).reshape(-1, *start.shape)
    return labellings[(labellings[:, fixed] == start[fixed]).all(1)]


@pytest.mark.parametrize("planes", [2, 4])
@pytest.mark.parametrize("size", [(3, 4), (1, 7), (6, 1), (1, 1)])
def test_two_classes_reach_the_true_minimum(planes, size):
    for seed in range(12):
        energy, start, fixed = random_problem(seed, 2, size, planes)
        labels = minimise(energy, start, fixed=fixed)
        assert (labels[fixed] == start[fixed]).all()
        assert energy.of(labels) == energies_by_definition(energy, all_labellings(2, start, fixed)).min()


@pytest.mark.parametrize("planes", [2, 4])
def test_three_classes_end_where_no_expansion_helps(planes):
    for seed in range(15):
        energy, start, fixed = random_problem(seed, 3, (3, 3), planes)
        labels = minimise(energy, start, fixed=fixed, sweeps=20)
        labellings = all_labellings(3, start, fixed)
        energies = energies_by_definition(energy, labellings)
        for class_id in range(3):
            one_move_away = ((labellings == labels) | (labellings == class_id)).all((1, 2))
            assert energy.of(labels) == energies[one_move_away].min()
        assert energy.of(labels) <= 2 * energies.min()


@pytest.mark.parametrize("reach", [None, 2])
@pytest.mark.parametrize("band", [37, 10_000])
def test_no_move_raises_the_energy(monkeypatch, band, reach):
    energy, start, fixed = random_problem(1, 5, (18, 23), 4)
    history, cut = [], expansion._Grid._cut

    def watched_cut(grid, class_id, positions, extra):
        assert len(positions) <= band
        history.append(energy.of(grid.labels))
        return cut(grid, class_id, positions, extra)

    monkeypatch.setattr(expansion, "MAX_NODES", band)
    monkeypatch.setattr(expansion._Grid, "_cut", watched_cut)
    history.append(energy.of(minimise(energy, start, fixed=fixed, reach=reach)))
    assert history == sorted(history, reverse=True)
    assert history[-1] < 0.8 * history[0]


def test_a_hole_takes_a_class_that_is_no_candidate_there():
    start = np.full((5, 5), 700, np.uint16)
    start[2, 2] = 3
    energy = Energy(start[None], np.zeros((1, 5, 5)), np.where(start == 3, 0.0, 9.0), np.ones((2, 5, 5)))
    assert (minimise(energy, start) == 700).all()


@pytest.mark.parametrize(("cost", "weight"), [(np.nan, 1), (1, np.nan), (1, -1), (np.inf, 1)])
def test_values_that_would_hang_the_cut_are_refused(cost, weight):
    start = np.zeros((2, 2), np.uint16)
    with pytest.raises(ValueError, match="must"):
        minimise(Energy(start[None], np.full((1, 2, 2), cost, float), 1, np.full((2, 2, 2), weight)), start)


def test_it_can_be_cancelled():
    energy, start, _ = random_problem(0, 3, (8, 8), 2)
    control = Control()
    control.cancel.set()
    with pytest.raises(Cancelled):
        minimise(energy, start, control=control)
