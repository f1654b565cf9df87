import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from labelprop_core.features.topk import classes_of, empty_topk, probabilities_of, store_topk
from labelprop_core.methods.fused.evidence import Context, Evidence
from labelprop_core.methods.fused.label_source import label_source, sample_pattern
from labelprop_core.motion.tracks import OFFSET_STEPS

SIZE, CLASSES = (11, 13), 5
PATTERN = sample_pattern(1.2, 2.5, 5)
PIXELS = np.arange(SIZE[0] * SIZE[1])
TRAITS = {"one": np.ones(CLASSES)}


@pytest.fixture
def random():
    return np.random.default_rng(0)


def some_votes(random, size=SIZE):
    topk, count = empty_topk(size), size[0] * size[1]
    chances = random.dirichlet(np.ones(CLASSES), count).T.astype(np.float32, order="C")
    store_topk(np.arange(count), np.arange(CLASSES, dtype=np.int32)[:, None], chances, topk)
    return topk


def some_descriptors(random):
    return random.integers(100, 130, (*SIZE, 32), np.uint8)


def share_of(topk, number):
    return (probabilities_of(topk) * (classes_of(topk) == number)).sum(-1)


def test_a_neighbourhoods_features_match_their_formulas(random):
    here, there, topk = some_descriptors(random), some_descriptors(random), some_votes(random)
    offsets = random.integers(-3 * OFFSET_STEPS, 3 * OFFSET_STEPS, (*SIZE, 2), np.int16)
    evidence = Evidence(here, {"key": label_source(topk, 1, offsets, there, PATTERN)}, TRAITS, [])
    candidates, features = evidence.on(PIXELS)
    by_name = dict(zip(evidence.names, features, strict=True))

    for pixel, (y, x) in enumerate(np.ndindex(SIZE)):
        place = np.array([y, x]) + offsets[y, x, ::-1] / OFFSET_STEPS
        last = np.subtract(SIZE, 1)
        samples = tuple(np.clip(np.clip(np.floor(place + 0.5), 0, last).astype(int) + PATTERN, 0, last).T)
        gaps = np.abs(there[samples].astype(int) - here[y, x])
        colour, patch = 48 / (48 + gaps[:, :8].sum(1)), 160 / (160 + gaps.sum(1))
        assert len(set(candidates[:, pixel])) == 3
        for rank, number in enumerate(candidates[:, pixel]):
            shares, leads = share_of(topk[samples][:, :2], number), classes_of(topk[samples][:, 0]) == number
            expected = {
                "at_place": map_coordinates(share_of(topk, number), place[:, None], order=1, mode="nearest")[0] ** 0.25,
                "nearby": shares[:8].mean(),
                "around": shares[8:].mean(),
                "same_colour": np.average(shares, weights=colour**4),
                "same_patch": np.average(shares, weights=patch**6),
                "best_colour": (colour * leads).max(),
                "best_patch": (patch * leads).max(),
            }
            assert {name: by_name[f"key.{name}[{rank}]"][pixel] for name in expected} == pytest.approx(
                expected, abs=5e-3
            )


def test_candidates_come_in_order_of_support_with_their_traits_and_the_context(random):
    topk, traits = some_votes(random), random.random((2, CLASSES), np.float32)
    context = random.integers(256, size=(*SIZE, 2), dtype=np.uint8)
    silent = label_source(some_votes(random), 1).absent()
    contexts = [Context(("c", "d"), context), Context.of_frame(e=1, f=2)]
    sources = {"key": label_source(topk, 1), "absent": silent}
    evidence = Evidence(some_descriptors(random), sources, {"a": traits[0], "b": traits[1]}, contexts)
    assert evidence.names[2:8] == (
        "key.at_place[2]",
        *(f"absent.at_place[{rank}]" for rank in range(3)),
        "class.a[0]",
        "class.b[0]",
    )
    candidates, features = evidence.on(PIXELS)

    assert np.array_equal(candidates.T, classes_of(topk).reshape(-1, 3))
    assert not features[3:6].any()
    assert np.array_equal(features[6:12], np.vstack([traits[:, numbers] for numbers in candidates]))
    np.testing.assert_allclose(features[12:14].T, context.reshape(-1, 2) / 255, atol=1e-6)
    assert evidence.general.tolist() == [False] * 6 + [True] * 6 + [False] * 2 + [True] * 2


def test_a_pixel_that_has_evidence_of_one_class_has_no_other_candidates(random):
    topk = empty_topk(SIZE)
    store_topk(PIXELS, np.array([[3]], np.int32), np.ones((1, len(PIXELS)), np.float32), topk)
    here = some_descriptors(random)
    candidates, _ = Evidence(here, {"key": label_source(topk, 1, descriptors=here, pattern=PATTERN)}, TRAITS, []).on(
        PIXELS
    )
    assert (candidates.T == [3, -1, -1]).all()
