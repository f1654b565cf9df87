"""The document with the real method and graph cuts."""

import numpy as np
import pytest

from labelprop_core.labels.classes import default_classes
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.paint import Region, brush
from labelprop_core.project import Project
from tests.core.project.support import everything, timeline

SIZE = (96, 160)
GROUND, BOX, NEW = 1, 2, 3


def box(index, top):
    return Region(top, 40 + index, np.ones((24, 40), bool))


def stroke(index, top):
    return brush([(top + 12, 46 + index), (top + 12, 74 + index)], 2, SIZE)


def run_all(project, run):
    for delivery in run.deliveries(Footage(project.source)):
        assert project.deliver(delivery)
    project.finish(run)


@pytest.fixture
def project(tmp_path):
    """Two sliding boxes, which the keyframes at 0 and 8 call ground."""
    random = np.random.default_rng(0)
    ground, texture = random.integers(90, 130, (*SIZE, 3), np.uint8), random.integers(0, 40, (24, 40, 3), np.uint8)
    frames = [ground.copy() for _ in range(9)]
    for index, frame in enumerate(frames):
        frame[box(index, 10).box] = texture + np.uint8([200, 0, 0])
        frame[box(index, 60).box] = texture + np.uint8([0, 0, 200])
    with Project.create(tmp_path / "boxes.labelprop", ArraySource(frames)) as project:
        project.add_classes(default_classes([GROUND, BOX, NEW]))
        for index in (0, 8):
            project.set_keyframe(index, np.full(SIZE, GROUND))
        run_all(project, project.propagate())
        yield project


def share(project, index, top, class_id):
    return (project.snapshot().labels(index)[box(index, top).box] == class_id).mean()


def correct(project, index, top, class_id):
    correction = project.paint(index, stroke(index, top), class_id)
    assert project.deliver(correction.effect())
    for delivery in correction.spread(Footage(project.source)):
        assert project.deliver(delivery)


def test_a_stroke_its_effect_and_its_spread_are_one_step(project):
    before = everything(project.snapshot())
    correct(project, 4, 10, BOX)
    assert min(share(project, index, 10, BOX) for index in (3, 4, 5)) > 0.8
    assert timeline(project) == "KpppTpppK"
    after = everything(project.snapshot())
    assert project.undo() == 4
    assert everything(project.snapshot()) == before
    assert project.redo() == 4
    assert everything(project.snapshot()) == after


def test_quick_strokes_build_on_results_that_are_still_on_their_way(project):
    corrections = [project.paint(4, stroke(4, 10), BOX), project.paint(4, stroke(4, 60), NEW)]
    deliveries = [correction.effect() for correction in corrections]
    for correction in corrections:
        deliveries += correction.spread(Footage(project.source))
    assert all(map(project.deliver, deliveries))
    for index in (4, 5):
        assert share(project, index, 10, BOX) > 0.8 and share(project, index, 60, NEW) > 0.8


def test_the_effect_of_an_undone_stroke_is_dropped(project):
    before = everything(project.snapshot())
    correction = project.paint(4, stroke(4, 10), BOX)
    effect = correction.effect()
    project.undo()
    assert not project.deliver(effect) and not list(correction.spread(Footage(project.source)))
    assert everything(project.snapshot()) == before
    correct(project, 4, 60, NEW)
    assert share(project, 4, 10, BOX) == 0


def test_taking_a_stroke_back_has_what_it_reached_inferred_again(project):
    correct(project, 4, 10, BOX)
    project.take_back(4)
    assert timeline(project)[3:6] == "sss"
    run_all(project, project.refresh_stale())
    assert timeline(project) == "KpppppppK"
    assert max(share(project, index, 10, BOX) for index in range(9)) == 0


def test_propagating_again_erases_no_paint(project):
    correct(project, 4, 10, BOX)
    correct(project, 6, 60, NEW)
    painted = everything(project.snapshot())["strokes"]
    run_all(project, project.propagate(redo=True))
    assert everything(project.snapshot())["strokes"] == painted
    assert share(project, 4, 10, BOX) > 0.8 and share(project, 6, 60, NEW) > 0.8


def test_a_touch_up_that_spreads_back_over_earlier_groups_leaves_them_fresh(project):
    project.delete_keyframe(8)
    for start in (0, 3):
        run_all(project, project.advance(start, 3))
    correct(project, 6, 10, BOX)
    assert share(project, 3, 10, BOX) > 0.8
    assert timeline(project).startswith("KpppppT")
