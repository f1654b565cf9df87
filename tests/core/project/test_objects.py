import numpy as np
import pytest

from labelprop_core import formats
from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_core.labels.objects import MAX_OBJECT
from labelprop_core.labels.result import FrameResult
from labelprop_core.project import Project
from labelprop_core.review import doubtful_regions
from labelprop_core.runtime.errors import LabelPropError
from tests.core.project.support import SIZE, block, complete, everything, halves, new_project, timeline

ROAD, CAR, VAN = 1, 2, 3
LEFT, RIGHT, FAR = block(2, 2, 6, 6), block(2, 8, 6, 6), block(12, 20, 6, 6)
FOUND = MAX_OBJECT


def scene(*objects):
    labels, numbers = np.full(SIZE, ROAD, np.uint16), np.zeros(SIZE, np.uint16)
    for region, number in objects:
        labels[region.box], numbers[region.box] = CAR, number
    return labels, numbers


def along(project, region, frames=range(9)):
    """The (class, object) in the middle of a block, frame by frame, by the quick and the full way of reading."""
    now, pixel = project.snapshot(), (region.top + 3, region.left + 3)
    for index in frames:
        result = now.result(index)
        assert np.array_equal(result.labels, now.labels(index)) and np.array_equal(result.objects, now.objects(index))
    return [(int(now.labels(index)[pixel]), int(now.objects(index)[pixel])) for index in frames]


@pytest.fixture
def street(tmp_path):
    """Cars 1 and 2 side by side between keyframes 0 and 8, and a car that was found on frames 3 to 5."""
    with new_project(tmp_path / "clip.labelprop", 9) as project:
        for index in (0, 8):
            project.set_keyframe(index, *scene((LEFT, 1), (RIGHT, 2)))
        run = project.propagate()
        for index in run.frames:
            labels, numbers = scene((LEFT, 1), (RIGHT, 2), *[(FAR, FOUND)] * (3 <= index <= 5))
            identity = np.where(numbers == FOUND, 120 + 20 * abs(index - 4), 255).astype(np.uint8)
            project.deliver(
                run.pack(FrameResult(index, labels[None], np.full((1, *SIZE), 255, "u1"), numbers, identity))
            )
        project.finish(run)
        yield project


def test_a_class_with_objects_changes_nothing_until_one_is_painted(filled, tmp_path):
    before = timeline(filled)
    filled.set_class_has_objects(2)
    assert timeline(filled) == before and filled.snapshot().objects(3) is None and not filled.snapshot().tracks
    formats.export(filled.snapshot(), tmp_path / "out")
    assert not (tmp_path / "out" / "instances").exists()
    filled.paint(0, block(2, 20), 2, number=filled.new_object_number())
    assert "p" not in timeline(filled) and list(filled.snapshot().tracks) == [1]


def test_tracks_know_their_frames_and_their_doubt(street):
    now = street.snapshot()
    assert list(now.tracks) == [1, 2, FOUND] and now.tracks.found == [FOUND] and now.tracks.on_frame(6) == [1, 2]
    found = now.tracks[FOUND]
    assert (found.class_id, found.frames.tolist(), found.most_doubtful_frame) == (CAR, [3, 4, 5], 4)
    assert found.areas.tolist() == [36] * 3 and found.errors[1] == pytest.approx(36 * 135 / 255)
    assert [region.number for region in doubtful_regions(now.result(4))] == [FOUND]
    assert now.error_curve()[4] == pytest.approx(found.errors[1] / np.prod(SIZE), abs=1e-4)


def test_confirming_numbers_a_found_object_and_ends_the_doubt(street):
    street.name_object(FOUND, " the <b>red</b> one ")
    assert street.confirm_objects(FOUND) == [3]
    now = street.snapshot()
    assert along(street, FAR, range(2, 7)) == [(ROAD, 0), *[(CAR, 3)] * 3, (ROAD, 0)]
    assert now.tracks[3].name == "the <b>red</b> one" and not now.tracks.found and len(now.touch_ups) == 1
    assert not doubtful_regions(now.result(4)) and now.error_curve().max() < 1e-4


def test_accepting_a_frame_confirms_its_found_objects(street):
    street.accept(4)
    assert along(street, FAR, range(3, 6)) == [(CAR, 3)] * 3 and street.snapshot().layout.painted_objects[3] == CAR


@pytest.mark.parametrize(
    ("edit", "left", "right", "far"),
    [
        (lambda p: p.change_object_class(1, VAN), [(VAN, 1)] * 9, [(CAR, 2)] * 9, (CAR, FOUND)),
        (lambda p: p.change_object_class(FOUND, VAN), [(CAR, 1)] * 9, [(CAR, 2)] * 9, (VAN, 3)),
        (lambda p: p.delete_object(1), [(VOID, 0)] * 9, [(CAR, 2)] * 9, (CAR, FOUND)),
        (lambda p: p.delete_object(FOUND), [(CAR, 1)] * 9, [(CAR, 2)] * 9, (VOID, 0)),
        (lambda p: p.merge_objects(2, 1), [(CAR, 1)] * 9, [(CAR, 1)] * 9, (CAR, FOUND)),
        (lambda p: p.merge_objects(FOUND, 2), [(CAR, 1)] * 9, [(CAR, 2)] * 9, (CAR, 2)),
        (lambda p: p.merge_objects(1, FOUND), [(CAR, 3)] * 9, [(CAR, 2)] * 9, (CAR, 3)),
        (lambda p: p.split_object(1, 4), [(CAR, 1)] * 4 + [(CAR, 3)] * 5, [(CAR, 2)] * 9, (CAR, FOUND)),
        (lambda p: p.split_object(FOUND, 4), [(CAR, 1)] * 9, [(CAR, 2)] * 9, (CAR, 4)),
        (lambda p: p.swap_objects(1, 2), [(CAR, 2)] * 9, [(CAR, 1)] * 9, (CAR, FOUND)),
        (
            lambda p: p.swap_objects(1, 2, 6),
            [(CAR, 1)] * 6 + [(CAR, 2)] * 3,
            [(CAR, 2)] * 6 + [(CAR, 1)] * 3,
            (CAR, FOUND),
        ),
    ],
)
def test_a_track_edit_is_one_saved_step_that_leaves_results_fresh(street, edit, left, right, far):
    street.paint(2, block(4, 4, 2, 2), CAR)  # a stroke without a number, on car 1
    then = street.snapshot()
    before, stale = everything(then), timeline(street).count("s")
    edit(street)
    after = everything(street.snapshot())
    assert (along(street, LEFT), along(street, RIGHT), along(street, FAR)[4]) == (left, right, far)
    assert timeline(street).count("s") <= stale
    for index in then.contents.paint:
        assert (street.snapshot().strokes(index) != UNTOUCHED)[then.strokes(index) != UNTOUCHED].all()
    with Project.open(street.path, street.source, read_only=True) as saved:
        assert everything(saved.snapshot()) == after
    street.undo()
    assert everything(street.snapshot()) == before


def test_track_edits_need_no_new_run(street):
    street.swap_objects(1, 2, 4)
    street.change_object_class(FOUND, VAN)
    assert "s" not in timeline(street)


def test_a_track_edit_follows_class_merges_and_reaches_accepted_labels_under_strokes(street):
    street.accept(4)
    street.make_touch_up(4)
    street.change_object_class(1, VAN)
    street.merge_class(VAN, CAR)
    street.add_class("bus", class_id=VAN)
    street.change_object_class(2, VAN)
    street.make_keyframe(4)
    assert along(street, LEFT) == [(CAR, 1)] * 9 and along(street, RIGHT) == [(VAN, 2)] * 9


def test_results_from_before_a_track_edit_are_dropped(street):
    run = street.propagate(redo=True)
    street.merge_objects(2, 1)
    assert run.is_overtaken(street.snapshot()) and complete(street, run) == []


def test_paint_without_a_number_keeps_objects_of_its_class_and_locks_hold(street):
    street.paint(0, block(0, 0, 10, 10), CAR)
    assert along(street, LEFT, [0]) == [(CAR, 1)] and street.snapshot().objects(0)[0, 0] == 0
    street.lock_object(1)
    street.paint(0, block(0, 0, *SIZE), VAN)
    street.set_keyframe(8, halves())
    assert along(street, LEFT, [0, 8]) == [(CAR, 1)] * 2 and along(street, RIGHT, [0]) == [(VAN, 0)]
    with pytest.raises(LabelPropError, match="locked"):
        street.delete_object(1)


@pytest.mark.parametrize("index", [0, 2])
def test_replacing_a_mask_gives_the_rest_to_its_surroundings(street, index):
    street.replace_object(index, smaller := block(2, 5, 6, 3), CAR, 1)
    now = street.snapshot()
    assert np.array_equal(now.objects(index) == 1, smaller.whole(SIZE)) and now.labels(index)[4, 2] == ROAD


def test_objects_come_back_with_their_class(street):
    before = everything(street.snapshot())
    street.set_class_has_objects(CAR, False)
    assert street.snapshot().objects(3) is None
    street.set_class_has_objects(CAR)
    assert everything(street.snapshot()) == before


def test_copies_give_one_number_but_not_one_id_to_new_objects(street, tmp_path):
    first = street.path
    street.save_as(tmp_path / "copy.labelprop")
    with Project.open(first, street.source) as other:
        for project in (street, other):
            project.paint(0, FAR, CAR, number=project.new_object_number())
        ours, theirs = (project.snapshot().contents.objects for project in (street, other))
    assert ours[1].id == theirs[1].id and ours[3].id != theirs[3].id


def test_the_most_objects_fit_and_one_more_is_refused(tmp_path):
    numbers = np.arange(1 << 16, dtype=np.uint16).reshape(256, 256)
    with new_project(tmp_path / "crowd.labelprop", 2, numbers.shape) as project:
        project.import_keyframes(project.prepare_keyframes({0: np.full_like(numbers, CAR)}, objects={0: numbers}))
        assert len(project.snapshot().tracks) == MAX_OBJECT
        assert np.array_equal(project.snapshot().objects(0), numbers)
        with pytest.raises(LabelPropError, match="at most 65,535 objects"):
            project.new_object_number()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda p: p.paint(0, FAR, VAN, number=1), "one class"),
        (lambda p: p.paint(0, FAR, CAR, number=1 << 16), "from 1 to 65,535"),
        (lambda p: p.paint(0, FAR, VOID, number=1), "Void has no objects"),
        (lambda p: p.split_object(FOUND, 3), "not seen before frame 3"),
        (lambda p: p.merge_objects(1, 1), "into itself"),
        (lambda p: p.swap_objects(1, 7), "no object 7"),
        (
            lambda p: p.import_keyframes(p.prepare_keyframes({4: halves(VAN, VAN)}, objects={4: halves()})),
            "two classes",
        ),
    ],
)
def test_a_refused_edit_changes_nothing(street, edit, message):
    before = everything(street.snapshot())
    with pytest.raises(LabelPropError, match=message):
        edit(street)
    assert everything(street.snapshot()) == before
