import cv2
import numpy as np
import pytest

from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_core.labels.result import FrameResult, with_paint
from labelprop_core.paint.touchup import touch_up
from labelprop_core.scenes.render import textured

GROUND, THING, OTHER = 300, 7, 2


def two_discs(size=(240, 320), radius=0.17):
    """A picture of two like discs on a plain ground, and their masks."""
    rows, columns = np.indices(size) / size[0]
    discs = [np.hypot(rows - 0.5, columns - x) < r for x, r in ((0.45, radius), (1.15, 0.12))]
    picture = np.where((discs[0] | discs[1])[..., None], (190, 70, 60), (90, 110, 120))
    return (picture + np.random.default_rng(0).normal(0, 3, picture.shape)).astype(np.uint8), discs


def believed(labels, level=235):
    ids = np.stack([labels, np.full(labels.shape, OTHER)]).astype(np.uint16)
    return FrameResult(4, ids, np.stack([np.full(labels.shape, part, np.uint8) for part in (level, 250 - level)]))


def line(size, class_id, start=(0.38, 0.5), end=(0.52, 0.5), strokes=None):
    strokes = np.full(size, UNTOUCHED, np.uint16) if strokes is None else strokes
    return cv2.line(strokes, *(np.multiply(point, size[0]).astype(int) for point in (start, end)), class_id, 1)


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


@pytest.mark.parametrize("class_id", [THING, VOID])
@pytest.mark.parametrize(
    ("size", "radius"), [((96, 128), 0.17), ((240, 320), 0.17), ((240, 320), 0.4), ((1080, 1920), 0.17)]
)
@pytest.mark.parametrize("level", [150, 245])
def test_a_thin_stroke_flips_its_region_up_to_the_edges_and_no_other(size, radius, level, class_id):
    picture, (near, far) = two_discs(size, radius)
    before = believed(np.full(size, GROUND), level)
    after = touch_up(picture, before, line(size, class_id))
    assert overlap(after.labels == class_id, near) > 0.97
    assert (after.ids[:, far] == before.ids[:, far]).all()
    assert (after.levels[:, far] == before.levels[:, far]).all()
    assert (before.labels == GROUND).all()


@pytest.mark.parametrize("size", [(240, 320), (1080, 1920)])
def test_a_second_object_of_a_class_is_filled_too(size):
    picture, (near, far) = two_discs(size)
    after = touch_up(picture, believed(np.where(far, THING, GROUND)), line(size, THING))
    assert overlap(after.labels == THING, near | far) > 0.97


def test_a_stroke_that_moves_a_boundary_off_its_edge_does_not_flood_the_plain_beyond():
    picture, (disc, _) = two_discs()
    before = believed(np.where(disc, THING, GROUND), 250)
    after = touch_up(picture, before, line(disc.shape, THING, (0.4, 0.315), (0.5, 0.315)))
    assert 25 <= (after.labels != before.labels).sum() < 400


def test_a_class_that_has_spilled_is_pushed_back_to_its_edge():
    picture, (disc, _) = two_discs()
    spilled = disc | np.roll(disc, -30, 0)
    after = touch_up(
        picture, believed(np.where(spilled, THING, GROUND)), line(disc.shape, GROUND, (0.37, 0.28), (0.53, 0.28))
    )
    assert (after.labels[disc] == THING).all()
    assert (after.labels[spilled & ~disc] == GROUND).mean() > 0.8


def test_probabilities_stay_sorted_and_only_paint_is_certain():
    picture, (disc, _) = two_discs()
    strokes = line(disc.shape, THING)
    after, painted = touch_up(picture, believed(np.full(disc.shape, GROUND)), strokes), strokes != UNTOUCHED
    assert (after.levels[0] >= after.levels[1]).all()
    assert (after.levels.sum(0) <= 255).all()
    assert (after.ids[0] != after.ids[1])[after.levels[1] > 0].all()
    assert (after.confidence[painted] == 1).all()
    assert 0.6 < after.confidence[disc & ~painted].mean() < 1


def test_older_paint_is_a_hard_constraint_and_is_not_grown_again():
    picture, (near, far) = two_discs()
    old = line(near.shape, OTHER, (1.1, 0.5), (1.2, 0.5))
    old[100:104, 100:104] = GROUND
    strokes = line(near.shape, THING, strokes=old.copy())
    after = touch_up(picture, believed(np.full(near.shape, GROUND)), strokes, new_stroke=strokes != old)
    assert (after.labels == strokes)[strokes != UNTOUCHED].all()
    assert (after.labels[far & (strokes == UNTOUCHED)] == GROUND).all()
    assert (after.labels[near] == THING).mean() > 0.5


def test_strokes_of_two_classes_each_take_their_own_region():
    picture, (near, far) = two_discs()
    strokes = line(near.shape, 9, (1.1, 0.5), (1.2, 0.5), line(near.shape, THING))
    after = touch_up(picture, believed(np.full(near.shape, GROUND)), strokes)
    assert overlap(after.labels == THING, near) > 0.97
    assert overlap(after.labels == 9, far) > 0.97


@pytest.mark.parametrize("size", [(1, 1), (1, 40), (3, 2), (700, 5)])
@pytest.mark.parametrize("painted", [np.s_[:0], np.s_[-1, -1], np.s_[:]])
def test_odd_frames_and_strokes(size, painted):
    strokes = np.full(size, UNTOUCHED, np.uint16)
    strokes[painted] = THING
    for before in (FrameResult.unlabelled(0, size), FrameResult.certain(0, np.zeros(size, np.uint16))):
        assert (touch_up(np.zeros((*size, 3), np.uint8), before, strokes).labels[painted] == THING).all()


def test_paint_alone_changes_only_the_painted_pixels():
    before, strokes = believed(np.full((20, 30), GROUND)), line((20, 30), THING)
    after = with_paint(before, strokes)
    assert (after.labels == np.where(strokes == THING, THING, GROUND)).all()
    assert after.distribution(10, 8) == {THING: 1}


def test_tracing_a_pole_does_not_fatten_it():
    picture = np.ascontiguousarray(textured(np.random.default_rng(2), (360, 480), (110, 110, 100), 14)[..., :3])
    poles = np.zeros((360, 480), bool)
    poles[80:200, 210:213] = poles[90:210, 240:243] = True
    picture[poles] = picture[poles] // 2 + 35
    labels, strokes = np.where(poles, THING, GROUND), np.full(poles.shape, UNTOUCHED, np.uint16)
    labels[120:, 240:243], strokes[92:208, 240:243] = GROUND, THING
    assert overlap(touch_up(picture, believed(labels), strokes).labels == THING, poles) > 0.7
