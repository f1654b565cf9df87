import av
import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from labelprop_core import LabelPropError, open_source
from labelprop_core.media import levels, pictures

# The scene warms up, so a range for each frame would show them all alike.
TEXTURE = np.random.default_rng(0).integers(0, 156, (32, 48, 3))
COLOUR = np.array([TEXTURE + warmth for warmth in (0, 30, 100, 60, 10)])
GREY = COLOUR[..., 0]
RANGES = [
    ("uint16", 1, 7680),
    ("uint16", 4, 0),
    ("uint16", 16, 0),
    ("uint16", 257, 0),
    ("int8", 1, -128),
    ("int16", 8, -1000),
    ("int32", 1000, -70_000),
    ("uint32", 1000, 2**31 - 90_000),
    ("float16", 0.25, -20),
    ("float32", 1 / 255, 0),
    ("float32", 0.01, 293),
    ("float64", 1e-9, 5),
]


def assert_shows(path, expected, tolerance=1):
    with open_source(path) as source:
        for index in (3, 0, 2, 4, 1):
            assert source[index].dtype == np.uint8
            assert np.abs(source[index] - np.atleast_3d(expected[index])).max() <= tolerance


def write_tiffs(folder, frames, **options):
    for index, frame in enumerate(frames):
        tifffile.imwrite(folder / f"{index}.tif", frame, photometric="rgb" if frame.ndim == 3 else None, **options)
    return folder


def write_deep_video(path, frames, given, stored=None, codec="ffv1"):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=10, width=48, height=32, pix_fmt=stored or given)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format=given)))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("scene", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize(("kind", "gain", "offset"), RANGES)
def test_a_tiff_folder_has_one_range(tmp_path, scene, kind, gain, offset):
    assert_shows(write_tiffs(tmp_path, (scene * gain + offset).astype(kind)), scene)


@pytest.mark.parametrize("options", [{"byteorder": ">"}, {"compression": "zlib"}, {"bigtiff": True}])
@pytest.mark.parametrize("scene", [GREY, COLOUR], ids=["grey", "colour"])
@pytest.mark.parametrize("kind", ["uint16", "int16", "float32"])
def test_other_ways_to_store_a_tiff(tmp_path, scene, kind, options):
    assert_shows(write_tiffs(tmp_path, (scene * 4 + 900).astype(kind), **options), scene)


@pytest.mark.parametrize(
    ("suffix", "scene"), [(".png", GREY), (".png", COLOUR), (".pgm", GREY), (".ppm", COLOUR), (".tiff", COLOUR)]
)
def test_twelve_bits_in_other_files(tmp_path, suffix, scene):
    for index, frame in enumerate((scene * 16).astype(np.uint16)):
        cv2.imwrite(str(tmp_path / f"{index}{suffix}"), frame[..., ::-1] if frame.ndim == 3 else frame)
    assert_shows(tmp_path, scene)


def test_deep_colour_is_turned_upright(tmp_path):
    stored = np.rot90(COLOUR * 16, axes=(1, 2)).astype(np.uint16)
    assert_shows(write_tiffs(tmp_path, stored, extratags=[(274, "H", 1, 6)]), COLOUR)


def test_an_ordinary_16_bit_picture_keeps_its_brightness(tmp_path):
    assert_shows(write_tiffs(tmp_path, ((COLOUR // 2 + 40) * 257).astype(np.uint16)), COLOUR // 2 + 40, 0)


@pytest.mark.parametrize(
    ("kind", "low", "high"), [("uint16", 0, 65535), ("float32", -9999, np.inf), ("float32", np.nan, 1e30)]
)
def test_dead_pixels_borders_and_blank_frames_leave_the_contrast(tmp_path, kind, low, high):
    frames = (GREY + 7680).astype(kind)
    frames[:, :6], frames[:, 9, 9], frames[0] = low, high, low
    source = open_source(write_tiffs(tmp_path, frames))
    assert source[2][10:].std() > 0.6 * GREY[2].std()
    assert (source[2][0, 0, 0], source[2][9, 9, 0]) == (0, 255)


def test_a_long_source_is_measured_on_spread_frames(tmp_path, monkeypatch):
    monkeypatch.setattr(levels, "MEASURED_PIXELS", 1)
    frames = [(GREY[0] + 1000 + round(100 * index / 39)).astype(np.uint16) for index in range(40)]
    assert np.array_equal(open_source(write_tiffs(tmp_path, frames))[39][..., 0], GREY[2])


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_a_damaged_or_oversized_tiff_is_named(tmp_path, monkeypatch):
    write_tiffs(tmp_path, GREY.astype(np.float64))
    for length in (6, 40):
        (tmp_path / "1.tif").write_bytes((tmp_path / "0.tif").read_bytes()[:length])
        source = open_source(tmp_path)
        assert np.array_equal(source[1], source[0])
        assert "1.tif" in source.problems[0]
    monkeypatch.setattr(pictures, "MAX_PIXELS", 20)
    with pytest.raises(LabelPropError, match="the limit is"):
        open_source(tmp_path)


def test_one_shade_throughout(tmp_path):
    Image.fromarray(np.full((4, 4), 257 * 90, np.uint16)).save(tmp_path / "0.png")
    assert (open_source(tmp_path)[0] == 90).all()


@pytest.mark.parametrize(
    ("scene", "gain", "offset", "given", "stored"),
    [
        (GREY, 1, 7680, "gray16le", None),
        (GREY, 4, 0, "gray16le", None),
        (GREY, 257, 0, "gray16le", None),
        (GREY, 1, 2000, "gray12le", None),
        (GREY, 4, 0, "gray10le", None),
        (COLOUR, 16, 0, "rgb48le", "gbrp16le"),
        (GREY, 16, 20_000, "gray16le", "yuv420p16le"),
    ],
)
def test_a_video_has_one_range(tmp_path, scene, gain, offset, given, stored):
    frames = (scene * gain + offset).astype(np.uint16)
    assert_shows(write_deep_video(tmp_path / "clip.mkv", frames, given, stored), scene, 2)


def test_a_float_video_has_one_range(tmp_path):
    frames = (GREY / 10 + 280).astype(np.float32)
    assert_shows(write_deep_video(tmp_path / "clip.mov", frames, "grayf32le", codec="exr"), GREY)


def test_dim_10_bit_footage_looks_as_in_a_player(tmp_path):
    dim = (COLOUR // 5).astype(np.uint8)
    dim[0] = 0
    assert_shows(write_deep_video(tmp_path / "clip.mkv", dim, "rgb24", "yuv444p10le"), dim.astype(int), 2)
