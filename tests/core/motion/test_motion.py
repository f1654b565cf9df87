import cv2
import numpy as np
import pytest

from labelprop_core import Control, propagate
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.motion.ahead import work_ahead
from labelprop_core.motion.descriptors import distances
from labelprop_core.motion.large_displacement import robust_flow
from labelprop_core.motion.lighting import SteadiedFrames
from labelprop_core.motion.tracks import OFFSET_STEPS, follow_tracks
from labelprop_core.runtime.cache import ArrayCache, pack, unpack
from labelprop_core.runtime.jit import kernel
from labelprop_core.scenes.render import textured


@pytest.fixture(scope="module")
def wall():
    return np.ascontiguousarray(textured(np.random.default_rng(0), (160, 420), (120, 120, 120), 18)[..., :3])


def test_descriptor_distances_match_numpy():
    first, second = np.random.default_rng(0).integers(0, 256, (2, 2, 3, 32), np.uint8)
    gap = np.abs(first[1, 1].astype(int) - second[0, 2])
    assert kernel(lambda a, b: distances(a, 4, b, 2))(first, second) == (gap[:8].sum(), gap.sum())


def test_flow_survives_a_pan_of_a_third_of_the_picture(wall):
    flow = robust_flow(wall[:, 80:320].copy(), wall[:, :240].copy())
    np.testing.assert_allclose(np.median(flow[20:-20, 10:140], (0, 1)), (80, 0), atol=0.3)


def test_tracks_find_the_background_again_after_something_passes(wall):
    frames = [wall[:, 2 * step : 2 * step + 200].copy() for step in range(13)]
    for step, frame in enumerate(frames[1:], 1):
        frame[50:100, 12 * step : 12 * step + 25] = wall[:50, :25] // 3 + np.uint8([160, 0, 0])
    *_, track = follow_tracks(SteadiedFrames(Footage(ArraySource(frames)), 0), range(1, 13))
    error = np.abs(track.offsets[50:100, 20:130] / OFFSET_STEPS - (24, 0)).max(2)
    assert (error < 1).mean() > 0.85
    assert track.error("mismatch")[55:95, 148:165].mean() > 3 * track.error("mismatch")[:40, 20:130].mean()


def test_cache_stays_under_its_limit_and_keeps_what_is_recent(tmp_path):
    cache, random = ArrayCache(tmp_path, limit_bytes=200_000), np.random.default_rng(0)
    for key in range(100):
        last = cache.get(str(key), lambda: random.integers(0, 256, 5000, np.uint8))
        assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 200_000
    assert np.array_equal(cache.get("99", pytest.fail), last)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda data: data[:-9], lambda data: data[:99] + b"?" + data[100:]])
def test_a_damaged_entry_is_computed_again(tmp_path, damage):
    ArrayCache(tmp_path).get("key", lambda: np.arange(500))
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert ArrayCache(tmp_path).get("key", lambda: np.ones(2)).tolist() == [1, 1]


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert ArrayCache(tmp_path / "file" / "cache").get("key", lambda: np.ones(1)).tolist() == [1]


def test_working_ahead_leaves_a_propagation_no_motion_to_compute(wall, monkeypatch):
    source = ArraySource([wall[:64, step : step + 96].copy() for step in range(7)])
    work_ahead(Footage(source), range(7), [1, 4], Control())
    monkeypatch.setattr(cv2, "DISOpticalFlow_create", pytest.fail)
    assert len(list(propagate(source, dict.fromkeys([1, 4], np.zeros(source.size, np.uint8)), cuts=[]))) == 7


def test_arrays_are_read_back_without_the_parser_that_fails_on_threads(monkeypatch):
    arrays = [
        np.ones((), np.int16),
        np.arange(12.0).reshape(3, 4).T,
        np.zeros((0, 2), np.int64),
        np.array([True, False]),
    ]
    monkeypatch.setattr("ast.literal_eval", None)
    for array, back in zip(arrays, unpack(pack(arrays)), strict=True):
        assert back.dtype == array.dtype
        assert np.array_equal(back, array)
