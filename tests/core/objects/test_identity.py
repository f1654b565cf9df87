import numpy as np
import pytest

from labelprop_core import UNTOUCHED
from labelprop_core.scenes import crowd_scene, parked_cars_scene
from tests.objects import BLUE, RED, YELLOW, balls, identified, numbers_in, share_right
from tests.scenes import BALL, SIZE, stroke_at

RIGHTWARDS, LEFTWARDS = range(20, 141, 6), range(140, 19, -6)
STILL = [120] * 21
EVERY_WAY = pytest.mark.parametrize("keys", [[0, 20], [0], [20]])


def numbered_stroke(x, row, number, paint=None):
    own = stroke_at(x, row=row)
    strokes, objects = paint or (own, np.zeros(SIZE, np.uint16))
    return np.minimum(strokes, own), np.where(own == BALL, np.uint16(number), objects)


def with_strokes(scene, keys, by_frame, **options):
    strokes, objects = ({index: pair[side] for index, pair in by_frame.items()} for side in (0, 1))
    return identified(scene, keys, strokes=strokes, objects=objects, **options)


@EVERY_WAY
@pytest.mark.parametrize("other_colour", [RED, YELLOW])
def test_objects_that_cross_keep_their_numbers(keys, other_colour):
    scene = balls((RED, 48, RIGHTWARDS), (other_colour, 52, LEFTWARDS))
    results = identified(scene, keys)
    assert min(share_right(results, scene, number) for number in (1, 2)) > 0.93
    assert numbers_in(results) == {1, 2}


@EVERY_WAY
def test_like_objects_keep_their_numbers_behind_a_pillar(keys):
    scene = balls((RED, 30, RIGHTWARDS), (RED, 66, LEFTWARDS), pillar=range(58, 102))
    assert not scene.objects[10].any()
    assert share_right(identified(scene, keys), scene) > 0.98


@EVERY_WAY
def test_an_object_that_leaves_and_comes_back_keeps_its_number(keys):
    scene = balls((RED, 48, [-45 + 9 * abs(frame - 10) for frame in range(21)]), (YELLOW, 48, STILL))
    assert not (scene.objects[10] == 1).any()
    results = identified(scene, keys)
    assert share_right(results, scene) > 0.98
    assert numbers_in(results) == {1, 2}


def test_an_object_comes_back_in_a_span_whose_keyframes_do_not_show_it():
    places = [30, 20, 10, 0, -10, -20, -20, -20, -10, 0, 10, 20, 30, 20, 10, 0, -10, -20, -20, -20, -20]
    scene = balls((RED, 48, places), (YELLOW, 48, STILL))
    assert share_right(identified(scene, [0, 6, 20]), scene, 1) > 0.97


@pytest.mark.parametrize("colour", [RED, BLUE])
def test_objects_that_one_keyframe_shows_are_followed_until_they_are_gone(colour):
    scene = balls((RED, 44, range(100, 221, 6)), (colour, 52, range(-60, 61, 6)))
    results = identified(scene, [0, 20])
    assert share_right(results, scene) > 0.98
    assert numbers_in(results) == {1, 2}


@pytest.mark.parametrize("keys", [[0, 20], [0]])
def test_a_thing_that_enters_becomes_a_new_object_that_is_in_doubt(keys):
    scene = balls((YELLOW, 48, [80] * 21), (BLUE, 56, range(-20, 181, 10)))
    results = identified(scene, keys)
    (new,) = numbers_in(results) - {1}
    assert min(share_right(results, scene, 1), share_right(results, scene, 2, found_as=new)) > 0.93
    assert (
        results[5].confidence[scene.objects[5] == 2].max() < 0.75 < results[5].confidence[scene.objects[5] == 1].min()
    )


def test_a_thing_that_comes_out_from_behind_an_object_is_not_taken_for_it():
    scene = balls((BLUE, 48, range(40, 101, 3)), (YELLOW, 48, [40] * 21))
    results = identified(scene, [0])
    (new,) = numbers_in(results) - {2}
    assert share_right(results, scene, 1, found_as=new) > 0.9


def test_a_found_number_is_never_a_painted_one():
    scene = balls((YELLOW, 48, STILL), (BLUE, 56, range(-20, 61, 4)))
    (usual,) = numbers_in(identified(scene, [0])) - {1}
    results = identified(scene, [0], objects={0: scene.objects[0] * np.uint16(usual)})
    assert share_right(results, scene, 1, found_as=usual) > 0.99
    assert share_right(results, scene, 2, found_as=usual) == 0 < len(numbers_in(results) - {usual})


def test_a_flicker_of_the_class_becomes_no_object():
    scene = balls((YELLOW, 48, STILL))
    scene.truth[7][20:30, 20:30] = BALL
    results = identified(scene, [0, 20])
    assert numbers_in(results) == {1}
    assert results[7].confidence[25, 25] < 0.5


def test_a_crowd_stays_a_crowd():
    scene = balls((RED, 30, RIGHTWARDS), (YELLOW, 66, LEFTWARDS))
    results = identified(scene, [0, 20], objects={key: scene.objects[key] % 2 for key in (0, 20)})
    assert min(share_right(results, scene, 1), share_right(results, scene, 2, found_as=0)) > 0.99


def test_an_object_that_the_other_keyframe_leaves_unnumbered_keeps_its_number_up_to_there():
    scene = balls((RED, 30, RIGHTWARDS), (YELLOW, 66, LEFTWARDS))
    assert share_right(identified(scene, [0, 20], objects={20: 0 * scene.objects[20]}), scene) > 0.99


def test_one_thin_stroke_names_a_thing_on_every_frame():
    scene = balls((RED, 48, RIGHTWARDS), (YELLOW, 52, LEFTWARDS))
    results = with_strokes(scene, [], {4: numbered_stroke(44, 48, 300)})
    (new,) = numbers_in(results) - {300}
    assert min(share_right(results, scene, 1, 300), share_right(results, scene, 2, new)) > 0.93


def test_strokes_divide_things_that_touch():
    scene = balls((RED, 48, range(30, 91, 3)), (YELLOW, 48, range(52, 113, 3)))
    results = with_strokes(scene, [], {10: numbered_stroke(58, 48, 1, numbered_stroke(84, 48, 2))})
    assert share_right(results, scene) > 0.95


def test_a_stroke_names_a_thing_that_entered_and_leaves_the_others_alone():
    scene = balls((YELLOW, 48, [80] * 21), (BLUE, 56, range(-20, 181, 10)))
    results = with_strokes(scene, [0, 20], {15: numbered_stroke(130, 56, 2)})
    assert share_right(results, scene) > 0.95
    assert numbers_in(results) == {1, 2}


def test_a_stroke_through_an_object_renumbers_it_from_there_on():
    scene = balls((RED, 48, RIGHTWARDS))
    results = with_strokes(scene, [0], {10: numbered_stroke(80, 48, 9)})
    assert share_right({index: results[index] for index in range(10, 21)}, scene, 1, found_as=9) > 0.99
    assert share_right({1: results[1]}, scene) > 0.99


def test_a_stroke_at_a_border_comes_back_and_does_not_take_the_whole_neighbour():
    scene = balls((RED, 48, [60] * 21), (YELLOW, 48, [82] * 21))
    strokes = np.full(SIZE, UNTOUCHED, np.uint16)
    strokes[44:52, 70:72] = BALL
    results = with_strokes(scene, [0], {10: (strokes, (strokes == BALL).astype(np.uint16))})
    assert (results[10].objects[strokes == BALL] == 1).all()
    assert (results[10].confidence[strokes == BALL] == 1).all()
    assert share_right(results, scene, 2) > 0.85


def test_a_selection_does_not_grow_into_the_thing_beside_it():
    scene = balls((RED, 48, [60] * 21), (YELLOW, 48, [82] * 21))
    chosen = scene.objects[10] == 2
    paint = np.where(chosen, BALL, UNTOUCHED).astype(np.uint16), scene.objects[10] * chosen
    results = with_strokes(scene, [], {10: paint}, selections={10: chosen})
    assert share_right(results, scene, 2) > 0.95
    assert share_right(results, scene, 1, found_as=2) < 0.1


@pytest.mark.parametrize("make", [lambda: crowd_scene(12, size=(150, 266), seed=7), lambda: parked_cars_scene(seed=7)])
def test_crowded_scenes_are_mostly_right_and_the_confidence_says_where_not(make):
    scene = make()
    results = identified(scene, [0, 20])
    own = np.array([scene.objects[index] > 0 for index in results])
    right = np.array([result.objects == scene.objects[index] for index, result in results.items()])[own]
    confidence = np.array([result.confidence for result in results.values()])[own]
    assert right.mean() > 0.9
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.05)
    assert confidence[~right].mean() < confidence[right].mean() - 0.2
