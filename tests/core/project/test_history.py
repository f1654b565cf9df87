import gc
import tracemalloc
from random import Random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from labelprop_core.labels.objects import object_areas
from labelprop_core.labels.result import FrameResult
from labelprop_core.project import Project
from tests.core.project.random_edits import FRAMES, random_edit
from tests.core.project.support import block, complete, everything, guess, halves, new_project, timeline


def check_objects(now):
    """The tracks list what the pixels show, and each object has one class."""
    for index in range(FRAMES * bool(now.object_classes)):
        labels, objects = now.labels(index), now.objects(index)
        assert np.array_equal(objects, now.result(index).objects)
        for number, class_id in object_areas(labels, objects):
            assert index in now.tracks[number].frames and class_id == now.tracks[number].class_id


@given(st.integers(0, 2**32), st.integers(0, 30), st.integers(1, 80))
def test_any_edits_undone_restore_the_start_and_redone_the_end(tmp_path_factory, seed, earlier_edits, edits):
    path, random = tmp_path_factory.mktemp("undo") / "clip.labelprop", Random(seed)
    with new_project(path, FRAMES) as project:
        project.set_keyframe(0, halves())
        deliveries = []
        for _ in range(earlier_edits):
            random_edit(project, random, deliveries)
    with Project.open(path, project.source) as project:
        first, deliveries, steps = project.snapshot(), [], 0
        start = everything(first)
        for _ in range(edits):
            random_edit(project, random, deliveries)
            timeline(project)
        check_objects(project.snapshot())
        end = everything(project.snapshot())
        assert everything(first) == start
        while project.undo_name:
            project.undo()
            steps += 1
        assert everything(project.snapshot()) == start
        for _ in range(steps):
            project.redo()
        assert everything(project.snapshot()) == end
    with Project.open(path, project.source) as project:
        assert everything(project.snapshot()) == end


def test_undo_goes_to_the_frame_that_it_changes(project):
    for index in (3, 17):
        project.paint(index, block(), 1)
    project.set_reviewed([9])
    project.rename_class(1, "road")
    assert [project.undo() for _ in range(4)] == [None, 9, 17, 3]
    assert [project.redo() for _ in range(2)] == [3, 17]


def noise(random, index, size):
    levels = random.integers(128, 256, (1, *size), np.uint8)
    return FrameResult(index, random.integers(1, 4, (1, *size), np.uint16), levels)


def test_history_and_the_file_level_off_but_a_snapshot_keeps_its_pixels(tmp_path):
    size, random = (100, 100), np.random.default_rng(0)
    with new_project(tmp_path / "clip.labelprop", 6, size) as project:
        project.history.limit_bytes = 200_000
        project.set_keyframe(0, halves(size=size))
        for turn in range(60):
            run = project.propagate(redo=True)
            for index in run.frames:
                project.deliver(run.pack(noise(random, index, size)))
            if turn == 0:
                early = project.snapshot()
                shown = everything(early)
            assert project.history.weight <= 200_000
            assert project.path.stat().st_size < 600_000
        assert 2 <= len(project.history.done) < 6
        assert everything(early) == shown
    assert project.path.stat().st_size < 150_000


def test_a_step_larger_than_the_limit_can_still_be_undone(filled):
    before = everything(filled.snapshot())
    filled.history.limit_bytes = 1
    filled.paint(0, block(), 3)
    filled.undo()
    assert everything(filled.snapshot()) == before and filled.undo_name is None


def test_results_stay_out_of_memory(tmp_path):
    size, random = (100, 100), np.random.default_rng(0)
    with new_project(tmp_path / "long.labelprop", 10_000, size) as project:
        project.set_keyframe(0, halves(size=size))
        complete(project, project.advance(0))
        run = project.propagate()
        tracemalloc.start()
        for index in run.frames[:300]:
            project.deliver(run.pack(noise(random, index, size)))
        project.finish(run)
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    assert held / 300 < 1000


def test_thousands_of_groups_go_stale_together(tmp_path):
    with new_project(tmp_path / "long.labelprop", 1101, (2, 2)) as project:
        project.set_keyframe(0, halves(size=(2, 2)))
        for index in range(1100):
            project.deliver(project.advance(index, 1).pack(guess(index + 1, halves(size=(2, 2)))))
        project.paint(1, block(0, 0, 1, 1), 3)
        assert project.snapshot().state(1100) == "stale"
