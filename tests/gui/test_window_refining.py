"""Finding what is wrong, and the tools that put it right."""

import numpy as np
import pytest
from PySide6.QtCore import QTimer

from labelprop_core.labels.arrays import VOID
from tests.gui.clips import BOX, WALL, box_edges
from tests.gui.driver import Modifier, mouse


def test_next_doubtful_and_suggest_keep_to_the_selected_frames(doubtful):
    doubtful.press("N")
    assert doubtful.session.index == 7
    doubtful.session.select(range(1, 4))
    visited = []
    for key in "NNNJ":
        doubtful.press(key)
        visited.append(doubtful.session.index)
    assert visited[:3] == [3, 2, 1]
    assert visited[3] in range(1, 4)
    doubtful.press("N")
    assert "last doubtful region in frames 1 to 3" in doubtful.message


def test_doubtful_pixels_are_lit_until_they_are_fixed(doubtful):
    doubtful.press("N")
    assert "Next likeliest is “box”" in doubtful.message
    doubtful.window.toast.dismiss()
    lit = doubtful.seen_at((80, 110))
    doubtful.window.updating.cancel()
    doubtful.press("L")
    doubtful.stroke((70, 98), (70, 122), (90, 122), (90, 98))
    assert not doubtful.canvas.doubt.is_showing
    doubtful.press("Ctrl+Z")
    assert doubtful.canvas.doubt.is_showing
    assert doubtful.seen_at((80, 110)) == lit
    doubtful.canvas.doubt.clear()
    assert doubtful.seen_at((80, 110))[0] < lit[0]


def test_void_is_hatched_once_the_frame_has_labels(blank):
    def corner():
        at = blank.on_canvas((5, 5)).toPoint()
        return blank.seen()[at.y() : at.y() + 14, at.x() : at.x() + 14]

    plain = corner()
    blank.stroke((50, 50))
    assert (corner() != plain).any(2).mean() == pytest.approx(2 / 7)
    blank.press("Shift+V")
    assert (corner() == plain).all()


def test_the_view_of_changes_colours_only_what_differs_from_the_last_frame(doubtful):
    doubtful.go_to(5)
    doubtful.press("Alt+7")
    _, left, _, right = box_edges(5)
    coloured = [len(set(doubtful.seen_at((48, column)))) > 1 for column in (left - 6, left - 2, left + 9, right - 2)]
    assert coloured == [False, True, False, True]


@pytest.mark.parametrize("by_option", [True, False])
def test_a_straight_stroke_leaves_out_the_detour(blank, by_option):
    if by_option:
        blank.press("Shift+B")
    held = Modifier.NoModifier if by_option else Modifier.ControlModifier
    mouse(blank.canvas, "ButtonPress", blank.on_canvas((20, 10)))
    mouse(blank.canvas, "Move", blank.on_canvas((70, 50)))
    for kind in ("Move", "ButtonRelease"):
        mouse(blank.canvas, kind, blank.on_canvas((20, 100)), modifiers=held)
    blank.settle()
    assert (blank.labels[20, 10:101] == BOX).all()
    assert (blank.labels[24:] == VOID).all()


@pytest.mark.parametrize("frame", [0, 5])
def test_dragging_a_corner_gives_pixels_to_the_neighbour_in_one_step(doubtful, truth, frame):
    doubtful.go_to(frame)
    top, left, _, _ = box_edges(frame)
    doubtful.press("Shift+P")
    doubtful.stroke((48, left + 18))
    assert [len(ring) for ring in doubtful.window.toolbox.tool.outline.rings] == [4]
    doubtful.stroke((top - 0.5, left - 0.5), (top + 11.5, left + 11.5), settle=False)
    labels = doubtful.snapshot.labels(frame)
    assert (labels[top + 3, left + 3], labels[top + 14, left + 14]) == (WALL, BOX)
    assert (labels != truth[frame]).sum() == pytest.approx(2 * 36 * 12 / 2, abs=30)
    doubtful.press("Ctrl+Z")
    assert (doubtful.labels == truth[frame]).all()


def test_what_an_outline_gains_is_the_same_object(keyed, truth):
    keyed.session.project.set_class_has_objects(BOX)
    keyed.session.project.set_keyframe(0, truth[0], (truth[0] == BOX) * np.uint16(3))
    keyed.press("Shift+P")
    keyed.stroke((30, 32), (10, 32))
    assert (keyed.labels[20, 32], keyed.snapshot.objects(0)[20, 32]) == (BOX, 3)


def test_clean_up_asks_before_it_touches_paint(keyed, truth):
    keyed.session.choose(size=3, class_id=BOX)
    keyed.stroke((10, 100))
    keyed.press("Shift+U")
    assert keyed.labels[10, 100] == BOX
    assert "Nothing was changed" in keyed.message
    keyed.press("Ctrl+U")
    keyed.dialog.smoothing.setValue(0)
    keyed.dialog.of_paint.setChecked(True)
    keyed.confirm_dialog()
    assert np.array_equal(keyed.labels, truth[0])
    assert keyed.session.project.undo_name == "Clean up"


def test_a_question_outlasts_remarks_and_a_double_click_on_it_paints_nothing(blank):
    toast, answers = blank.window.toast, []
    blank.session.tell("Go on?", {"Yes": lambda: answers.append("yes")})
    assert not toast.findChild(QTimer).isActive()
    blank.session.tell("A remark.")
    assert toast.buttons["Yes"].isVisible()
    assert not toast.passing.geometry().intersects(toast.standing.geometry())
    blank.take_offer("Yes")
    for kind in ("ButtonDblClick", "ButtonRelease"):
        mouse(blank.canvas, kind, blank.on_canvas((90, 60)))
    assert (answers, blank.snapshot.keyframes) == (["yes"], [])
