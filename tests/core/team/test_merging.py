import numpy as np
import pytest

from labelprop_core import VOID, LabelPropError, Project, plan_merge
from labelprop_core.paint.clean_up import CleanUp
from labelprop_core.project import NotSaved
from labelprop_core.project.activity import effort_by_author
from labelprop_core.project.team import Kind, UnresolvedConflicts
from tests.core.project.support import SIZE, blank_source, block, complete, everything, halves, timeline
from tests.core.team.copies import class_id, copy_of, merge, strokes

LEFT, RIGHT = block(2, 2), block(2, 20)


def labels(project, index):
    return project.snapshot().labels(index)


def test_paint_in_two_places_of_one_frame_is_combined_in_one_undo_step(ours, theirs):
    ours.paint(0, LEFT, 3)
    theirs.paint(0, RIGHT, 1)
    before = everything(ours.snapshot())
    assert merge(ours, theirs) == []
    expected = halves()
    expected[LEFT.box], expected[RIGHT.box] = 3, 1
    assert (labels(ours, 0) == expected).all()
    assert ours.undo_name == "Merge"
    ours.undo()
    assert everything(ours.snapshot()) == before
    merge(ours, theirs)
    assert (labels(ours, 0) == expected).all()


def test_an_undo_and_an_erasure_are_told_from_additions(ours):
    ours.paint(5, block(10, 10), 3)
    ours.paint(5, LEFT, 3)
    with copy_of(ours, "copy") as theirs:
        ours.undo()
        theirs.take_back(5, block(10, 10))
        theirs.paint(5, RIGHT, 3)
        assert merge(ours, theirs) == []
    assert ((strokes(ours, 5) == "class 3") == RIGHT.whole(SIZE)).all()


def test_a_stroke_that_was_undone_does_not_conflict(ours, theirs):
    ours.paint(0, LEFT, 3)
    ours.undo()
    theirs.paint(0, LEFT, 2)
    assert merge(ours, theirs) == []
    assert (labels(ours, 0)[LEFT.box] == 2).all()


def test_a_conflict_shows_both_sides_and_nothing_changes_until_it_is_chosen(ours, theirs):
    ours.paint(0, block(2, 2, 3, 4), 3)
    theirs.paint(0, block(2, 4, 3, 4), 2)
    before, data = everything(ours.snapshot()), ours.path.read_bytes()
    with plan_merge(ours, theirs.path) as plan:
        (conflict,) = plan.unresolved
        assert (conflict.kind, conflict.frame) == (Kind.PAINT, 0)
        assert [(v.text, v.author) for v in (conflict.ours, conflict.theirs)] == [
            ("class 3", "Ana"),
            ("class 2", "Ben"),
        ]
        assert (conflict.disputed() == block(2, 4, 3, 2).whole(SIZE)).all()
        assert (conflict.theirs.view().labels == labels(theirs, 0)).all()
        with pytest.raises(UnresolvedConflicts):
            plan.apply()
        assert (everything(ours.snapshot()), ours.path.read_bytes()) == (before, data)
        plan.choose({conflict: "theirs"})
        assert plan.apply()
    assert labels(ours, 0)[2, 1:9].tolist() == [1, 3, 3, 2, 2, 2, 2, 1]


def test_two_parts_can_conflict_with_each_other(ours, theirs):
    with copy_of(ours, "third") as third:
        theirs.paint(0, LEFT, 2)
        third.paint(0, LEFT, 3)
        assert [conflict.part for conflict in merge(ours, theirs, third)] == [third.path]
    assert ours.undo_name == "Propagate"


@pytest.mark.parametrize(("take", "keyframes"), [("ours", [0, 20]), ("theirs", [0, 10, 20])])
def test_a_keyframe_deleted_here_and_changed_there_is_kept_or_deleted_whole(ours, theirs, take, keyframes):
    ours.delete_keyframe(10)
    theirs.paint(10, LEFT, 3)
    assert [conflict.kind for conflict in merge(ours, theirs, take=take)] == [Kind.KEYFRAME]
    assert ours.snapshot().keyframes == keyframes
    assert take == "ours" or (labels(ours, 10) == labels(theirs, 10)).all()


def test_a_keyframe_that_is_all_void_is_merged(ours, theirs):
    theirs.set_keyframe(5, np.full(SIZE, VOID, np.uint16))
    merge(ours, theirs)
    assert ours.snapshot().keyframes == [0, 5, 10, 20]


def test_new_classes_match_by_name_and_colliding_ids_are_renumbered_in_paint_and_results(ours, theirs):
    assert [ours.add_class(name).id for name in ("car", "bus")] == [4, 5]
    assert [theirs.add_class(name).id for name in ("tram", "Car")] == [4, 5]
    theirs.set_keyframe(20, halves(4, 5))
    complete(theirs, theirs.refresh_stale())
    assert merge(ours, theirs) == []
    assert [(each.id, each.name) for each in ours.snapshot().classes[3:]] == [(4, "car"), (5, "bus"), (6, "tram")]
    assert (labels(ours, 20) == halves(6, 4)).all()
    assert (labels(ours, 19) == halves(6, 4)).all()
    assert ours.snapshot().error_curve(6)[19] == theirs.snapshot().error_curve(4)[19] > 0
    theirs.rename_class(5, "auto")
    assert merge(ours, theirs) == []
    assert class_id(ours, "auto") == 4


def test_classes_that_each_side_merged_take_the_other_sides_paint_along(ours, theirs):
    ours.merge_class(3, 1)
    ours.add_class("takes id 3")
    ours.paint(0, RIGHT, 3)
    theirs.paint(10, RIGHT, 3)
    theirs.merge_class(2, theirs.add_class("ground").id)
    assert merge(ours, theirs) == []
    assert sorted(each.name for each in ours.snapshot().classes) == ["class 1", "ground", "takes id 3"]
    assert [strokes(ours, index)[2, 20] for index in (0, 10, 20)] == ["takes id 3", "class 1", "ground"]


def test_a_class_that_took_over_ours_is_still_known_when_the_other_side_renames_it(ours, theirs):
    ground = theirs.add_class("ground").id
    theirs.merge_class(2, ground)
    merge(ours, theirs)
    theirs.rename_class(ground, "floor")
    assert merge(ours, theirs) == []
    assert strokes(ours, 0)[2, 20] == "floor"


def test_two_classes_that_each_side_merged_the_other_way_become_one(ours, theirs):
    ours.merge_class(1, 2)
    theirs.merge_class(2, 1)
    assert merge(ours, theirs) == merge(theirs, ours) == []
    assert (strokes(ours, 0) == "class 2").all()
    assert (strokes(theirs, 0) == "class 2").all()


def test_a_cleaned_result_replaces_one_that_is_as_fresh(ours, theirs):
    run = theirs.clean_up(range(3, 5), CleanUp(islands=5))
    for delivery in run.deliveries():
        theirs.deliver(delivery)
    theirs.finish(run)
    merge(ours, theirs)
    results = ours.snapshot().contents.results
    assert [results[index].clean_up for index in (2, 3, 4)] == [None, CleanUp(islands=5), CleanUp(islands=5)]
    assert "s" not in timeline(ours)


def test_drafts_are_merged_and_so_is_clearing_them(ours, theirs):
    ours.add_class("car")
    bus = theirs.add_class("bus").id
    theirs.add_drafts(theirs.prepare_drafts({5: halves(bus, 1)}))
    assert merge(ours, theirs) == []
    assert (ours.snapshot().draft(5).labels == halves(class_id(ours, "bus"), 1)).all()
    theirs.clear_drafts()
    merge(ours, theirs)
    assert ours.snapshot().draft(5) is None


def test_a_class_deleted_here_and_painted_there_is_a_conflict_and_keeping_it_restores_its_paint(ours, theirs):
    ours.delete_class(2)
    theirs.paint(0, LEFT, 2)
    assert [conflict.kind for conflict in merge(ours, theirs, take="theirs")] == [Kind.CLASS]
    assert all((labels(ours, index) == labels(theirs, index)).all() for index in (0, 10, 20))
    assert "p" not in timeline(ours)
    journal = ours.snapshot().contents.journal
    merge(ours, theirs)
    assert ours.snapshot().contents.journal == journal


def test_objects_with_one_number_stay_distinct_with_their_names_results_and_comments(ours, theirs):
    for project, index, region, name in ((ours, 0, LEFT, "red"), (theirs, 20, RIGHT, "blue")):
        project.paint(index, region, 3, number=1)
        project.name_object(1, name)
        complete(project, project.refresh_stale())
    theirs.add_comment(20, "too wide", object_number=1)
    merge(ours, theirs)
    now = ours.snapshot()
    assert {number: track.name for number, track in now.tracks.items()} == {1: "red", 2: "blue"}
    assert (now.objects(19) == 2 * RIGHT.whole(SIZE)).all()
    assert now.comments[0].object_number == 2
    theirs.paint(10, RIGHT, 3, number=1)
    merge(ours, theirs)
    assert ours.snapshot().objects(10)[2, 20] == 2


def test_an_object_that_both_outlined_on_one_frame_becomes_one_on_both_sides(ours, theirs):
    ours.paint(10, block(2, 2, 8, 8), 3, number=1)
    theirs.paint(10, block(2, 3, 8, 8), 3, number=7)
    theirs.paint(20, LEFT, 3, number=7)
    assert merge(ours, theirs, join_objects=True) == []
    assert merge(theirs, ours) == []
    for project, number in ((ours, 1), (theirs, 7)):
        assert {n: track.frames.tolist() for n, track in project.snapshot().tracks.items()} == {number: [10, 20]}


def test_an_objects_new_class_reaches_the_paint_that_the_other_side_added(ours):
    ours.paint(0, LEFT, 3, number=1)
    with copy_of(ours, "copy") as theirs:
        theirs.change_object_class(1, 2)
        ours.paint(20, LEFT, 3, number=1)
        assert merge(ours, theirs) == []
    assert [labels(ours, index)[2, 2] for index in (0, 20)] == [2, 2]


def test_fresh_results_are_taken_over_and_only_where_both_worked_is_stale(ours, theirs):
    ours.paint(10, LEFT, 3)
    complete(ours, ours.refresh_stale())
    merge(theirs, ours)
    assert timeline(theirs) == "KpppppppppKpppppppppK"
    ours.set_keyframe(4, halves(2, 1))
    theirs.set_keyframe(7, halves(2, 2))
    for project in (ours, theirs):
        complete(project, project.refresh_stale())
    merge(ours, theirs)
    assert timeline(ours) == "KpppKssKppKpppppppppK"


def test_a_review_comes_with_its_labels_and_reopening_is_merged_too(ours, theirs):
    theirs.set_keyframe(20, halves(3, 3))
    complete(theirs, theirs.refresh_stale())
    theirs.set_reviewed([18, 19])
    ours.paint(10, LEFT, 2)
    assert merge(ours, theirs) == []
    assert {index: review.author for index, review in ours.snapshot().contents.reviews.items()} == {
        18: "Ben",
        19: "Ben",
    }
    assert (labels(ours, 19) == 3).all()
    theirs.set_reviewed([18], False)
    merge(ours, theirs)
    assert ours.snapshot().reviewed == {19}


@pytest.mark.parametrize(("take", "reviewed", "painted"), [("ours", {5}, ""), ("theirs", set(), "class 3")])
def test_paint_on_a_frame_that_the_other_side_signed_off_is_a_conflict(ours, theirs, take, reviewed, painted):
    ours.set_reviewed([5])
    theirs.paint(5, LEFT, 3)
    assert [conflict.kind for conflict in merge(ours, theirs, take=take)] == [Kind.REVIEW]
    assert (ours.snapshot().reviewed, strokes(ours, 5)[2, 2]) == (reviewed, painted)


def test_cuts_comments_replies_and_counts_are_merged(ours):
    ours.add_cut(3)
    asked, dropped = ours.add_comment(1, "a pole?"), ours.add_comment(2, "never mind")
    with copy_of(ours, "copy") as theirs:
        theirs.author = "Ben"
        ours.reply(asked.id, "or a sign")
        ours.add_cut(15)
        theirs.reply(asked.id, "a pole")
        theirs.resolve_comment(asked.id)
        theirs.delete_comment(dropped.id)
        theirs.remove_cut(3)
        assert merge(ours, theirs) == merge(ours, theirs) == []
    now = ours.snapshot()
    (comment,) = now.comments
    assert ([reply.text for reply in comment.replies], comment.resolved_by) == (["or a sign", "a pole"], "Ben")
    assert now.cuts == [15]
    assert effort_by_author(now.contents)["Ben"].actions == 4


def test_a_project_that_was_begun_apart_on_the_same_video_is_merged(ours, tmp_path):
    with Project.create(tmp_path / "apart.labelprop", blank_source()) as apart:
        apart.set_keyframe(5, np.full(SIZE, apart.add_class("Class 3").id, np.uint16))
        assert merge(ours, apart) == []
    assert (labels(ours, 5) == 3).all()


@pytest.mark.parametrize("source", [blank_source(shade=9), blank_source(5, (8, 8))])
def test_a_project_of_another_video_is_refused(ours, tmp_path, source):
    Project.create(tmp_path / "other.labelprop", source).close()
    with pytest.raises(LabelPropError, match=r"other\.labelprop is a project of another video"):
        plan_merge(ours, tmp_path / "other.labelprop")


def test_a_plan_that_an_edit_has_overtaken_is_refused(ours, theirs):
    theirs.paint(0, RIGHT, 3)
    with plan_merge(ours, theirs.path) as plan:
        ours.paint(0, LEFT, 3)
        with pytest.raises(LabelPropError, match="Merge again"):
            plan.apply()


def test_a_merge_that_could_not_be_saved_is_saved_later_without_the_part(ours, theirs, tmp_path):
    theirs.set_keyframe(20, halves(3, 3))
    complete(theirs, theirs.refresh_stale())
    with plan_merge(ours, theirs.path) as plan:
        ours.path.rename(tmp_path / "moved")
        with pytest.raises(NotSaved):
            plan.apply()
    ours.save_as(tmp_path / "rescued.labelprop")
    assert (labels(ours, 19) == 3).all()
