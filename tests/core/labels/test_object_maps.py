import numpy as np
import pytest

from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_core.labels.objects import as_objects, object_areas
from labelprop_core.labels.result import FrameResult, with_paint
from labelprop_core.runtime.errors import LabelPropError


def row(*values, dtype=np.uint16):
    return np.array([values], dtype)


def test_255_is_an_object_like_any_other():
    assert as_objects(row(0, 255, dtype=np.uint8), (1, 2), "Objects").tolist() == [[0, 255]]


@pytest.mark.parametrize(
    ("mask", "cause"),
    [(row(1), "shape"), (row(1, 2, dtype=float), "integers"), (row(1, 65536, dtype=int), "outside 0 to 65535")],
)
def test_bad_object_maps_are_refused(mask, cause):
    with pytest.raises(LabelPropError, match=cause):
        as_objects(mask, (1, 2), "Objects")


def test_areas_leave_out_what_is_no_object():
    labels, objects = row(3, 3, 3, 4, VOID, UNTOUCHED, 3), row(65535, 0, 2, 1, 5, 6, 2)
    assert object_areas(labels, objects) == {(1, 4): 1, (2, 3): 2, (65535, 3): 1}


def test_confidence_covers_class_and_identity():
    levels, identity = row(255, 255, 102, dtype=np.uint8), row(255, 51, 128, dtype=np.uint8)
    result = FrameResult(0, row(1, 1, 1)[None], levels[None], row(1, 2, 2), identity)
    assert result.confidence == pytest.approx(row(1, 0.2, 0.2, dtype=float))
    assert result.expected_error == pytest.approx(1.6 / 3)
    assert result.without_objects().expected_error == pytest.approx(0.2)


def test_paint_sets_objects_and_a_stroke_without_a_number_keeps_one_of_its_class():
    half = row(128, 128, 128, 128, dtype=np.uint8)
    result = FrameResult(0, row(1, 1, 1, 1)[None], half[None], row(7, 7, 7, 7), half)
    painted = with_paint(result, row(UNTOUCHED, 1, 2, 1), row(3, 0, 0, 9))
    assert painted.objects.tolist() == [[7, 7, 0, 9]]
    assert painted.identity_levels.tolist() == [[128, 128, 255, 255]]
    assert result.objects.tolist() == [[7, 7, 7, 7]]
