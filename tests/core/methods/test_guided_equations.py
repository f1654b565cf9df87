"""Image-guided propagation against slow transcriptions."""

from itertools import product

import numpy as np
import pytest
from scipy import ndimage

from labelprop_core.graphcut.expansion import minimise
from labelprop_core.media import ArraySource
from labelprop_core.methods import guided
from labelprop_core.methods.guided.energy import ALPHA, BETA, GAMMA, guided_energy, local_probabilities
from labelprop_core.methods.guided.warp import reached_by
from labelprop_core.methods.protocol import Anchor, Task
from labelprop_core.motion import Footage
from labelprop_core.motion.flow import lifted_grey
from labelprop_core.runtime.control import Control

SIZE = 3, 4


def transcribed_energy(picture, warped, reached):
    grey = lifted_grey(picture) / 255
    gradient = np.dstack([ndimage.sobel(grey, axis, mode="mirror") / 8 for axis in (0, 1)])
    pairs = []
    for x, d in product(np.ndindex(SIZE), np.eye(2, dtype=int)):
        if (x + d < SIZE).all():
            y = tuple(x + d)
            g = (gradient[x] + gradient[y]) / 2
            n = g / np.linalg.norm(g)
            m = np.array([-n[1], n[0]])
            tensor = np.exp(-BETA * np.linalg.norm(g) ** GAMMA) * np.outer(n, n) + np.outer(m, m)
            pairs.append((x, y, d @ tensor @ d))
    return lambda u: (reached * (u != warped)).sum() + ALPHA * sum(b * (u[x] != u[y]) for x, y, b in pairs)


def tiny_problem(seed, classes):
    random = np.random.default_rng(seed)
    picture = random.integers(0, 256, (*SIZE, 3), np.uint8)
    return picture, random.integers(0, classes, SIZE, np.uint16), random.random(SIZE) < 0.8


@pytest.mark.parametrize("seed", range(3))
def test_the_cut_finds_the_least_transcribed_energy(seed):
    problem = tiny_problem(seed, 2)
    energy, slow = guided_energy(*problem), transcribed_energy(*problem)
    assert energy.of(problem[1]) == pytest.approx(slow(problem[1]), rel=1e-4)
    least = min(slow(np.reshape(u, SIZE)) for u in product((0, 1), repeat=12))
    assert slow(minimise(energy, problem[1])) == pytest.approx(least, rel=1e-4)


def test_probabilities_are_a_softmax_of_local_energies():
    _, warped, reached = problem = tiny_problem(5, 3)
    labels, slow = tiny_problem(6, 3)[1], transcribed_energy(*problem)
    ids, probabilities = local_probabilities(guided_energy(*problem), labels)
    for x in np.ndindex(SIZE):
        around = {labels[y] for y in np.ndindex(SIZE) if np.abs(np.subtract(x, y)).sum() <= 1}
        odds = {}
        for class_id in {*around, *warped[x][None][reached[x][None]], 99}:  # 99 stands for every other class
            trial = labels.copy()
            trial[x] = class_id
            odds[class_id] = np.exp(-slow(trial))
        expected = {class_id: odd / sum(odds.values()) for class_id, odd in odds.items() if class_id != 99}
        found = {class_id: chance for class_id, chance in zip(ids[x], probabilities[x], strict=True) if chance}
        assert found == pytest.approx(expected, abs=1e-3)


def test_holes_are_where_nothing_lands():
    flow = np.zeros((1, 6, 2), np.float32)
    flow[0, 3:, 0] = 1.8
    assert reached_by(flow).tolist() == [[True, True, True, False, False, True]]


def test_a_hole_is_divided_along_the_picture_edge():
    picture = np.zeros((9, 20, 3), np.uint8)
    picture[:, 12:] = 200
    columns = np.indices((9, 20))[1]
    warped = np.uint16(columns >= 7)
    assert (minimise(guided_energy(picture, warped, (columns < 5) | (columns > 15)), warped) == (columns >= 12)).all()


def test_each_group_of_five_refers_to_the_result_before_it(monkeypatch):
    references, direct_flow = set(), guided.direct_flow

    def watched(footage, path, control):
        references.add((path[0], path[-1]))
        return direct_flow(footage, path, control)

    monkeypatch.setattr(guided, "direct_flow", watched)
    anchors = [Anchor(index, np.zeros(SIZE, np.uint16)) for index in (0, 14)]
    footage = Footage(ArraySource(np.zeros((15, *SIZE, 3), np.uint8)))
    list(guided.propagate_span(Task(footage, range(1, 14), anchors, Control())))
    forward, backward = [0] * 5 + [5] * 5 + [10] * 3, [4] * 3 + [9] * 5 + [14] * 5
    assert references == {*enumerate(forward, 1), *enumerate(backward, 1)}


def test_labels_that_have_lost_all_trust_stay_labels(monkeypatch):
    monkeypatch.setattr(guided, "_EVEN_ODDS_MISMATCH", 1e-3)
    footage = Footage(ArraySource(np.random.default_rng(0).integers(0, 256, (3, *SIZE, 3), np.uint8)))
    anchors = [Anchor(index, np.full(SIZE, 7, np.uint16)) for index in (0, 2)]
    [result] = guided.propagate_span(Task(footage, range(1, 2), anchors, Control()))
    assert (result.labels == 7).all()
    assert not result.confidence.any()
