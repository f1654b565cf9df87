import numpy as np
import pytest

from labelprop_core.labels.arrays import VOID
from labelprop_core.paint.clean_up import CleanUp
from labelprop_core.project import Project
from tests.core.project.support import blank_source, block, complete, everything, halves, timeline

AMOUNTS = CleanUp(20, 20, 0)


def specked():
    labels = halves()
    labels[3:5, 3:5], labels[10:12, 20:22] = 3, VOID
    return labels


def clean(project, frames, of_paint=False, amounts=AMOUNTS):
    run = project.clean_up(frames, amounts, of_paint)
    for delivery in run.deliveries():
        project.deliver(delivery)
    project.finish(run)
    return project.snapshot()


@pytest.fixture
def rough(project):
    project.import_keyframes(project.prepare_keyframes(dict.fromkeys((0, 10, 20), specked())))
    complete(project, project.propagate())
    return project


def test_a_range_is_one_step_that_adds_no_paint_and_makes_nothing_stale(rough):
    before, states = everything(rough.snapshot()), timeline(rough)
    now = clean(rough, range(2, 8))
    assert [np.array_equal(now.labels(i), halves()) for i in range(10)] == [2 <= i < 8 for i in range(10)]
    assert (timeline(rough), now.touch_ups) == (states, [])
    rough.undo()
    assert everything(rough.snapshot()) == before


def test_a_cleaned_frame_stays_clean_when_it_is_reopened_and_propagated_again(rough):
    clean(rough, range(5, 6))
    rough.close()
    with Project.open(rough.path, blank_source()) as reopened:
        for _ in range(2):
            complete(reopened, reopened.propagate(redo=True))
            now = reopened.snapshot()
            assert np.array_equal(now.labels(5), halves())
            assert np.array_equal(now.labels(6), specked())


def test_strokes_locked_classes_and_reviewed_frames_stay(rough):
    rough.set_reviewed([6], True)
    rough.paint(5, block(15, 3, 2, 2), 2)
    rough.lock_class(3)
    now = clean(rough, range(5, 7), of_paint=True)
    assert now.labels(5)[[15, 3, 10], [3, 3, 20]].tolist() == [2, 3, 2]
    assert np.array_equal(now.labels(6), specked())


def test_a_keyframe_has_its_holes_filled_and_loses_paint_only_when_asked(rough):
    states = timeline(rough)
    assert clean(rough, range(21)).labels(10)[[3, 10], [3, 20]].tolist() == [3, 2]
    assert np.array_equal(clean(rough, range(21), of_paint=True).labels(10), halves())
    assert timeline(rough) == states


def test_an_accepted_frame_is_cleaned_under_its_strokes(rough):
    rough.paint(5, block(15, 3, 2, 2), 2)
    rough.accept(5)
    assert clean(rough, range(5, 6)).labels(5)[[15, 3, 10], [3, 3, 20]].tolist() == [2, 1, 2]


def test_a_painted_outline_on_void_is_not_smoothed_unasked(project):
    labels = halves(1, VOID)
    labels[10, 13:15] = VOID
    project.set_keyframe(0, labels)
    assert np.array_equal(clean(project, range(1), amounts=CleanUp()).labels(0), labels)
    assert clean(project, range(1), of_paint=True, amounts=CleanUp()).labels(0)[10, 13] == 1


def test_objects_follow_their_pixels_on_keyframes_and_between_them(project):
    project.set_class_has_objects(2)
    labels, objects = specked(), (specked() == 2) * np.uint16(4)
    labels[16, 3], objects[16, 3] = 2, 4
    for index in (0, 20):
        project.set_keyframe(index, labels, objects)
    complete(project, project.propagate())
    now = clean(project, range(21), of_paint=True)
    for index in (0, 7):
        assert np.array_equal(now.objects(index), (halves() == 2) * 4)
    assert now.tracks[4].frames.tolist() == list(range(21))
