import numpy as np
import pytest

from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_core.paint.scribbles import fill_from_scribbles
from labelprop_core.scenes import street_scene
from labelprop_training.annotator import scribbles


def test_rough_strokes_label_a_street_and_come_back_unchanged():
    scene = street_scene(2, (180, 320), seed=4)
    strokes = scribbles(scene.truth[0], np.random.default_rng(0))
    labels, painted = fill_from_scribbles(scene.frames[0], strokes), strokes != UNTOUCHED
    assert painted.mean() < 0.08
    assert (labels == strokes)[painted].all()
    assert (labels == scene.truth[0]).mean() > 0.85


def test_boundaries_lie_on_the_edges_of_a_large_frame_and_void_is_a_class():
    rows, columns = np.indices((1080, 1920))
    disc = np.hypot(rows - 500, columns - 700) < 300
    picture = np.where(disc[..., None], np.uint8([200, 60, 50]), np.uint8([70, 110, 130]))
    strokes = np.full(disc.shape, UNTOUCHED, np.uint16)
    strokes[500, 650:750], strokes[900, 1500:1600] = 400, VOID
    assert (fill_from_scribbles(picture, strokes) != np.where(disc, 400, VOID)).sum() < 200


def test_another_stroke_claims_its_region():
    picture = np.repeat(np.uint8([40, 120, 130]), 30)[None, :, None] * np.ones((40, 1, 3), np.uint8)
    strokes = np.full((40, 90), UNTOUCHED, np.uint16)
    strokes[10:30, 15], strokes[10:30, 45] = 1, 2
    assert (fill_from_scribbles(picture, strokes)[:, 60:] == 2).all()
    strokes[10:30, 75] = 3
    assert (fill_from_scribbles(picture, strokes) == np.repeat([1, 2, 3], 30)).all()


@pytest.mark.parametrize(("painted", "expected"), [(UNTOUCHED, VOID), (3, 3)])
def test_with_no_class_or_one_there_is_nothing_to_divide(painted, expected):
    strokes = np.full((4, 5), UNTOUCHED, np.uint16)
    strokes[1, 1] = painted
    assert (fill_from_scribbles(np.zeros((4, 5, 3), np.uint8), strokes) == expected).all()


def test_each_of_200_classes_takes_the_tile_that_its_stroke_lies_on():
    rows, columns = np.indices((400, 800))
    tiles = (rows // 40 * 20 + columns // 40).astype(np.uint16)
    picture = np.uint8([[40, 60, 200], [200, 60, 40], [60, 200, 60], [220, 220, 220]])[
        rows // 40 % 2 * 2 + columns // 40 % 2
    ]
    strokes = np.where((rows % 40 == 20) & (abs(columns % 40 - 20) < 8), tiles, np.uint16(UNTOUCHED))
    assert (fill_from_scribbles(picture, strokes) == tiles).mean() > 0.995
