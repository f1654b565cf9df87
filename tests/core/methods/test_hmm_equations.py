"""The inference and its mappings against slow transcriptions, with every class and mapping held in full."""

from itertools import product

import numpy as np
import pytest

from labelprop_core import VOID, LabelPropError
from labelprop_core.media import ArraySource
from labelprop_core.methods.hmm import PatchSettings, propagate_by_flow, propagate_by_patches
from labelprop_core.methods.hmm import inference as model
from labelprop_core.methods.hmm.flows import flow_step
from labelprop_core.methods.hmm.patches import patch_starts
from labelprop_core.methods.hmm.search import closest_matches, window_offsets
from labelprop_core.methods.protocol import Anchor, Task
from labelprop_core.motion import Footage
from labelprop_core.runtime.control import Control

SIZE = HEIGHT, WIDTH = 7, 8
CLASSES = np.array([0, 700, VOID], np.uint16)


def transcribed_step(a, doubt, picture, previous, patches, variance, z, iterations):
    """`patches` lists (pixels, [(offset, prior)]). Returns the class distributions and the doubt."""
    latent = picture
    for _ in range(iterations):
        gradient, colours = np.zeros(a.shape), np.zeros(picture.shape)
        covering, carried = np.zeros(SIZE), np.zeros(SIZE)
        for pixels, mappings in patches:
            ends = [[tuple(np.clip(np.add(v, t), 0, (HEIGHT - 1, WIDTH - 1))) for v in pixels] for t, _ in mappings]
            q = np.array([prior for _, prior in mappings], float)
            if variance:  # equation 7
                log_q = np.zeros(len(q))
                for t, (i, v) in product(range(len(q)), enumerate(pixels)):
                    log_q[t] -= ((latent[v] - previous[ends[t][i]]) ** 2).sum() / (2 * variance)
                    log_q[t] += 0 if z is None else np.log(a[ends[t][i]][z[v]] + model.FLOOR)
                q *= np.exp(log_q - log_q.max())
            q /= q.sum()
            for t, (i, v) in product(range(len(q)), enumerate(pixels)):
                gradient[v] += q[t] * np.log(a[ends[t][i]] + model.FLOOR)
                colours[v] += q[t] * previous[ends[t][i]]
                carried[v] += q[t] * doubt[ends[t][i]]
                covering[v] += q[t]
        n = covering[..., None]
        latent = (picture + colours) / (1 + n)  # equation 8, with equal variances
        z = gradient.argmax(2)  # equation 9
    b = np.exp(gradient / n) - model.FLOOR
    surprise = ((colours / n - picture) ** 2).mean(2) / model.COLOUR_TOLERANCE**2
    return b / b.sum(2, keepdims=True), carried / covering + 1 + surprise


def transcribed_passes(frames, keys, mapping, variance, iterations):
    """`mapping(index, other)` gives the patches and the mapping's own doubt."""
    frames, passes = np.float64(frames), []
    inner = [index for index in range(len(frames)) if index not in keys]
    for key, labels in keys.items():
        a, doubt, other, found = np.eye(len(CLASSES))[labels], np.zeros(SIZE), key, {}  # equation 12
        for index in sorted(inner, key=lambda index: abs(index - key)):
            patches, own_doubt = mapping(index, other)
            z = passes[0][index][0].argmax(2) if passes else None
            a, doubt = transcribed_step(a, doubt, frames[index], frames[other], patches, variance, z, iterations)
            doubt, other = doubt + own_doubt, index
            found[index] = a, doubt
        passes.append(found)
    expected = {}
    for index in inner:
        b = sum(a / doubt[..., None] for a, doubt in (found[index] for found in passes))  # equation 10
        doubt = 1 / sum(1 / found[index][1] for found in passes)
        expected[index] = b / b.sum(2, keepdims=True) / (1 + doubt[..., None] / model.EVEN_ODDS_DOUBT)  # equation 11
    return expected


def tiny_task(key_frames):
    random = np.random.default_rng(3)
    frames = random.integers(100, 106, (4, *SIZE, 3), np.uint8)  # so alike that the labels sway the mappings
    keys = {index: random.integers(0, len(CLASSES), SIZE) for index in key_frames}
    inner = range(int(0 in keys), 4 - (3 in keys))
    anchors = [Anchor(index, CLASSES[labels]) for index, labels in keys.items()]
    return frames, keys, Task(Footage(ArraySource(frames)), inner, anchors, Control())


def assert_same(results, expected):
    found = {result.index: np.dstack([result.probability(i) for i in CLASSES]) for result in results}
    assert found.keys() == expected.keys()
    for index in expected:
        assert found[index] == pytest.approx(expected[index], abs=0.012)


@pytest.mark.parametrize(("key_frames", "iterations"), [((0, 3), 1), ((0, 3), 2), ((0,), 1), ((3,), 1)])
def test_patch_follows_the_equations(key_frames, iterations, monkeypatch):
    monkeypatch.setattr("labelprop_core.methods.hmm.patches._common_motion", lambda *_: np.zeros(2, np.int16))
    frames, keys, task = tiny_task(key_frames)
    patches = [
        (
            list(product(range(top, top + 3), range(left, left + 3))),
            [(t, 1) for t in product((-1, 0), repeat=2) if top + t[0] >= 0 and left + t[1] >= 0],
        )
        for top, left in product((0, 1, 3, 4), (0, 1, 3, 4, 5))
    ]
    visits = iterations * (2 if len(keys) == 1 else 1)
    expected = transcribed_passes(frames, keys, lambda *_: (patches, 0), 5, visits)
    settings = PatchSettings(side=3, overlap=0.5, window=(2, 2), iterations=iterations)
    assert_same(propagate_by_patches(task, settings), expected)


@pytest.mark.parametrize("key_frames", [(0, 3), (3,)])
def test_flow_follows_the_equations(key_frames):
    frames, keys, task = tiny_task(key_frames)
    flows = np.random.default_rng(4).uniform(-2, 2, (4, 4, *SIZE, 2)).astype(np.float32)
    task.footage.flow = lambda index, other: flows[index, other]

    def mapping(index, other):
        patches = []
        for v in np.ndindex(SIZE):
            x, y = flows[index, other][v]
            around = product(range(-3, 4), repeat=2)
            tent = [(t, (1 - abs(t[0] - y)) * (1 - abs(t[1] - x))) for t in around if abs(t[0] - y) < 1 > abs(t[1] - x)]
            patches.append(([v], tent))
        return patches, flow_step(flows[index, other], flows[other, index]).doubt

    assert_same(propagate_by_flow(task), transcribed_passes(frames, keys, mapping, None, 1))


def test_flow_is_doubted_where_it_leaves_the_frame_or_does_not_come_back():
    flow = np.full((*SIZE, 2), (2, 0), np.float32)
    back = -flow
    back[3, 4] = 0
    doubted = np.zeros(SIZE, bool)
    doubted[:, -2:] = doubted[3, 2] = True
    assert ((flow_step(flow, back).doubt > 0) == doubted).all()


def test_the_search_finds_the_closest_matches_in_the_window():
    picture, other = np.random.default_rng(5).integers(0, 90, (2, 33, 14, 3))
    tops, lefts, offsets = patch_starts(33, 6, 1.5), patch_starts(14, 6, 1.5), window_offsets((5, 8))
    found = closest_matches(np.uint8(picture), np.uint8(other), tops, lefts, (6, 6), offsets, Control())
    assert lefts.tolist() == [0, 1, 3, 4, 6, 7, 8]
    for (i, top), (j, left) in product(enumerate(tops), enumerate(lefts)):
        costs = [
            (((picture[top : top + 6, left : left + 6] - other[y : y + 6, x : x + 6]) ** 2).sum(), position)
            for position, (y, x) in enumerate(offsets + np.array([top, left]))
            if 0 <= y <= 33 - 6 and 0 <= x <= 14 - 6
        ]
        assert found[i, j].tolist() == [position for _, position in sorted(costs)[:4]]


@pytest.mark.parametrize("bad", [{"side": 0}, {"overlap": 1}, {"window": (50, 50)}, {"variance": 0}, {"iterations": 0}])
def test_impossible_patch_settings_are_refused(bad):
    with pytest.raises(LabelPropError):
        PatchSettings(**bad)
