import os
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest

from labelprop_core.labels.result import FrameResult
from labelprop_core.media import open_source
from labelprop_core.project import (
    NotSaved,
    Project,
    ProjectInUse,
    ProjectMissing,
    SourceChanged,
    SourceMissing,
    codec,
    database,
)
from labelprop_core.project.store import Store
from labelprop_core.runtime.errors import LabelPropError
from labelprop_core.runtime.folders import data_folder
from tests.core.project.support import (
    blank_source,
    block,
    complete,
    everything,
    halves,
    ids_in_project,
    new_project,
    timeline,
)
from tests.videos import numbered_frames, write_images

pytestmark = pytest.mark.usefixtures("own_data_folder")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="Windows has other rules for paths and open files")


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
    write_clip(clip, first=10)
    for opening in (lambda: Project.open(path), lambda: Project.for_source(open_source(clip))):
        with pytest.raises(SourceChanged, match="content has changed") as caught:
            opening()
        assert caught.value.project_path == path
    with Project.open(path, accept_change=True) as project:
        assert timeline(project) == ".Ks."
    write_clip(clip, first=20, count=5)
    with pytest.raises(SourceChanged, match="5 frames"):
        Project.open(path, accept_change=True)
    with Project.for_source(open_source(clip), fresh=True) as project:
        assert project.path != path and timeline(project) == "....."


@pytest.fixture
def saved_as(tmp_path):
    """A clip, the copy that Save as left behind, and the file in which a second frame was then painted."""
    clip = write_clip(tmp_path / "clip")
    abandoned = label(Project.for_source(open_source(clip)))
    with Project.open(abandoned) as project:
        project.save_as(tmp_path / "work" / "saved.labelprop")
        project.set_keyframe(3, halves(1, 1, project.source.size))
    return clip, abandoned, project.path


def found_for(clip):
    with Project.for_source(open_source(clip)) as project:
        return project.path, sorted(project.snapshot().contents.paint)


def test_a_renamed_file_is_found_and_found_again_when_it_is_put_back(saved_as):
    clip, _, saved = saved_as
    renamed = saved.rename(saved.with_name("final.labelprop"))
    assert found_for(clip) == (renamed, [1, 3])
    renamed.rename(saved)
    assert found_for(clip) == (saved, [1, 3])


def test_the_abandoned_copy_never_stands_in_for_a_file_that_is_gone(saved_as, tmp_path):
    clip, abandoned, saved = saved_as
    shutil.copy(saved, saved.with_name("last week.labelprop"))
    away = saved.rename(tmp_path / "away.labelprop")
    with pytest.raises(ProjectMissing, match=r"saved\.labelprop"):
        found_for(clip)
    with Project.open(abandoned) as project:
        assert str(saved) in project.notices[0]
    away.rename(saved)
    assert found_for(clip) == (saved, [1, 3])
    with Project.open(saved.rename(away)) as project:
        assert project.notices == []
    assert found_for(clip) == (away, [1, 3])


def test_an_earlier_copy_takes_over_when_it_is_edited_and_not_when_it_is_looked_at(saved_as):
    clip, abandoned, saved = saved_as
    with Project.open(abandoned) as project:
        project.set_found_cuts([])
    assert found_for(clip) == (saved, [1, 3])
    with Project.open(abandoned) as project:
        project.add_class("bus")
    assert found_for(clip) == (abandoned, [1])


def test_a_source_changed_back_does_not_find_the_copy_that_it_had_then(tmp_path):
    clip = write_clip(tmp_path / "clip")
    label(Project.for_source(open_source(clip)))
    with Project.for_source(open_source(write_clip(clip, count=5))) as project:
        project.save_as(tmp_path / "saved.labelprop")
    (clip / "00004.png").unlink()
    assert found_for(clip) == (project.path, [1])


@needs_posix
def test_a_file_renamed_while_it_is_open_goes_on_being_saved(project):
    renamed = project.path.rename(project.path.with_name("renamed.labelprop"))
    project.paint(0, block(), 1)
    with pytest.raises(ProjectInUse):
        Project.open(renamed, project.source)
    with Project.open(renamed, project.source, read_only=True) as reader:
        assert (project.path, reader.snapshot().keyframes) == (renamed, [0])


@needs_posix
def test_a_file_that_another_window_edited_under_its_new_name_is_left_to_that_one(project):
    renamed = project.path.rename(project.path.with_name("renamed.labelprop"))
    with Project.open(renamed, project.source) as second:
        second.paint(0, block(), 2)
    with pytest.raises(NotSaved, match="moved"):
        project.paint(0, block(), 1)


@needs_posix
def test_a_file_deleted_while_it_is_open_is_saved_again_whole(filled):
    filled.path.unlink()
    with pytest.raises(NotSaved, match="deleted"):
        filled.paint(0, block(), 3)
    filled.save_as(filled.path)
    with Project.open(filled.path, filled.source, read_only=True) as reader:
        assert everything(reader.snapshot()) == everything(filled.snapshot())


def test_a_copy_of_an_open_project_holds_every_finished_edit(project, tmp_path):
    edits = [
        lambda: project.set_keyframe(0, halves()),
        lambda: project.scribble(9, block(), 3),
        lambda: complete(project, project.propagate()),
        lambda: project.paint(4, block(), 3),
        project.undo,
    ]
    for number, edit in enumerate(edits):
        edit()
        with Project.open(shutil.copy(project.path, tmp_path / f"{number}.labelprop"), project.source) as copy:
            assert everything(copy.snapshot()) == everything(project.snapshot())
        assert sorted(path.name for path in tmp_path.glob("clip*")) == ["clip.labelprop", "clip.labelprop.lock"]


def test_saves_are_flushed_through_the_drives_cache(project, tmp_path):
    for _ in range(2):
        file = project._document.store._database
        settings = [database.ask(file, f"PRAGMA {name}") for name in ("fullfsync", "synchronous", "journal_mode")]
        assert settings == [1, 3, "delete"]
        project.save_as(project.path.with_stem(f"{project.path.stem} again"))


@needs_posix
def test_a_path_that_begins_like_a_windows_share_is_opened(tmp_path):
    with closing(database.connect_to_write(Path(f"/{tmp_path}/a ?#%20.labelprop"), create=True)) as file:
        file.execute("CREATE TABLE t (x)")
    assert [path.name for path in tmp_path.iterdir()] == ["a ?#%20.labelprop"]


@pytest.mark.parametrize("path", [r"\\nas\share\a b.labelprop", r"C:\été\a.labelprop", r"\\?\UNC\nas\s\a.labelprop"])
def test_a_windows_path_reaches_sqlite_whole_and_without_a_host(path):
    parts = urlsplit(database.uri(PureWindowsPath(path), "ro"))
    assert (parts.netloc, unquote(parts.path), parts.query) == ("", path, "mode=ro")


def test_a_reader_that_a_window_overtakes_as_it_opens_takes_the_later_moment(filled, monkeypatch):
    filled.history.limit_bytes = 0
    read_records = Store._read_records

    def overtaken(store, file):
        monkeypatch.undo()
        contents = read_records(store, file)
        for class_id in (1, 2, 3):
            filled.set_keyframe(10, halves(class_id, 3))
            complete(filled, filled.propagate())
        return contents

    monkeypatch.setattr(Store, "_read_records", overtaken)
    with Project.open(filled.path, filled.source, read_only=True) as reader:
        assert everything(reader.snapshot()) == everything(filled.snapshot())


def test_a_window_opens_a_project_that_is_being_exported(filled):
    shown = everything(filled.snapshot())
    filled.close()
    with Project.open(filled.path, filled.source, read_only=True) as reader:
        with Project.open(filled.path, filled.source) as window:
            window.delete_keyframe(10)
            complete(window, window.propagate())
        assert everything(reader.snapshot()) == shown


def test_two_copies_share_the_projects_id_and_never_a_new_id(filled, tmp_path):
    shared = ids_in_project(filled)
    with Project.open(shutil.copy(filled.path, tmp_path / "copy.labelprop"), filled.source) as copy:
        copy.save_as(tmp_path / "theirs.labelprop")
        for each in (filled, copy):
            each.paint(15, block(), 3)
            each.scribble(0, block(), 3)
            complete(each, each.propagate())
        assert ids_in_project(filled) & ids_in_project(copy) < shared
        ours, theirs = (each.snapshot().contents.identity for each in (filled, copy))
        assert ours.project == theirs.project and ours.file != theirs.file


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
        with closing(sqlite3.connect(path)) as file:
            file.executescript(statement)

    return damage


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (execute("PRAGMA user_version = 3"), "newer LabelProp"),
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
    file = project._document.store._database
    file.execute("PRAGMA max_page_count = 1")
    yield
    if project._document.store._database is file:
        file.execute("PRAGMA max_page_count = 1000000")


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
    assert np.abs(stored.levels[0].astype(int) - levels[0]).max() <= 0.04 * 255
    assert np.abs(stored.levels.astype(int) - levels).max() <= 0.06 * 255
    assert stored.levels.sum(0).max() <= 255 and (np.diff(stored.levels.astype(int), axis=0) <= 0).all()
    assert stored.expected_error == pytest.approx(FrameResult(0, ids, levels).expected_error, abs=0.003)
    assert np.array_equal(codec.result_levels(codec.pack_result(FrameResult(0, ids, levels)), size), stored.levels[0])


def test_a_pole_one_pixel_wide_survives_at_4k(tmp_path):
    size = (2160, 3840)
    with new_project(tmp_path / "4k.labelprop", 2, size) as project:
        project.paint(0, block(0, 3839, 2160, 1), 3)
        complete(project, project.propagate())
        assert np.array_equal(project.snapshot().labels(1) == 3, block(0, 3839, 2160, 1).whole(size))
