"""Labels belong to pictures, whatever happens to the frames around them."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelprop_core.formats import export
from labelprop_core.labels.classes import default_classes
from labelprop_core.media import ArraySource, SourceOverwritten, open_source
from labelprop_core.motion import Footage
from labelprop_core.project import Project, SourceChanged
from tests.core.project.support import block, complete, everything, guess, timeline, worked
from tests.videos import number_of, numbered_frames, write_images, write_video

pytestmark = pytest.mark.usefixtures("own_data_folder")
PICTURES = list(numbered_frames(30))
SIZE = PICTURES[0].shape[:2]


def mask(number):
    return np.full(SIZE, number + 1, np.uint16)


def write(folder, numbers, names=None):
    """A folder of these pictures, named after their numbers unless other names are given."""
    shutil.rmtree(folder, ignore_errors=True)
    return write_images(folder, dict(zip(names or numbers, (PICTURES[number] for number in numbers), strict=True)))


def label(project, keyframes=(0, 4, 7)):
    """Give every frame the class that goes with its picture's number."""
    with project:
        project.add_classes(default_classes(range(1, 31)))
        for index in keyframes:
            project.set_keyframe(index, mask(number_of(project.source[index])))
        run = project.propagate()
        for index in run.frames:
            project.deliver(run.pack(guess(index, mask(number_of(project.source[index])))))
        project.finish(run)
    return project.path


def checked_timeline(project):
    states = timeline(project)
    for index, state in enumerate(states):
        assert state == "." or np.array_equal(project.snapshot().labels(index), mask(number_of(project.source[index])))
    return states


@pytest.fixture
def clip(tmp_path):
    return write(tmp_path / "clip", range(8))


@pytest.fixture
def path(clip):
    return label(Project.for_source(open_source(clip)))


CHANGES = {
    "appended": ([0, 1, 2, 3, 4, 5, 6, 7, 8], "KpppKppK."),
    "one deleted and one added": ([0, 1, 3, 4, 5, 6, 7, 8], "KppKppK."),
    "first deleted": ([1, 2, 3, 4, 5, 6, 7], "sssKssK"),
    "keyframe deleted and one added": ([0, 1, 2, 3, 5, 6, 7, 8], "KsssssK."),
    "inserted": ([9, 0, 1, 8, 2, 3, 4, 5, 6, 7], ".Kp.ppKppK"),
    "moved past a keyframe": ([0, 2, 3, 4, 1, 5, 6, 7], "KppKsppK"),
    "reversed": ([7, 6, 5, 4, 3, 2, 1, 0], "KssKsssK"),
    "only unpainted frames left": ([1, 2], "ss"),
}


@pytest.mark.parametrize("how", [{}, {"accept_change": True}, {"read_only": True}], ids=str)
@pytest.mark.parametrize("change", CHANGES)
def test_labels_follow_their_pictures_in_a_renumbered_folder(clip, path, change, how):
    numbers, expected = CHANGES[change]
    write(clip, numbers, range(len(numbers)))
    content = path.read_bytes()
    with Project.open(path, **how) as project:
        assert checked_timeline(project) == expected and "has changed" in project.notices[0]
    assert (path.read_bytes() == content) == ("read_only" in how)
    with Project.for_source(open_source(clip)) as project:
        assert checked_timeline(project) == expected


@pytest.mark.parametrize("change", ["appended", "first deleted", "keyframe deleted and one added"])
def test_labels_follow_their_pictures_in_a_video(tmp_path, change):
    def video(numbers):
        return open_source(write_video(tmp_path / "clip.mkv", [PICTURES[n] for n in numbers], codec="ffv1"))

    label(Project.for_source(video(range(8))))
    numbers, expected = CHANGES[change]
    with Project.for_source(video(numbers)) as project:
        assert checked_timeline(project) == expected


def test_renaming_changes_nothing_and_the_new_names_count_afterwards(clip, path):
    names = [f"shot {letter}" for letter in "abcdefgh"]
    write(clip, range(8), names)
    with Project.open(path) as project:
        assert (checked_timeline(project), project.notices) == ("KpppKppK", [])
    (clip / "shot e.png").unlink()
    with Project.open(path) as project:
        assert "(shot e)" in project.notices[1]


def test_paint_whose_picture_is_gone_returns_with_it(clip, path):
    with Project.open(path) as project:
        project.scribble(4, block(), 9)
        project.fill(4, mask(4))
        scribbles = project.snapshot().scribbles(4)
    write(clip, [0, 1, 2, 3, 5, 6, 7, 8])
    with Project.open(path, accept_change=True) as project:
        assert project.snapshot().keyframes == [0, 6] and not project.has_paint_for_changed_pictures()
        project.merge_class(5, 30)
        project.save_as(path.with_stem("elsewhere"))
    write(clip, [9, 0, 4, 7], range(4))
    with Project.for_source(open_source(clip)) as project:
        assert np.array_equal(project.snapshot().labels(2), np.where(block().whole(SIZE), 9, mask(29)))
        assert np.array_equal(project.snapshot().scribbles(2), scribbles)
        assert project.snapshot().contents.detached == ()


def test_a_picture_replaced_in_place_gets_the_paint_only_when_the_annotator_says_so(clip, path):
    write(clip, [0, 20, 2, 3, 21, 5, 6, 7], range(8))
    Project.open(path).close()
    with Project.open(path) as project:
        assert checked_timeline(project) == "K.ss.ssK" and "(00004)" in project.notices[0]
        project.keep_paint_on_changed_pictures()
        assert timeline(project) == "K.ssKssK" and np.array_equal(project.snapshot().labels(4), mask(4))
        project.undo()
    with Project.open(path, accept_change=True) as project:
        assert timeline(project) == "K.ssKssK"


def test_cuts_reviews_and_groups_follow_too(clip):
    with Project.for_source(open_source(clip)) as project:
        project.add_classes(default_classes([1]))
        project.set_keyframe(0, mask(0))
        project.add_cut(6)
        project.set_found_cuts([5])
        for start in (0, 2):
            complete(project, project.advance(start, 2))
        project.set_reviewed([3])
    write(clip, [8, 9, 0, 1, 2, 3, 4, 5, 7], range(9))
    with Project.open(project.path) as project:
        now = project.snapshot()
        assert (timeline(project), now.cuts, now.reviewed, now.cuts_searched) == ("..Kpppp..", [7, 8], {5}, False)
        project.paint(4, block(), 1)
        assert timeline(project) == "..Kssps.."


def test_of_equal_pictures_each_file_keeps_its_own_labels(tmp_path):
    clip = write(tmp_path / "clip", [0, 1, 1, 1, 2], range(5))
    path = label(Project.for_source(open_source(clip)), keyframes=[2])
    write(clip, [0, 1, 1, 2, 1], [0, 2, 3, 4, 5])
    with Project.open(path) as project:
        assert project.snapshot().keyframes == [1]


def test_another_clip_that_shares_a_title_is_refused(clip, path):
    write(clip, [1, *range(10, 17)], range(8))
    with pytest.raises(SourceChanged):
        Project.open(path)


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=9), min_size=1, max_size=4))
def test_no_changes_lose_paint_or_put_a_label_on_another_picture(tmp_path_factory, versions):
    def source(numbers):
        return ArraySource([PICTURES[number] for number in numbers])

    first = [0, 1, 2, 2, 3, 4, 4, 5]
    path = label(Project.create(tmp_path_factory.mktemp("changes") / "clip.labelprop", source(first)), [0, 2, 3, 6])
    for numbers in [*versions, first]:
        try:
            project = Project.open(path, source(numbers))
        except SourceChanged:
            assert not {0, 2, 4} & set(numbers)
            continue
        with project:
            checked_timeline(project)
            painted = sorted(numbers[index] for index in project.snapshot().keyframes)
            assert painted == [0] * (0 in numbers) + [2] * min(2, numbers.count(2)) + [4] * (4 in numbers)


@pytest.mark.parametrize("kind", ["folder", "video"])
def test_a_source_overwritten_while_open_is_not_propagated(tmp_path, kind):
    def written(pictures):
        if kind == "video":
            return write_video(tmp_path / "clip.mp4", pictures)
        return write_images(tmp_path / "clip", pictures)

    with Project.for_source(open_source(written(PICTURES[:4]))) as project:
        project.add_classes(default_classes([1]))
        project.set_keyframe(0, mask(0))
        under_way = worked(project.propagate())
        before = everything(project.snapshot())
        written([PICTURES[0], *PICTURES[10:13]])
        for deliveries in (under_way, project.propagate().deliveries(Footage(project.source))):
            with pytest.raises(SourceOverwritten):
                project.deliver(next(deliveries))
        assert everything(project.snapshot()) == before


def test_an_overwritten_source_is_not_called_up_to_date(clip, path):
    with Project.open(path) as project:
        write_images(clip, {2: PICTURES[20]})
        with pytest.raises(SourceOverwritten):
            project.propagate()


def test_nothing_is_exported_from_a_source_that_was_overwritten(clip, path, tmp_path):
    with Project.open(path) as project:
        write(clip, range(8, 16), range(8))
        with pytest.raises(SourceOverwritten):
            export(project.snapshot(), tmp_path / "out")
    assert not (tmp_path / "out").exists()
