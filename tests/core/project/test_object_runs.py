"""Objects in a project, with the real engine."""

import numpy as np
import pytest

from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.classes import default_classes
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.paint import brush
from labelprop_core.project import Project
from tests.gui.clips import BOX, WALL, three_boxes

CRATE = 3
FRAMES, LABELS, OBJECTS = three_boxes()
LAST = len(FRAMES) - 1


def work(project, run):
    for delivery in run.deliveries(Footage(project.source)):
        project.deliver(delivery)
    project.finish(run)


def seen(project, box):
    """The commonest (class, object) on a true box, on each frame that shows it."""
    now, pairs = project.snapshot(), []
    for index in range(len(FRAMES)):
        if (own := OBJECTS[index] == box).any():
            pairs.append(
                tuple(int(np.bincount(each[own]).argmax()) for each in (now.labels(index), now.objects(index)))
            )
    return pairs


@pytest.fixture
def blank(tmp_path):
    with Project.create(tmp_path / "boxes.labelprop", ArraySource(FRAMES)) as project:
        project.add_classes(default_classes([WALL, BOX, CRATE]))
        yield project


@pytest.fixture
def tracked(blank):
    """Only the first frame is painted, so the third box is found."""
    blank.set_keyframe(0, LABELS[0], OBJECTS[0])
    work(blank, blank.propagate())
    return blank


def test_painted_objects_are_followed_and_an_entering_one_is_found(tracked):
    [found] = tracked.snapshot().tracks.found
    assert (set(seen(tracked, 1)), set(seen(tracked, 2))) == ({(BOX, 1)}, {(BOX, 2)})
    assert set(seen(tracked, 3)[1:]) == {(BOX, found)}


EDITS = {
    "confirm": lambda p, found: p.confirm_objects(found),
    "change class": lambda p, found: p.change_object_class(1, CRATE),
    "change the found one's class": lambda p, found: p.change_object_class(found, CRATE),
    "delete": lambda p, found: p.delete_object(2),
    "delete the found one": lambda p, found: p.delete_object(found),
    "merge": lambda p, found: p.merge_objects(found, 1),
    "split": lambda p, found: p.split_object(1, 6),
    "swap": lambda p, found: p.swap_objects(1, 2, 6),
}


@pytest.mark.parametrize("name", EDITS)
def test_a_track_edit_survives_propagating_again(tracked, name):
    def shown():
        painted = tracked.snapshot().layout.painted_objects
        tracks = [seen(tracked, 1), seen(tracked, 2), seen(tracked, 3)[1:]]
        if name == "delete":  # void is then painted on a box, so another that no paint shows may be taken for void too
            tracks.pop()
        return [[pair for pair in track if pair[1] in painted or pair[0] == VOID] for track in tracks]

    before = shown()
    EDITS[name](tracked, *tracked.snapshot().tracks.found)
    edited = shown()
    work(tracked, tracked.propagate(redo=True))
    assert shown() == edited != before


def test_one_stroke_names_an_object_along_its_track(tracked):
    rows, columns = np.nonzero(OBJECTS[10] == 3)
    stroke = brush([(rows.mean(), columns.mean() - 4), (rows.mean(), columns.mean() + 4)], 2, tracked.source.size)
    correction = tracked.paint(10, stroke, BOX, number=tracked.new_object_number())
    tracked.deliver(correction.effect())
    for delivery in correction.revisions(Footage(tracked.source)):
        tracked.deliver(delivery)
    tracked.finish(correction)
    work(tracked, tracked.update())
    assert set(seen(tracked, 3)[1:]) == {(BOX, 3)} and not tracked.snapshot().tracks.found


def test_regions_become_objects_that_match_between_keyframes(blank):
    blank.import_keyframes(blank.prepare_keyframes({index: LABELS[index] for index in (0, LAST)}))
    assert blank.make_objects(blank.prepare_objects(BOX)) == 3
    work(blank, blank.propagate())
    tracks = [set(seen(blank, box)[1:]) | set(seen(blank, box)[:1] if box < 3 else ()) for box in (1, 2, 3)]
    assert sorted(map(sorted, tracks)) == [[(BOX, 1)], [(BOX, 2)], [(BOX, 3)]]
    blank.undo()
    blank.undo()
    assert blank.snapshot().objects(0) is None


def test_an_import_with_unrelated_numbers_joins_the_projects_objects(blank):
    blank.set_keyframe(0, LABELS[0], OBJECTS[0])
    shuffled = np.array([0, 2, 7, 1])[OBJECTS[LAST]]
    blank.import_keyframes(blank.prepare_keyframes({LAST: LABELS[LAST]}, objects={LAST: shuffled}, match_objects=True))
    assert np.array_equal(blank.snapshot().objects(LAST), OBJECTS[LAST])


def test_a_number_painted_in_a_later_section_reaches_the_whole_span(blank, monkeypatch):
    monkeypatch.setattr("labelprop_core.labels.sections._MOST_STROKED", 1)
    blank.set_keyframe(0, LABELS[0], OBJECTS[0])
    for index in (2, 7, 8, 9):
        blank.scribble(index, brush([(90, 10), (90, 60)], 2, blank.source.size), WALL)
    blank.scribble(LAST, brush([(48, 94), (48, 102)], 2, blank.source.size), BOX, 3)
    work(blank, run := blank.propagate())
    tracks = blank.snapshot().tracks
    assert len(run.sections) == 5 and tracks[3].frames[0] in run.sections[0].frames and not tracks.found
