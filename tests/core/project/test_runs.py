from random import Random

import numpy as np
import pytest

from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.spans import Span
from labelprop_core.project.layout import Layout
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
    filled.paint(20, block(), 2)
    assert timeline(filled) == "KpppppppppKsssssssssK"
    for run in (filled.propagate(), filled.refresh_stale()):
        assert run.frames == list(range(11, 20))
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
        assert [each.span for each in project.fill_between(index).sections] == [Span(range(6, 12), 5, 12)]


def test_a_range_changes_nothing_outside(tmp_path):
    with new_project(tmp_path / "long.labelprop", frames=500) as project:
        for index in (0, 20, 499):
            project.set_keyframe(index, halves())
        run = project.propagate(range(5, 9))
        complete(project, run)
        assert timeline(project).startswith("K....pppp...........K.")


def test_a_stroke_makes_its_whole_section_stale_and_an_update_joins_its_step(groups):
    before = everything(groups.snapshot())
    groups.paint(5, block(), 3)
    assert timeline(groups) == "Ksssssssssssssss....."
    groups.rename_class(1, "road")
    complete(groups, groups.update([17]))
    assert timeline(groups) == "KppppTpppppppppp.p..."
    groups.undo()
    assert groups.undo() == 5 and everything(groups.snapshot()) == before


def test_an_update_after_undo_leaves_the_step_to_be_redone(filled):
    for index in (3, 4):
        filled.paint(index, block(), 2)
    complete(filled, filled.update())
    filled.undo()
    complete(filled, filled.update())
    assert timeline(filled) == "KppTppppppKpppppppppK"
    filled.redo()
    assert timeline(filled) == "KppTTpppppKpppppppppK"


def test_a_span_goes_stale_with_the_frame_that_it_learns_a_class_from(filled):
    filled.paint(20, block(), 3)
    assert timeline(filled) == "KsssssssssKsssssssssK"
    complete(filled, filled.update())
    filled.merge_class(3, 1)
    assert timeline(filled) == "KpppppppppKpppppppppK"


def test_bases_that_are_taken_over_from_edit_to_edit_are_the_right_ones(tmp_path):
    random, frames = Random(0), 600
    with new_project(tmp_path / "long.labelprop", frames) as project:
        project.add_cut(580)
        for turn in range(150):
            index, class_id = random.randrange(frames), random.choice([1, 2] * 8 + [3])
            if index in project.snapshot().contents.paint:
                project.delete_keyframe(index)
            elif index < 300 and turn % 2:
                project.set_keyframe(index, halves(1, class_id))
            else:
                project.scribble(index, block(), class_id)
            now = project.snapshot()
            anew, starts = (
                Layout(now.contents),
                [each.frames.start for each in now.layout.index.sections(range(frames))],
            )
            assert list(map(now.layout.basis, starts)) == list(map(anew.basis, starts))


def test_an_edit_looks_at_no_more_sections_in_a_video_with_more_paint(tmp_path, monkeypatch):
    digested, real, counts = [], Layout._digest, []
    monkeypatch.setattr(Layout, "_digest", lambda *arguments: digested.append(1) or real(*arguments))
    for frames in (600, 3000):
        with new_project(tmp_path / f"{frames}.labelprop", frames) as project:
            project.import_keyframes(project.prepare_keyframes(dict.fromkeys(range(0, frames, 10), halves())))
            project.snapshot().layout.basis(1)
            for _ in range(2):
                digested.clear()
                project.paint(300, block(), 1 + len(project.history.done) % 2)
                for index in range(1, frames, 10):
                    project.snapshot().layout.basis(index)
            counts.append(len(digested))
    assert counts[0] == counts[1] < 50


def test_advancing_from_a_stale_frame_catches_up_first(groups):
    groups.paint(5, block(), 3)
    complete(groups, groups.advance(12))
    assert timeline(groups) == "KppppTpppppppppppp..."


def test_turning_round_labels_the_group_before(groups):
    assert complete(groups, groups.advance(15, -5)) == [10, 11, 12, 13, 14]
    assert timeline(groups) == "Kppppppppppppppp....."


def test_groups_stop_at_keyframes_and_cuts(project):
    for index in (7, 10):
        project.set_keyframe(index, halves())
    project.add_cut(13)
    assert project.advance(10, -5).frames == [8, 9]
    assert [project.advance(10, count).end for count in (-5, 5)] == [7, 12]
    complete(project, project.advance(10))
    with pytest.raises(LabelPropError, match="end of its shot"):
        project.advance(12)


def test_labels_never_cross_a_cut(project):
    project.set_keyframe(0, halves())
    complete(project, project.propagate())
    project.set_found_cuts([15])
    assert timeline(project) == "Kppppppppppppppssssss"
    assert project.snapshot().shots_without_paint == [range(15, 21)]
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
    project.paint(0, block(), 2)
    assert run.is_overtaken(project.snapshot())
    assert complete(project, run) == list(range(11, 20))


def test_a_result_that_missed_a_stroke_of_its_section_is_dropped(project):
    project.set_keyframe(0, halves())
    run = project.advance(0)
    project.paint(2, block(), 3)
    assert complete(project, run) == [] and run.remaining == {1, 2, 3, 4, 5}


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
