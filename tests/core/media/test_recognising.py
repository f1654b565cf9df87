import os

import numpy as np
import pytest

from labelprop_core import open_source
from labelprop_core.media import ArraySource, SourceOverwritten, fingerprint
from labelprop_core.media.video import source as video_source
from labelprop_core.runtime.control import Control
from tests.videos import number_of, numbered_frames, write_images, write_video

LONG_AGO = (1_000_000_000, 1_000_000_000)


def letterboxed(count, level):
    frames = np.zeros((count, 96, 64, 3), np.uint8)
    frames[:, 32:64] = level
    return frames


def aged(folder):
    for file in folder.iterdir():
        os.utime(file, LONG_AGO)
    return folder


@pytest.mark.parametrize("suffix", [".bmp", ".tif"])
def test_long_letterboxed_folders_are_told_apart(tmp_path, suffix):
    one, other = (open_source(write_images(tmp_path / f"{n}", letterboxed(350, n), suffix)) for n in (90, 200))
    assert one.format_1_fingerprint == other.format_1_fingerprint
    assert one.fingerprint != other.fingerprint


def test_files_are_read_once_until_they_change(tmp_path, monkeypatch):
    frames = letterboxed(3, 90)
    first = open_source(aged(write_images(tmp_path, frames, ".bmp"))).fingerprint
    with monkeypatch.context() as patch:
        patch.setattr(fingerprint, "hash_file", None)
        assert open_source(tmp_path).fingerprint == first
    frames[1, 40, 9] ^= 1
    assert open_source(aged(write_images(tmp_path, frames, ".bmp"))).fingerprint != first


def test_a_long_first_reading_is_explained_once(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_SLOW_BYTES", 0)
    monkeypatch.setattr(fingerprint, "_FILES_PER_ENTRY", 2)
    folder, notices = aged(write_images(tmp_path, numbered_frames(5))), []
    assert len({open_source(folder, Control(on_notice=notices.append)).fingerprint for _ in range(2)}) == 1
    assert len(notices) == 1


@pytest.mark.parametrize(("codec", "pixel_format"), [("rawvideo", "bgr24"), ("ffv1", "bgr0")])
def test_an_edit_between_the_samples_of_a_large_video_is_noticed(tmp_path, monkeypatch, codec, pixel_format):
    monkeypatch.setattr(video_source, "_HASHED_WHOLE_BYTES", 0)
    monkeypatch.setattr(video_source, "sample_file", lambda path: b"the same")
    frames, found = list(numbered_frames(9)), set()
    for name in ("before.avi", "after.avi"):
        with open_source(write_video(tmp_path / name, frames, codec=codec, pixel_format=pixel_format)) as source:
            found.add(source.fingerprint)
        frames[4][20:30, 20:30] = 0
    assert len(found) == 2


def test_a_digest_follows_its_picture(tmp_path):
    frames = list(numbered_frames(4))
    for make in (
        lambda name, frames: open_source(write_images(tmp_path / name, frames)),
        lambda name, frames: open_source(write_video(tmp_path / f"{name}.mkv", frames, codec="ffv1")),
        lambda name, frames: ArraySource(frames),
    ):
        with make("all", frames) as whole, make("some", frames[:0:-1]) as part:
            assert len({whole.digest(index) for index in range(4)}) == 4
            assert [part.digest(index) for index in range(3)] == [whole.digest(index) for index in (3, 2, 1)]


@pytest.mark.parametrize("identified", [False, True])
def test_an_overwritten_image_is_refused(tmp_path, identified):
    source = open_source(aged(write_images(tmp_path, numbered_frames(4), ".bmp")))
    assert not identified or source.fingerprint
    write_images(tmp_path, {2: source[0]}, ".bmp")
    source.check_unchanged(range(2))
    assert number_of(source[3]) == 3
    for use in (lambda: source[2], source.check_unchanged, lambda: list(source.read(range(4)))):
        with pytest.raises(SourceOverwritten, match=r"00002\.bmp was overwritten"):
            use()


def test_an_overwritten_video_is_refused(tmp_path):
    frames = list(numbered_frames(30))
    with open_source(write_video(tmp_path / "clip.mp4", frames)) as source:
        write_video(tmp_path / "clip.mp4", frames[::-1])
        for use in (lambda: source[20], lambda: source[0], source.check_unchanged):
            with pytest.raises(SourceOverwritten, match=r"clip\.mp4 was overwritten"):
                use()


def test_new_times_alone_are_no_change(tmp_path):
    write_images(tmp_path / "frames", numbered_frames(4))
    write_video(tmp_path / "clip.mp4", numbered_frames(4))
    for name in ("frames", "clip.mp4"):
        with open_source(tmp_path / name) as source:
            assert source.fingerprint
            aged(tmp_path / "frames" if name == "frames" else tmp_path)
            assert [number_of(frame) for frame in source] == [0, 1, 2, 3]
