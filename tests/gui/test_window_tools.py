import numpy as np
import pytest

from labelprop_core.formats.labelling import FrameState
from labelprop_core.labels.arrays import UNTOUCHED, VOID
from tests.gui.clips import BOX, WALL, iou
from tests.gui.driver import Button, Modifier, mouse


def test_a_fast_stroke_has_no_gaps_and_is_one_undo_step(blank):
    blank.stroke((10, 5), (10, 120), (80, 120))

    assert (blank.labels[10, 5:121] == BOX).all()
    assert (blank.labels[10:81, 120] == BOX).all()
    assert blank.labels[50, 50] == VOID
    blank.press("Ctrl+Z")
    assert (blank.labels == VOID).all()


@pytest.mark.parametrize("keys", [[], ["O"]])
def test_a_stroke_looks_the_same_while_it_is_drawn_as_afterwards(blank, keys):
    blank.press(*keys)
    mouse(blank.canvas, "ButtonPress", blank.on_canvas((10, 10)))
    for point in ((30, 40), (20, 90), (70, 100)):
        mouse(blank.canvas, "Move", blank.on_canvas(point))
        piecewise = blank.seen()
    blank.window.toolbox.painting.changed.emit(None)
    assert np.array_equal(piecewise, blank.seen())
    mouse(blank.canvas, "ButtonRelease", blank.on_canvas((70, 100)))
    assert np.array_equal(piecewise, blank.seen()) == (not keys)  # an outline loses its fill on release


def test_the_eraser_paints_void(keyed):
    keyed.press("E")
    keyed.stroke((40, 20), (40, 40))
    assert keyed.labels[40, 30] == VOID
    assert keyed.labels[55, 30] == BOX


def test_escape_drops_a_stroke_and_a_step_puts_it_down_where_it_began(blank):
    mouse(blank.canvas, "ButtonPress", blank.on_canvas((10, 10)))
    blank.press("Esc")
    mouse(blank.canvas, "ButtonRelease", blank.on_canvas((10, 10)))
    assert blank.snapshot.keyframes == []

    mouse(blank.canvas, "ButtonPress", blank.on_canvas((20, 20)))
    blank.press("Right")
    mouse(blank.canvas, "Move", blank.on_canvas((50, 50)))
    mouse(blank.canvas, "ButtonRelease", blank.on_canvas((50, 50)))
    assert blank.snapshot.keyframes == [0]
    assert blank.snapshot.labels(0)[20, 20] == BOX


def test_paint_lands_on_the_frame_asked_for_even_before_it_is_shown(blank):
    blank.session.go_to(9)
    blank.stroke((20, 20))
    assert blank.snapshot.keyframes == [9]


def test_a_polygons_corners_can_be_taken_back_and_moved(blank):
    blank.press("P")
    for corner in ((9.5, 9.5), (9.5, 49.5), (60, 90), (90, 5)):
        blank.stroke(corner)
    blank.press("Backspace")
    blank.stroke((60, 90), (39.5, 49.5))
    blank.stroke((39.5, 9.5))
    blank.stroke((9.5, 9.5))

    expected = np.zeros(blank.labels.shape, bool)
    expected[10:40, 10:50] = True
    assert np.array_equal(blank.labels == BOX, expected)


def test_the_lasso_paints_what_it_surrounds(blank):
    blank.press("L")
    blank.stroke((-5, -5), (-5, 19.5), (29.5, 19.5), (29.5, -5))
    assert (blank.labels[:30, :20] == BOX).all()
    assert (blank.labels == BOX).sum() == 30 * 20


def test_fill_and_superpixels_stop_at_the_edge_of_the_box(blank, truth):
    blank.session.choose(tolerance=60, spacing=12)
    blank.press("F")
    blank.stroke((48, 32))
    assert iou(blank.labels == BOX, truth[0] == BOX) > 0.9

    blank.press("Ctrl+Z", "S")
    blank.stroke((36, 20), (36, 44), (48, 44), (48, 20), (60, 20), (60, 44))
    assert iou(blank.labels == BOX, truth[0] == BOX) > 0.9


def test_a_class_is_picked_with_the_picker_or_with_ctrl(keyed):
    keyed.stroke((5, 5), modifiers=Modifier.ControlModifier)
    assert keyed.session.choices.class_id == WALL
    keyed.press("I")
    keyed.stroke((48, 32))
    assert keyed.session.choices.class_id == BOX
    assert keyed.session.project.undo_name == "Import"


def test_locks_and_only_over_void_protect_paint(blank):
    blank.stroke((20, 10), (20, 60))
    blank.press("1", "U")
    blank.stroke((5, 30), (40, 30))
    blank.press("U", "2", "Ctrl+L", "1")
    blank.stroke((5, 50), (40, 50))

    assert blank.labels[20, [30, 50]].tolist() == [BOX, BOX]
    assert blank.labels[35, [30, 50]].tolist() == [WALL, WALL]
    blank.stroke((20, 20), button=Button.RightButton)
    blank.session.choose(size=2)
    blank.stroke((20, 20))
    assert "locked" in blank.message


def test_scribbles_fill_the_frame_and_follow_undo(blank, truth):
    blank.press("G")
    blank.stroke((40, 24), (56, 40))
    blank.press("1")
    blank.stroke((10, 10), (10, 110), (85, 110))
    filled = blank.labels
    assert iou(filled == BOX, truth[0] == BOX) > 0.9
    assert VOID not in filled

    blank.press("2")
    blank.stroke((85, 10), (85, 40))
    assert blank.labels[85, 20] == BOX
    blank.press("Ctrl+Z")
    assert np.array_equal(blank.labels, filled)
    blank.press("1")
    blank.stroke((20, 70), (25, 70))
    assert blank.labels[85, 20] == WALL


@pytest.mark.parametrize("interruption", ["another frame", "reopening"])
def test_scribbling_goes_on_where_it_left_off(blank, clip, truth, interruption):
    blank.press("G")
    blank.stroke((10, 10), (10, 110))  # in the wrong class
    blank.stroke((40, 24), (56, 40))
    blank.press("1")
    blank.stroke((85, 110), (85, 120))
    before = blank.snapshot.strokes(0)
    if interruption == "reopening":
        blank.session.close()
        blank.open(clip)
    else:
        blank.go_to(12)
        blank.stroke((10, 10), (10, 110))
        blank.go_to(0)
    assert np.array_equal(blank.snapshot.strokes(0), before)
    assert blank.snapshot.state(0) == "touched-up"
    assert iou(blank.labels == BOX, truth[0] == BOX) < 0.6
    blank.press("G", "1")
    blank.session.choose(size=10)
    blank.stroke((10, 10), (10, 110), (85, 110))
    assert iou(blank.labels == BOX, truth[0] == BOX) > 0.9


def test_one_key_labels_a_shot_from_scribbles(blank, truth):
    blank.go_to(6)
    blank.press("G")
    blank.stroke((40, 42), (56, 58))
    blank.press("1")
    blank.stroke((85, 10), (10, 10), (10, 110), (85, 110))
    blank.press("Ctrl+B")
    assert blank.snapshot.keyframes == []
    assert min(iou(blank.snapshot.labels(index) == BOX, truth[index] == BOX) for index in range(13)) > 0.7


@pytest.mark.parametrize("key", ["Return", "Shift+Return"])
def test_a_polygon_on_a_propagated_frame_does_not_grow(propagated, key):
    (crate,) = propagated.add_classes("crate")
    propagated.go_to(6)
    propagated.press("P")
    for corner in ((35.5, 37.5), (35.5, 57.5), (55.5, 57.5), (55.5, 37.5)):
        propagated.stroke(corner)
    propagated.canvas.setFocus()
    propagated.press(key, settle=False)
    propagated.session.wait_for_strokes()
    assert (propagated.labels == crate).sum() == 400
    assert np.array_equal(propagated.snapshot.selections(6), propagated.labels == crate)
    propagated.settle()
    assert propagated.snapshot.labels(7)[45, 50] == crate


def test_a_scribble_with_nothing_to_fill_says_so(keyed):
    keyed.press("G", "2")
    keyed.stroke((85, 10), (85, 40))
    assert keyed.labels[85, 20] == BOX
    assert "Only the stroke was painted" in keyed.message


def test_a_further_scribble_keeps_what_other_tools_painted(blank):
    blank.press("G")
    blank.stroke((40, 24), (56, 40))
    blank.press("1")
    blank.stroke((10, 10), (10, 110))
    blank.press("B", "2")
    blank.stroke((80, 100))
    blank.press("G", "1")
    blank.stroke((70, 70), (70, 120))
    assert blank.labels[80, 100] == BOX


def test_a_fill_that_arrives_after_the_tool_is_put_away_shows_no_scribbles(blank):
    blank.press("G")
    blank.stroke((40, 24), (56, 40))
    blank.press("1")
    blank.stroke((10, 10), (10, 110), settle=False)
    blank.window.toolbox.pick_up("brush")
    blank.settle()
    assert VOID not in blank.labels
    assert blank.window.toolbox.painting.draft is None


def test_the_gaps_between_paint_are_filled_up_to_the_edges(keyed, truth):
    keyed.press("E")
    keyed.stroke((30, 5), (30, 70), (60, 48), (90, 48))
    keyed.press("Shift+G")
    assert VOID not in keyed.labels
    assert iou(keyed.labels == BOX, truth[0] == BOX) > 0.97
    keyed.press("Ctrl+Z")
    assert keyed.labels[30, 30] == VOID


def test_a_touch_up_flips_a_region_reaches_its_neighbours_and_is_one_undo_step(propagated, truth):
    (crate,) = propagated.add_classes("crate")
    before = [propagated.snapshot.labels(index) for index in range(13)]
    propagated.go_to(6)
    propagated.stroke((40, 40), (56, 60))

    assert propagated.snapshot.state(6) is FrameState.TOUCHED_UP
    assert iou(propagated.labels == crate, truth[6] == BOX) > 0.8
    assert crate in propagated.snapshot.labels(5)
    assert crate in propagated.snapshot.labels(7)
    propagated.press("Ctrl+Z")
    assert all(np.array_equal(propagated.snapshot.labels(index), before[index]) for index in range(13))


def test_shift_paints_without_re_optimising_and_strokes_can_be_taken_back(propagated):
    propagated.go_to(6)
    before = propagated.labels
    propagated.press("1")
    propagated.stroke((40, 40), (56, 60), modifiers=Modifier.ShiftModifier)
    assert (propagated.snapshot.strokes(6)[propagated.labels != before] == WALL).all()

    propagated.press("T", "]", "]")
    propagated.stroke((40, 40), (48, 50))
    strokes = propagated.snapshot.strokes(6)
    assert (strokes[40, 40], strokes[56, 60]) == (UNTOUCHED, WALL)


def test_accepting_right_after_a_stroke_keeps_its_effect(propagated, truth):
    (crate,) = propagated.add_classes("crate")
    propagated.go_to(6)
    propagated.stroke((40, 40), (56, 60), settle=False)
    propagated.window.menus.run("accept")

    assert propagated.snapshot.state(6) is FrameState.ACCEPTED
    assert iou(propagated.labels == crate, truth[6] == BOX) > 0.8


def test_painting_without_a_class_says_what_to_do(driver, clip):
    driver.open(clip)
    driver.stroke((10, 10))
    assert "Add a class" in driver.message
    assert driver.snapshot.keyframes == []


def test_undo_is_offered_only_when_there_is_something_to_take_back(keyed, clip):
    keyed.press("Ctrl+W")
    keyed.open(clip)
    undo = keyed.window.menus.actions["undo"]
    assert not undo.isEnabled()
    keyed.press("P")
    for key in ("Ctrl+Z", "Backspace", "Esc"):
        keyed.canvas.setFocus()
        keyed.stroke((10, 10))
        assert undo.isEnabled()
        keyed.press(key)
        assert not undo.isEnabled()


def test_the_first_class_is_chosen_again_when_redo_brings_it_back(driver, clip):
    driver.open(clip)
    (wall,) = driver.add_classes("wall")
    driver.press("Ctrl+Z", "Ctrl+Y")
    assert driver.session.choices.class_id == wall
