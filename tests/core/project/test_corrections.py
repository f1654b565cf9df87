"""The document with the real method and graph cuts."""

import numpy as np
import pytest

from labelprop_core import propagate
from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.classes import default_classes
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.paint import Region, brush
from labelprop_core.project import Project
from labelprop_core.propagation.revision import TOLERANCE
from tests.core.project.support import everything, timeline

SIZE = (96, 160)
GROUND, BOX, NEW = 1, 2, 3


def box(index, top):
    return Region(top, 40 + index, np.ones((24, 40), bool))


def stroke(index, top):
    return brush([(top + 12, 46 + index), (top + 12, 74 + index)], 2, SIZE)


def run_all(project, run, **options):
    for delivery in run.deliveries(Footage(project.source), **options):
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


def revise(project, correction):
    if effect := correction.effect():
        assert project.deliver(effect)
    for delivery in correction.revisions(Footage(project.source)):
        assert project.deliver(delivery)
    project.finish(correction)


def correct(project, index, top, class_id):
    revise(project, project.paint(index, stroke(index, top), class_id))
    run_all(project, project.update())


def dab(number):
    """Too small to count as more than a local edit, but two of them do."""
    return Region(42, 10 + 20 * number, np.ones((6, 6), bool))


def agreement_with_the_command(project):
    """On the frame where it is least."""
    now = project.snapshot()
    paint = now.annotation()
    results = propagate(project.source, paint.keyframes, strokes=paint.strokes, selections=paint.selections, cuts=[])
    return min((result.labels == now.labels(result.index)).mean() for result in results)


def test_a_stroke_and_all_that_follows_are_one_step(project):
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
    assert all(map(project.deliver, deliveries))
    for correction in corrections:
        assert all(map(project.deliver, correction.revisions(Footage(project.source))))
    for index in (4, 5):
        assert share(project, index, 10, BOX) > 0.8 and share(project, index, 60, NEW) > 0.8


def test_the_effect_of_an_undone_stroke_is_dropped(project):
    before = everything(project.snapshot())
    correction = project.paint(4, stroke(4, 10), BOX)
    effect = correction.effect()
    project.undo()
    assert not project.deliver(effect) and not list(correction.revisions(Footage(project.source)))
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


@pytest.mark.parametrize("order", [1, -1])
def test_the_same_paint_gives_the_commands_labels_in_any_order(project, order):
    edits = [
        lambda: project.paint(2, stroke(2, 10), NEW),
        lambda: project.paint(6, box(6, 60), NEW, grows=False),
        lambda: project.paint(8, dab(0), BOX),
    ]
    for edit in edits[::order]:
        revise(project, edit())
        run_all(project, project.update())
    assert timeline(project) == "KpTpppTpK"
    assert agreement_with_the_command(project) >= 0.995


@pytest.mark.parametrize(
    "runs",
    [
        [lambda project: project.fill_between(3)],
        [lambda project: project.advance(0, 3), lambda project: project.advance(3, 5)],
        [lambda project: project.advance(8, -4), lambda project: project.propagate()],
        [lambda project: project.propagate(range(3, 5)), lambda project: project.refresh_stale()],
    ],
)
def test_every_way_of_propagating_gives_the_commands_labels(project, runs):
    project.paint(2, stroke(2, 10), NEW)
    project.paint(6, stroke(6, 60), NEW)
    for plan in runs:
        run_all(project, plan(project))
    assert timeline(project) == "KpTpppTpK"
    assert agreement_with_the_command(project) == 1


def test_a_selection_is_painted_exactly_and_still_counts_on_other_frames(project):
    half = Region(10, 44, np.ones((24, 20), bool))
    correction = project.paint(4, half, NEW, grows=False)
    revise(project, correction)
    assert np.array_equal(project.snapshot().labels(4) == NEW, half.whole(SIZE))
    run_all(project, project.update())
    assert min(share(project, index, 10, NEW) for index in (3, 5)) > 0.3


@pytest.mark.parametrize("index", [0, 4])
def test_local_edits_leave_their_section_fresh_until_they_add_up(project, index):
    assert dab(0).mask.size < TOLERANCE * np.prod(SIZE) < 2 * dab(0).mask.size
    before = everything(project.snapshot())
    revise(project, project.paint(index, dab(0), BOX, grows=False))
    assert "s" not in timeline(project) and project.update().frames == []
    assert agreement_with_the_command(project) >= 0.995
    revise(project, project.paint(index, dab(1), BOX, grows=False))
    assert timeline(project) == "KsssssssK"
    project.undo()
    assert "s" not in timeline(project)
    project.undo()
    assert everything(project.snapshot()) == before


def test_a_local_edit_leaves_fresh_the_sections_that_only_learn_from_it(project):
    project.set_keyframe(4, np.full(SIZE, GROUND))
    run_all(project, project.update())
    correction = project.paint(0, dab(0), BOX)
    assert timeline(project) == "KsssKsssK"
    revise(project, correction)
    assert timeline(project) == "KpppKpppK"


def test_a_local_edit_whose_revisions_are_not_delivered_leaves_its_section_stale(project):
    correction = project.paint(0, dab(0), BOX)
    assert list(correction.revisions(Footage(project.source)))
    project.finish(correction)
    assert timeline(project) == "KsssssssK"


def test_scribbles_fill_their_frame_for_now_and_then_label_the_shot(project):
    for index in (0, 8):
        project.delete_keyframe(index)
    run_all(project, project.update())
    revise(project, project.scribble(4, stroke(4, 10), BOX))
    assert timeline(project) == "....T...."
    revise(project, project.scribble(4, brush([(4, 4), (90, 10), (47, 30), (47, 150)], 2, SIZE), GROUND))
    assert timeline(project) == "....s...." and share(project, 4, 10, BOX) > 0.8
    filled = project.snapshot().labels(4)
    revise(project, project.scribble(4, stroke(4, 60), NEW))
    assert set(project.snapshot().labels(4)[project.snapshot().labels(4) != filled]) == {NEW}
    run_all(project, project.propagate())
    assert timeline(project) == "ppppTpppp" and VOID not in project.snapshot().labels(0)
    assert min(share(project, index, 10, BOX) for index in range(9)) > 0.7
    assert agreement_with_the_command(project) == 1


def test_work_goes_outwards_from_the_frame_in_view_after_a_first_look_that_is_stale(tmp_path, project):
    pictures = list(project.source)
    with Project.create(tmp_path / "long.labelprop", ArraySource(pictures + pictures[::-1] + pictures)) as long:
        long.add_classes(default_classes([GROUND, BOX]))
        for index, left in ((0, 0), (8, 8), (26, 8)):
            long.set_keyframe(index, np.where(box(left, 10).whole(SIZE), BOX, GROUND))
        seen = []
        for delivery in long.propagate().deliveries(Footage(long.source), near=12):
            assert long.deliver(delivery)
            seen.append(timeline(long))
        assert any(states[12] == "s" and "p" not in states for states in seen)
        assert "K.......KpppppppppppppppppK" in seen and seen[-1] == "KpppppppKpppppppppppppppppK"
