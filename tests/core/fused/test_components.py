import numpy as np
import pytest
from skimage.measure import label, regionprops

from labelprop_core import propagate
from labelprop_core.methods.fused.components import ComponentTracker, connected_parts
from labelprop_core.scenes.render import textured


@pytest.mark.parametrize("seed", range(4))
def test_connected_parts_match_scikit_image(seed):
    labels = np.random.default_rng(seed).integers(2 + seed, size=(30, 41)).astype(np.uint16)
    parts, boxes = connected_parts(labels)
    regions = regionprops(label(labels, background=-1, connectivity=1))
    assert len(np.unique(parts)) == len(regions)
    for region in regions:
        (part,) = np.unique(parts[tuple(region.coords.T)])
        top, left, bottom, right = region.bbox
        assert boxes[part].tolist() == [left, top, right, bottom]


def test_long_slanted_lines_take_little_memory():
    rows, columns = np.indices((360, 480))
    stripes = ((rows + columns) // 4 % 2).astype(np.uint16)
    assert 0 < ComponentTracker(np.zeros((360, 480, 3), np.uint8), stripes)._outlines.size < 4 * stripes.size


def test_a_pole_that_outruns_its_background_is_followed():
    """Its colour is common behind it, so appearance alone cannot find it."""
    wide = np.ascontiguousarray(textured(np.random.default_rng(3), (240, 360), (110, 110, 110), 25)[..., :3])
    frames, masks = [], []
    for index in range(13):
        frames.append(wide[:, index : index + 320].copy())
        masks.append(np.zeros((240, 320), np.uint8))
        pole = np.s_[40:200, 220 - 3 * index : 223 - 3 * index]
        frames[-1][pole], masks[-1][pole] = 85, 1
    for result in propagate(frames, {0: masks[0]}, cuts=[]):
        pole, true_pole = result.labels == 1, masks[result.index] == 1
        assert (pole & true_pole).sum() / (pole | true_pole).sum() > 0.65
