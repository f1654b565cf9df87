import numpy as np
import pytest

from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_core.labels.classes import LabelClass
from labelprop_core.runtime.errors import LabelPropError
from tests.core.project.support import SIZE, block, complete, everything, halves, timeline


def test_painting_an_empty_frame_makes_a_keyframe_that_is_void_elsewhere(project):
    assert project.paint(4, block(), 1) is None
    now = project.snapshot()
    assert now.keyframes == [4]
    assert np.array_equal(now.labels(4), np.where(block().whole(SIZE), 1, VOID))
    assert now.result(4).confidence.min() == 1
    assert (now.labels(5) == VOID).all() and now.result(5).confidence.max() == 0
    assert now.mostly_void


@pytest.mark.parametrize("strays_first", [False, True])
def test_stray_strokes_between_covered_keyframes_are_touch_ups(project, strays_first):
    edits = [lambda i=i: project.set_keyframe(i, halves()) for i in (0, 20)]
    edits += [lambda i=i: project.paint(i, block(), 3) for i in (9, 10)]
    for edit in edits[::-1] if strays_first else edits:
        edit()
    assert timeline(project) == "K........TT.........K"
    complete(project, project.propagate())
    assert timeline(project) == "KppppppppTTpppppppppK"
    assert np.array_equal(project.snapshot().labels(9), np.where(block().whole(SIZE), 3, halves()))
    assert not project.snapshot().mostly_void


def test_a_frame_becomes_a_keyframe_once_it_is_mostly_painted_or_on_request(project):
    project.set_keyframe(0, halves())
    project.paint(5, block(0, 0, 9, 30), 1)
    project.paint(8, block(), 1)
    assert project.snapshot().keyframes == [0]
    project.paint(5, block(9, 0, 2, 30), VOID)
    project.make_keyframe(8)
    assert project.snapshot().keyframes == [0, 5, 8]


def test_keyframes_of_an_object_that_grows_to_fill_the_picture_are_not_stray(project):
    for index, rows in ((0, 1), (5, 4), (10, 8), (15, 12)):
        project.paint(index, block(0, 0, rows, 30), 1)
    assert project.snapshot().keyframes == [0, 5, 10, 15]


def test_a_keyframe_beyond_a_cut_is_no_neighbour(project):
    project.set_keyframe(0, halves())
    project.paint(12, block(), 1)
    project.add_cut(8)
    assert project.snapshot().keyframes == [0, 12]


def test_the_eraser_paints_void_and_taking_back_uncovers(filled):
    filled.paint(3, block(), VOID)
    now = filled.snapshot()
    assert now.labels(3)[3, 3] == VOID and now.confidence_levels(3)[3, 3] == 255
    filled.take_back(3, block(height=1))
    assert filled.snapshot().strokes(3)[2:5, 3].tolist() == [UNTOUCHED, VOID, VOID]
    filled.take_back(3)
    assert filled.snapshot().touch_ups == [] and filled.snapshot().labels(3)[3, 3] == 1


def test_an_accepted_frame_is_as_shown_and_remembers_which_pixels_were_painted(filled):
    filled.paint(4, block(), 3)
    complete(filled, filled.refresh_stale())
    shown = filled.snapshot().labels(4)
    filled.accept(4)
    assert timeline(filled) == "KsssAsssssKsssssssssK"
    assert np.array_equal(filled.snapshot().labels(4), shown)
    accepted = everything(filled.snapshot())
    filled.make_touch_up(4)
    assert (filled.snapshot().keyframes, filled.snapshot().touch_ups) == ([0, 10, 20], [4])
    assert np.array_equal(filled.snapshot().strokes(4) != UNTOUCHED, block().whole(SIZE))
    filled.make_keyframe(4)
    assert everything(filled.snapshot()) == accepted


def test_a_keyframe_turned_into_a_touch_up_and_back_leaves_nothing_stale(filled):
    filled.make_touch_up(10)
    assert timeline(filled) == "KsssssssssTsssssssssK"
    filled.make_keyframe(10)
    assert timeline(filled) == "KpppppppppKpppppppppK"


def test_a_copied_keyframe_is_independent(filled):
    filled.copy_keyframe(0, 5)
    filled.paint(5, block(), 3)
    assert np.array_equal(filled.snapshot().labels(0), halves())
    filled.delete_keyframe(0)
    assert timeline(filled) == ".ssssKssssKsssssssssK"
    assert np.array_equal(filled.snapshot().labels(5), np.where(block().whole(SIZE), 3, halves()))


def test_painting_on_leftovers_of_a_deleted_keyframe_makes_a_keyframe(project):
    project.set_keyframe(0, halves())
    complete(project, project.propagate())
    project.delete_keyframe(0)
    project.paint(3, block(), 1)
    assert project.snapshot().keyframes == [3]


def test_locks_and_only_void_hold_for_every_way_of_painting(project):
    project.set_keyframe(0, halves(1, VOID))
    project.paint(0, block(0, 0, 1, 30), 2, only_void=True)
    assert np.array_equal(project.snapshot().labels(0)[0], halves()[0])
    project.lock_class(1)
    project.paint(0, block(0, 0, *SIZE), 3)
    assert np.array_equal(project.snapshot().labels(0), halves(1, 3))
    project.set_keyframe(0, halves(2, 2))
    assert np.array_equal(project.snapshot().labels(0), halves(1, 2))
    project.take_back(0)
    assert np.array_equal(project.snapshot().labels(0), halves(1, VOID))


def test_a_stroke_that_changes_nothing_is_no_step(project):
    project.paint(0, block(height=0), 1)
    assert project.undo_name == "Add classes" and project.snapshot().keyframes == []


def test_a_fill_can_join_the_step_of_its_scribble(project):
    project.set_keyframe(2, halves(1, VOID))
    project.scribble(2, block(2, 20), 2)
    project.fill(2, halves())
    assert project.undo() == 2
    assert np.array_equal(project.snapshot().labels(2), halves(1, VOID))


def test_scribbles_make_no_keyframe_and_are_enough_for_a_shot(project):
    project.add_cut(15)
    project.paint(4, block(9, 9), 3)
    for class_id, left in ((1, 2), (2, 20)):
        project.scribble(4, block(2, left), class_id)
    project.paint(9, block(), 3)
    assert timeline(project) == "....T....T..........."
    assert np.array_equal(project.snapshot().selections(4), block(9, 9).whole(SIZE))
    complete(project, project.propagate())
    assert timeline(project) == "ppppTppppTppppp......"
    project.accept(4)
    assert timeline(project)[4] == "A"


def test_a_selection_is_stored_as_one_until_a_brush_covers_it(filled):
    filled.paint(3, block(width=6), 3, grows=False)
    filled.paint(3, block(), 2)
    filled.take_back(3, block(2, 7))
    assert np.array_equal(filled.snapshot().selections(3), block(2, 5, 3, 2).whole(SIZE))
    assert np.array_equal(filled.snapshot().brush_strokes(3), np.where(block().whole(SIZE), 2, UNTOUCHED))


def test_an_import_is_one_step_and_adds_the_classes_it_needs(project):
    before = everything(project.snapshot())
    masks = {3: halves(1, 300), 7: np.where(block().whole(SIZE), 9, 255).astype(np.uint8)}
    project.import_keyframes(project.prepare_keyframes(masks), [LabelClass(9, "car", (0, 0, 142))])
    now = project.snapshot()
    assert now.keyframes == [3, 7]
    assert [entry.name for entry in now.classes[3:]] == ["car", "class 300"]
    assert np.array_equal(now.labels(3), masks[3]) and now.labels(7)[0, 0] == VOID
    assert project.undo() == 3
    assert everything(project.snapshot()) == before


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda p: p.paint(21, block(), 1), "no frame 21"),
        (lambda p: p.paint(0, block(), 8), "no class with id 8"),
        (lambda p: p.set_keyframe(0, halves(1, 8)), "no class with id 8"),
        (lambda p: p.prepare_keyframes({0: halves(size=(4, 4))}), "Keyframe 0 has shape"),
        (lambda p: p.import_keyframes(p.prepare_keyframes({0: halves()}), [LabelClass(1, "sky", (1, 1, 1))]), "id 1"),
        (lambda p: p.accept(3), "no labels to accept"),
        (lambda p: p.copy_keyframe(3, 4), "not a keyframe"),
        (lambda p: p.delete_keyframe(3), "neither"),
        (lambda p: p.add_cut(0), "first"),
        (lambda p: p.propagate(), "no keyframe"),
        (lambda p: p.fill_between(3), "no keyframe"),
        (lambda p: p.advance(3), "no labels to go on from"),
        (lambda p: p.advance(3, 0), "at least one"),
        (lambda p: p.add_class(" "), "needs a name"),
        (lambda p: p.add_class("sky", (0, 0, 256)), "colour"),
        (lambda p: p.add_class("sky", class_id=VOID), "ids go from"),
        (lambda p: p.rename_class(1, "class 2 "), "already a class"),
        (lambda p: p.merge_class(1, 1), "itself"),
    ],
)
def test_a_refused_edit_says_why_and_changes_nothing(project, edit, reason):
    before = everything(project.snapshot())
    with pytest.raises(LabelPropError, match=reason):
        edit(project)
    assert everything(project.snapshot()) == before and project.undo_name == "Add classes"


def test_the_pixels_of_a_deleted_class_do_not_make_a_stray_stroke_a_keyframe(project):
    project.paint(0, block(0, 0, 12, 30), 1)
    project.paint(5, block(0, 0, 8, 30), 3)
    project.paint(5, block(18, 0, 1, 30), 1)
    assert project.snapshot().keyframes == [0, 5]
    project.delete_class(3)
    assert project.snapshot().keyframes == [0]
