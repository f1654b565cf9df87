import threading

import numpy as np
import pytest
from PIL import Image
from PySide6.QtWidgets import QLabel

from labelprop.gui import warm_up
from labelprop_core import propagation
from labelprop_core.formats.labelling import FrameState
from labelprop_core.labels.arrays import VOID
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import Cancelled
from labelprop_core.scenes import street_scene
from tests.gui.clips import BOX, sliding_box
from tests.gui.driver import Modifier, drag, wait_until, wheel
from tests.videos import write_images

LETTERS = dict(zip(FrameState, "KAtps.d", strict=True))


def states(driver):
    return "".join(LETTERS[driver.snapshot.state(index)] for index in range(driver.session.length))


@pytest.fixture
def held_up(monkeypatch):
    """Holds a propagation up after its third frame, until the event is set. There is no first look."""
    monkeypatch.setattr(propagation, "first_look", lambda *_: [])
    go_on, real = threading.Event(), propagation.propagate_sections

    def slow(*arguments, control, **options):
        for count, result in enumerate(real(*arguments, control=control, **options)):
            while count == 3 and not go_on.wait(0.01):
                control.check()
            yield result

    monkeypatch.setattr(propagation, "propagate_sections", slow)
    return go_on


def test_groups_advance_both_ways_from_one_keyframe(blank):
    blank.go_to(6)
    blank.stroke((40, 40), (56, 60))
    blank.press(".")
    assert (states(blank), blank.session.index) == ("......Kppppp.", 11)
    blank.press("Ctrl+Left")
    blank.session.choose(group=2)
    blank.press(",", ",")
    assert (states(blank), blank.session.index) == ("..ppppKppppp.", 2)


def test_a_selected_range_is_all_that_is_propagated(keyed):
    drag(keyed.timeline, [keyed.on_timeline(5), keyed.on_timeline(2)], modifiers=Modifier.ShiftModifier)
    keyed.press("Ctrl+B")
    assert states(keyed) == "K.pppp......K"
    keyed.press("Ctrl+D", "Ctrl+G")
    assert states(keyed) == "KpppppppppppK"


def test_an_edit_is_followed_up_unasked_and_undone_in_one_step(propagated):
    propagated.go_to(6)
    propagated.press("K", "End")
    before = [propagated.snapshot.labels(index) for index in range(13)]
    propagated.stroke((5, 5), (5, 60), settle=False)
    assert states(propagated) == "KpppppAsssssK"
    propagated.settle()
    assert states(propagated) == "KpppppApppppK" and propagated.snapshot.labels(11)[5, 30] == BOX
    propagated.press("Ctrl+Z", settle=False)
    assert states(propagated) == "KpppppApppppK"
    assert all(np.array_equal(propagated.snapshot.labels(index), before[index]) for index in range(13))


def test_escape_leaves_frames_stale_until_they_are_refreshed(propagated):
    propagated.stroke((5, 5), (5, 60), settle=False)
    propagated.session.wait_for_strokes()
    propagated.press("Esc", "Right")
    assert "Stale" in propagated.window.transport.state.text()
    propagated.press("Ctrl+R")
    assert "Propagated 11 frames" in propagated.message


def test_an_update_labels_no_frame_that_was_not_asked_for(keyed):
    keyed.press(".")
    keyed.stroke((5, 5), (5, 60))
    assert states(keyed) == "Kppppt......K"


def test_an_edit_restarts_a_propagation_without_losing_its_frames(keyed, held_up):
    keyed.press("Ctrl+B", settle=False)
    wait_until(lambda: states(keyed).count("p") == 3)
    keyed.stroke((5, 5), (5, 60), settle=False)
    held_up.set()
    keyed.settle()
    assert states(keyed) == "KpppppppppppK" and keyed.snapshot.labels(1)[5, 30] == BOX


def test_quick_strokes_in_the_window_give_the_labels_of_the_command(propagated):
    (crate,) = propagated.add_classes("crate")
    for index, points in ((9, [(40, 50), (56, 70)]), (3, [(80, 10), (80, 12)]), (0, [(5, 5)])):
        propagated.session.go_to(index)
        propagated.stroke(*points, settle=False)
    propagated.settle()
    now, paint = propagated.snapshot, propagated.snapshot.annotation()
    assert states(propagated) == "KpptppppptppK" and crate in now.labels(8)
    for result in propagation.propagate(now.source, paint.keyframes, strokes=paint.strokes):
        assert (result.labels == now.labels(result.index)).mean() >= 0.995


def test_cancel_keeps_the_frames_so_far_and_undo_removes_them(keyed, held_up):
    keyed.press("Ctrl+B", settle=False)
    wait_until(lambda: states(keyed).count("p") == 3 and keyed.window.status.cancel.isVisible())
    keyed.window.status.cancel.click()
    held_up.set()
    keyed.settle()
    assert states(keyed).count("p") == 3
    keyed.press("Ctrl+Z")
    assert states(keyed) == "K...........K"


def test_cancel_stops_what_was_asked_for_last(keyed, held_up):
    keyed.press("Ctrl+B", settle=False)
    wait_until(lambda: "p" in states(keyed))
    jobs, status = keyed.session.jobs, keyed.window.status
    jobs.start("files", lambda control: control.cancel.wait(), title="Exporting")
    wait_until(lambda: "Exporting" in [each.text() for each in status.findChildren(QLabel)], 5)
    status.cancel.click()
    assert (jobs.busy("files"), jobs.busy("propagation")) == (False, True)


def test_an_export_during_propagation_is_the_screen_of_that_moment(keyed, held_up, tmp_path):
    keyed.press("Ctrl+B", settle=False)
    wait_until(lambda: states(keyed).count("p") == 3)
    shown = []
    for index in range(13):
        keyed.session.go_to(index)
        shown.append(keyed.session.frames.now().labels)
    keyed.export(tmp_path / "out", settle=False)
    held_up.set()
    keyed.settle()

    assert states(keyed) == "KpppppppppppK"
    for index, labels in enumerate(shown):
        assert np.array_equal(Image.open(tmp_path / "out" / "labels" / f"{index:05}.png"), labels.astype(np.uint8))


def test_propagating_again_keeps_every_stroke(propagated):
    propagated.go_to(4)
    propagated.stroke((10, 10), (10, 30))
    (lamp,) = propagated.add_classes("lamp")
    propagated.go_to(9)
    propagated.stroke((85, 100), (85, 120))
    propagated.press("Ctrl+Shift+B")

    assert states(propagated) == "KppptpppptppK"
    assert (propagated.snapshot.labels(4)[10, 10:30] == BOX).all()
    assert (propagated.labels[85, 100:120] == lamp).all()


def test_undo_goes_to_the_frame_that_it_changes(blank):
    blank.go_to(3)
    blank.stroke((10, 10))
    blank.press("End", "Ctrl+Z")
    assert (blank.session.shown.index, blank.labels[10, 10]) == (3, VOID)
    blank.press("Home", "Ctrl+Shift+Z")
    assert (blank.session.shown.index, blank.labels[10, 10]) == (3, BOX)


def test_a_keyframe_is_copied_turned_into_a_touch_up_and_deleted(keyed, truth):
    keyed.press("Ctrl+C", "Shift+Right", "Ctrl+V")
    assert np.array_equal(keyed.labels, truth[0])
    keyed.choose("make_touch_up")
    assert states(keyed) == "K.........t.K"
    keyed.press("Del")
    assert states(keyed) == "K...........K"


def test_labels_stop_at_a_cut_and_the_window_says_so(driver, tmp_path):
    frames = sliding_box(6)[0] + street_scene(6, (96, 128)).frames
    driver.open(write_images(tmp_path / "two shots", frames))
    driver.add_classes("box")
    driver.stroke((40, 24), (56, 40))
    driver.press("Ctrl+B")
    assert states(driver) == "Kppppp......"
    assert "frames 6 to 11" in driver.message

    driver.take_offer("Go there")
    driver.press("X", "Ctrl+B")
    assert states(driver) == "Kppppppppppp"


def test_the_next_doubtful_region_is_zoomed_to_and_reviewed_frames_are_passed_over(doubtful):
    whole = doubtful.canvas.viewport
    doubtful.press("N")
    assert doubtful.session.index == 7
    assert doubtful.canvas.viewport.zoom > 2 * whole.zoom
    assert all(doubtful.canvas.rect().contains(doubtful.on_canvas(at).toPoint()) for at in ((72, 100), (87, 119)))

    doubtful.press("Left", "Y")
    visited = []
    for _ in range(9):
        doubtful.press("N")
        visited.append(doubtful.session.index)
    assert visited[0] == 1  # the frames near 7 wait, as a correction there reaches them
    assert sorted(visited) == [1, 2, 3, 4, 5, 8, 9, 10, 11]


def test_the_suggested_keyframe_is_inside_the_span(doubtful):
    doubtful.press("J")
    assert doubtful.session.index in (6, 7)
    assert f"frame {doubtful.session.index} " in doubtful.message


def test_the_error_curve_shows_the_projects_figures_and_a_click_goes_there(doubtful):
    curve = doubtful.window.transport.curve
    for class_id in (None, BOX):
        expected = doubtful.snapshot.error_curve(class_id)
        wait_until(lambda expected=expected: np.array_equal(curve.curve.getData()[1], expected), 5)
        doubtful.choose("class_curve")
    drag(curve, [doubtful.on_timeline(8)])
    assert doubtful.session.index == 8


def test_playback_shows_every_frame_and_stops_at_the_end(doubtful):
    shown = set()
    doubtful.session.frames.shown_changed.connect(lambda: shown.add(doubtful.session.shown.index))
    doubtful.press("Shift+Space", settle=False)
    wait_until(lambda: not doubtful.session.playing)
    assert shown >= set(range(1, 13))


def test_the_timeline_zooms_about_the_cursor_and_follows_the_playhead(blank):
    wheel(blank.timeline, blank.on_timeline(0), 3)
    assert blank.timeline.visible == range(8)
    blank.press("End")
    assert 12 in blank.timeline.visible


def test_kernels_compile_in_a_child_that_cancel_stops(monkeypatch, tmp_path):
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path))
    notices, cancel = [], threading.Event()
    with pytest.raises(Cancelled):
        warm_up.warm_up("fused", Control(cancel, on_notice=lambda _: cancel.set()))
    warm_up.warm_up("fused", Control(on_notice=notices.append))
    assert "Compiling" in notices[0]

    notices.clear()
    warm_up.warm_up("fused", Control(on_notice=notices.append))
    assert not any(notices)
