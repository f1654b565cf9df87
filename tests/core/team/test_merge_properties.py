"""No paint is lost, in any order of edits, copies and merges."""

import shutil
from contextlib import ExitStack
from random import Random

import numpy as np
import pytest

from labelprop_core import VOID, Project, plan_merge
from labelprop_core.project.object_codec import all_entries
from tests.core.project.random_edits import FRAMES, random_edit
from tests.core.project.support import SIZE, blank_source, block, everything, new_project
from tests.core.team.copies import class_id, copy_of, merge, named, strokes

SEEDS = range(12)
NAMES = ["class 1", "class 2", "car", "bus", "tram"]


@pytest.fixture
def stack(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "data"))
    with ExitStack() as stack:
        yield stack


def edit_within(project, random, rows, frames):
    """Paint, with a class that may be new here and perhaps as a new object, or take strokes back, or undo."""
    top = random.choice(rows)
    region = block(top, random.randrange(24), random.randint(1, min(rows.stop - top, 4)), random.randint(1, 6))
    frame, roll, name = random.randrange(frames), random.random(), random.choice(NAMES)
    if roll < 0.6:
        if name not in [each.name for each in project.snapshot().classes]:
            project.add_class(name)
        number = project.new_object_number() if name == "car" else 0
        project.paint(frame, region, class_id(project, name), number=number)
    elif roll < 0.8:
        project.take_back(frame, region)
    elif project.undo_name in ("Paint", "Take back strokes"):
        project.undo()


def painted(project, frames):
    """Each pixel's class name and its object's id."""
    now = project.snapshot()
    ids = {number: f" {record.id}" for number, record in now.contents.objects.items()} | {0: ""}
    objects = [np.vectorize(ids.get, [object])(now.paint_numbers(index)[0]) for index in range(frames)]
    return np.array([strokes(project, index) + objects[index] for index in range(frames)])


@pytest.mark.parametrize("seed", SEEDS)
def test_people_who_paint_apart_never_conflict_and_all_get_each_ones_last_word(seed, tmp_path, stack):
    random, frames = Random(seed), 2
    first = stack.enter_context(new_project(tmp_path / "0.labelprop", frames))
    people = [first, *(stack.enter_context(copy_of(first, name)) for name in "12")]
    rows, sent = [range(6), range(6, 12), range(12, 18)], []
    truth = painted(first, frames)
    for step in range(70):
        who = random.randrange(3)
        person, roll = people[who], random.random()
        if roll < 0.65:
            edit_within(person, random, rows[who], frames)
            truth[:, rows[who]] = painted(person, frames)[:, rows[who]]
        elif roll < 0.8:  # a copy that arrives late, perhaps twice, or crosses another on its way
            sent.append(shutil.copy(person.path, tmp_path / f"sent-{step}.labelprop"))
        elif sent:
            with plan_merge(person, random.sample(sent, min(len(sent), 2)), join_objects=False) as plan:
                assert plan.conflicts == []
                plan.apply()
            assert (painted(person, frames) == truth)[:, rows[who]].all()
    assert merge(first, *people[1:]) == []
    for person in people:
        assert person is first or merge(person, first) == []
        assert (painted(person, frames) == truth).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_merges_back_and_forth_agree_with_a_three_way_merge_that_is_given_the_base(seed, tmp_path, stack):
    random = Random(seed)
    first = stack.enter_context(new_project(tmp_path / "0.labelprop", 1))
    both = [first, stack.enter_context(copy_of(first, "1"))]
    base = painted(first, 1)[0]
    for _ in range(8):
        for _ in range(random.randrange(10)):
            edit_within(random.choice(both), random, range(5), 1)
        (ours, theirs), take = random.sample(both, 2), random.choice(["ours", "theirs"])
        own, other = painted(ours, 1)[0], painted(theirs, 1)[0]
        conflicts = merge(ours, theirs, take=take)
        asked = conflicts[0].disputed() if conflicts else np.zeros(SIZE, bool)
        assert not ((own != base) & (other != base) & (own != other) & ~asked).any()
        expected = np.where(asked, own if take == "ours" else other, np.where(own == base, other, own))
        assert (painted(ours, 1)[0] == expected).all()
        assert merge(theirs, ours) == []
        assert (painted(theirs, 1)[0] == expected).all()
        base = expected


def has_object_of_two_classes(project):
    contents = project.snapshot().contents
    entries = all_entries(
        (each.objects for each in contents.paint.values() if each.objects), contents.class_list.merges
    )
    owners = set(entries[entries["class_id"] != VOID][["number", "class_id"]].tolist())
    return len(owners) != len(dict(owners))


def work(project):
    """What two copies must agree on once each has merged the other."""
    now = project.snapshot()
    roles = {index: paint.role for index, paint in now.contents.paint.items()}
    return {
        "strokes": [strokes(project, index).tolist() for index in range(FRAMES)],
        "keyframes": {index: named(now, now.labels(index)).tolist() for index in now.keyframes},
        "roles": roles,
        "classes": sorted(each.name for each in now.classes),
        "marks": (now.cuts, now.reviewed, [(each.text, each.replies, each.is_resolved) for each in now.comments]),
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_after_any_edits_a_merge_is_one_step_that_holds_and_the_other_side_follows(seed, tmp_path, stack):
    random = Random(seed)
    first = stack.enter_context(new_project(tmp_path / "0.labelprop", FRAMES))
    for _ in range(15):
        random_edit(first, random, [])
    both = [first, stack.enter_context(copy_of(first, "1"))]
    for _ in range(4):
        for project in both:
            deliveries = []
            for _ in range(random.randrange(25)):
                random_edit(project, random, deliveries)
            project.save()
        (ours, theirs), take = random.sample(both, 2), random.choice(["ours", "theirs"])
        before, steps = everything(ours.snapshot()), len(ours.history.done)
        could_be_mixed = has_object_of_two_classes(ours) or has_object_of_two_classes(theirs)
        merge(ours, theirs, take=take)
        after = everything(ours.snapshot())
        assert could_be_mixed or not has_object_of_two_classes(ours)
        if len(ours.history.done) > steps:
            ours.undo()
            assert everything(ours.snapshot()) == before
            ours.redo()
        steps = len(ours.history.done)
        assert merge(ours, theirs) == []
        assert (everything(ours.snapshot()), len(ours.history.done)) == (after, steps)
        with Project.open(ours.path, blank_source(FRAMES), read_only=True) as reopened:
            assert everything(reopened.snapshot()) == after
        assert merge(theirs, ours) == []
        assert work(theirs) == work(ours)
