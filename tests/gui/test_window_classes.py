"""Getting to the right class, and keys of the user's own."""

import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QEnterEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from labelprop.gui import keymap
from tests.gui.clips import BOX, WALL, sliding_box
from tests.gui.driver import Button, Modifier
from tests.videos import write_images


def names(driver):
    return [each.name for each in driver.snapshot.classes]


def current(driver):
    return driver.session.class_name(driver.session.choices.class_id)


def listed(driver):
    return [each.name for each in driver.window.classes.table.model().rows]


def keys(driver):
    return {key: driver.session.class_name(class_id) for class_id, key in driver.session.class_keys.by_class.items()}


def find(driver, typed):
    driver.press("Ctrl+K")
    driver.type(typed)
    driver.press("Return")


def paint(driver, name, row, length):
    find(driver, name)
    driver.stroke((row, 5), (row, 5 + length))


def rebind(driver, row, key):
    driver.choose("edit_keys")
    editor = driver.dialog
    editor.listen_for(editor.rows[row])
    QTest.keySequence(editor, QKeySequence(key))
    remark = editor.remark.text()
    editor.close()
    driver.focus()
    return remark


@pytest.fixture
def city(driver, clip):
    driver.open(clip)
    driver.choose("preset_cityscapes")
    driver.session.choose(size=6)
    return driver


@pytest.fixture
def other_clip(tmp_path):
    return write_images(tmp_path / "other", sliding_box(seed=1)[0])


def test_digits_go_to_painted_classes_stay_there_and_carry_to_the_next_clip(city, other_clip):
    assert keys(city) == {}
    paint(city, "sky", 10, 10)
    paint(city, "road", 80, 100)
    city.press("Ctrl+Z", "1")
    assert (keys(city), current(city)) == ({"1": "sky", "2": "road"}, "sky")
    city.press("Ctrl+Y")
    city.choose("deal_digits")
    assert keys(city) == {"1": "road", "2": "sky"}
    city.open(other_clip)
    city.choose("preset_cityscapes")
    assert keys(city) == {"1": "road", "2": "sky"}


def test_deleting_a_class_moves_no_other_digit(blank):
    blank.add_classes("crate")
    blank.press("1")
    blank.choose("delete_class")
    assert keys(blank) == {"2": "box", "3": "crate"}


def test_a_class_key_goes_by_name_and_hides_an_action_only_where_the_class_is(blank, new_driver, other_clip):
    blank.press("Shift+F1")
    QTest.keySequence(blank.dialog, QKeySequence("L"))
    assert blank.message == "“box” has the key L. It was that of “Lasso”."
    blank.session.settings.sync()
    later = new_driver()
    later.open(other_clip)
    later.press("L")
    assert later.session.choices.tool == "lasso"
    later.add_classes("BOX", "floor")
    later.press("B", "L")
    assert (current(later), later.session.choices.tool) == ("BOX", "brush")


def test_a_rebound_action_takes_its_key_from_another_and_messages_name_it(keyed):
    assert "needed for drawing" in rebind(keyed, "doubtful", "Space")
    assert "It was that of “Next frame”" in rebind(keyed, "doubtful", "D")
    keyed.press("Ctrl+B")
    assert "Press D to see" in keyed.message
    actions = keyed.window.menus.actions
    assert [[key.toString() for key in actions[name].shortcuts()] for name in ("doubtful", "next_frame")] == [
        ["D"],
        ["Right"],
    ]
    keyed.session.keys.reset()
    keyed.press("D")
    assert keyed.session.index == 1


def test_the_sheet_and_the_hints_spell_keys_as_the_platform_does(blank, monkeypatch):
    monkeypatch.setattr(keymap, "native", lambda key: key.replace("Ctrl+", "⌘").replace("Shift+", "⇧"))
    blank.press("F1")
    text = blank.dialog.text.toPlainText()
    assert "⌘B" in text
    assert "⌘ and click" in text
    assert "Ctrl" not in text
    assert "Shift" not in text


def test_the_list_narrows_to_the_frame_or_to_recent_classes(city):
    paint(city, "sky", 10, 20)
    city.press("Right")
    paint(city, "road", 80, 20)
    paint(city, "car", 50, 20)
    city.press("Shift+Tab")
    assert current(city) == "road"
    city.press("Shift+F", "Down")
    assert (listed(city), current(city)) == (["road", "car", "void"], "car")
    city.press("Shift+H")
    assert listed(city) == ["road", "sky", "car", "void"]
    find(city, "train")
    assert current(city) == "train"


def test_the_chooser_lists_the_likeliest_classes_first_and_can_paint_at_once(doubtful):
    doubtful.add_classes("crate")
    doubtful.go_to(7)
    chooser = doubtful.window.chooser
    for point, first in (((48, 50), "box"), ((80, 110), "wall")):
        chooser.close()
        doubtful.stroke(point, button=Button.RightButton)
        assert chooser.rows[0].name == first
    assert [each.name for each in chooser.rows] == ["wall", "box", "crate", "void"]
    assert doubtful.labels[80, 110] == WALL
    QTest.keyClick(chooser.search, Qt.Key.Key_Return, Modifier.ShiftModifier)
    doubtful.settle()
    assert (current(doubtful), doubtful.snapshot.strokes(7)[80, 110], chooser.isVisible()) == ("box", BOX, False)


def test_a_slip_in_a_search_makes_no_class(blank):
    find(blank, "wlal")
    assert (names(blank), current(blank)) == (["wall", "box"], "wall")
    find(blank, "zebra")
    assert names(blank) == ["wall", "box"]
    blank.press("Ctrl+N")
    assert names(blank) == ["wall", "box", "zebra"]


def test_names_go_on_being_taken_when_the_pointer_crosses_the_picture(blank):
    blank.press("Ctrl+N")
    for name in ("sky", "box", "tree"):
        QApplication.sendEvent(blank.canvas, QEnterEvent(QPointF(), QPointF(), QPointF()))
        QTest.keyClicks(QApplication.focusWidget(), name)
        blank.press("Return")
    QApplication.sendEvent(blank.canvas, QEvent(QEvent.Type.Leave))
    assert (names(blank), blank.session.choices.tool) == (["wall", "box", "sky", "tree"], "brush")


def test_a_locked_class_list_offers_no_way_to_change_it(blank):
    blank.choose("lock_class_list")
    changes = "add_class", "rename_class", "merge_class", "delete_class", "load_classes", "preset_cityscapes"
    assert not any(blank.window.menus.actions[name].isEnabled() for name in changes)
    blank.choose("lock_class_list")
    assert all(blank.window.menus.actions[name].isEnabled() for name in changes)


def test_a_long_name_wraps_and_is_not_cut_off(blank):
    blank.add_classes("ConstructionVehicle_WithTrailerAndFlashingLights_PartlyHidden")
    blank.settle()
    table = blank.window.classes.table
    assert table.rowHeight(2) >= table.sizeHintForRow(2) > 1.3 * table.rowHeight(1)
