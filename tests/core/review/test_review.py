import numpy as np
import pytest

from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.result import FrameResult
from labelprop_core.review import doubtful_regions, entropy, expected_error_by_class, review_order, suggest_keyframe


def sure(size):
    """Class 1 everywhere, with class 300 as the runner-up."""
    ids, levels = np.ones((2, *size), np.uint16), np.zeros((2, *size), np.uint8)
    ids[1], levels[0] = 300, 255
    return FrameResult(6, ids, levels)


def doubt(result, place, level):
    result.levels[0][place], result.levels[1][place] = level, 255 - level


def arch(frames, height):
    return dict(zip(frames, height * np.sin(np.linspace(0.2, np.pi - 0.2, len(frames))), strict=True))


def test_entropy_is_in_units_of_two_bits():
    result = sure((1, 3))
    doubt(result, np.s_[0, 1], 128)
    doubt(result, np.s_[0, 2], 204)
    assert entropy(result)[0] == pytest.approx([0, 0.5, 0.361], abs=0.001)
    assert (entropy(FrameResult.unlabelled(0, (2, 2))) == 1).all()


def test_an_error_counts_for_the_class_given_and_the_class_denied():
    result = sure((10, 10))
    doubt(result, np.s_[:5], 204)
    result.ids[0, 9] = 4
    assert expected_error_by_class(result) == pytest.approx({1: 0.1, 4: 0, 300: 0.1})
    assert expected_error_by_class(FrameResult.unlabelled(0, (2, 2))) == {VOID: 1}


@pytest.mark.parametrize("scale", [1, 3])
def test_regions_come_worst_first_and_seams_do_not_join_them(scale):
    result = sure((360 * scale, 480 * scale))
    small, large = (
        tuple(slice(start * scale, (start + side) * scale) for _ in "yx") for start, side in ((20, 20), (200, 60))
    )
    doubt(result, np.s_[30 * scale, :], 130)
    doubt(result, np.s_[:, 220 * scale], 130)
    doubt(result, small, 130)
    doubt(result, large, 153)
    result.ids[0][small] = 9
    first, second = doubtful_regions(result)
    assert (first.index, (first.rows, first.columns), first.class_id) == (6, large, 1)
    assert first.wrong_pixels == pytest.approx(0.4 * (60 * scale) ** 2)
    assert ((second.rows, second.columns), second.class_id) == (small, 9)
    assert doubtful_regions(result, limit=1) == [first]


def test_a_certain_frame_has_no_doubtful_region():
    assert doubtful_regions(sure((20, 20))) == []


def test_review_visits_each_peak_before_the_frames_beside_it():
    errors = arch(range(1, 10), 0.2) | arch(range(21, 30), 0.1)
    assert review_order(errors)[:2] == [5, 25]
    assert sorted(review_order(errors, reviewed=[5, 99])) == sorted(errors.keys() - {5})


def test_the_suggestion_is_in_the_span_with_most_to_save():
    assert suggest_keyframe(arch(range(1, 10), 0.1) | arch(range(11, 20), 0.2)) == 15
    assert suggest_keyframe(arch(range(1, 40), 0.1) | arch(range(41, 44), 0.2)) == 20


def test_the_suggestion_leans_towards_the_trouble():
    errors = arch(range(1, 30), 0.02) | arch(range(19, 26), 0.3)
    assert 19 <= suggest_keyframe(errors) <= 23


def test_a_shot_without_a_keyframe_comes_first():
    assert suggest_keyframe(arch(range(1, 30), 0.1) | dict.fromkeys(range(30, 39), 1.0), cuts=[30]) == 34


def test_nothing_is_suggested_when_every_frame_is_a_keyframe():
    assert suggest_keyframe({}) is None


def test_doubt_that_runs_across_the_frame_is_split_by_its_labels():
    ids = np.stack([np.repeat(np.uint16(pair), [60, 40])[None].repeat(50, 0) for pair in ((1, 2), (3, 1))])
    levels = np.broadcast_to(np.uint8([140, 100])[:, None, None], ids.shape)
    regions = doubtful_regions(FrameResult(0, ids, levels))
    assert [(each.columns, each.class_id, each.runner_up) for each in regions] == [
        (slice(0, 60), 1, 3),
        (slice(60, 100), 2, 1),
    ]
