"""Typing in the window's fields, and what its dialogs propose."""

from PySide6.QtWidgets import QSpinBox


def names(driver):
    return [each.name for each in driver.snapshot.classes]


def test_a_name_within_an_earlier_one_is_added_too_and_can_be_searched_for_later(driver, clip):
    driver.open(clip)
    armchair, *_ = driver.add_classes("armchair", "chair", "carpet", "car")
    assert names(driver) == ["armchair", "chair", "carpet", "car"]
    driver.press("Ctrl+K")
    driver.type("arm")
    driver.press("Return")
    assert (len(names(driver)), driver.session.choices.class_id) == (4, armchair)


def test_commands_work_while_a_field_has_the_keyboard(blank):
    blank.press("Ctrl+N")
    blank.type("crate")
    blank.press("Return", "Ctrl+Z")
    assert names(blank) == ["wall", "box"]
    blank.window.transport.findChild(QSpinBox).setFocus()
    blank.press("Ctrl+Z")
    assert names(blank) == ["wall"]
    blank.press("Ctrl+K", "Ctrl+E")
    assert blank.dialog.windowTitle() == "Export labels"


def test_an_export_has_the_frames_that_its_format_needs_and_passes_on_its_notices(keyed, tmp_path):
    keyed.press("Ctrl+E")
    assert not keyed.dialog.images.isChecked()
    keyed.dialog.format.setCurrentText("Cityscapes")
    keyed.dialog.path.setText(str(tmp_path / "out"))
    keyed.confirm_dialog()
    assert len(list((tmp_path / "out").rglob("*_leftImg8bit.*"))) == 13
    assert "These are not Cityscapes' classes" in keyed.message
