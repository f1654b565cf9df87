import pytest

from labelprop.gui import looking_ahead
from labelprop_core.formats.labelling import FrameState
from labelprop_core.runtime.errors import LabelPropError
from tests.gui.driver import mouse, wait_until


@pytest.fixture(autouse=True)
def soon_idle(monkeypatch):
    monkeypatch.setattr(looking_ahead, "_IDLE_MILLISECONDS", 20)


@pytest.fixture
def endless_motion(monkeypatch):
    monkeypatch.setattr(looking_ahead, "_compute_motion", lambda *arguments: arguments[-1].cancel.wait())


def test_motion_makes_way_as_a_touch_up_begins_and_resumes_after_it(endless_motion, doubtful):
    jobs = doubtful.session.jobs
    doubtful.go_to(5)
    wait_until(lambda: jobs.busy("motion"), 5)
    mouse(doubtful.canvas, "ButtonPress", doubtful.on_canvas((10, 10)))
    assert not jobs.busy("motion")
    mouse(doubtful.canvas, "ButtonRelease", doubtful.on_canvas((10, 30)))
    wait_until(lambda: jobs.busy("motion"))
    assert doubtful.snapshot.state(5) is FrameState.TOUCHED_UP
    assert jobs.foremost() is None


def test_motion_goes_on_while_a_keyframe_is_painted_but_not_while_the_frame_changes(endless_motion, keyed):
    jobs = keyed.session.jobs
    wait_until(lambda: jobs.busy("motion"), 5)
    keyed.stroke((10, 10), (10, 30), settle=False)
    assert jobs.busy("motion")
    keyed.session.go_to(1)
    assert not jobs.busy("motion")


def test_a_frame_that_cannot_be_read_ahead_does_not_interrupt_the_annotator(blank, monkeypatch):
    tries = []

    def unreadable(*_):
        tries.append(True)
        raise LabelPropError("Frame 10 cannot be read")

    monkeypatch.setattr(looking_ahead, "_compute_motion", unreadable)
    blank.stroke((10, 10))
    wait_until(lambda: tries and not blank.session.jobs.running, 5)
    assert blank.message == ""
