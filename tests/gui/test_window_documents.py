import logging
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDropEvent, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QColorDialog, QDockWidget, QFileDialog, QInputDialog, QMessageBox

from labelprop.gui import jobs
from labelprop.gui.log import log_file, start_logging
from labelprop.gui.theme import Style
from labelprop.gui.widgets.class_list import LOCKED, NAME
from labelprop_core import formats
from labelprop_core.labels.arrays import VOID
from labelprop_core.project import Project
from labelprop_core.runtime.control import Control
from tests.gui.clips import BOX, WALL, sliding_box
from tests.gui.driver import Button, Modifier, pixels_of
from tests.videos import number_of, numbered_frames, remux, write_images, write_video


def drop(driver, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    driver.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Button.LeftButton, Modifier.NoModifier)
    )
    driver.settle()


def test_reopening_resumes_the_work_the_place_the_theme_and_the_panels(blank, new_driver):
    blank.go_to(7)
    blank.stroke((10, 10))
    blank.choose("light")
    blank.window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, blank.window.findChild(QDockWidget, "Classes"))
    blank.window.close()

    again = new_driver()
    recent = again.window.welcome.recent
    QTest.mouseClick(recent.viewport(), Button.LeftButton, pos=recent.visualItemRect(recent.item(0)).center())
    again.settle()
    assert (again.session.index, again.labels[10, 10], again.window.theme) == (7, BOX, "light")
    area = again.window.dockWidgetArea(again.window.findChild(QDockWidget, "Classes"))
    assert area == Qt.DockWidgetArea.LeftDockWidgetArea


def test_closing_puts_down_a_half_drawn_polygon(blank, clip):
    blank.press("P")
    for corner in ((10, 10), (10, 50), (50, 50)):
        blank.stroke(corner)
    blank.press("Ctrl+W")
    blank.open(clip)
    assert blank.labels[15, 40] == BOX


def test_shuffled_jumps_show_the_frame_of_that_number(driver, tmp_path):
    path = write_video(tmp_path / "кадры 道.mp4", numbered_frames(40), options={"g": "25", "bf": "3"})
    drop(driver, path)
    for index in np.random.default_rng(0).permutation(40).tolist()[:15]:
        driver.go_to(index)
        assert number_of(driver.session.shown.picture) == index


def test_a_phones_clip_is_shown_and_painted_upright(driver, tmp_path):
    frames = sliding_box(2)[0]
    driver.open(write_video(tmp_path / "phone.mp4", frames, rotation=90))
    assert np.abs(driver.session.shown.picture.astype(int) - np.rot90(frames[0])).mean() < 5
    (mark,) = driver.add_classes("mark")
    driver.stroke((120, 5))
    assert (driver.labels.shape, driver.labels[120, 5]) == ((128, 96), mark)


def test_a_pole_one_pixel_wide_on_a_4k_frame_is_exported_as_painted(driver, tmp_path):
    driver.open(write_images(tmp_path / "4k", [np.zeros((2160, 3840, 3), np.uint8)], ".jpg"))
    (pole,) = driver.add_classes("pole")
    driver.session.choose(size=1)
    driver.stroke((100, 3001), (2000, 3001))
    driver.export(tmp_path / "out")
    painted = np.argwhere(np.array(Image.open(tmp_path / "out" / "labels" / "00000.png")) == pole)
    assert painted.tolist() == [[row, 3001] for row in range(100, 2001)]


def test_ten_thousand_frames_take_little_more_memory_than_two_hundred(driver, tmp_path):
    short = write_video(tmp_path / "short.mp4", numbered_frames(200), options={"g": "10"})
    peaks = []
    for path in (short, remux(short, tmp_path / "long.mp4", repeat=50)):
        tracemalloc.start()
        driver.open(path)
        driver.add_classes("mark")
        for index in np.linspace(0, driver.session.length - 1, 4).astype(int).tolist():
            driver.session.go_to(index)
            driver.stroke((10, 10))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert driver.session.length == 10_000
    assert peaks[1] < peaks[0] + (10 << 20)  # the frames themselves would take 92 MB


@pytest.mark.parametrize("name", ["notes.mp4", "damaged.labelprop"])
def test_a_file_that_cannot_be_opened_is_named_and_the_project_stays_open(blank, tmp_path, name):
    (tmp_path / name).write_text("not what it claims to be")
    blank.open(tmp_path / name)
    assert name in blank.message
    blank.stroke((10, 10))
    assert blank.labels[10, 10] == BOX


def test_a_moved_source_is_relinked(blank, clip, tmp_path, monkeypatch):
    blank.stroke((10, 10))
    project = blank.session.project.path
    blank.press("Ctrl+W")
    moved = clip.rename(tmp_path / "moved")
    blank.open(project)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(moved))
    blank.take_offer("Find the folder…")
    assert blank.labels[10, 10] == BOX


@pytest.mark.parametrize(("offer", "label"), [("Keep my labels", BOX), ("Start a new project", VOID)])
def test_a_changed_source_is_noticed(blank, clip, offer, label):
    blank.stroke((10, 10))
    blank.press("Ctrl+W")
    write_images(clip, sliding_box(seed=1)[0])
    blank.open(clip)
    assert "changed" in blank.message
    blank.take_offer(offer)
    assert blank.labels[10, 10] == label


def test_labels_follow_their_pictures_when_a_frame_is_deleted_and_another_added(blank, clip):
    blank.go_to(5)
    blank.stroke((10, 10))
    blank.press("Ctrl+W")
    (clip / "00002.png").unlink()
    write_images(clip, {13: sliding_box(seed=1)[0][0]})
    blank.open(clip)
    assert blank.snapshot.keyframes == [4] and "has changed" in blank.message


def test_a_source_overwritten_while_open_is_opened_again_and_a_retouched_keyframe_kept(keyed, clip, truth):
    write_images(clip, {0: sliding_box(seed=1)[0][0]})
    keyed.press("Ctrl+B")
    assert "overwritten" in keyed.message and not keyed.snapshot.contents.results
    keyed.take_offer("Open it again")
    assert keyed.snapshot.keyframes == [12] and "00000" in keyed.message
    keyed.take_offer("Keep my labels")
    assert np.array_equal(keyed.labels, truth[0])


@pytest.mark.parametrize(("offer", "label"), [("Find the project…", BOX), ("Start a new project", VOID)])
def test_a_saved_file_that_is_gone_is_asked_for(blank, clip, tmp_path, monkeypatch, offer, label):
    blank.session.project.save_as(tmp_path / "work" / "saved.labelprop")
    blank.stroke((10, 10))
    blank.press("Ctrl+W")
    moved = (tmp_path / "work" / "saved.labelprop").rename(tmp_path / "moved.labelprop")
    blank.open(clip)
    assert not blank.session.is_open and "saved.labelprop" in blank.message
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(moved), ""))
    blank.take_offer(offer)
    blank.press("Ctrl+W")
    blank.open(clip)
    assert blank.labels[10, 10] == label


def test_work_that_a_full_disk_refuses_is_saved_elsewhere(blank, tmp_path, monkeypatch):
    blank.session.project._document.store._database.execute("PRAGMA max_page_count = 1")
    noise = np.random.default_rng(0).integers(WALL, BOX + 1, blank.labels.shape).astype(np.uint8)
    blank.import_masks(write_images(tmp_path / "masks", [noise] * 13))
    assert "full" in blank.message

    monkeypatch.setattr(QMessageBox, "exec", lambda box: box.defaultButton().click())
    assert not blank.window.close()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "rescued"), ""))
    blank.take_offer("Save elsewhere…")
    blank.press("Ctrl+W")
    with Project.open(tmp_path / "rescued.labelprop") as project:
        assert np.array_equal(project.snapshot().labels(12), noise)


def test_an_unexpected_error_is_shown_and_logged_and_work_goes_on(blank, monkeypatch, caplog):
    handler = start_logging()
    with monkeypatch.context() as patch:
        patch.setattr(blank.session.project, "paint", lambda *_, **__: 1 / 0)
        blank.stroke((10, 10))
    logging.getLogger("labelprop").removeHandler(handler)
    handler.close()
    caplog.clear()

    assert "ZeroDivisionError" in blank.message
    assert "Traceback" in log_file().read_text()
    blank.stroke((20, 20))
    assert (blank.labels[10, 10], blank.labels[20, 20]) == (VOID, BOX)


def test_stale_frames_are_not_exported_unless_the_annotator_says_so(propagated, tmp_path):
    propagated.stroke((5, 5), settle=False)
    propagated.session.wait_for_strokes()
    propagated.choose("stop")
    propagated.press("Ctrl+E")
    dialog = propagated.dialog
    dialog.path.setText(str(tmp_path / "out"))
    assert "11 stale" in dialog.summary.text()
    assert not dialog.go.isEnabled()
    dialog.allow_stale.click()
    dialog.stride.setValue(6)
    dialog.confidence.click()
    propagated.confirm_dialog()
    assert sorted(path.stem for path in (tmp_path / "out" / "confidence").iterdir()) == ["00000", "00006", "00012"]


def test_void_as_background_is_proposed_for_a_tracked_object(blank, tmp_path):
    blank.stroke((40, 24), (56, 40))
    blank.export(tmp_path / "out")
    assert np.unique(Image.open(tmp_path / "out" / "labels" / "00000.png")).tolist() == [0, BOX]
    assert len(list((tmp_path / "out" / "labels").iterdir())) == 1  # the frames that have no labels are left out


@pytest.mark.parametrize("name", [name for name in formats.FORMATS if name not in ("mp4", "cityscapes")])
def test_exported_keyframes_are_imported_back(keyed, truth, tmp_path, name):
    keyed.press("Ctrl+E")
    keyed.dialog.format.setCurrentIndex(keyed.dialog.format.findData(name))
    keyed.dialog.only.setCurrentText("Keyframes only")
    keyed.dialog.path.setText(str(tmp_path / "out"))
    keyed.confirm_dialog()
    keyed.press("Del", "End", "Del")
    keyed.import_masks(tmp_path / "out")

    assert keyed.snapshot.keyframes == [0, 12]
    assert np.array_equal(keyed.labels, truth[0])


def test_unknown_colours_are_reported_and_nothing_is_imported(blank, tmp_path):
    blank.import_masks(write_images(tmp_path / "masks", sliding_box(1)[0]))
    assert "00000.png" in blank.message
    assert blank.snapshot.keyframes == []


def test_a_failed_export_is_not_lost_behind_a_later_remark(keyed, tmp_path):
    (tmp_path / "taken").write_text("a file, not a folder")
    keyed.export(tmp_path / "taken" / "out")
    failure = keyed.message
    assert "taken" in failure
    keyed.press("Ctrl+C")
    assert "copied" in keyed.message
    keyed.window.toast.dismiss()
    assert keyed.message == failure


def test_classes_are_renamed_recoloured_merged_and_deleted(keyed, monkeypatch):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor(1, 2, 3))
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_, **__: ("wall", True))
    keyed.press("F2")
    keyed.type("crate")
    keyed.press("Return")
    keyed.choose("recolour_class")
    assert (keyed.snapshot.classes[1].name, keyed.snapshot.classes[1].colour) == ("crate", (1, 2, 3))

    keyed.choose("merge_class")
    assert (keyed.labels == WALL).all()
    keyed.choose("delete_class")
    assert (keyed.labels == VOID).all()
    keyed.press("Ctrl+Z", "Ctrl+Z")
    assert keyed.labels[48, 32] == BOX


def test_a_preset_is_searched_and_a_class_locked_with_a_click(driver, clip):
    driver.open(clip)
    driver.choose("preset_cityscapes")
    driver.press("Ctrl+K")
    driver.type("CAR")
    driver.press("Return")
    assert driver.session.class_name(driver.session.choices.class_id) == "car"

    table = driver.window.classes.table
    row = table.selectionModel().selectedRows()[0].row()
    QTest.mouseClick(
        table.viewport(), Button.LeftButton, pos=table.visualRect(table.model().index(row, LOCKED)).center()
    )
    assert driver.snapshot.locked == {driver.session.choices.class_id}


def test_a_class_name_that_looks_like_markup_stays_text(blank):
    blank.add_classes("<b>a & b</b>")
    tip = QTextDocument()
    tip.setHtml(blank.window.classes.table.model().index(2, NAME).data(Qt.ItemDataRole.ToolTipRole))
    assert tip.toPlainText().startswith("<b>a & b</b>")


def test_a_source_given_by_a_relative_path_is_titled_in_full(driver, clip, monkeypatch):
    monkeypatch.chdir(clip)
    driver.open(clip.relative_to(clip))
    assert driver.window.windowTitle() == f"clip ({clip.parent.name}) - LabelProp"


def test_the_proposed_export_folder_is_never_that_of_another_source_of_the_same_name(driver, tmp_path):
    driver.session.settings.setValue("export_folder", str(tmp_path))
    clips = [write_images(tmp_path / f"day {seed}" / "frames", sliding_box(2, seed)[0]) for seed in (0, 1)]
    proposed = []
    for clip in clips * 2:
        driver.open(clip)
        driver.press("Ctrl+E")
        proposed.append(driver.dialog.chosen_path().name)
        driver.confirm_dialog()
    assert proposed == ["frames-png", "frames-png-2"] * 2


def test_an_imports_progress_never_goes_back(blank, truth, tmp_path, monkeypatch):
    fractions = []
    monkeypatch.setattr(jobs, "Control", lambda cancel, *_: Control(cancel, fractions.append))
    blank.import_masks(write_images(tmp_path / "masks", truth), every=4)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_the_file_dialogs_arrows_are_as_bright_as_the_dark_themes_text(driver):
    arrow = Style().standardIcon(Style.StandardPixmap.SP_FileDialogToParent)
    assert pixels_of(arrow.pixmap(32).toImage()).max() > 200
