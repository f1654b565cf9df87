import weakref
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest

from labelprop_core import LabelPropError, open_source
from labelprop_core.media import cache
from labelprop_core.media.video import cursor, index
from labelprop_core.runtime.control import Control
from tests.videos import number_of, numbered_frames, remux, write_video

COUNT = 90
B_FRAMES = {"x264-params": "keyint=20:bframes=3:b-adapt=0:scenecut=0"}
OPEN_GROUPS = {"x264-params": "keyint=18:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}
UNEVEN = np.cumsum(np.random.default_rng(1).choice([10, 33, 200], COUNT)).tolist()
KINDS = {
    "b-frames.mp4": {"options": B_FRAMES},
    "one-group.mp4": {"options": {"g": "999"}},
    "open-groups.mp4": {"options": OPEN_GROUPS},
    "open-groups.mkv": {"options": OPEN_GROUPS},
    "variable-rate.mp4": {"options": B_FRAMES, "times": UNEVEN},
    "variable-rate.mkv": {"options": B_FRAMES, "times": UNEVEN},
    "late-start.mp4": {"options": B_FRAMES, "times": [5000 + 40 * i for i in range(COUNT)]},
    "fragments.mp4": {"options": B_FRAMES, "muxer": {"movflags": "frag_keyframe"}},
    "intra-refresh.mp4": {"options": {"x264-params": "keyint=12:intra-refresh=1:bframes=0"}},
    "h264.avi": {"options": B_FRAMES},
    "transport.ts": {"options": OPEN_GROUPS},
    "raw.h264": {"options": B_FRAMES},
    "interlaced.ts": {"options": {"x264-params": "keyint=20:tff=1"}},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": "keyint=20:log-level=none:pools=none"}},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2", "qmax": "4"}},
    "programme.mpg": {"codec": "mpeg2video", "options": {"bf": "2", "qmax": "4"}},
    "vp8.webm": {"codec": "libvpx", "options": {"g": "25", "auto-alt-ref": "1", "lag-in-frames": "8"}},
    "lossless.mkv": {"codec": "ffv1"},
}


@pytest.fixture(autouse=True)
def small_cache(monkeypatch):
    """Room for ten frames, so that reads have to seek."""
    monkeypatch.setattr(cache, "MOST_BYTES", 10 * 48 * 64 * 3)


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """Large files are indexed in other ways."""
    if request.param == "large":
        monkeypatch.setattr(index, "LARGE_FILE_BYTES", 0)


def straight_decode(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def assert_shuffled_reads_match(path):
    expected = straight_decode(path)
    with open_source(path) as source:
        assert len(source) == len(expected)
        for number in [*np.random.default_rng(0).permutation(len(expected)), *range(len(expected))[::-1]]:
            assert np.array_equal(source[number], expected[number]), number
        assert not source.problems
    return expected


@pytest.mark.parametrize("name", KINDS)
def test_shuffled_reads_equal_a_straight_decode(tmp_path, name, either_size):
    path = write_video(tmp_path / name, numbered_frames(COUNT), **KINDS[name])
    assert [number_of(frame) for frame in assert_shuffled_reads_match(path)] == list(range(COUNT))


def test_a_trimmed_mp4_starts_at_its_edit(tmp_path, either_size):
    whole = write_video(tmp_path / "whole.mp4", numbered_frames(COUNT), options=B_FRAMES)
    frames = assert_shuffled_reads_match(remux(whole, tmp_path / "trimmed.mp4", shift=-7 / 30))
    assert number_of(frames[0]) == 7


def test_a_recording_that_starts_in_mid_group(tmp_path):
    whole = write_video(tmp_path / "whole.ts", numbered_frames(COUNT), options=OPEN_GROUPS)
    frames = assert_shuffled_reads_match(remux(whole, tmp_path / "late.ts", drop=range(5)))
    assert number_of(frames[0]) == 18


def test_joined_recordings_whose_clock_jumps_back(tmp_path):
    part = write_video(tmp_path / "part.ts", numbered_frames(40), options=B_FRAMES).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    with open_source(tmp_path / "joined.ts") as source:
        assert [number_of(source[i]) for i in range(len(source))[::-1]] == [*range(40)[::-1]] * 2


def test_timestamps_count_from_the_first_frame(tmp_path, either_size):
    path = write_video(tmp_path / "uneven.mp4", numbered_frames(COUNT), options=B_FRAMES, times=UNEVEN)
    with open_source(path) as source:
        assert [round(source.timestamp(i) * 1000) for i in range(COUNT)] == [time - UNEVEN[0] for time in UNEVEN]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_is_applied(tmp_path, turns):
    with open_source(write_video(tmp_path / "phone.mp4", numbered_frames(6), rotation=90 * turns)) as source:
        assert source.size == ((64, 48) if turns % 2 else (48, 64))
        assert [number_of(np.rot90(frame, -turns)) for frame in source] == list(range(6))
        assert source[5].flags.c_contiguous


def test_odd_sizes_keep_every_pixel(tmp_path):
    frames = np.random.default_rng(0).integers(0, 256, (3, 37, 51, 3), np.uint8)
    with open_source(write_video(tmp_path / "odd.mkv", frames, codec="ffv1", pixel_format="bgr0")) as source:
        assert np.array_equal(list(source), frames)


def test_threads_read_from_both_ends_without_decoding_everything_many_times(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 64 * 48 * 64 * 3)
    restarts, restart = [], cursor.Cursor._restart
    monkeypatch.setattr(cursor.Cursor, "_restart", lambda self, key: restarts.append(key) or restart(self, key))
    orders = [range(300), range(300)[::-1]]
    with open_source(write_video(tmp_path / "a.mp4", numbered_frames(300))) as source, ThreadPoolExecutor() as pool:
        read = list(pool.map(lambda order: [number_of(source[i]) for i in order], orders))
    assert read == [list(order) for order in orders]
    assert len(restarts) < 30


def test_many_threads_at_random(tmp_path, either_size):
    numbers = np.random.default_rng(2).integers(0, COUNT, 300).tolist()
    path = write_video(tmp_path / "a.mp4", numbered_frames(COUNT), options=OPEN_GROUPS)
    with open_source(path) as source, ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda number: number_of(source[number]), numbers)) == numbers
        assert not source.problems


def packet_places(path):
    with av.open(str(path)) as container:
        return [(packet.pos, packet.size) for packet in container.demux(video=0) if packet.size]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "h264.avi"])
@pytest.mark.parametrize("packet", [25, 40])
def test_damage_shifts_no_later_frame(tmp_path, name, packet, either_size):
    options = {"codec": "mjpeg", "pixel_format": "yuvj420p"} if name == "a.avi" else {"options": B_FRAMES}
    path = write_video(tmp_path / name, numbered_frames(COUNT), **options)
    places, data = packet_places(path), bytearray(path.read_bytes())
    start, stop = places[packet][0], places[packet + 2][0]
    data[start:stop] = bytes(stop - start)
    path.write_bytes(data)
    notices = []
    with open_source(path, Control(on_notice=notices.append)) as source:
        assert len(source) == COUNT
        read = {i: number_of(source[i]) for i in np.random.default_rng(0).permutation(COUNT)}
        assert all(read[i] == i for i in [*range(20), *range(80, COUNT)])
        assert notices == source.problems
        assert any(name in notice and "cannot be decoded" in notice for notice in notices)


def test_a_damaged_first_group_keeps_its_numbers(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered_frames(COUNT), options=B_FRAMES)
    (start, size), data = packet_places(path)[0], bytearray(path.read_bytes())
    data[start : start + size] = bytes(size)
    path.write_bytes(data)
    with open_source(path) as source:
        assert [number_of(source[i]) for i in range(20, len(source))] == list(range(20, COUNT))
        assert "frames 0 to 19" in source.problems[0]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_file_whose_header_promises_more(tmp_path, name, either_size):
    muxer = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = write_video(tmp_path / name, numbered_frames(COUNT), options=B_FRAMES, muxer=muxer)
    path.write_bytes(path.read_bytes()[: packet_places(path)[50][0] + 5])
    with open_source(path) as source:
        read = [number_of(frame) for frame in source]
        assert 47 <= len(source) <= 53
        assert read[:47] == list(range(47))
        assert all(number <= place for place, number in enumerate(read))
        assert "cut short" in source.problems[0]


def test_the_pauses_of_a_truncated_variable_rate_video_are_not_lost_frames(tmp_path):
    path = write_video(tmp_path / "a.mkv", numbered_frames(COUNT), options={"bf": "0"}, times=UNEVEN)
    path.write_bytes(path.read_bytes()[: packet_places(path)[50][0]])
    with open_source(path) as source:
        assert [number_of(frame) for frame in source] == list(range(50))


def test_the_alpha_channel_of_a_webm_is_not_damage(tmp_path):
    frames = numbered_frames(20, (256, 256))
    path = write_video(
        tmp_path / "a.webm",
        frames,
        codec="libvpx",
        pixel_format="yuva420p",
        options={"auto-alt-ref": "0", "deadline": "realtime", "threads": "1"},
    )
    assert len(assert_shuffled_reads_match(path)) == 20


def test_memory_is_level_from_200_frames_to_10_000(tmp_path):
    piece = write_video(tmp_path / "piece.mp4", numbered_frames(50))
    with open_source(remux(piece, tmp_path / "long.mp4", repeat=200)) as source:
        held = [weakref.ref(frame) for frame in source]
        assert len(held) == 10_000
        assert sum(frame() is not None for frame in held) <= 12


@pytest.mark.parametrize("content", [b"", b"not a video" * 100])
@pytest.mark.parametrize("name", ["clip.mp4", "notes.txt", "picture.png"])
def test_other_files_are_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LabelPropError, match=name):
        open_source(tmp_path / name)


@pytest.mark.parametrize("lines", [1, 800])
@pytest.mark.parametrize("suffix", [".txt", ".csv", ".mp4", ".gif", ".yuv", ".bin", ".idf", ""])
def test_text_is_refused_in_plain_words(tmp_path, suffix, lines):
    (path := tmp_path / f"notes{suffix}").write_text("hello world, this is text\n" * lines)
    with pytest.raises(LabelPropError, match=r"is not a video(, or is too damaged to open)?\. Give a video file or a"):
        open_source(path)


def test_the_fingerprint_follows_the_content(tmp_path):
    def fingerprint(path):
        with open_source(path) as source:
            return source.fingerprint

    path = write_video(tmp_path / "clip.mp4", numbered_frames(8))
    first = fingerprint(path)
    assert fingerprint(path.rename(tmp_path / "видео: 1 %d.mp4")) == first
    assert fingerprint(write_video(path, list(numbered_frames(8))[::-1])) != first
