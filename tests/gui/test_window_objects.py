from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QInputDialog

from labelprop.gui.overlays import Overlay
from labelprop.gui.widgets.objects import FRAMES, LOCKED, NAME
from labelprop_core.labels.arrays import VOID
from tests.gui.clips import BOX, WALL, three_boxes
from tests.gui.driver import Modifier, drag, wait_until
from tests.videos import write_images

PICTURES, LABELS, OBJECTS = three_boxes()


def middle(box, index):
    return tuple(int(part.mean()) for part in np.nonzero(OBJECTS[index] == box))


def number_of(driver, box, index):
    return int(driver.snapshot.objects(index)[middle(box, index)])


def pick(driver, box):
    driver.stroke(middle(box, driver.session.index), modifiers=Modifier.ControlModifier)


def listed(driver, column=NAME):
    model = driver.window.object_list.model
    wait_until(lambda: model.numbers == list(driver.snapshot.tracks))
    driver.window.object_list.refresh()
    return [model.index(row, column).data() for row in range(model.rowCount())]


@pytest.fixture
def boxes(driver, tmp_path):
    driver.open(write_images(tmp_path / "boxes", PICTURES))
    driver.add_classes("wall", "box")
    driver.session.choose(size=6)
    return driver


@pytest.fixture
def imported(boxes, tmp_path):
    write_images(tmp_path / "masks" / "labels", LABELS[:1])
    write_images(tmp_path / "masks" / "instances", OBJECTS[:1])
    boxes.import_masks(tmp_path / "masks")
    return boxes


@pytest.fixture
def tracked(imported):
    imported.press("Ctrl+B")
    return imported


def test_objects_stay_out_of_the_way_until_a_class_has_them(boxes):
    def offered():
        window = boxes.window
        return {
            window.menus.menus["Objects"].menuAction().isVisible(),
            window.menus.actions["show_objects"].isEnabled(),
            window.object_list.isVisibleTo(window),
        }

    boxes.press("Z", "Alt+6")
    assert offered() == {False} and not boxes.session.choices.number and boxes.session.look.overlay is Overlay.LABELS
    boxes.choose("has_objects")
    assert offered() == {True}
    boxes.press("Ctrl+Z")
    assert offered() == {False}


def test_one_key_starts_each_object_and_a_click_picks_it(boxes):
    boxes.choose("has_objects")
    for box in (1, 2):
        boxes.press("Z")
        boxes.stroke(middle(box, 0))
    pick(boxes, 1)
    boxes.press("L")
    boxes.stroke((2, 100), (2, 120), (12, 120), (12, 100))
    assert [number_of(boxes, 1, 0), number_of(boxes, 2, 0), boxes.snapshot.objects(0)[6, 110]] == [1, 2, 1]
    assert listed(boxes) == ["box 1", "box 2"] and boxes.session.look.overlay is Overlay.OBJECTS
    boxes.press("E")
    boxes.stroke((6, 110))
    assert boxes.snapshot.objects(0)[6, 110] == 0
    boxes.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert listed(boxes) == [] and boxes.session.choices.number == 0


def test_scribbles_paint_objects(boxes):
    boxes.choose("has_objects")
    boxes.press("G")
    for box in (1, 2):
        boxes.press("Z")
        row, column = middle(box, 0)
        boxes.stroke((row, column - 6), (row, column + 6))
    boxes.press("1")
    boxes.stroke((3, 3), (3, 120), (92, 120), (92, 3))
    assert (boxes.session.shown.objects == OBJECTS[0]).mean() > 0.97


def test_the_overlay_tells_objects_apart_and_hides_and_locks_them(imported):
    assert "with 2 objects" in imported.message
    imported.press("Alt+6")
    spots = [np.add(middle(box, 0), (7, 7)) for box in (1, 2)]
    shown = [imported.seen_at(spot) for spot in spots]
    assert np.abs(np.subtract(*shown)).sum() > 60 and set(imported.canvas.tags.middles) == {1, 2}
    pick(imported, 1)
    imported.press("H")
    assert [imported.seen_at(spot) == colour for spot, colour in zip(spots, shown, strict=True)] == [False, True]
    table = imported.window.object_list.table
    listed(imported)
    drag(table.viewport(), [QPointF(table.visualRect(table.model().index(1, LOCKED)).center())])
    imported.press("1")
    imported.stroke(middle(2, 0))
    assert imported.labels[middle(2, 0)] == BOX and "locked" in imported.message


def test_a_found_object_is_visited_confirmed_named_and_exported(tracked, tmp_path):
    assert "Found 1 new object" in tracked.message and listed(tracked) == ["box 1", "box 2", "new box"]
    tracked.press("Ctrl+E")
    assert "1 new object that you have not confirmed" in tracked.dialog.summary.text()
    tracked.dialog.close()
    tracked.focus()
    tracked.press("N")
    assert "new box" in tracked.message
    tracked.press("Shift+K", "Shift+F2")
    tracked.type("<i>late</i>")
    tracked.press("Return", "Shift+End")
    assert listed(tracked)[2] == "box 3: <i>late</i>" and listed(tracked, FRAMES)[0] == "0\N{EN DASH}12"
    assert tracked.session.index == 12 and QApplication.focusWidget() is tracked.canvas
    tracked.export(tmp_path / "out")
    for index, path in enumerate(sorted((tmp_path / "out" / "instances").iterdir())):
        assert np.array_equal(Image.open(path), tracked.snapshot.objects(index))
    assert index == 12


def test_track_edits_by_their_keys(tracked):
    tracked.go_to(6)
    pick(tracked, 1)
    tracked.press("Shift+S")
    tracked.stroke(middle(2, 6))
    assert [number_of(tracked, 1, index) for index in (5, 6)] == [1, 2]
    tracked.press("Ctrl+Z", "Shift+X")
    assert [number_of(tracked, 1, index) for index in (5, 6)] == [1, 3]
    tracked.press("Shift+M", "Esc", "Shift+M", "Left")
    tracked.stroke(middle(1, 5))
    assert number_of(tracked, 1, 12) == 1
    with patch.object(QInputDialog, "getItem", return_value=("wall", True)):
        tracked.press("Shift+C")
    assert tracked.snapshot.labels(9)[middle(1, 9)] == tracked.session.choices.class_id == WALL
    tracked.press("Shift+Del")
    assert tracked.snapshot.labels(9)[middle(1, 9)] == VOID and listed(tracked) == ["box 2", "new box"]


def test_one_command_turns_regions_into_objects(boxes, tmp_path):
    boxes.import_masks(write_images(tmp_path / "masks", LABELS), every=12)
    boxes.press("2")
    boxes.choose("has_objects")
    boxes.choose("make_objects")
    assert "3 new objects" in boxes.message and number_of(boxes, 2, 0) == number_of(boxes, 2, 12)
