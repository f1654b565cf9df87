import numpy as np
import pytest

from labelprop.gui.tools import neural as tools
from labelprop_core import neural
from labelprop_core.arrays import VOID
from labelprop_core.paint import Region, Segments
from tests.gui.clips import BOX, WALL, iou
from tests.gui.driver import Button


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


def test_without_the_extra_its_controls_say_how_to_get_it(keyed, monkeypatch):
    monkeypatch.setattr(neural, "is_installed", lambda: False)
    keyed.session.choose(method="deep")
    for key in ("C", "M", "Ctrl+B"):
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
    assert "156 MB" in blank.message
    assert not loaded

    blank.take_offer("Download")
    assert (loaded, blank.session.choices.tool) == ([neural.SAM], "select")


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


@pytest.mark.parametrize("step", [0, 1])
def test_enter_before_the_model_has_answered_paints_its_answer(blank, stand_in, truth, step):
    blank.press("C")
    blank.stroke((48, 32), settle=False)
    blank.window.toolbox.finish()
    blank.session.go_to(step)
    blank.settle()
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
