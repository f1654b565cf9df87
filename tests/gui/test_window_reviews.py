"""Flags, comments and the author's name."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDockWidget, QInputDialog

from tests.gui.clips import BOX, WALL
from tests.gui.driver import pixels_of

MARKUP = "<b>a & b</b> {undo} <img src=x>"
PATCH = (80, 110)


@pytest.fixture
def flagged(propagated):
    """Frames 1 and 2 are reviewed, and then frame 0 gets a patch of box on the wall."""
    propagated.window.authoring.set_name("Ana")
    propagated.session.select(range(1, 3))
    propagated.press("Y", "Ctrl+D")
    propagated.go_to(0)
    propagated.session.choose(class_id=BOX, size=20)
    propagated.stroke((80, 104), (80, 116))
    assert propagated.snapshot.flagged == [1, 2]
    return propagated


def comment(driver, text, pin=0):
    driver.dialog.pin.setCurrentIndex(pin)
    driver.dialog.text.setPlainText(text)
    QTest.keyClick(driver.dialog.text, Qt.Key.Key_Return)
    driver.focus()
    driver.settle()


def rows(driver):
    listed = driver.window.comment_list.list
    return [listed.item(row).text() for row in range(listed.count())]


def test_nothing_of_reviews_shows_to_somebody_who_only_paints(propagated):
    window = propagated.window
    propagated.stroke((10, 10))
    assert not window.flag_marks.isVisible() and not window.findChild(QDockWidget, "Comments").isVisible()
    assert not any(window.menus.actions[name].isVisible() for name in ("next_flag", "next_comment"))
    assert not window.authoring.was_asked


def test_a_flagged_frame_shows_what_would_change_until_it_is_taken_or_left(flagged):
    with_flags = pixels_of(flagged.timeline.grab().toImage())
    flagged.press("F7")
    assert flagged.session.index == 1 and flagged.window.flag_marks.isVisible()
    assert flagged.labels[PATCH] == WALL
    proposed = flagged.seen_at(PATCH)
    flagged.press("Ctrl+Shift+Y")
    assert flagged.labels[PATCH] == WALL and flagged.seen_at(PATCH) != proposed
    flagged.press("F7", "Shift+Y")
    assert flagged.session.index == 2 and flagged.labels[PATCH] == BOX
    assert flagged.snapshot.reviewed == {1, 2} and not flagged.window.flag_marks.isVisible()
    flagged.go_to(0)
    orange = [
        (image == (255, 122, 26)).all(-1).any() for image in (with_flags, pixels_of(flagged.timeline.grab().toImage()))
    ]
    assert orange == [True, False]


def test_the_selected_flags_are_taken_in_one_step(flagged):
    flagged.session.select(range(5))
    flagged.press("Shift+Y")
    assert [flagged.snapshot.labels(index)[PATCH] for index in (1, 2)] == [BOX, BOX]
    flagged.press("Ctrl+Z")
    assert flagged.snapshot.flagged == [1, 2]


def test_a_comment_is_pinned_answered_and_resolved_as_plain_text(keyed):
    keyed.go_to(4)
    keyed.hover((40, 60))
    before = keyed.seen_at((38, 62))
    keyed.press("Shift+T")
    keyed.dialog.name.setText("<i>Ana</i>")
    comment(keyed, MARKUP)
    [made] = keyed.snapshot.comments
    assert (made.frame, made.place, made.text, made.author) == (4, (40, 60), MARKUP, "<i>Ana</i>")
    assert keyed.seen_at((38, 62)) != before and "name" not in keyed.message

    keyed.window.comment_list.reply.setFocus()
    keyed.type("Done")
    keyed.press("Return", "Shift+F8")
    [shown] = rows(keyed)
    assert MARKUP in shown and "Done" in shown and "Resolved by <i>Ana</i>" in shown
    keyed.press("F8")
    assert keyed.message == "No comment is open."


def test_from_the_menu_a_comment_waits_for_a_click_that_paints_nothing(blank):
    blank.canvas.mouse = None
    blank.choose("comment")
    blank.stroke((20, 30))
    comment(blank, "Here")
    assert blank.snapshot.comments[0].place == (20, 30) and not blank.snapshot.keyframes


def test_a_comment_on_an_object_chooses_it_when_visited(blank):
    blank.session.project.set_class_has_objects(BOX)
    blank.press("Z")
    blank.stroke((40, 20), (40, 40))
    blank.press("Shift+Z")
    blank.hover((40, 30))
    blank.press("Shift+T")
    comment(blank, "Too thin", pin=1)
    blank.go_to(5)
    blank.press("F8")
    assert (blank.session.index, blank.session.choices.number) == (0, 1) and "box 1" in rows(blank)[0]


def test_ranges_are_sent_back_and_one_key_goes_round_the_open_comments(propagated):
    propagated.session.select(range(13))
    propagated.press("Y")
    for frames in (range(8, 11), range(2, 4), range(5, 6)):
        propagated.session.select(frames)
        propagated.press("Ctrl+Shift+T")
        comment(propagated, "Again")
    propagated.press("Shift+F8", "Home")
    assert propagated.snapshot.reviewed == {0, 1, 4, 6, 7, 11, 12}
    visited = []
    for _ in range(3):
        propagated.press("F8")
        visited.append(propagated.session.index)
    assert visited == [2, 8, 2]


def test_a_comment_that_is_too_long_stays_in_the_dialog(blank):
    blank.press("Ctrl+Shift+T")
    blank.dialog.text.setPlainText("x" * 10_001)
    blank.dialog.go.click()
    assert "at most 10,000" in blank.dialog.problem.text() and not blank.snapshot.comments
    blank.dialog.reject()


def test_the_name_is_asked_for_once_and_kept(keyed, clip, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: (" Ana  Lima ", True))
    keyed.press("Y")
    keyed.take_offer("Give your name…")
    keyed.press("Ctrl+W")
    keyed.open(clip)
    keyed.session.choose(class_id=BOX)
    keyed.stroke((10, 10))
    assert keyed.snapshot.contents.paint[0].author == "Ana Lima" and "name" not in keyed.message
