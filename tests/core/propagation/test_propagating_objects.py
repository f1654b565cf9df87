import numpy as np
import pytest

from labelprop_core import VOID, Control, FrameResult, LabelPropError
from labelprop_core.labels.objects import renumbered
from labelprop_core.labels.result import with_paint
from labelprop_core.propagation import Edit, first_look, identify, match_objects, propagate_sections, revise
from labelprop_core.scenes import street_scene
from tests.objects import BLUE, RED, YELLOW, annotation_of, balls, footage_of, numbers_in, share_right
from tests.scenes import BALL, GROUND, SIZE, run, stroke_at

CROSSING = balls((RED, 42, range(40, 121, 8)), (YELLOW, 56, range(120, 39, -8)))
ENTERING = balls((RED, 30, [100] * 46), (RED, 66, range(-24, 114, 3)))


def painted(masks, keys):
    return {key: masks[key] for key in keys}


def run_scene(scene, keys, **options):
    return run(scene.frames, painted(scene.truth, keys), **{"objects": painted(scene.objects, keys)} | options)


def true_classes(task):
    """A method that is always right about `ENTERING`."""
    true_classes.asked.extend(task.wanted)
    return (FrameResult.certain(index, ENTERING.truth[index]) for index in task.wanted)


true_classes.asked = []


@pytest.mark.parametrize("method", ["fused", "guided"])
def test_objects_leave_any_method_s_classes_as_they_are(method):
    results, plain = (run_scene(CROSSING, [0, 10], method=method, **more) for more in ({}, {"objects": None}))
    right = [
        (r.objects == CROSSING.objects[i])[(r.labels == BALL) & (CROSSING.truth[i] == BALL)] for i, r in results.items()
    ]
    assert np.concatenate(right).mean() > 0.9
    for index, result in results.items():
        assert plain[index].objects is plain[index].identity_levels is None
        assert (result.levels == plain[index].levels).all() and (result.ids == plain[index].ids).all()
        assert not result.objects[result.labels != BALL].any()
        assert (result.identity_levels[result.labels != BALL] == 255).all()


def test_painted_numbers_come_back_unchanged():
    scene, numbers = street_scene(7, (90, 160)), {1: 65535, 2: 255, 3: 65534}
    scene.objects[:] = [renumbered(objects, numbers) for objects in scene.objects]
    results = run_scene(scene, [0, 6])
    assert numbers_in(results) == set(numbers.values())
    assert share_right(results, scene) > 0.9
    for key in (0, 6):
        assert (results[key].objects == scene.objects[key]).all() and results[key].expected_error == 0


def test_strokes_alone_give_objects():
    strokes = stroke_at(48, row=42, strokes=stroke_at(112, strokes=stroke_at(80, GROUND, 15)))
    numbers = np.where(np.indices(SIZE)[1] < 80, 1, 2)
    results = run(CROSSING.frames, strokes={1: strokes}, objects={1: numbers * (strokes == BALL)})
    assert share_right({index: results[index] for index in (0, 1, 2)}, CROSSING) > 0.8


def test_a_shot_without_paint_has_no_objects():
    results = run_scene(CROSSING, [0], cuts=[6])
    assert (results[8].labels == VOID).all() and not results[8].objects.any()


def test_progress_rises_to_the_end():
    seen = []
    run_scene(CROSSING, [0, 5], match_objects=True, control=Control(on_progress=seen.append))
    assert seen == pytest.approx(sorted(seen)) and seen[-1] == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"objects": {3: CROSSING.objects[3]}}, "Frame 3 has objects, but no keyframe"),
        ({"objects": {99: CROSSING.objects[3]}}, "Object mask 99 is outside the source"),
        ({"objects": {0: CROSSING.objects[0][1:]}}, "Object mask 0 has shape"),
        ({"objects": {0: np.ones(SIZE, int)}}, "Object 1 is of class 0 on frame 0 and of class 5 on frame 0"),
        ({"objects": {0: CROSSING.objects[0], 10: CROSSING.objects[10] == 0}}, "have the objects matched"),
        ({"object_classes": [GROUND]}, "class 5, which is no class with objects"),
        ({"object_classes": ["car"]}, "is no class id"),
    ],
)
def test_bad_objects_are_refused(options, cause):
    with pytest.raises(LabelPropError, match=cause):
        run_scene(CROSSING, [0, 10], **options)


def test_asking_for_some_frames_gives_the_objects_of_a_whole_run():
    whole = run_scene(ENTERING, [0], method=true_classes)
    part = run_scene(ENTERING, [0], method=true_classes, only=range(20, 25))
    assert len(numbers_in(part)) == 2
    assert all((result.objects == whole[index].objects).all() for index, result in part.items())


def test_groups_of_five_label_few_frames_and_keep_the_numbers():
    footage, annotation, results = footage_of(ENTERING), annotation_of(ENTERING, [0]), {}
    for start in range(1, 46, 5):
        only, true_classes.asked = range(start, start + 5), []
        sections = list(annotation.index.sections(only))
        for result in propagate_sections(
            footage, annotation, sections, only=only, method=true_classes, results=results.get
        ):
            results[result.index] = result
        assert len(true_classes.asked) <= 7
    (new,) = numbers_in(results) - {1}
    assert min(share_right(results, ENTERING, 1), share_right(results, ENTERING, 2, new)) > 0.98


def test_a_found_object_keeps_the_number_of_an_earlier_run():
    old = {
        i: FrameResult.certain(i, ENTERING.truth[i], renumbered(ENTERING.objects[i], {2: 777})) for i in range(1, 20)
    }
    again = identify(footage_of(ENTERING), annotation_of(ENTERING, [0]), range(46), old.get)
    results = {result.index: result for result in again}
    assert results.keys() == old.keys() and numbers_in(results) == {1, 777}


def test_keyframes_with_unrelated_numbers_are_matched():
    swapped = {0: CROSSING.objects[0], 10: renumbered(CROSSING.objects[10], {1: 2, 2: 40})}
    results = run_scene(CROSSING, [0, 10], objects=swapped, match_objects=True)
    assert (results[10].objects == CROSSING.objects[10]).all()
    assert share_right(results, CROSSING) > 0.9


def test_matching_tells_newcomers_from_objects_that_come_back():
    away = [-30 + 10 * abs(frame - 6) for frame in range(13)]
    scene = balls((RED, 30, away), (YELLOW, 30, [100] * 13), (BLUE, 70, range(-50, 80, 10)))
    keys = [0, 1, 6, 12]
    given = {0: {1: 1, 2: 2}, 1: {1: 2, 2: 1}, 6: {2: 2, 3: 1}, 12: {1: 7, 2: 8, 3: 9}}
    objects = {key: renumbered(scene.objects[key], given[key]) for key in keys}

    def numbers(**options):
        found = match_objects(footage_of(scene), painted(scene.truth, keys), objects, **options)
        return [{true: found[key][old] for true, old in given[key].items()} for key in keys]

    assert numbers(reserved=[3]) == [{1: 1, 2: 2}, {1: 1, 2: 2}, {2: 2, 3: 9}, {1: 1, 2: 2, 3: 9}]
    assert numbers(fixed=[12]) == [{1: 7, 2: 8}, {1: 7, 2: 8}, {2: 8, 3: 9}, {1: 7, 2: 8, 3: 9}]
    assert not {*numbers(cuts=[9])[3].values()} & {1, 2}


def test_revising_carries_a_new_number_along_the_track():
    results = run_scene(CROSSING, [0], method="fused")
    strokes = stroke_at(56, row=42)
    numbers = np.uint16(9) * (strokes == BALL)
    annotation = annotation_of(CROSSING, [0], {2: strokes}, {2: numbers})
    edit = Edit(results[2], with_paint(results[2], strokes, numbers))
    revised = {r.index: r for r in revise(footage_of(CROSSING), annotation, edit, results.__getitem__, range(11))}
    later = {index: revised[index] for index in range(2, 11)}
    assert min(share_right(later, CROSSING, 1, found_as=9), share_right(later, CROSSING, 2)) > 0.8


def test_revising_a_class_gives_the_new_pixels_to_the_object_around_them():
    scene = balls((RED, 30, [50] * 6), (YELLOW, 60, [110] * 6))
    hole = np.zeros(SIZE, bool)
    hole[57:63, 107:113] = True
    results = {
        index: FrameResult.certain(index, labels * ~hole, objects * ~hole)
        for index, (labels, objects) in enumerate(zip(scene.truth, scene.objects, strict=True))
    }
    annotation = annotation_of(scene, [0])
    edit = Edit(results[0], annotation.keyframe_result(0))
    revised = list(revise(footage_of(scene), annotation, edit, results.__getitem__, range(6)))
    assert any(result.labels[hole].any() for result in revised)
    for result in revised:
        assert (result.objects[hole] == 2 * (result.labels[hole] == BALL)).all()


def test_a_first_look_has_objects():
    looks = {result.index: result for result in first_look(footage_of(CROSSING), annotation_of(CROSSING, [10]), 7)}
    assert sorted(looks) == [7, 8, 9] and share_right(looks, CROSSING) > 0.8
