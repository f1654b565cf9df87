import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from labelprop_core.methods.fused.evidence import Evidence
from labelprop_core.methods.fused.votes import cast_votes, classes_of, empty_votes, shares_of
from labelprop_core.methods.fused.witness import sample_pattern, witness
from labelprop_core.motion.tracks import OFFSET_STEPS

SIZE, CLASSES = (11, 13), 5
PATTERN = sample_pattern(1.2, 2.5, 5)
PIXELS = np.arange(SIZE[0] * SIZE[1])
NO_TRAITS = np.zeros((0, CLASSES), np.float32)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def some_votes(random, size=SIZE):
    votes, count = empty_votes(size), size[0] * size[1]
    chances = random.dirichlet(np.ones(CLASSES), count).T.astype(np.float32, order="C")
    cast_votes(np.arange(count), np.arange(CLASSES, dtype=np.int32)[:, None], chances, votes)
    return votes


def some_descriptors(random):
    return random.integers(100, 130, (*SIZE, 32), np.uint8)


def share_of(votes, number):
    return (shares_of(votes) * (classes_of(votes) == number)).sum(-1)


def test_a_study_matches_its_formulas(random):
    here, there, votes = some_descriptors(random), some_descriptors(random), some_votes(random)
    offsets = random.integers(-3 * OFFSET_STEPS, 3 * OFFSET_STEPS, (*SIZE, 2), np.int16)
    candidates, features = Evidence(here, [witness(votes, 1, offsets, there, PATTERN)], NO_TRAITS, []).on(PIXELS)

    for pixel, (y, x) in enumerate(np.ndindex(SIZE)):
        place = np.array([y, x]) + offsets[y, x, ::-1] / OFFSET_STEPS
        last = np.subtract(SIZE, 1)
        samples = tuple(np.clip(np.clip(np.floor(place + 0.5), 0, last).astype(int) + PATTERN, 0, last).T)
        gaps = np.abs(there[samples].astype(int) - here[y, x])
        colour, patch = 48 / (48 + gaps[:, :8].sum(1)), 160 / (160 + gaps.sum(1))
        assert len(set(candidates[:, pixel])) == 3
        for rank, number in enumerate(candidates[:, pixel]):
            shares, leads = share_of(votes[samples][:, :2], number), classes_of(votes[samples][:, 0]) == number
            expected = [
                map_coordinates(share_of(votes, number), place[:, None], order=1, mode="nearest")[0] ** 0.25,
                shares[:8].mean(),
                shares[8:].mean(),
                np.average(shares, weights=colour**4),
                np.average(shares, weights=patch**6),
                (colour * leads).max(),
                (patch * leads).max(),
            ]
            np.testing.assert_allclose(features[7 * rank : 7 * rank + 7, pixel], expected, atol=5e-3)


def test_candidates_come_in_order_of_support_with_their_traits_and_the_context(random):
    votes, traits = some_votes(random), random.random((2, CLASSES), np.float32)
    context = random.integers(256, size=(*SIZE, 2), dtype=np.uint8)
    silent = witness(some_votes(random), 1).silenced()
    evidence = Evidence(
        some_descriptors(random), [witness(votes, 1), silent], traits, [context, context[:1, :1].copy()]
    )
    candidates, features = evidence.on(PIXELS)

    assert np.array_equal(candidates.T, classes_of(votes).reshape(-1, 3))
    assert not features[3:6].any()
    assert np.array_equal(features[6:12], np.vstack([traits[:, numbers] for numbers in candidates]))
    np.testing.assert_allclose(features[12:14].T, context.reshape(-1, 2) / 255, atol=1e-6)
    assert evidence.general.tolist() == [False] * 6 + [True] * 6 + [False] * 2 + [True] * 2


def test_a_pixel_that_hears_of_one_class_has_no_other_candidates(random):
    votes = empty_votes(SIZE)
    cast_votes(PIXELS, np.array([[3]], np.int32), np.ones((1, len(PIXELS)), np.float32), votes)
    here = some_descriptors(random)
    candidates, _ = Evidence(here, [witness(votes, 1, descriptors=here, pattern=PATTERN)], NO_TRAITS, []).on(PIXELS)
    assert (candidates.T == [3, -1, -1]).all()
