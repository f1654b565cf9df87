import pytest

from labelprop_core import LabelPropError, Project, parts_by_classes, parts_by_frames, plan_merge, split, status
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.scenes import street_scene
from tests.core.project.support import blank_source, block, complete, everything, halves, timeline


def ranges(project, *arguments, **options):
    return [part.frames for part in parts_by_frames(project.snapshot(), *arguments, **options)]


def test_seams_lie_on_cuts_or_else_on_keyframes_which_both_parts_have(ours):
    ours.delete_keyframe(10)
    assert ranges(ours, 3) == [(0, 6), (7, 13), (14, 20)]
    ours.set_keyframe(9, halves())
    assert ranges(ours) == [(0, 9), (9, 20)]
    ours.add_cut(12)
    assert ranges(ours) == [(0, 11), (12, 20)]
    assert ranges(ours, at=[9, 4]) == [(0, 3), (4, 9), (9, 20)]
    assert ranges(ours, 21) == [(0, 0), *((i, i + (i in (8, 19))) for i in range(1, 21))]


def test_parts_propagate_their_own_frames_and_merge_back_fresh(ours):
    before, paths = everything(ours.snapshot()), split(ours)
    assert [path.name for path in paths] == ["clip-part1.labelprop", "clip-part2.labelprop"]
    with plan_merge(ours, paths) as plan:
        assert not plan.apply()
    assert everything(ours.snapshot()) == before
    for path, index, expected in zip(paths, (0, 20), ("KpppppppppK.........K", "K.........KpppppppppK"), strict=True):
        with Project.open(path, blank_source()) as part:
            assert timeline(part) == expected
            part.paint(index, block(), 3)
            complete(part, part.propagate())
            assert timeline(part) == expected
        assert status(path).states["propagated"] == 9
    with plan_merge(ours, paths) as plan:
        assert plan.apply()
    assert timeline(ours) == "KpppppppppKpppppppppK"
    assert [ours.snapshot().labels(index)[2, 2] for index in (1, 10, 19)] == [3, 1, 3]


def test_in_a_part_by_classes_the_other_classes_are_locked_and_merging_leaves_locks_alone(ours):
    parts = parts_by_classes(ours.snapshot(), [["CLASS 1", "class 3"]])
    assert [part.classes for part in parts] == [("class 1", "class 3"), ("class 2",)]
    paths = split(ours, parts)
    with Project.open(paths[0], blank_source()) as part:
        part.paint(0, block(0, 0, 1, 30), 3)
    with plan_merge(ours, paths) as plan:
        plan.apply()
    assert ours.snapshot().labels(0)[0].tolist() == [3] * 15 + [2] * 15
    assert not ours.snapshot().locked


@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        (lambda now: parts_by_frames(now, 1), "2 to 100"),
        (lambda now: parts_by_frames(now, 22), "only 21 frames"),
        (lambda now: parts_by_frames(now, at=[21]), "frames 1 to 20"),
        (lambda now: parts_by_classes(now, ["bus"]), "no class 'bus'"),
        (lambda now: parts_by_classes(now, ["class 1", ["class 1"]]), "in two parts"),
    ],
)
def test_impossible_splits_say_why(ours, attempt, reason):
    with pytest.raises(LabelPropError, match=reason):
        attempt(ours.snapshot())


def test_no_part_is_written_if_one_would_overwrite_a_file(ours, tmp_path):
    (tmp_path / "clip-part2.labelprop").write_text("a day's work")
    with pytest.raises(LabelPropError, match="already exists"):
        split(ours)
    assert not (tmp_path / "clip-part1.labelprop").exists()


def test_objects_are_joined_across_a_seam_by_their_motion(tmp_path):
    scene = street_scene(frames=10, size=(90, 160))
    with Project.create(tmp_path / "street.labelprop", ArraySource(scene.frames)) as project:
        paths = split(project)
        for path, index in zip(paths, (2, 7), strict=True):
            objects = scene.objects[index].astype(int)
            own_numbers = objects if index == 2 else (objects.max() + 1 - objects) * (objects > 0)
            with Project.open(path, ArraySource(scene.frames)) as part:
                part.import_keyframes(part.prepare_keyframes({index: scene.truth[index]}, objects={index: own_numbers}))
                run = part.propagate()
                for delivery in run.deliveries(Footage(part.source)):
                    part.deliver(delivery)
                part.finish(run)
        with plan_merge(project, paths) as plan:
            plan.apply()
        now = project.snapshot()
        assert len(now.layout.painted_objects) > 1
        assert (now.objects(7) == scene.objects[7]).all()
        assert (now.objects(8) == scene.objects[8])[scene.objects[8] > 0].mean() > 0.8
        assert timeline(project) == "ppKssssKpp"
        with plan_merge(project, paths) as plan:
            assert not plan.apply()
