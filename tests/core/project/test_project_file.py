import shutil
import sqlite3
from contextlib import closing, contextmanager

import numpy as np
import pytest

from labelprop_core.labels.result import FrameResult
from labelprop_core.media import open_source
from labelprop_core.project import NotSaved, Project, ProjectInUse, SourceChanged, SourceMissing, codec
from labelprop_core.runtime.errors import LabelPropError
from labelprop_core.runtime.folders import data_folder
from tests.core.project.support import blank_source, block, complete, everything, halves, new_project, timeline
from tests.videos import numbered_frames, write_images


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "données #1 100%?"))


def write_clip(folder, first=0, count=4):
    return write_images(folder, list(numbered_frames(first + count))[first:])


def label(project):
    with project:
        project.paint(1, block(), project.add_class("car").id)
        complete(project, project.advance(1, 1))
    return project.path


def test_a_source_finds_its_project_by_content_and_its_folder_is_not_written(tmp_path):
    clip = write_clip(tmp_path / "a" / "街 clip")
    files = sorted(clip.parent.rglob("*"))
    path = label(Project.for_source(open_source(clip)))
    assert path.is_relative_to(data_folder()) and sorted(clip.parent.rglob("*")) == files
    with Project.for_source(open_source(write_clip(tmp_path / "b" / "街 clip", first=1))) as namesake:
        assert timeline(namesake) == "...."
    with Project.for_source(open_source(clip.rename(tmp_path / "renamed"))) as project:
        assert (project.path, timeline(project)) == (path, ".Kp.")


def test_a_moved_source_is_relinked_once(tmp_path):
    path = label(Project.for_source(open_source(write_clip(tmp_path / "clip"))))
    moved = (tmp_path / "clip").rename(tmp_path / "moved")
    with pytest.raises(SourceMissing, match="no longer at"):
        Project.open(path)
    Project.open(path, open_source(moved)).close()
    with Project.open(path) as project:
        assert timeline(project) == ".Kp."


def test_a_project_that_moves_with_its_source_needs_no_relinking(tmp_path):
    label(Project.create(tmp_path / "job" / "p.labelprop", open_source(write_clip(tmp_path / "job" / "clip"))))
    with Project.open((tmp_path / "job").rename(tmp_path / "sent") / "p.labelprop") as project:
        assert timeline(project) == ".Kp."


def test_a_source_replaced_in_place_is_noticed(tmp_path):
    clip = write_clip(tmp_path / "clip")
    path = label(Project.for_source(open_source(clip)))
    write_clip(clip, first=1)
    for opening in (lambda: Project.open(path), lambda: Project.for_source(open_source(clip))):
        with pytest.raises(SourceChanged, match="content has changed") as caught:
            opening()
        assert caught.value.project_path == path
    with Project.open(path, accept_change=True) as project:
        assert timeline(project) == ".Ks."
    write_clip(clip, count=5)
    with pytest.raises(SourceChanged, match="5 frames"):
        Project.open(path, accept_change=True)
    with Project.for_source(open_source(clip), fresh=True) as project:
        assert project.path != path and timeline(project) == "....."


def test_a_second_window_is_refused_but_an_export_reads_one_moment(filled):
    with pytest.raises(ProjectInUse):
        Project.open(filled.path, filled.source)
    shown = everything(filled.snapshot())
    with Project.open(filled.path, filled.source, read_only=True) as reader:
        filled.history.limit_bytes = 0
        for class_id in (1, 2, 3):
            filled.set_keyframe(10, halves(class_id, 3))
            complete(filled, filled.propagate())
        assert everything(reader.snapshot()) == shown
        with pytest.raises(LabelPropError, match="not open for editing"):
            reader.paint(0, block(), 3)


def test_a_closed_project_is_one_file(filled):
    filled.close()
    assert [path.name for path in filled.path.parent.glob("clip*")] == ["clip.labelprop"]
    with pytest.raises(LabelPropError, match="closed"):
        filled.snapshot().labels(0)


def execute(statement):
    def damage(path):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(statement)

    return damage


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (execute("PRAGMA user_version = 2"), "newer LabelProp"),
        (execute("PRAGMA application_id = 0"), "not a LabelProp project"),
        (execute("DROP TABLE paint"), "damaged"),
        (execute("UPDATE settings SET value = '{'"), "damaged"),
        (execute("UPDATE blobs SET data = zeroblob(length(data))"), "checksum"),
        (lambda path: path.write_bytes(path.read_bytes()[:-5000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:12288].ljust(path.stat().st_size, b"x")), "damaged"),
        (lambda path: path.write_text("a shopping list\n" * 99), "not a LabelProp project"),
        (lambda path: path.write_bytes(b""), "not a LabelProp project"),
    ],
)
def test_a_newer_or_damaged_file_is_refused_and_left_untouched(filled, damage, reason):
    filled.close()
    damage(filled.path)
    content = filled.path.read_bytes()
    with pytest.raises(LabelPropError, match=reason):
        Project.open(filled.path, filled.source)
    assert filled.path.read_bytes() == content


def test_nothing_is_overwritten(project, tmp_path):
    taken = shutil.copy(__file__, tmp_path / "taken.labelprop")
    for attempt in (lambda: project.save_as(taken), lambda: Project.create(taken, blank_source())):
        with pytest.raises(LabelPropError, match="already exists"):
            attempt()
    assert taken.read_text().startswith("import")


@contextmanager
def full_disk(project):
    """SQLite gives the same error at its page limit as on a full disk."""
    database = project._document.store._database
    database.execute("PRAGMA max_page_count = 1")
    yield
    if project._document.store._database is database:
        database.execute("PRAGMA max_page_count = 1000000")


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_full_disk_loses_nothing(tmp_path, elsewhere):
    size = (200, 200)
    masks = np.random.default_rng(0).integers(1, 4, (3, *size))
    with new_project(tmp_path / "full.labelprop", 3, size) as project:
        project.set_keyframe(0, masks[0])
        with full_disk(project):
            for index in (1, 2):
                with pytest.raises(NotSaved, match="disk is full"):
                    project.set_keyframe(index, masks[index])
            assert project.unsaved and np.array_equal(project.snapshot().labels(2), masks[2])
            with Project.open(project.path, project.source, read_only=True) as on_disk:
                assert timeline(on_disk) == "K.."
            if elsewhere:
                with pytest.raises(NotSaved, match="Cannot write"):
                    project.save_as(project.path / "not a folder.labelprop")
                project.save_as(tmp_path / "roomy" / "copy.labelprop")
                assert not project.unsaved
        project.undo()
        project.redo()
        assert not project.unsaved
    with Project.for_source(project.source) as reopened:
        assert reopened.path == project.path
        assert np.array_equal([reopened.snapshot().labels(index) for index in range(3)], masks)


def test_stored_labels_are_exact_and_probabilities_close():
    random, size = np.random.default_rng(0), (37, 53)
    levels = np.sort(random.dirichlet([1, 0.3, 0.1], size) * 255)[..., ::-1].astype(np.uint8).transpose(2, 0, 1)
    ids = (random.integers(0, 65533, size) + np.arange(3)[:, None, None]).astype(np.uint16)
    stored = codec.unpack_result(0, codec.pack_result(FrameResult(0, ids, levels)), size, ())
    assert np.array_equal(stored.labels, ids[0]) and np.array_equal(
        stored.ids[stored.levels > 0], ids[stored.levels > 0]
    )
    assert np.abs(stored.levels[0].astype(int) - levels[0]).max() <= 0.03 * 255
    assert np.abs(stored.levels.astype(int) - levels).max() <= 0.06 * 255
    assert stored.levels.sum(0).max() <= 255


def test_a_pole_one_pixel_wide_survives_at_4k(tmp_path):
    size = (2160, 3840)
    with new_project(tmp_path / "4k.labelprop", 2, size) as project:
        project.paint(0, block(0, 3839, 2160, 1), 3)
        complete(project, project.propagate())
        assert np.array_equal(project.snapshot().labels(1) == 3, block(0, 3839, 2160, 1).whole(size))
