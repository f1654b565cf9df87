"""Viewing, second projects, splitting, merging and status."""

import shutil

import pytest
from PySide6.QtWidgets import QDialog, QFileDialog

from labelprop.gui.actions import ACTIONS
from labelprop_core.formats.labelling import FrameState
from labelprop_core.paint import brush
from labelprop_core.project import Project
from tests.gui.clips import BOX, SIZE, WALL, iou
from tests.gui.driver import pixels_of


@pytest.fixture
def choose_files(monkeypatch):
    return lambda *paths: monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (list(map(str, paths)), ""))


@pytest.fixture
def in_conflict(keyed, tmp_path, choose_files):
    """Both sides have painted at (80, 110) of frames 4 and 8: this one box, and a copy wall. The dialog is open."""
    project = keyed.session.project
    shutil.copy(project.path, copy := tmp_path / "<b>copy.labelprop")
    with Project.open(copy) as theirs:
        for index in (4, 8):
            theirs.paint(index, brush([(80, 110)], 9, SIZE), WALL)
            project.paint(index, brush([(80, 110)], 9, SIZE), BOX)
    choose_files(copy)
    keyed.choose("merge")
    return keyed


def test_a_project_that_is_open_elsewhere_is_viewed_and_exported_but_never_edited(
    propagated, new_driver, clip, tmp_path
):
    propagated.session.project.add_comment(3, "Look")
    viewer = new_driver()
    viewer.open(clip)
    before = viewer.snapshot
    assert "open in another" in viewer.message and "for viewing" in viewer.window.windowTitle()
    viewer.stroke((10, 10), (10, 30))
    assert "not open for editing" in viewer.message and viewer.window.toolbox.painting.draft is None
    viewer.export(tmp_path / "out")
    assert "Exported 13 frames" in viewer.message

    leaving = {"open", "open_folder", "demo", "second_project", "close", "quit", "about", "your_name"}
    for name in ACTIONS.keys() - leaving:
        viewer.window.toast.dismiss_remark()
        viewer.window.menus.actions[name].trigger()
        assert "not open for editing" not in viewer.message, name
        for dialog in viewer.window.findChildren(QDialog):
            dialog.close()
        viewer.window.chooser.close()
    viewer.settle()
    assert viewer.snapshot is before


def test_a_viewer_edits_once_the_other_window_has_closed(keyed, new_driver, clip):
    viewer = new_driver()
    viewer.open(clip)
    keyed.session.close()
    viewer.take_offer("Open it again")
    assert viewer.session.can_edit and viewer.snapshot.keyframes == [0, 12]


def test_a_copy_of_the_source_does_not_turn_the_open_project_into_a_view(keyed, clip, tmp_path):
    keyed.open(shutil.copytree(clip, tmp_path / "same pictures"))
    assert keyed.session.can_edit and keyed.session.project.undo_name == "Import"


def test_a_second_project_starts_empty_and_leaves_the_first(keyed):
    first = keyed.session.project.path
    keyed.choose("second_project")
    assert not keyed.snapshot.keyframes and "project 2" in keyed.window.windowTitle()
    keyed.take_offer("Use its classes")
    assert [each.name for each in keyed.snapshot.classes] == ["wall", "box"]
    keyed.open(first)
    assert keyed.snapshot.keyframes == [0, 12]


def test_parts_are_labelled_apart_and_merged_and_the_seam_is_propagated(blank, truth, tmp_path, choose_files):
    whole = blank.session.project.path
    blank.choose("split")
    for typed, summary in (("six", "not a frame's number"), ("40", "choose from frames 1 to 12"), ("6", "6 to 12")):
        blank.dialog.starts.setText(typed)
        assert summary in blank.dialog.summary.text() and blank.dialog.go.isEnabled() == (typed == "6")
    blank.dialog.path.setText(str(tmp_path / "parts"))
    blank.confirm_dialog()
    parts = [tmp_path / "parts" / f"clip-part{number}.labelprop" for number in (1, 2)]
    for part, first, keyframe in zip(parts, (0, 6), (0, 12), strict=True):
        blank.open(part)
        assert blank.session.index == first and "of 2: frames" in blank.window.windowTitle()
        assert "another copy" not in blank.message
        blank.session.project.set_keyframe(keyframe, truth[keyframe])
        blank.press("Ctrl+B")
    blank.open(whole)
    choose_files(*parts)
    blank.choose("merge")
    assert "2 painted frames" in blank.dialog.summary.text() and not blank.snapshot.keyframes
    blank.confirm_dialog()
    assert {blank.snapshot.state(index) for index in range(1, 12)} == {FrameState.PROPAGATED}
    assert iou(blank.snapshot.labels(6) == BOX, truth[6] == BOX) > 0.9
    blank.choose("merge")
    assert "nothing new" in blank.message
    blank.press("Ctrl+Z")
    assert not blank.snapshot.keyframes and not blank.snapshot.contents.results


def test_a_split_by_classes_locks_the_others(blank, tmp_path):
    blank.choose("split")
    blank.dialog.way.setCurrentText("Classes")
    blank.dialog.path.setText(str(tmp_path))
    blank.confirm_dialog()
    blank.open(tmp_path / "clip-part2.labelprop")
    assert blank.snapshot.locked == {WALL} and blank.session.choices.class_id == BOX


def test_conflicts_are_shown_side_by_side_and_each_gets_its_choice(in_conflict):
    dialog = in_conflict.dialog
    assert dialog.list.count() == 2 and not dialog.go.isEnabled() and "<b>copy" in dialog.captions[1].text()
    ours, theirs = (pixels_of(view.image) for view in dialog.views)
    assert (ours[80, 110] != theirs[80, 110]).any() and (ours[10, 10] == theirs[10, 10]).all()
    dialog.choose[1].click()
    dialog.choose[0].click()
    assert in_conflict.snapshot.labels(4)[80, 110] == BOX
    in_conflict.confirm_dialog()
    assert [in_conflict.snapshot.labels(index)[80, 110] for index in (4, 8)] == [WALL, BOX]
    assert in_conflict.session.project.undo_name == "Merge"


def test_a_cancelled_merge_changes_nothing(in_conflict):
    before = in_conflict.snapshot
    in_conflict.dialog.choose_all[1].click()
    in_conflict.dialog.go.click()
    in_conflict.dialog.reject()
    in_conflict.settle()
    assert in_conflict.snapshot is before


def test_the_status_has_a_column_for_each_project_and_says_what_it_cannot_read(keyed, tmp_path, choose_files):
    shutil.copy(keyed.session.project.path, tmp_path / "earlier.labelprop")
    (tmp_path / "bad.labelprop").write_text("no project")
    keyed.window.authoring.set_name("<b>Ana")
    keyed.press("Y")
    keyed.choose("status")
    choose_files(tmp_path / "bad.labelprop", tmp_path / "earlier.labelprop")
    keyed.dialog.more.click()
    keyed.settle()
    model = keyed.dialog.table.model()
    cells = ([model.index(row, column).data() for column in range(3)] for row in range(model.rowCount()))
    values = {name.strip(): rest for name, *rest in cells}
    assert values["Reviewed frames"] == ["1", "0"] and values["<b>Ana"][0].startswith("1 action,")
    assert values["box"] == ["2,592 (10.5%)"] * 2 and "bad.labelprop" in keyed.dialog.problem.text()
    keyed.dialog.reject()


def test_a_merge_is_planned_again_if_the_project_is_edited_meanwhile(in_conflict):
    in_conflict.dialog.reject()
    in_conflict.window.menus.actions["merge"].trigger()
    in_conflict.session.jobs._lanes["merge"].submit(lambda: None).result()  # the plan is ready, and not yet shown
    in_conflict.session.project.paint(6, brush([(80, 110)], 9, SIZE), BOX)
    in_conflict.settle()
    in_conflict.dialog.choose_all[1].click()
    in_conflict.confirm_dialog()
    assert [in_conflict.snapshot.labels(index)[80, 110] for index in (4, 6, 8)] == [WALL, BOX, WALL]
