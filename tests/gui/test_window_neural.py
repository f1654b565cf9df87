import threading

import numpy as np
import pytest

from labelprop.gui.tools import neural as tools
from labelprop_core import neural
from labelprop_core.labels.arrays import VOID
from labelprop_core.paint import Region, Segments
from labelprop_core.runtime.errors import LabelPropError
from tests.gui.clips import BOX, WALL, iou
from tests.gui.driver import Button, wait_until


class WarmColours:
    """Stands in for the model: the object is the orange part of the picture, less the rows of negative clicks."""

    def __init__(self, control):
        pass

    def embed(self, picture, key):
        return picture[..., 0] > picture[..., 2]

    def select(self, embedding, clicks, box):
        mask = embedding.copy()
        mask[[int(click.row) for click in clicks if not click.positive]] = False
        return Region.of(mask)

    def segments(self, embedding, control):
        return Segments(embedding.astype(np.int32))


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(tools._Model, "selector", None)
    monkeypatch.setattr(neural, "Selector", WarmColours)
    monkeypatch.setattr(neural, "is_installed", lambda: True)
    monkeypatch.setattr(neural, "is_available", lambda spec: True)
    monkeypatch.setattr(neural, "load_model", lambda spec, control: None)


@pytest.fixture
def slow_model(stand_in, monkeypatch):
    """Loading the model takes until the event is set."""
    loaded = threading.Event()

    def load_model(spec, control):
        while not loaded.wait(0.01):
            control.check()

    monkeypatch.setattr(neural, "load_model", load_model)
    return loaded


def test_without_the_extra_its_controls_say_how_to_get_it(keyed, monkeypatch):
    monkeypatch.setattr(neural, "is_installed", lambda: False)
    for key in ("C", "M"):
        keyed.window.toast.dismiss()
        keyed.press(key)
        assert "[neural]" in keyed.message
    assert keyed.window.menus.actions["brush"].isChecked()
    assert not keyed.window.menus.actions["select"].isChecked()


def test_a_download_is_announced_with_its_size_and_waits_for_consent(blank, stand_in, monkeypatch):
    loaded = []
    monkeypatch.setattr(neural, "is_available", lambda spec: False)
    monkeypatch.setattr(neural, "load_model", lambda spec, control: loaded.append(spec))
    blank.press("C")
    assert "156 MB" in blank.dialog.informativeText()
    assert not loaded

    blank.answer("Download")
    assert (set(loaded), blank.session.choices.tool) == ({neural.SAM}, "select")


def test_a_failed_download_offers_another_try_and_a_folder(blank, stand_in, monkeypatch):
    def offline(spec, control):
        raise LabelPropError("Cannot download")

    monkeypatch.setattr(neural, "is_available", lambda spec: False)
    monkeypatch.setattr(neural, "load_model", offline)
    blank.press("C")
    blank.answer("Download")
    assert (blank.message, [*blank.window.toast.buttons]) == ("Cannot download", ["Download", "Choose a folder…"])

    monkeypatch.setattr(neural, "load_model", lambda spec, control: None)
    blank.take_offer("Download")
    assert blank.session.choices.tool == "select"


def test_a_download_that_ends_leaves_a_half_drawn_polygon_alone(blank, slow_model, monkeypatch):
    monkeypatch.setattr(neural, "is_available", lambda spec: False)
    blank.press("P", "C")
    blank.answer("Download", settle=False)
    for corner in ((10, 10), (10, 60), (60, 60)):
        blank.stroke(corner, settle=False)
    slow_model.set()
    blank.settle()
    assert (blank.session.choices.tool, blank.snapshot.keyframes) == ("polygon", [])
    assert "Press C" in blank.message


def test_the_wait_for_the_model_is_explained(blank, slow_model):
    blank.press("C", settle=False)
    wait_until(lambda: blank.session.jobs.foremost().notice == "Loading SAM 2.1 tiny", 5)


def test_a_selection_is_previewed_refined_and_painted_around_locks_in_one_step(blank, stand_in, truth):
    blank.press("1", "Ctrl+L")
    blank.stroke((35, 20))
    before = blank.labels
    blank.press("2", "C")
    bare = blank.seen_at((60, 30))
    blank.stroke((48, 32))
    blank.stroke((50, 32), button=Button.RightButton)
    assert blank.seen_at((60, 30)) != bare
    assert np.array_equal(blank.labels, before)

    blank.press("Return")
    assert blank.labels[[60, 50, 35], [30, 30, 20]].tolist() == [BOX, VOID, WALL]
    blank.press("Ctrl+Z")
    assert np.array_equal(blank.labels, before)


@pytest.mark.parametrize("keys", [["Return"], ["Return", "Return", "Right"], ["Right"], ["B"], []])
def test_an_answer_that_is_still_to_come_is_painted_on_its_frame(blank, slow_model, truth, keys):
    blank.press("C", settle=False)
    blank.stroke((48, 32), settle=False)
    blank.press(*keys, settle=False)
    blank.session.go_to(5)
    blank.press("1", settle=False)
    slow_model.set()
    blank.settle()
    assert blank.snapshot.keyframes == [0]
    assert np.array_equal(blank.snapshot.labels(0) == BOX, truth[0] == BOX)


def test_a_segment_is_painted_with_one_click(blank, stand_in, truth):
    blank.press("M")
    blank.stroke((48, 32))
    assert np.array_equal(blank.labels == BOX, truth[0] == BOX)


@pytest.mark.skipif(not neural.is_available(neural.SAM), reason="needs the neural extra and its model")
def test_the_real_model_selects_the_box(blank, truth):
    blank.press("C")
    blank.stroke((26, 10), (70, 54))
    blank.press("Return")
    assert iou(blank.labels == BOX, truth[0] == BOX) > 0.85


def test_new_objects_keep_their_order_while_the_model_is_slow(blank, slow_model):
    blank.choose("has_objects")
    blank.press("C", "Z", settle=False)
    for frame, starts_another in enumerate((False, True, False)):
        blank.stroke((50, 30 + 3 * frame), settle=False)
        blank.press("Right", *["Z"] * starts_another, settle=False)
        wait_until(lambda: blank.session.shown.index == blank.session.index)
    slow_model.set()
    blank.settle()
    assert [blank.snapshot.tracks.on_frame(frame) for frame in range(3)] == [[1], [1], [2]]
    assert blank.session.choices.number == 2


def test_a_selection_adds_to_an_object_or_replaces_its_mask(blank, stand_in, truth):
    blank.choose("has_objects")
    blank.press("Z")
    blank.stroke((85, 100))
    blank.press("C")
    for keys, stray in (((), 1), (("Shift+R",), 0)):
        blank.stroke((50, 30))
        blank.press(*keys, "Return")
        assert blank.snapshot.objects(0)[85, 100] == stray
    assert iou(blank.snapshot.objects(0) == 1, truth[0] == BOX) > 0.98
