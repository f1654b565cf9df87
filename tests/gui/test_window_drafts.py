"""Drafts and labellers in the window."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from labelprop.gui.commands import drafting
from labelprop.gui.tools import neural as tools
from labelprop_core import neural
from labelprop_core.features.dinov2 import Dinov2
from labelprop_core.formats.labelling import FrameState
from labelprop_core.labellers import load_labeller, network
from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_core.labels.result import CERTAIN
from tests.gui.clips import BOX, WALL, box_edges, iou, sliding_box, three_boxes
from tests.gui.driver import Modifier, wait_until
from tests.gui.test_window_neural import WarmColours
from tests.models import serving, without_models, write_small_dinov2
from tests.networks import write_labeller
from tests.videos import write_images

COLOURS = np.array([(70, 110, 150), (210, 120, 40)])


@pytest.fixture
def model(tmp_path):
    return write_labeller(tmp_path / "boxes.onnx", ["wall", "box"], colours=COLOURS)


@pytest.fixture
def dinov2(monkeypatch, tmp_path):
    """A small one, which is still to be downloaded."""
    without_models(monkeypatch, tmp_path)
    with serving(write_small_dinov2(tmp_path / "dinov2"), monkeypatch) as hub:
        yield hub


class Gate:
    """Lets the network draft only the frames in `open_for`, or all once `opened` is set."""

    def __init__(self, monkeypatch, model):
        self.open_for, self.opened = set(), threading.Event()
        kind = type(network.load_network(model))
        draft = kind.draft

        def held(labeller, footage, index, control):
            while index not in self.open_for and not self.opened.wait(0.005):
                control.check()
            return draft(labeller, footage, index, control)

        monkeypatch.setattr(kind, "draft", held)


def use(driver, path, settle=True):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(drafting, "ask_for_file", lambda *_: path)
        driver.window.menus.actions["choose_labeller"].trigger()
    if settle:
        driver.settle()


def import_drafts(driver, path, add_unknown=False):
    driver.choose("import_drafts")
    driver.dialog.path.setText(str(path))
    driver.dialog.add_unknown.setChecked(add_unknown)
    driver.confirm_dialog()


def reopen(driver, clip):
    driver.open(clip)
    driver.settle()  # for what follows the opening


def states(driver):
    return {driver.snapshot.state(index) for index in range(driver.session.length)}


def worst_iou(driver, truth, class_id=BOX):
    return min(iou(driver.snapshot.labels(index) == class_id, labels == BOX) for index, labels in enumerate(truth))


def is_asking(driver):
    return any(box.isVisible() for box in driver.window.findChildren(QMessageBox))


def test_without_drafts_the_window_says_nothing_of_them(driver, clip):
    reopen(driver, clip)
    actions = driver.window.menus.actions
    assert (driver.message, actions["clear_drafts"].isVisible(), actions["remove_labeller"].isVisible()) == ("", 0, 0)


def test_imported_drafts_are_steadied_unasked_and_never_look_final(blank, truth, tmp_path):
    drafts = [labels.copy() for labels in truth]
    drafts[6][70:90, 90:120] = BOX
    import_drafts(blank, write_images(tmp_path / "drafts", drafts))
    assert (states(blank), blank.snapshot.keyframes) == ({FrameState.DRAFTED}, [])
    assert worst_iou(blank, truth) > 0.9
    assert blank.snapshot.confidence_levels(6).max() < CERTAIN
    assert (blank.snapshot.error_curve() > 0.01).all()
    blank.press("Ctrl+Z")
    assert states(blank) == {FrameState.UNLABELLED}


def test_a_few_drafts_label_the_rest_on_request(blank, truth, tmp_path):
    told = []
    blank.session.told.connect(told.append)
    import_drafts(blank, write_images(tmp_path / "drafts", {2: truth[2], 10: truth[10]}))
    assert (blank.session.index, "Ctrl+B" in told[-1].text) == (2, True)
    blank.press("Ctrl+B")
    assert (states(blank), worst_iou(blank, truth) > 0.85) == ({FrameState.DRAFTED}, True)


def test_clearing_drafts_takes_the_selected_ones_or_all(blank, truth, tmp_path):
    import_drafts(blank, write_images(tmp_path / "drafts", truth))
    blank.session.select(range(3, 6))
    blank.choose("clear_drafts")
    assert sorted(blank.snapshot.contents.drafts) == [0, 1, 2, *range(6, 13)]
    blank.session.select(None)
    blank.choose("clear_drafts")
    assert states(blank) == {FrameState.UNLABELLED}


def test_drafts_that_cannot_be_read_change_nothing(blank, tmp_path):
    step = blank.session.project.undo_name
    import_drafts(blank, tmp_path / "nowhere")
    assert ("nowhere" in blank.message, blank.session.project.undo_name) == (True, step)


def test_a_labeller_is_matched_by_name_and_can_be_given_up(blank, model, truth):
    use(blank, model)
    assert (states(blank), worst_iou(blank, truth) > 0.9) == ({FrameState.DRAFTED}, True)
    blank.choose("remove_labeller")
    assert states(blank) == {FrameState.UNLABELLED}
    blank.press("Ctrl+Z")
    assert states(blank) == {FrameState.DRAFTED}


def test_the_frame_in_view_is_drafted_first_wherever_the_annotator_goes(blank, model, truth, monkeypatch):
    gate = Gate(monkeypatch, model)
    blank.go_to(7)
    gate.open_for |= {7, 11}
    use(blank, model, settle=False)
    wait_until(lambda: iou(blank.labels == BOX, truth[7] == BOX) > 0.9)
    blank.session.go_to(11)
    wait_until(lambda: iou(blank.labels == BOX, truth[11] == BOX) > 0.9)
    assert sorted(blank.snapshot.contents.results) == [7, 11]
    gate.opened.set()
    blank.settle()
    assert states(blank) == {FrameState.DRAFTED}


def test_drafting_goes_on_when_the_project_is_opened_again(blank, clip, model, monkeypatch):
    gate = Gate(monkeypatch, model)
    gate.open_for.add(0)
    use(blank, model, settle=False)
    wait_until(lambda: blank.snapshot.contents.results)
    blank.press("Ctrl+W")
    gate.opened.set()
    reopen(blank, clip)
    assert states(blank) == {FrameState.DRAFTED}


def test_cuts_are_found_without_waiting_for_the_drafting_to_end(blank, model, monkeypatch):
    monkeypatch.setattr(blank.window._looking_ahead, "_cores_are_needed", lambda: True)
    Gate(monkeypatch, model).open_for.add(0)
    use(blank, model, settle=False)
    wait_until(lambda: blank.snapshot.contents.labeller and blank.snapshot.cuts_searched)
    assert blank.window.updating.is_at_work


def test_a_stroke_corrects_the_whole_clip(blank, truth, tmp_path):
    drafts = [labels.copy() for labels in truth]
    for labels in drafts:
        labels[72:92, 90:120] = BOX
    import_drafts(blank, write_images(tmp_path / "drafts", drafts))
    assert worst_iou(blank, truth) < 0.75
    blank.go_to(6)
    blank.session.choose(class_id=WALL)
    blank.stroke((76, 94), (88, 116))
    assert (blank.snapshot.keyframes, worst_iou(blank, truth) > 0.85) == ([], True)


def test_a_new_video_offers_the_last_labeller_which_brings_its_classes_and_objects(blank, tmp_path):
    classes = ["wall", {"name": "box", "has_objects": True}]
    use(blank, write_labeller(tmp_path / "boxes.onnx", classes, colours=COLOURS))
    frames, _, objects = three_boxes()
    reopen(blank, write_images(tmp_path / "next", frames))
    assert ("boxes.onnx" in blank.message, blank.snapshot.classes) == (True, ())
    blank.take_offer("Use it")
    assert [each.name for each in blank.snapshot.classes] == ["wall", "box"]
    for number in (1, 2):
        found = {int(np.median(blank.snapshot.objects(i)[objects[i] == number])) for i in (0, 6, 12)}
        assert len(found) == 1
        assert iou(blank.snapshot.objects(6) == found.pop(), objects[6] == number) > 0.8


def test_the_offer_is_for_new_videos_only_and_can_be_ended(keyed, clip, model, tmp_path):
    keyed.session.settings.set_last_labeller(model)
    other = write_images(tmp_path / "next", sliding_box(3, seed=1)[0])
    reopen(keyed, other)
    assert "boxes.onnx" in keyed.message
    reopen(keyed, clip)
    assert keyed.message == ""
    reopen(keyed, other)
    keyed.take_offer("Stop offering it")
    keyed.press("Ctrl+W")
    reopen(keyed, other)
    assert keyed.message == ""


@pytest.mark.parametrize("name", ["missing.onnx", "damaged.onnx", "damaged.labeller", "other.onnx"])
def test_a_bad_model_gets_one_message_and_changes_nothing(blank, name, tmp_path):
    if name.startswith("damaged"):
        (tmp_path / name).write_bytes(b"PK\x03\x04 not a model")
    write_labeller(tmp_path / "other.onnx")
    told, before = [], blank.snapshot
    blank.session.told.connect(told.append)
    use(blank, tmp_path / name)
    assert [(notice.is_problem, name in notice.text) for notice in told] == [(True, True)]
    assert (blank.snapshot.contents.labeller, blank.snapshot.classes) == (None, before.classes)
    assert blank.session.settings.last_labeller() is None


def test_a_labeller_that_is_gone_is_reported_on_opening_and_its_labels_stay(blank, clip, model, truth):
    use(blank, model)
    blank.press("Ctrl+W")
    model.unlink()
    reopen(blank, clip)
    assert ("boxes.onnx" in blank.message, worst_iou(blank, truth) > 0.9) == (True, True)
    blank.take_offer("Stop using it")
    assert blank.snapshot.contents.labeller is None


def test_one_scribble_fills_a_keyframe_from_the_labeller(blank, model, truth):
    use(blank, model)
    labels = np.full(truth[0].shape, VOID, np.uint16)
    labels[:8] = WALL
    blank.session.project.set_keyframe(0, labels)
    blank.press("G")
    blank.session.choose(class_id=WALL)
    blank.stroke((85, 100), (88, 120))
    assert (VOID in blank.labels, iou(blank.labels == BOX, truth[0] == BOX) > 0.9) == (False, True)


def test_scribbles_on_a_frame_that_awaits_its_draft_get_the_draft(blank, model, truth, monkeypatch):
    gate = Gate(monkeypatch, model)
    gate.open_for.add(0)
    use(blank, model, settle=False)
    wait_until(lambda: blank.snapshot.contents.results)
    blank.session.go_to(9)
    blank.press("G", settle=False)
    for class_id, row in ((WALL, 88), (VOID, 4)):
        blank.session.choose(class_id=class_id)
        blank.stroke((row, 100), (row, 120), settle=False)
    blank.session.wait_for_strokes()
    gate.open_for.add(9)
    wait_until(lambda: iou(blank.labels == BOX, truth[9] == BOX) > 0.9)
    assert blank.snapshot.keyframes == []


@pytest.fixture
def segments(blank, model, monkeypatch):
    monkeypatch.setattr(tools._Model, "selector", None)
    monkeypatch.setattr(neural, "Selector", WarmColours)
    monkeypatch.setattr(neural, "is_installed", lambda: True)
    monkeypatch.setattr(neural, "is_available", lambda spec: True)
    monkeypatch.setattr(neural, "load_model", lambda spec, control: None)
    use(blank, model)
    blank.session.choose(class_id=WALL)
    blank.press("M")
    return blank


@pytest.mark.parametrize(("held", "painted"), [(Modifier.NoModifier, BOX), (Modifier.ShiftModifier, WALL)])
def test_a_click_accepts_a_segments_proposed_class_unless_shift_is_held(segments, truth, held, painted):
    top, left, *_ = box_edges(0)
    segments.stroke((top + 9, left + 9), modifiers=held)
    strokes = segments.snapshot.strokes(0)
    assert set(np.unique(strokes)) == {painted, UNTOUCHED}
    assert iou(strokes == painted, truth[0] == BOX) > 0.95
    assert segments.session.choices.class_id == WALL


def test_segments_get_proposals_on_the_void_of_a_keyframe_and_lose_them_with_the_labeller(segments, truth):
    labels = np.full(truth[0].shape, VOID, np.uint16)
    labels[:8] = WALL
    segments.session.project.set_keyframe(0, labels)
    segments.settle()
    tool = segments.window.toolbox.tool
    assert (tool.proposal_at((40, 30)), tool.proposal_at((90, 120))) == (BOX, WALL)
    segments.choose("remove_labeller")
    assert tool.proposal_at((40, 30)) is None


def start_learning(driver, out, settle=True):
    driver.choose("learn")
    driver.dialog.path.setText(str(out))
    driver.dialog.go.click()
    driver.answer("Download", settle)


def test_a_labeller_is_learnt_from_this_project_and_drafts_the_next_video(keyed, dinov2, tmp_path):
    start_learning(keyed, tmp_path / "boxes")
    assert "1 frame left out" in keyed.message
    assert f"{load_labeller(tmp_path / 'boxes.labeller').accuracy.pixels:.1%}" in keyed.message
    frames, truth = sliding_box(3, seed=1)
    reopen(keyed, write_images(tmp_path / "next", frames))
    keyed.take_offer("Use it")
    assert worst_iou(keyed, truth) > 0.8


def test_learning_from_masks_and_drafting_never_download_unasked(driver, clip, truth, dinov2, tmp_path, monkeypatch):
    driver.choose("learn")
    assert not driver.dialog.go.isEnabled()
    driver.dialog.tabs.setCurrentIndex(1)
    driver.dialog.pictures.setText(str(clip))
    driver.dialog.masks.setText(str(write_images(tmp_path / "masks", {0: truth[0]})))
    driver.dialog.go.click()
    driver.answer("Download")
    assert "accuracy is unknown" in driver.message

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "emptied"))
    short = write_images(tmp_path / "short", sliding_box(2)[0])
    reopen(driver, short)
    driver.take_offer("Use it")
    driver.answer("Not now")
    assert (driver.snapshot.contents.labeller, neural.is_available(neural.DINO)) == (None, False)
    use(driver, driver.session.settings.last_labeller())
    driver.answer("Download")
    assert states(driver) == {FrameState.DRAFTED}

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "emptied again"))
    driver.choose("propagate_again")
    assert ("not on this computer" in driver.message, neural.is_available(neural.DINO)) == (True, False)


def test_a_labeller_is_learnt_from_a_recent_project_and_used_at_once(keyed, dinov2, tmp_path):
    frames, truth = sliding_box(3, seed=1)
    reopen(keyed, write_images(tmp_path / "next", frames))
    keyed.choose("learn")
    assert (keyed.dialog.projects.count(), keyed.dialog.go.isEnabled()) == (1, False)
    keyed.dialog.projects.item(0).setCheckState(Qt.CheckState.Checked)
    keyed.dialog.go.click()
    keyed.answer("Download")
    keyed.take_offer("Use it here")
    assert worst_iou(keyed, truth) > 0.8


def test_learning_outlasts_the_project_and_can_be_cancelled(keyed, dinov2, tmp_path, monkeypatch):
    reached, go_on, encode = threading.Event(), threading.Event(), Dinov2.encode

    def held(*arguments):
        reached.set()
        go_on.wait(30)
        return encode(*arguments)

    monkeypatch.setattr(Dinov2, "encode", held)
    start_learning(keyed, tmp_path / "boxes.labeller", settle=False)
    wait_until(reached.is_set)
    keyed.press("Ctrl+W", settle=False)
    wait_until(lambda: keyed.window.status._shown_lane == "learning")
    keyed.window.status.cancel.click()
    go_on.set()
    keyed.window.models.jobs.shut_down()
    assert (list(tmp_path.glob("*.labeller")), keyed.session.settings.last_labeller()) == ([], None)
    assert not is_asking(keyed)
