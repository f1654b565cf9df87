import numpy as np
import pytest
from PIL import ExifTags, Image

from labelprop_core import LabelPropError, open_source
from labelprop_core.media import cache, pictures
from tests.videos import number_of, numbered_frames, write_images


def test_natural_order_with_gaps_and_stray_files(tmp_path):
    names = ["f1", "F2", "f10", "f11", "f200"]
    write_images(tmp_path, dict(zip(names, numbered_frames(5), strict=True)), ".PNG")
    for stray in ("Thumbs.db", ".DS_Store", "._f1.PNG", "notes.txt"):
        (tmp_path / stray).write_bytes(b"stray")
    (tmp_path / "more.png").mkdir()
    source = open_source(tmp_path)
    assert [source.name(i) for i in range(len(source))] == names
    assert [number_of(frame) for frame in source] == list(range(5))


def test_every_pixel_layout_gives_the_same_picture(tmp_path):
    grey = np.random.default_rng(0).integers(0, 256, (9, 7), np.uint8)
    write_images(tmp_path, [grey, grey * np.uint16(257), np.dstack([grey] * 3), np.dstack([grey] * 4)])
    Image.fromarray(grey).convert("P").save(tmp_path / "00004.png", transparency=bytes(range(256)))
    Image.fromarray(grey * np.uint16(257)).save(tmp_path / "00005.tif")
    assert np.array_equal(list(open_source(tmp_path)), [np.dstack([grey] * 3)] * 6)


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for number, frame in enumerate(numbered_frames(4)):
        Image.fromarray(np.rot90(frame)).save(tmp_path / f"{number}.JPG", exif=exif)
    source = open_source(tmp_path)
    assert source.size == (48, 64)
    assert [number_of(frame) for frame in source] == list(range(4))


@pytest.mark.parametrize("damaged", [0, 2])
def test_a_damaged_image_shifts_no_other_frame(tmp_path, damaged):
    write_images(tmp_path, numbered_frames(5))
    file = tmp_path / f"{damaged:05}.png"
    file.write_bytes(file.read_bytes()[:60])
    source = open_source(tmp_path)
    assert [number_of(frame) for frame in source] == [1 if i == damaged else i for i in range(5)]
    assert len(source.problems) == 1
    assert file.name in source.problems[0]


def test_refusals_name_the_file(tmp_path, monkeypatch):
    with pytest.raises(LabelPropError, match="no such file"):
        open_source(tmp_path / "absent")
    with pytest.raises(LabelPropError, match="holds no images"):
        open_source(tmp_path)
    (tmp_path / "00000.png").write_bytes(b"nothing")
    with pytest.raises(LabelPropError, match=r"00000\.png is not an image"):
        open_source(tmp_path)
    write_images(tmp_path, [np.zeros((4, 6), np.uint8), np.zeros((5, 6), np.uint8)])
    with pytest.raises(LabelPropError, match=r"00001\.png is 6x5, but the first is 6x4"):
        open_source(tmp_path)[1]
    monkeypatch.setattr(pictures, "MAX_PIXELS", 20)
    with pytest.raises(LabelPropError, match="the limit is"):
        open_source(tmp_path)
    write_images(tmp_path, [np.zeros((4, 6), np.uint8)], ".jpg")
    with pytest.raises(LabelPropError, match=r"00000\.jpg and 00000\.png"):
        open_source(tmp_path)


def test_the_fingerprint_notices_one_replaced_image_and_ignores_the_place(tmp_path):
    frames = list(numbered_frames(4))
    first = open_source(write_images(tmp_path / "a", frames, ".bmp")).fingerprint
    assert open_source(write_images(tmp_path / "b", frames, ".bmp")).fingerprint == first
    frames[2][20, 20] ^= 1
    assert open_source(write_images(tmp_path / "a", frames, ".bmp")).fingerprint != first


@pytest.mark.parametrize("size", [(360, 480), (1080, 1920), (2160, 3840)])
def test_the_frame_cache_is_bounded_in_bytes(size):
    frames = cache.FrameCache(size)
    for number in range(10_000):
        frames.put(number, np.empty(0, np.uint8))
    assert 8 <= sum(number in frames for number in range(10_000)) <= cache.MOST_BYTES / (size[0] * size[1] * 3)


@pytest.mark.parametrize(
    "names",
    [
        "1305031102.175304 1305031102.2 1305031102.211214 1305031102.25 1305031103.0 1305031103.01",
        "0 0.05 0.1 0.15 0.2 0.25 1 10.5",
        "cam2_t0.5_rgb cam2_t1_rgb cam2_t1.25_rgb cam2_t1.5_rgb cam10_t0.25_rgb",
        "2_rgb 2.5_rgb 3_rgb",
        "12.30.59.875 12.31.00.125 12.31.00.25 12.31.00.5",
        "f1.50_0.25 f1.50_0.5 f1.50_0.75",
        "take1.8 take1.9 take1.10 take1.11 take2.1",
        "1.6 1.7 1.8 1.9 1.11 1.12",
        "v2.5 v2.10 v2.15 v2.100",
        "shot1.098 shot1.999 shot1.1000",
    ],
)
def test_decimal_timestamps_and_dotted_counters(tmp_path, names):
    names = names.split()
    source = open_source(write_images(tmp_path, dict(zip(names, numbered_frames(len(names)), strict=True))))
    assert [source.name(index) for index in range(len(source))] == names


def test_format_1_read_decimals_as_whole_numbers(tmp_path):
    frames = list(numbered_frames(4))
    source = open_source(write_images(tmp_path / "a", dict(zip(["7.125", "7.25", "7.3", "7.75"], frames, strict=True))))
    assert [source.format_1_index(index) for index in range(4)] == [3, 1, 0, 2]
    as_it_was = open_source(write_images(tmp_path / "b", [frames[index] for index in (2, 1, 3, 0)]))
    assert source.format_1_fingerprint == as_it_was.format_1_fingerprint
    assert source.fingerprint != as_it_was.fingerprint
