"""The appendix's region tracks against slow transcriptions."""

from itertools import pairwise, product

import numpy as np
import pytest

from labelprop_core.media import ArraySource
from labelprop_core.methods.hmm.regions import RegionTracks
from labelprop_core.methods.hmm.segmentation import hierarchy, smooth_inside
from labelprop_core.methods.hmm.tracks import LEAST_SIMILARITY, Overlaps, best_predecessors, mutual, overlaps
from labelprop_core.motion import Footage
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.spool import Spool
from labelprop_core.scenes import street_scene


@pytest.fixture(scope="module")
def scene():
    return street_scene(2, (48, 64), seed=1)


def test_levels_nest_and_the_finest_respects_the_objects(scene):
    levels = hierarchy(scene.frames[0], Control())
    assert np.unique(levels).tolist() == list(range(levels.max() + 1))
    assert len(np.unique(levels[-1])) < len(np.unique(levels[0])) / 4
    for fine, coarse in pairwise(levels):
        assert fine.max() < coarse.min()
        assert all(len(np.unique(coarse[fine == region])) == 1 for region in np.unique(fine))
    purest = sum(np.bincount(scene.truth[0][levels[0] == region]).max() for region in np.unique(levels[0]))
    assert purest / levels[0].size > 0.8


def test_smoothing_follows_equations_13_and_14():
    random = np.random.default_rng(0)
    flow, regions = random.normal(0, 2, (9, 25, 2)).astype(np.float32), random.integers(0, 2, (9, 25), np.int32)
    found = smooth_inside(flow, regions, 1)
    for x in np.ndindex(regions.shape):
        distance = np.hypot(*(np.indices(regions.shape).T - x).T)
        difference = np.linalg.norm(flow - flow[x], axis=2)
        w = np.exp(-((distance / 6.9) ** 2) / 2) * np.exp(-((difference / 3.6) ** 2) / 2)
        w *= (distance <= 18) & (regions == regions[x])
        assert found[x] == pytest.approx((flow * w[..., None]).sum((0, 1)) / w.sum(), abs=0.01)


def test_similarity_follows_equation_15(scene):
    earlier, later = (hierarchy(frame, Control()) for frame in scene.frames)
    found = overlaps(earlier, later, np.full((48, 64, 2), (1, 0), np.float32))
    moved = np.pad(earlier[..., 1:], ((0, 0), (0, 0), (0, 1)), "edge")
    masks = [[(levels == region).any(0) for region in range(levels.max() + 1)] for levels in (moved, later)]
    expected = {(i, j): (a & b).sum() / (a.sum() + b.sum()) for (i, a), (j, b) in product(*map(enumerate, masks))}
    expected = {pair: similarity for pair, similarity in expected.items() if similarity >= LEAST_SIMILARITY}
    assert len(expected) > 20
    assert {(i, j): s for i, j, s in zip(*found[:3], strict=True)} == pytest.approx(expected)


def test_the_dynamic_programme_finds_the_best_of_all_paths():
    random = np.random.default_rng(1)
    tables = random.uniform(0.3, 0.5, (4, 5, 5)) * (random.random((4, 5, 5)) < 0.35)
    steps = [Overlaps(*np.nonzero(table), table[table > 0], np.array(table.shape)) for table in tables]
    for last, found in enumerate(best_predecessors(steps), 1):
        best = dict.fromkeys(range(5), (0, -1))
        for first in range(last):
            for path in product(range(5), repeat=last - first + 1):
                links = [table[pair] for table, pair in zip(tables[first:last], pairwise(path), strict=True)]
                if all(links):
                    best[path[-1]] = max(best[path[-1]], (sum(links), path[-2]))
        assert found.tolist() == [predecessor for _, predecessor in best.values()]


def test_only_links_chosen_from_both_ends_remain():
    assert mutual(np.array([1, 1, -1, 0]), np.array([-1, 1, 2])).tolist() == [-1, 1, -1, -1]


def test_tracks_bring_a_wrong_flow_back_inside_the_region():
    frames = np.zeros((2, 24, 32, 3), np.uint8)
    frames[0, :, 16:], frames[1, :, 18:] = 200, 200
    footage = Footage(ArraySource(frames))
    footage.flow = lambda *_: np.zeros((24, 32, 2), np.float32)
    with Spool() as spool, pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            RegionTracks, "_hierarchy", lambda _, i: np.int32(frames[i, ..., 0] > 0) + np.int32([[[0]], [[2]]])
        )
        offsets = RegionTracks(footage, range(2), spool, Control()).step(1, 0).links.offsets
    assert offsets[5, 14:20, 0, 1].tolist() == [0, 0, -1, -2, 0, 0]
