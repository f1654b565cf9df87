import numpy as np
import pytest

from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.spans import Span
from labelprop_core.runtime.errors import LabelPropError
from tests.core.project.support import block, complete, everything, halves, new_project, timeline, worked


@pytest.fixture
def groups(project):
    project.set_keyframe(0, halves())
    for start in (0, 5, 10):
        complete(project, project.advance(start))
    assert timeline(project) == "Kppppppppppppppp....."
    return project


def test_editing_a_keyframe_makes_only_its_spans_stale_and_only_those_are_redone(filled):
    filled.paint(20, block(), 3)
    assert timeline(filled) == "KpppppppppKsssssssssK"
    for run in (filled.propagate(), filled.refresh_stale()):
        assert run.spans == [Span(range(11, 20), 10, 20)]
    complete(filled, run)
    assert timeline(filled) == "KpppppppppKpppppppppK"
    assert filled.propagate().frames == []
    assert len(filled.propagate(redo=True).frames) == 18


@pytest.mark.parametrize("only", [0, 9, 20])
def test_a_single_keyframe_anywhere_labels_both_ways(project, only):
    project.set_keyframe(only, halves())
    complete(project, project.fill_between(only))
    assert timeline(project) == "p" * only + "K" + "p" * (20 - only)


def test_filling_from_a_keyframe_joins_it_to_its_neighbour(project):
    for index in (5, 12):
        project.set_keyframe(index, halves())
    for index in (5, 8, 12):
        assert project.fill_between(index).spans == [Span(range(6, 12), 5, 12)]


def test_a_range_uses_nearby_keyframes_and_changes_nothing_outside(tmp_path):
    with new_project(tmp_path / "long.labelprop", frames=500) as project:
        for index in (0, 20, 499):
            project.set_keyframe(index, halves())
        assert project.propagate(range(21, 30)).spans == [Span(range(21, 30), 20, None)]
        assert project.propagate(range(480, 490)).spans == [Span(range(480, 499), None, 499)]
        run = project.propagate(range(5, 9))
        assert run.spans == [Span(range(1, 20), 0, 20)]
        complete(project, run)
        assert timeline(project).startswith("K....pppp...........K.")


def test_a_group_goes_on_from_the_touched_up_frame_before_it(groups):
    groups.paint(15, block(), 3)
    run = groups.advance(15, 3)
    assert (run.spans, run.end) == ([Span(range(16, 19), 15, None)], 18)
    complete(groups, run)
    assert groups.snapshot().labels(18)[3, 3] == 3 and groups.snapshot().keyframes == [0]


def test_an_edit_makes_the_groups_that_depend_on_it_stale(groups):
    groups.paint(5, block(), 3)
    assert timeline(groups) == "KppppTssssssssss....."
    run = groups.refresh_stale()
    assert run.spans == [Span(range(6, 16), 5, None)]
    complete(groups, run)
    assert timeline(groups) == "KppppTpppppppppp....."
    groups.paint(0, block(), 3)
    assert timeline(groups) == "Ksssssssssssssss....."


def test_accepting_the_end_of_a_group_leaves_the_reviewed_frames_alone(groups):
    groups.accept(15)
    assert timeline(groups) == "KppppppppppppppA....."
    groups.accept(7)
    assert timeline(groups) == "KppppppAsssssssA....."


def test_advancing_from_a_stale_frame_catches_up_first(groups):
    groups.paint(5, block(), 3)
    complete(groups, groups.advance(12))
    assert timeline(groups) == "KppppTpppppppppppp..."


def test_turning_round_keeps_the_frame_that_the_group_came_from(groups):
    assert complete(groups, groups.advance(15, -5)) == [11, 12, 13, 14]
    assert timeline(groups) == "Kppppppppppppppp....."


def test_groups_stop_at_keyframes_and_cuts(project):
    for index in (7, 10):
        project.set_keyframe(index, halves())
    project.add_cut(13)
    assert project.advance(10, -5).spans == [Span(range(8, 10), 7, 10)]
    assert [project.advance(10, count).end for count in (-5, 5)] == [7, 12]
    complete(project, project.advance(10))
    with pytest.raises(LabelPropError, match="end of its shot"):
        project.advance(12)


def test_labels_never_cross_a_cut(project):
    project.set_keyframe(0, halves())
    complete(project, project.propagate())
    project.set_found_cuts([15])
    assert timeline(project) == "Kppppppppppppppssssss"
    assert project.snapshot().shots_without_keyframe == [range(15, 21)]
    complete(project, project.propagate())
    assert timeline(project) == "Kpppppppppppppp......"
    assert (project.snapshot().labels(15) == VOID).all()


def test_the_annotators_cuts_outrank_found_ones(project):
    project.set_found_cuts([4], within=range(10))
    project.set_found_cuts([12], within=range(10, 21))
    assert (project.snapshot().cuts, project.snapshot().cuts_searched) == ([4, 12], False)
    project.remove_cut(4)
    project.add_cut(6)
    project.set_found_cuts([4, 15])
    assert (project.snapshot().cuts, project.snapshot().cuts_searched) == ([6, 15], True)


def test_results_that_an_edit_has_overtaken_are_dropped(project):
    for index in (0, 10, 20):
        project.set_keyframe(index, halves())
    run = project.propagate()
    project.paint(0, block(), 3)
    assert complete(project, run) == list(range(11, 20))


def test_a_result_that_missed_its_frames_stroke_is_stale(project):
    project.set_keyframe(0, halves())
    run = project.advance(0)
    project.paint(2, block(), 3)
    complete(project, run)
    assert timeline(project).startswith("Kpsppp.")
    assert project.snapshot().labels(2)[3, 3] == 3


def test_a_propagation_is_one_step_even_with_edits_in_between(project):
    project.set_keyframe(0, halves())
    before = everything(project.snapshot())
    run = project.propagate()
    deliveries = worked(run)
    project.deliver(next(deliveries))
    project.rename_class(1, "road")
    project.deliver(next(deliveries))
    project.undo()
    assert timeline(project).startswith("Kpp.")
    assert project.undo() == 1
    assert everything(project.snapshot()) == before
    assert not run.active and not project.deliver(next(deliveries))


def test_a_run_that_delivers_nothing_leaves_history_alone(filled):
    filled.paint(0, block(), 3)
    filled.undo()
    filled.finish(filled.propagate(redo=True))
    assert (filled.undo_name, filled.redo_name) == ("Propagate", "Paint")


def test_new_labels_need_reviewing_again(filled):
    filled.set_reviewed(range(21))
    complete(filled, filled.fill_between(15))
    assert filled.snapshot().reviewed == {*range(11), 20}
    filled.undo()
    assert filled.snapshot().is_reviewed(15)


def test_the_error_curve(project):
    project.set_keyframe(0, halves())
    complete(project, project.advance(0, 2))
    for class_id, error in ((None, 65 / 255), (1, 65 / 255 / 2), (3, 0)):
        curve = project.snapshot().error_curve(class_id)
        np.testing.assert_allclose(curve[:4], [0, error, error, np.nan], rtol=1e-5)


def test_listeners_hear_which_frames_changed(filled):
    changes = []
    filled.listeners.append(changes.append)
    filled.paint(4, block(), 3)
    filled.hide_class(1)
    assert [(change.frames, change.everything) for change in changes] == [({4}, False), (set(), True)]
