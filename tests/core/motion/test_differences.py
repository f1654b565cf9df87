import numpy as np
import pytest

from labelprop_core.motion.differences import from_differences, to_differences


@pytest.mark.parametrize("shift", [0, 2])
@pytest.mark.parametrize("kind", [np.int16, np.uint8])
@pytest.mark.parametrize("shape", [(1, 1, 2), (7, 13, 2), (20, 3, 9)])
def test_any_values_come_back_exactly(kind, shape, shift):
    limits = np.iinfo(kind)
    values = np.random.default_rng(0).integers(limits.min, limits.max, shape, kind, endpoint=True) >> shift << shift
    restored = from_differences(to_differences(values, shift), shift)
    assert restored.dtype == kind
    np.testing.assert_array_equal(restored, values)
