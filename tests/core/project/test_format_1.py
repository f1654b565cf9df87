"""`format-1/` was saved by the first release, and is never regenerated."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.classes import LabelClass
from labelprop_core.media import ArraySource, open_source
from labelprop_core.project import Project, ProjectMissing, SourceChanged, database, find_project, migrations, schema
from labelprop_core.runtime.errors import LabelPropError
from labelprop_core.runtime.folders import data_folder
from tests.core.project.support import SIZE, block, complete, everything, halves, ids_in_project, new_project, timeline
from tests.videos import write_images

pytestmark = pytest.mark.usefixtures("own_data_folder")
CLIP, GROUPS = "KpppApTpKpTss..K", "KppTppp...K...K."


@pytest.fixture
def folder(tmp_path):
    """`clip.labelprop` has every kind of frame. `groups.labelprop` has groups, scribbles and a copied keyframe."""
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as file:
        file.executescript(script)


def point_to(source, path):
    """Write the pointer by content that the first release wrote."""
    (data_folder() / "sources").mkdir(parents=True, exist_ok=True)
    (data_folder() / "sources" / source.format_1_fingerprint[:32]).write_bytes(os.fsencode(path))


def test_reviewed_frames_of_format_1_are_frozen_with_their_labels(folder):
    with Project.open(folder / "clip.labelprop") as project:
        project.set_keyframe(0, halves(1, 300))
        complete(project, project.update())
        now = project.snapshot()
        assert now.reviewed == {1, 2} and 1 in now.flagged and np.array_equal(now.labels(1), halves())


def test_a_project_of_format_1_opens_whole_and_can_be_worked_on(folder):
    stroke = block().whole(SIZE)
    with Project.open(folder / "clip.labelprop") as project:
        now = project.snapshot()
        assert timeline(project) == CLIP
        assert now.classes == (
            LabelClass(1, "road", (128, 64, 128)),
            LabelClass(2, "sky", (70, 130, 180)),
            LabelClass(300, "piéton", (220, 20, 60)),
        )
        assert (now.locked, now.hidden, now.reviewed, now.cuts) == ({1}, {2}, {1, 2}, [14, 15])
        expected = dict.fromkeys((0, 1, 2, 3, 7, 8, 9, 11, 12), halves())
        expected |= dict.fromkeys((4, 5, 10), np.where(stroke, 300, halves()))
        expected |= {6: np.where(stroke, VOID, halves()), 15: np.where(stroke, 300, VOID)}
        for index, labels in expected.items():
            assert np.array_equal(now.labels(index), labels), index
        assert now.result(3).distribution(0, 0) == {1: 190 / 255, VOID: 65 / 255}
        np.testing.assert_allclose([now.error_curve()[3], 2 * now.error_curve(1)[3]], 65 / 255, rtol=1e-5)
        complete(project, project.refresh_stale())
        assert timeline(project) == "KpppApTpKpTpp..K"


def test_groups_and_scribbles_are_whole_and_still_go_stale_together(folder):
    Project.open(folder / "groups.labelprop").close()
    with Project.open(folder / "groups.labelprop") as project:
        now = project.snapshot()
        assert timeline(project) == GROUPS and project.notices == []
        for index in (10, 14):
            assert np.array_equal(now.scribbles(index) == 3, block().whole(SIZE))
            assert np.array_equal(now.labels(index), np.where(block().whole(SIZE), 3, halves(2, 1)))
        project.paint(3, block(9, 9), 3)
        assert timeline(project) == "Kssssss...K...K."


@pytest.mark.parametrize("name", ["clip", "groups"])
def test_reading_leaves_the_file_untouched_and_shows_what_editing_does(folder, name):
    path = folder / f"{name}.labelprop"
    content, files = path.read_bytes(), sorted(folder.iterdir())
    with Project.open(path, read_only=True) as reader:
        shown = everything(reader.snapshot())
    assert (path.read_bytes(), sorted(folder.iterdir())) == (content, files)
    for _ in range(2):
        with Project.open(path) as project:
            assert everything(project.snapshot()) == shown


def test_a_migrated_file_has_the_tables_of_a_new_one(folder):
    def layout(project):
        project.close()
        with closing(sqlite3.connect(project.path)) as file:
            tables = [name for (name,) in file.execute("SELECT name FROM sqlite_master")]
            pragmas = ["user_version", "auto_vacuum", "journal_mode", *(f"table_info({name})" for name in tables)]
            return {pragma: file.execute(f"PRAGMA {pragma}").fetchall() for pragma in pragmas}

    assert layout(Project.open(folder / "clip.labelprop")) == layout(new_project(folder / "new.labelprop"))
    assert list(migrations.STEPS) == list(range(1, schema.FORMAT))


def test_a_failed_migration_leaves_the_file_untouched(folder):
    path = folder / "clip.labelprop"
    run_sql(path, "UPDATE results SET basis = '[' WHERE frame = 12")
    content = path.read_bytes()
    with pytest.raises(LabelPropError, match="damaged"):
        Project.open(path)
    assert path.read_bytes() == content


def test_another_source_leaves_the_file_untouched(folder):
    path = folder / "clip.labelprop"
    content, other = path.read_bytes(), ArraySource(np.zeros((16, *SIZE, 3), np.uint8))
    with pytest.raises(SourceChanged):
        Project.open(path, other)
    assert path.read_bytes() == content
    with Project.open(path, other, accept_change=True) as project:
        assert timeline(project) == "KsssAsssKssss..K"


def test_a_disk_too_full_for_the_new_format_leaves_the_file_untouched_until_there_is_room(folder, monkeypatch):
    path, connect = folder / "clip.labelprop", database.connect_to_write
    content = path.read_bytes()

    def without_room(path):
        file = connect(path)
        file.execute("PRAGMA max_page_count = 1")
        return file

    with monkeypatch.context() as patch:
        patch.setattr(database, "connect_to_write", without_room)
        project = Project.open(path)
    with project:
        assert project.unsaved and timeline(project) == CLIP and path.read_bytes() == content
        project.set_keyframe(13, halves())
        shown = everything(project.snapshot())
    with Project.open(path) as project:
        assert everything(project.snapshot()) == shown


def test_edits_that_a_crash_left_in_the_log_are_kept(folder, tmp_path):
    with closing(sqlite3.connect(folder / "clip.labelprop")) as file:
        file.executescript("PRAGMA journal_mode = WAL; INSERT INTO reviewed VALUES (9);")
        path = shutil.copytree(folder, tmp_path / "crashed") / "clip.labelprop"
    content = path.read_bytes()
    with Project.open(path, read_only=True) as reader:
        assert reader.snapshot().reviewed == {1, 2, 9} and path.read_bytes() == content
    with Project.open(path) as project:
        project.set_reviewed([3])
        assert sorted(each.name for each in path.parent.glob("clip*")) == [path.name, f"{path.name}.lock"]
        with Project.open(shutil.copy(path, path.with_stem("copy"))) as copy:
            assert (copy.snapshot().reviewed, timeline(copy)) == ({1, 2, 3, 9}, CLIP)


def test_copies_of_format_1_share_ids_only_for_what_they_share(folder):
    ours = folder / "clip.labelprop"
    theirs = shutil.copy(ours, folder / "theirs.labelprop")
    # As when both painted frame 0 after parting: the same counted ids, on other pixels.
    run_sql(
        theirs,
        """UPDATE blobs SET (crc32, data) = (SELECT crc32, data FROM blobs JOIN paint ON id = strokes WHERE frame = 15)
        WHERE id = (SELECT strokes FROM paint WHERE frame = 0)""",
    )
    with Project.open(ours) as one, Project.open(theirs) as other:
        paint = one.snapshot().contents.paint
        changed = [each for each in paint.values() if each.strokes is paint[0].strokes]  # and its copies
        own = {own_id for each in changed for own_id in (each.stamp, each.strokes.id)}
        assert ids_in_project(one) - ids_in_project(other) == own


class Reread(ArraySource):
    """The frames as a release might read them that mirrors and reverses what the first one showed."""

    def __init__(self, first):
        super().__init__([np.fliplr(picture) for picture in reversed(list(first))])
        self.first = first

    format_1_fingerprint = property(lambda self: self.first.format_1_fingerprint)
    fingerprint = property(lambda self: self.first.fingerprint)

    def format_1_index(self, index):
        return len(self) - 1 - index

    def from_format_1(self, plane, index):
        return np.fliplr(plane)


@pytest.mark.parametrize("name", ["clip", "groups"])
def test_labels_follow_frames_that_are_now_ordered_and_turned_otherwise(folder, name):
    path = folder / f"{name}.labelprop"
    with Project.open(path, read_only=True) as old:
        for read_only in (True, False, False):
            with Project.open(path, Reread(old.source), read_only=read_only) as project:
                for index in range(16):
                    was, now = old.snapshot().result(15 - index), project.snapshot().result(index)
                    assert np.array_equal(now.ids, was.ids[..., ::-1])
                    assert np.array_equal(now.levels, was.levels[..., ::-1])


def test_a_folder_that_grew_before_the_migration_keeps_its_labels(folder):
    write_images(folder / "frames", {name: np.full((*SIZE, 3), len(name), np.uint8) for name in ("!", "zz", "zzz")})
    with Project.open(folder / "clip.labelprop") as project:
        before = [project.source.name(index) for index in range(19)].index("00000")
        assert timeline(project) == "." * before + CLIP + "." * (3 - before)


def test_the_first_releases_pointer_finds_the_project_and_never_an_abandoned_copy(folder):
    path, source = folder / "clip.labelprop", open_source(folder / "frames")
    default = data_folder() / "projects" / f"frames-{source.format_1_fingerprint[:16]}.labelprop"
    default.parent.mkdir(parents=True)
    shutil.copy(path, default)
    assert find_project(source) == default
    point_to(source, path)
    assert find_project(source) == path
    path.unlink()
    with pytest.raises(ProjectMissing):
        find_project(source)


def test_two_folders_that_format_1_took_for_one_do_not_share_a_project(folder, tmp_path):
    sources = []
    for shade in (1, 2):
        picture = Image.new("RGB", (64, 96))
        picture.paste((shade, 0, 0), (0, 24, 64, 26))
        sources.append(open_source(write_images(tmp_path / f"clip {shade}", [np.array(picture)] * 342, ".bmp")))
    labelled, other = sources
    assert labelled.format_1_fingerprint == other.format_1_fingerprint
    path = folder / "clip.labelprop"
    fields = f"'$.path', '{labelled.path}', '$.fingerprint', '{labelled.format_1_fingerprint}', '$.frames', 342"
    run_sql(
        path,
        f"""DELETE FROM paint; DELETE FROM results; UPDATE settings
        SET value = json_set(value, {fields}, '$.size', json('[96, 64]')) WHERE name = 'source'""",
    )
    point_to(labelled, path)
    for _ in ("before the migration", "after it"):
        assert (find_project(labelled), find_project(other)) == (path, None)
        with pytest.raises(SourceChanged):
            Project.open(path, other)
        Project.open(path).close()
