import shutil
import subprocess
from itertools import product

import av
import cv2
import numpy as np
import pytest

from labelprop_core import open_source
from labelprop_core.media import cache
from tests.videos import numbered_frames, write_video

FRAMES = list(numbered_frames(12))
EIGHT = list(product(range(4), (False, True)))
FINE = {"pixel_format": "yuv444p", "options": {"crf": "1", "g": "5"}}


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 1)


def shown(frame, turns, mirrored):
    turned = np.rot90(frame, turns)
    return turned[:, ::-1] if mirrored else turned


def copy(path, to, change_stream=lambda stream: None, change_packet=lambda packet: [packet]):
    with av.open(str(path)) as given, av.open(str(to), "w") as made:
        stream = made.add_stream_from_template(given.streams.video[0])
        change_stream(stream)
        for packet in given.demux(video=0):
            for changed in change_packet(packet) if packet.size else ():
                changed.stream = stream
                made.mux(changed)
    return to


def with_matrix(folder, turns, mirrored, plain=None):
    plain = plain or write_video(folder / "plain.mp4", FRAMES, **FINE)
    return copy(plain, folder / "matrix.mp4", lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored))


def with_message(folder, turns, mirrored, codec="libx264", later=None):
    """Key frames carry a display orientation message, which flips before it turns. `later` replaces it at frame 5."""

    def message(turns, mirrored):
        header, persists = (b"\x06", 0b01010) if codec == "libx264" else (b"\x4e\x01", 0b11000)
        bits = mirrored << 22 | (-turns if mirrored else turns) % 4 << 19 | persists
        unit = header + b"\x2f\x03" + bits.to_bytes(3) + b"\x80"
        return len(unit).to_bytes(4) + unit

    messages = iter([message(turns, mirrored), *[message(*later) if later else b""] * 9])

    def insert(packet):
        if not packet.is_keyframe:
            return [packet]
        changed = av.Packet(next(messages) + bytes(packet))
        changed.pts, changed.dts, changed.time_base, changed.is_keyframe = (
            packet.pts,
            packet.dts,
            packet.time_base,
            True,
        )
        return [changed]

    x265 = {"x265-params": "keyint=5:min-keyint=5:crf=1:open-gop=0:log-level=none:pools=none"}
    options = {"crf": "1", "x264-params": "keyint=5:scenecut=0"} if codec == "libx264" else x265
    plain = write_video(folder / "plain.mp4", FRAMES, codec=codec, pixel_format="yuv444p", options=options)
    return copy(plain, folder / "message.mp4", change_packet=insert)


def assert_shows(path, expected):
    with open_source(path) as source:
        assert source.size == expected[0].shape[:2]
        for index in [7, 0, 11, 3, *range(len(expected))]:
            assert np.abs(source[index] - expected[index].astype(int)).mean() < 4, index


@pytest.mark.parametrize(("turns", "mirrored"), EIGHT)
def test_every_display_matrix(tmp_path, turns, mirrored):
    assert_shows(with_matrix(tmp_path, turns, mirrored), [shown(frame, turns, mirrored) for frame in FRAMES])


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize(("turns", "mirrored"), EIGHT)
def test_an_orientation_in_the_stream_holds_for_every_frame(tmp_path, codec, turns, mirrored):
    assert_shows(with_message(tmp_path, turns, mirrored, codec), [shown(frame, turns, mirrored) for frame in FRAMES])


def test_the_stream_may_change_its_orientation(tmp_path):
    expected = [shown(frame, 1 if index < 5 else 3, False) for index, frame in enumerate(FRAMES)]
    assert_shows(with_message(tmp_path, 1, False, later=(3, False)), expected)


def test_the_container_overrules_the_stream(tmp_path):
    path = with_matrix(tmp_path, 2, False, with_message(tmp_path, 1, False))
    assert_shows(path, [shown(frame, 2, False) for frame in FRAMES])


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="FFmpeg's own program is the independent reader")
@pytest.mark.parametrize("make", [with_matrix, with_message])
@pytest.mark.parametrize(("turns", "mirrored"), EIGHT)
def test_the_first_frame_is_what_ffmpeg_shows(tmp_path, make, turns, mirrored):
    path = make(tmp_path, turns, mirrored)
    subprocess.run(["ffmpeg", "-v", "error", "-i", path, "-frames:v", "1", tmp_path / "first.png"], check=True)
    with open_source(path) as source:
        assert np.abs(source[0] - cv2.imread(str(tmp_path / "first.png"))[..., ::-1].astype(int)).mean() < 2


def format_1_pictures(path):
    """Each frame turned by its own angle, never mirrored, and stretched to the size of the first."""
    with av.open(str(path)) as container:
        turned = [np.rot90(f.to_ndarray(format="rgb24"), round(f.rotation / 90)) for f in container.decode(video=0)]
    return [cv2.resize(each, turned[0].shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT) for each in turned]


@pytest.mark.parametrize("make", [with_matrix, with_message])
@pytest.mark.parametrize(("turns", "mirrored"), EIGHT)
def test_labels_of_format_1_land_on_their_pixels(tmp_path, make, turns, mirrored):
    path = make(tmp_path, turns, mirrored)
    with open_source(path) as source:
        for index, old in enumerate(format_1_pictures(path)):
            moved = source.from_format_1((old[..., 1] > 127).astype(np.uint16), index)
            assert (moved == (source[index][..., 1] > 127)).mean() > 0.9, index
