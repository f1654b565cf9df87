import os
from random import Random

import numpy as np
import pytest

from labelprop_core import export
from labelprop_core.labels.arrays import UNTOUCHED
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.project import Project
from labelprop_core.project.activity import effort_by_author
from labelprop_core.runtime.errors import LabelPropError
from tests.core.project.random_edits import FRAMES, random_edit
from tests.core.project.support import blank_source, block, complete, everything, halves, new_project, timeline, worked

DAB, OTHER_DAB = block(2, 2, 5, 5), block(12, 22, 5, 5)


def with_dabs(*regions):
    labels = halves()
    for region in regions:
        labels[region.box] = 3
    return labels


@pytest.fixture
def flagged(filled):
    """Frames 1 to 3 are reviewed, and keyframe 0 then got a dab."""
    filled.set_reviewed([1, 2, 3])
    filled.paint(0, DAB, 3)
    complete(filled, filled.update())
    return filled


def test_two_dabs_on_a_keyframe_reopen_it_alone_and_flag_the_frames_that_they_reach(filled):
    filled.set_reviewed(range(21))
    for region in (DAB, OTHER_DAB):
        filled.paint(10, region, 3)
        complete(filled, filled.update())
    now = filled.snapshot()
    assert now.reviewed == set(range(21)) - {10} and timeline(filled) == "KpppppppppKpppppppppK"
    assert now.flagged == [6, 7, 8, 9, 11, 12, 13, 14, 15]
    assert all(np.array_equal(now.labels(index), halves()) for index in now.reviewed)
    assert np.array_equal(now.proposed(7), np.where(with_dabs(DAB, OTHER_DAB) == 3, 3, UNTOUCHED))
    assert now.proposed(5) is None and filled.update().frames == []


def test_reviewing_frame_after_frame_outdates_nothing(filled):
    changes = []
    filled.listeners.append(changes.append)
    for index in (4, 5, 0, 7):
        filled.set_reviewed([index])
        assert timeline(filled) == "KpppppppppKpppppppppK" and filled.propagate().frames == []
    assert not any(change.of_paint or change.everything for change in changes)


def test_a_stale_frame_is_frozen_as_it_is_shown(filled):
    filled.paint(0, DAB, 3)
    filled.set_reviewed([1])
    assert 1 not in complete(filled, filled.propagate(redo=True))
    assert np.array_equal(filled.snapshot().labels(1), halves()) and filled.snapshot().flagged == []


def test_a_reviewed_frame_is_evidence_for_the_frames_beyond_it(flagged):
    assert np.array_equal(flagged.snapshot().labels(4), halves())
    for index in (0, 10, 20):
        flagged.delete_keyframe(index)
    complete(flagged, flagged.propagate())
    assert timeline(flagged) == "p" * 21 and np.array_equal(flagged.snapshot().labels(15), halves())


def test_a_proposal_that_is_taken_changes_the_frame_and_those_labelled_from_it(flagged):
    before = everything(flagged.snapshot())
    flagged.take_proposals([3, 9])
    assert timeline(flagged) == "KpppssssssKpppppppppK"
    complete(flagged, flagged.update())
    now = flagged.snapshot()
    assert (now.flagged, now.reviewed) == ([1, 2], {1, 2, 3})
    assert [np.array_equal(now.labels(index), with_dabs(DAB)) for index in (2, 3, 4)] == [False, True, True]
    flagged.undo()
    assert everything(flagged.snapshot()) == before


def test_a_proposal_that_was_left_stays_away_and_only_later_paint_is_proposed(flagged):
    flagged.leave_proposals([2])
    complete(flagged, flagged.propagate(redo=True))
    assert flagged.snapshot().flagged == [1, 3]
    flagged.paint(0, OTHER_DAB, 3)
    complete(flagged, flagged.update())
    now = flagged.snapshot()
    assert np.array_equal(now.disputed(2), with_dabs(OTHER_DAB) == 3)
    assert np.array_equal(now.disputed(1), with_dabs(DAB, OTHER_DAB) == 3)


def test_flags_go_with_the_paint_that_raised_them(flagged):
    flagged.undo()
    assert flagged.snapshot().flagged == []
    flagged.redo()
    assert flagged.snapshot().flagged == [1, 2, 3]
    flagged.paint(0, DAB, 1)
    complete(flagged, flagged.update())
    assert flagged.snapshot().flagged == []


def test_flags_go_when_the_keyframe_that_raised_them_is_deleted(flagged):
    flagged.delete_keyframe(0)
    complete(flagged, flagged.update())
    assert flagged.snapshot().flagged == [] and flagged.snapshot().reviewed == {1, 2, 3}


def test_paint_that_is_still_to_be_checked_is_not_settled_by_leaving_an_earlier_proposal(flagged):
    flagged.paint(0, OTHER_DAB, 3)
    flagged.leave_proposals([2])
    complete(flagged, flagged.update())
    assert np.array_equal(flagged.snapshot().disputed(2), with_dabs(OTHER_DAB) == 3)


def test_accepting_a_flagged_frame_with_objects_keeps_its_review_and_ends_the_dispute(flagged):
    flagged.set_class_has_objects(2)
    flagged.paint(0, block(10, 2), 3, number=1)
    flagged.send_back(range(2, 3), "needs objects")
    complete(flagged, flagged.update())
    flagged.set_reviewed([2])
    flagged.take_proposals([1])
    flagged.paint(0, OTHER_DAB, 1)
    complete(flagged, flagged.update())
    assert 2 in flagged.snapshot().flagged
    flagged.accept(2)
    assert 2 in flagged.snapshot().reviewed and 2 not in flagged.snapshot().flagged


def test_a_border_that_moves_by_a_pixel_flags_nothing(filled):
    filled.set_reviewed([1])
    filled.paint(0, block(0, 14, 20, 1), 2)
    assert 1 in complete(filled, filled.update()) and filled.snapshot().flagged == []


@pytest.mark.parametrize("tool", ["paint", "scribble"])
def test_painting_reopens_a_frame_and_keeps_the_labels_that_were_signed_off(flagged, tool):
    before = everything(flagged.snapshot())
    getattr(flagged, tool)(2, OTHER_DAB, 3)
    complete(flagged, flagged.update())
    now = flagged.snapshot()
    assert now.reviewed == {1, 3} and now.is_keyframe(2) and np.array_equal(now.labels(2), with_dabs(OTHER_DAB))
    flagged.undo()
    assert everything(flagged.snapshot()) == before


def test_a_result_that_arrives_after_the_review_changes_nothing(filled):
    filled.paint(0, DAB, 3)
    deliveries = list(worked(filled.update()))
    filled.set_reviewed([1])
    assert [each.index for each in deliveries if not filled.deliver(each)] == [1]
    assert np.array_equal(filled.snapshot().labels(1), halves())


def test_a_reviewed_keyframe_with_little_paint_stays_one(project):
    project.paint(5, DAB, 3)
    project.set_reviewed([5])
    project.set_keyframe(0, halves())
    assert project.snapshot().keyframes == [0, 5]


def test_the_engine_flags_what_a_stroke_reaches_and_leaves_the_frames_frozen(tmp_path):
    texture = np.random.default_rng(0).integers(0, 60, (96, 140, 3), np.uint8)
    texture[:, 70:] += 120
    texture[40:52, 30:42] = 250, 30, 30
    truth = np.where(np.arange(140) < 70, 1, 2).astype(np.uint16)[None].repeat(96, 0)
    source = ArraySource([texture[:, shift : shift + 128].copy() for shift in range(7)])
    with Project.create(tmp_path / "clip.labelprop", source) as project:
        footage = Footage(source)

        def work(edit, deliveries):
            for delivery in deliveries:
                project.deliver(delivery)
            project.finish(edit)

        project.import_keyframes(project.prepare_keyframes({0: truth[:, :128]}))
        work(run := project.propagate(), run.deliveries(footage))
        project.set_reviewed(range(7))
        before = project.snapshot()
        for region in (block(40, 30, 6, 12), block(46, 30, 6, 12)):
            correction = project.paint(0, region, 2)
            work(correction, correction.revisions(footage))
            work(run := project.update(), run.deliveries(footage))
        now = project.snapshot()
        assert now.flagged == sorted(now.reviewed) == [1, 2, 3, 4, 5, 6]
        for index in now.flagged:
            square, disputed = block(40, 30 - index, 12, 12).whole(source.size), now.disputed(index)
            assert (disputed & square).sum() > 0.8 * (disputed | square).sum()
            assert np.array_equal(now.labels(index), before.labels(index))


def test_no_edit_but_paint_on_it_or_an_edit_of_classes_or_tracks_changes_a_reviewed_frame(tmp_path):
    random, deliveries, compared = Random(3), [], 0
    with new_project(tmp_path / "clip.labelprop", FRAMES) as project:
        for _ in range(600):
            old, names = project.snapshot(), [project.undo_name, project.redo_name]
            random_edit(project, random, deliveries)
            new, names = project.snapshot(), " ".join(map(str, [*names, project.undo_name]))
            assert new.contents.proposals.keys() <= new.reviewed
            if old.contents.class_list.merges == new.contents.class_list.merges and "object" not in names:
                for index, _ in old.contents.reviews.items() & new.contents.reviews.items():
                    assert np.array_equal(old.labels(index), new.labels(index)), names
                    compared += 1
    assert compared > 200


def test_sending_back_reopens_a_range_with_a_comment(flagged):
    flagged.author = " Ana  Lee "
    comment = flagged.send_back(range(2, 6), "The pole is missing")
    assert (comment.author, comment.frames) == ("Ana Lee", range(2, 6))
    assert flagged.snapshot().reviewed == {1} and timeline(flagged) == "KpssppppppKpppppppppK"
    flagged.undo()
    assert (flagged.snapshot().flagged, flagged.snapshot().comments) == ([1, 2, 3], [])


def test_open_comments_are_visited_in_turn(project):
    late, first, second, settled = (project.add_comment(index, "why?", (1, 2)) for index in (9, 4, 4, 6))
    first, second = project.snapshot().comments[:2]
    project.resolve_comment(settled.id)
    now = project.snapshot()
    assert now.next_open_comment(0) == first and now.next_open_comment(4, first.id) == second
    assert now.next_open_comment(4, second.id) == late and now.next_open_comment(9, late.id) == first


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1, " "), "needs some text"),
        ((1, "x" * 10_001), "10,000"),
        ((1, "x", (20, 0)), "outside"),
        ((21, "x"), "no frame"),
        ((1, "x", None, 5), "no object 5"),
    ],
)
def test_a_bad_comment_is_refused(project, arguments, message):
    with pytest.raises(LabelPropError, match=message):
        project.add_comment(*arguments)


def test_reviews_and_comments_follow_edits_of_classes_and_objects(project):
    project.set_keyframe(0, halves(), (halves() == 2).astype(np.uint16))
    complete(project, project.propagate())
    project.set_reviewed(range(21))
    early, late = (project.add_comment(index, "which one?", object_number=1).id for index in (2, 9))
    new = project.split_object(1, 5)
    project.merge_class(1, 3)
    now = project.snapshot()
    assert [now.contents.comments[each].object_number for each in (early, late)] == [1, new]
    assert len(now.reviewed) == 21 and np.array_equal(now.labels(9), halves(3, 2)) and now.objects(9).max() == new
    assert project.update().frames == []


def test_everything_of_a_review_is_saved_with_its_author(flagged):
    flagged.author = "Zoë'; DROP TABLE paint"
    flagged.paint(20, DAB, 2)
    flagged.set_reviewed([20])
    flagged.resolve_comment(flagged.reply(flagged.add_comment(2, "<b>é</b>\n\ud800", (3, 4)).id, "=1+1").id)
    now = flagged.snapshot()
    with Project.open(flagged.path, blank_source(), read_only=True) as other:
        assert everything(other.snapshot()) == everything(now)
        saved = other.snapshot().contents
        assert (saved.reviews, saved.comments) == (now.contents.reviews, now.contents.comments)
        assert saved.paint[20].author == saved.reviews[20].author == flagged.author and saved.paint[20].time > 0
        assert effort_by_author(saved)[flagged.author].actions == 5


def test_working_time_leaves_out_breaks_and_survives_undo(project, monkeypatch):
    project.author = "Ana"
    for index, moment in enumerate((1000, 1010, 5000, 5005)):
        monkeypatch.setattr("time.time", lambda moment=moment: moment)
        project.paint(index, DAB, 1)
    project.undo()
    assert effort_by_author(project.snapshot().contents)["Ana"] == (5, 15)


def test_reviews_comments_and_drafts_follow_their_pictures_and_return_with_them(tmp_path):
    def source(*shades):
        return ArraySource([np.full((20, 30, 3), shade, np.uint8) for shade in shades])

    path = tmp_path / "clip.labelprop"
    with Project.create(path, source(0, 1, 2, 3, 4)) as project:
        project.import_keyframes(project.prepare_keyframes({0: halves()}))
        complete(project, project.propagate())
        project.set_reviewed([2, 3])
        project.add_drafts(project.prepare_drafts({2: halves(2, 1)}))
        project.add_comment(2, "here")
        project.send_back(range(4, 5), "again")
    with Project.open(path, source(9, 0, 1, 3, 4)) as project:
        now = project.snapshot()
        assert (now.reviewed, now.contents.drafts, [bool(c.lost_picture) for c in now.comments]) == ({3}, {}, [1, 0])
    with Project.open(path, source(9, 8, 0, 1, 2, 3, 4)) as project:
        now = project.snapshot()
        assert now.reviewed == {4, 5} and [each.frames for each in now.comments] == [range(4, 5), range(6, 7)]
        assert np.array_equal(now.labels(4), halves()) and np.array_equal(now.draft(4).labels, halves(2, 1))


def test_a_locked_class_list_refuses_changes(project):
    project.lock_class_list(True)
    for change in (
        lambda: project.add_class("typo"),
        lambda: project.rename_class(1, "other"),
        lambda: project.merge_class(1, 2),
        lambda: project.delete_class(1),
        lambda: project.import_keyframes(project.prepare_keyframes({0: halves(1, 9)})),
    ):
        with pytest.raises(LabelPropError, match="class list is locked"):
            change()
    project.import_keyframes(project.prepare_keyframes({0: halves()}), project.snapshot().classes)
    assert project.snapshot().keyframes == [0]


def test_a_project_that_is_open_elsewhere_opens_for_viewing(filled, tmp_path_factory):
    files = {file: file.read_bytes() for file in filled.path.parent.iterdir()}
    with Project.open(filled.path, blank_source(), or_view=True) as viewer:
        assert viewer.read_only and "viewing" in viewer.notices[0]
        assert everything(viewer.snapshot()) == everything(filled.snapshot())
        assert export(viewer.snapshot(), tmp_path_factory.mktemp("export"), "png") == 21
        for edit in (lambda: viewer.paint(1, DAB, 3), lambda: viewer.add_comment(1, "x"), viewer.propagate):
            with pytest.raises(LabelPropError, match="not open for editing: it is open in another"):
                edit()
    assert files == {file: file.read_bytes() for file in filled.path.parent.iterdir()}


def test_a_file_that_cannot_be_written_opens_for_viewing(filled, monkeypatch):
    filled.close()
    monkeypatch.setattr(os, "access", lambda path, _: path != filled.path)  # permissions do not bind root
    with Project.open(filled.path, blank_source(), or_view=True) as viewer:
        assert viewer.read_only and "read-only" in viewer.notices[0]


def test_a_second_project_starts_beside_an_open_one(own_data_folder):
    with Project.for_source(blank_source()) as first:
        first.add_class("road")
        with Project.for_source(blank_source(), fresh=True) as second:
            assert second.path != first.path and not second.read_only and not second.snapshot().classes
