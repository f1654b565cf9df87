"""The offer of DINOv2, and what the window does with it."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox, QMessageBox

from labelprop.gui import looking_ahead, models
from labelprop_core import neural
from labelprop_core.features.dinov2 import Dinov2
from labelprop_core.features.patches import PatchFeatures
from labelprop_core.formats.labelling import FrameState
from labelprop_core.methods import METHODS
from labelprop_core.runtime.control import Control
from tests.gui.driver import wait_until
from tests.models import serving, without_models, write_small_dinov2


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    without_models(monkeypatch, tmp_path)
    return write_small_dinov2(tmp_path / "dinov2")


@pytest.fixture
def hub(folder, monkeypatch):
    with serving(folder, monkeypatch) as hub:
        yield hub


def started(driver):
    driver.window.models.start_with_recommended_method()
    return driver


def is_asking(driver):
    return any(box.isVisible() for box in driver.window.findChildren(QMessageBox))


def test_the_download_is_offered_once_and_deep_is_then_the_default(new_driver, hub):
    first = started(new_driver())
    assert "88 MB" in first.dialog.informativeText()
    assert not neural.is_available(neural.DINO)
    first.answer("Download")
    assert first.session.choices.method == "deep"

    later = started(new_driver())
    assert (is_asking(later), later.session.choices.method) == (False, "deep")


@pytest.mark.parametrize("answer", ["Not now", "Escape", "Download"])
def test_declining_or_having_no_network_leaves_fused_working(keyed, new_driver, answer):
    started(keyed)
    if answer == "Escape":
        QTest.keyClick(keyed.dialog, Qt.Key.Key_Escape)
        keyed.focus()
    else:
        keyed.answer(answer)
    assert ("Cannot download" in keyed.message) == (answer == "Download")
    keyed.press("Ctrl+B")
    assert (keyed.session.choices.method, keyed.snapshot.state(5)) == ("fused", FrameState.PROPAGATED)
    assert not is_asking(started(new_driver()))


def test_choosing_deep_asks_again(blank, hub):
    started(blank).answer("Not now")
    blank.window.propagating.choose_method("deep")
    assert blank.session.choices.method == "fused"
    blank.answer("Download")
    assert blank.session.choices.method == "deep"


def test_weights_that_were_deleted_are_downloaded_again(driver, hub, monkeypatch, tmp_path):
    started(driver).answer("Download")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "emptied"))
    driver.window.propagating.choose_method("deep")
    driver.answer("Download")
    assert (is_asking(driver), neural.is_available(neural.DINO)) == (False, True)


@pytest.mark.parametrize(("meanwhile", "method"), [(None, "deep"), ("guided", "guided")])
def test_a_download_outlasts_opening_a_project_and_respects_a_later_choice(driver, hub, clip, meanwhile, method):
    hub.flowing.clear()
    started(driver).answer("Download", settle=False)
    driver.window.open_path(clip)
    wait_until(lambda: driver.session.is_open)
    if meanwhile:
        driver.window.propagating.choose_method(meanwhile)
    hub.flowing.set()
    driver.settle()
    assert (driver.session.choices.method, neural.is_available(neural.DINO)) == (method, True)


def test_the_status_bar_cancels_a_stalled_download(new_driver, hub):
    hub.flowing.clear()
    driver = started(new_driver())
    driver.answer("Download", settle=False)
    wait_until(driver.window.status.cancel.isVisible)
    driver.window.status.cancel.click()
    driver.window.close()
    assert (driver.session.choices.method, neural.is_available(neural.DINO)) == ("fused", False)
    assert not is_asking(started(new_driver()))


def test_a_download_cut_short_by_closing_is_offered_again(new_driver, hub):
    hub.flowing.clear()
    driver = started(new_driver())
    driver.answer("Download", settle=False)
    driver.window.close()
    assert is_asking(started(new_driver()))


def test_a_folder_serves_without_a_network_and_a_damaged_one_is_forgotten(driver, folder, monkeypatch):
    monkeypatch.setattr(models, "ask_for_folder", lambda *_: folder)
    (folder / "model.safetensors").write_bytes(b"cut short")
    started(driver).answer("I have it in a folder…")
    assert "Cannot load" in driver.message
    assert (driver.session.choices.method, neural.is_available(neural.DINO)) == ("fused", False)

    write_small_dinov2(folder)
    driver.take_offer("Choose a folder…")
    assert driver.session.choices.method == "deep"


def test_a_model_that_has_gone_leaves_fused_working(keyed):
    keyed.session.choose(method="deep")
    keyed.press("Ctrl+B")
    assert (keyed.session.choices.method, keyed.snapshot.state(5)) == ("fused", FrameState.PROPAGATED)


def test_features_are_computed_ahead_only_for_a_method_that_needs_them(folder, monkeypatch, request):
    monkeypatch.setattr(looking_ahead, "_IDLE_MILLISECONDS", 20)
    monkeypatch.setattr(looking_ahead, "_compute_motion", lambda *_: None)
    encode, encoded = Dinov2.encode, []
    monkeypatch.setattr(Dinov2, "encode", lambda *arguments: encoded.append(True) or encode(*arguments))
    neural.choose_folder(neural.DINO, folder)
    keyed = request.getfixturevalue("keyed")
    ahead = keyed.window._looking_ahead
    wait_until(lambda: ahead._prepared)
    assert not encoded

    keyed.window.propagating.choose_method("deep")
    wait_until(lambda: ahead._prepared.with_features)
    count, features = len(encoded), PatchFeatures(keyed.session.footage, Control())
    for index in range(13):
        features.of(index)
    assert len(encoded) == count > 0


def test_the_method_list_has_room_for_what_each_is_for(blank):
    methods = next(box for box in blank.window.findChildren(QComboBox) if box.currentText() == "fused")
    methods.showPopup()
    text = methods.fontMetrics()
    assert methods.view().width() > max(text.horizontalAdvance(entry.summary) for entry in METHODS.values())
    assert methods.view().sizeHintForRow(0) >= 2 * text.height()
    methods.hidePopup()
