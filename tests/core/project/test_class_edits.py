import numpy as np
import pytest

from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_core.labels.classes import default_classes
from labelprop_core.project import Project
from labelprop_core.runtime.errors import LabelPropError
from tests.core.project.support import block, complete, guess, halves, timeline, worked


def test_a_merge_reaches_paint_results_probabilities_and_curves(project):
    project.set_keyframe(0, halves())
    run = project.advance(0, 1)
    project.deliver(run.pack(guess(1, halves(), level=190, runner_up=3)))
    errors = {class_id: project.snapshot().error_curve(class_id)[1] for class_id in (1, 3)}
    project.merge_class(3, into=1)
    now = project.snapshot()
    assert [entry.id for entry in now.classes] == [1, 2]
    assert now.result(1).distribution(0, 0) == {1: 1}
    assert now.result(1).distribution(0, 29) == {2: 190 / 255, 1: 65 / 255}
    assert np.array_equal(now.confidence_levels(1), now.result(1).levels[0])
    assert now.error_curve(1)[1] == pytest.approx(errors[1] + errors[3])
    project.merge_class(1, into=2)
    assert (project.snapshot().labels(0) == 2).all() and (project.snapshot().labels(1) == 2).all()
    assert timeline(project).startswith("Kp.")


def test_a_deleted_class_stays_gone_when_its_id_is_used_again(filled):
    filled.paint(3, block(2, 20), 1)
    filled.delete_class(1)
    assert filled.add_class("new").id == 1
    filled.paint(0, block(), 1)
    now = filled.snapshot()
    assert (now.labels(0) == 1).sum() == 9
    assert np.array_equal(now.labels(5), halves(VOID, 2))
    assert (now.strokes(3) == UNTOUCHED).all()


def test_a_merge_during_a_run_applies_to_results_that_arrive_later(project):
    project.set_keyframe(0, halves())
    run = project.propagate()
    project.merge_class(1, into=3)
    assert len(complete(project, run)) == 20
    assert np.array_equal(project.snapshot().labels(20), halves(3, 2))


def test_results_that_assumed_an_undone_merge_are_dropped(project):
    project.set_keyframe(0, halves())
    project.merge_class(1, into=3)
    run = project.propagate()
    project.undo()
    assert not any(map(project.deliver, worked(run)))


def test_a_locked_class_cannot_be_removed(project):
    project.lock_class(2)
    with pytest.raises(LabelPropError, match="locked"):
        project.delete_class(2)


def test_a_thousand_classes_and_any_name_survive_reopening(project):
    name = "路 '); DROP TABLE paint; -- <b>"
    project.add_classes(default_classes(range(1000)))
    with pytest.raises(LabelPropError, match="at most 1,000"):
        project.add_class("one more")
    project.rename_class(255, name)
    project.recolour_class(255, (1, 2, 3))
    project.hide_class(256)
    labels = np.arange(600, dtype=np.uint16).reshape(20, 30)
    project.set_keyframe(0, labels)
    complete(project, project.advance(0, 1))
    project.close()
    with Project.open(project.path, project.source) as reopened:
        now = reopened.snapshot()
        assert [(entry.name, entry.colour) for entry in now.classes if entry.id == 255] == [(name, (1, 2, 3))]
        assert now.hidden == {256}
        assert np.array_equal(now.labels(0), labels) and np.array_equal(now.labels(1), labels)


def test_names_that_differ_only_in_case_are_one_name(project):
    car = project.add_class("car")
    with pytest.raises(LabelPropError, match="already a class called 'car'"):
        project.add_class("Car")
    with pytest.raises(LabelPropError, match="already a class called 'car'"):
        project.rename_class(1, "CAR ")
    project.rename_class(car.id, "Car")
    assert project.snapshot().classes[-1].name == "Car"
