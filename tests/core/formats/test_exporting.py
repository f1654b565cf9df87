import errno
import json
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from labelprop_core import VOID, Cancelled, LabelClass, LabelPropError, open_source
from labelprop_core.formats import FORMATS, ExportOptions, StaleFrames, export, read_keyframes
from labelprop_core.formats.exporting import Export
from labelprop_core.formats.labelling import FrameState
from labelprop_core.media import ArraySource
from labelprop_core.runtime.control import Control
from tests.labelled import CLASSES, SIZE, KnownLabelling, files_in
from tests.videos import numbered_frames, write_images, write_video


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def listed_frames(out):
    return json.loads((out / "manifest.json").read_text())["frames"]


def test_the_default_is_a_palette_png_of_class_ids(tmp_path):
    labelling = KnownLabelling()
    assert export(labelling, tmp_path) == 4
    with Image.open(tmp_path / "labels/00002.png") as image:
        assert image.mode == "P"
        assert np.array_equal(image, np.minimum(labelling.labels(2), 255))
        assert image.convert("RGB").getpixel((0, 0)) == CLASSES[2].colour


def test_ids_above_254_give_16_bit_grey(tmp_path):
    labelling = KnownLabelling(classes=[*CLASSES, LabelClass(255, "wide", (1, 2, 3))])
    export(labelling, tmp_path, options=ExportOptions(probabilities=True))
    assert np.array_equal(pixels(tmp_path / "labels/00001.png"), labelling.labels(1))
    with np.load(tmp_path / "probabilities/00001.npz") as saved:
        assert np.array_equal(saved["ids"][..., 0], labelling.labels(1))


def test_the_manifest_has_timestamps_and_states(tmp_path):
    states = dict(enumerate(FrameState))
    times = [0, 40, 100, 120, 500, 540, 580]
    with open_source(write_video(tmp_path / "a.mp4", numbered_frames(7), times=times)) as source:
        export(KnownLabelling(source, states=states, reviewed=(3,)), tmp_path, options=ExportOptions(allow_stale=True))
    frames = listed_frames(tmp_path)
    assert [frame["state"] for frame in frames] == list(FrameState)
    assert [frame["timestamp"] for frame in frames] == [time / 1000 for time in times]
    assert [frame["index"] for frame in frames if frame["reviewed"]] == [3]


@pytest.mark.parametrize(
    ("options", "frames"),
    [({"frames": range(1, 99, 2)}, [1, 3]), ({"only": "keyframes"}, [0, 3]), ({"only": "reviewed"}, [2])],
)
def test_choosing_frames(tmp_path, options, frames):
    export(KnownLabelling(states={3: FrameState.ACCEPTED}, reviewed=(2,)), tmp_path, "png", ExportOptions(**options))
    assert sorted(int(file.stem) for file in (tmp_path / "labels").iterdir()) == frames
    assert [frame["index"] for frame in listed_frames(tmp_path)] == frames


def test_stale_frames_are_never_exported_silently(tmp_path):
    labelling, notices = KnownLabelling(states={2: FrameState.STALE}), []
    with pytest.raises(StaleFrames, match="frame 2"):
        export(labelling, tmp_path)
    assert not files_in(tmp_path)
    assert export(labelling, tmp_path, options=ExportOptions(frames=range(2))) == 2
    export(labelling, tmp_path, "png", ExportOptions(allow_stale=True), Control(on_notice=notices.append))
    assert notices == ["Exported although stale: frame 2."]


def test_confidence_probabilities_and_the_threshold(tmp_path):
    labelling = KnownLabelling()
    export(labelling, tmp_path, options=ExportOptions(confidence=True, probabilities=True, min_confidence=0.6))
    labels = pixels(tmp_path / "labels/00001.png")
    assert np.array_equal(labels, np.minimum(labelling.labels(1), 255))
    assert np.array_equal(pixels(tmp_path / "confidence/00001.png"), labelling.result(1).levels[0])
    with np.load(tmp_path / "probabilities/00001.npz") as saved:
        assert np.array_equal(saved["ids"][..., 0], labels)
        assert saved["probabilities"][5, 5].tolist() == pytest.approx([0.6, 0.4])
    export(labelling, tmp_path, options=ExportOptions(min_confidence=0.61))
    assert np.array_equal(pixels(tmp_path / "labels/00001.png"), np.where(np.arange(SIZE[1]) < 10, 255, labels))


@pytest.mark.parametrize(("first", "background"), [("road", 1), ("Background", 0), ("class 0", 0), (None, 0)], ids=str)
def test_void_as_background_takes_no_other_class(tmp_path, first, background):
    classes = [LabelClass(0, first, (1, 1, 1)) if first else LabelClass(9, "dog", (1, 1, 1)), *CLASSES[1:]]
    labelling = KnownLabelling(classes=classes, states={3: FrameState.UNLABELLED})
    export(labelling, tmp_path, options=ExportOptions(void_as_background=True))
    with read_keyframes(tmp_path, labelling.source) as masks:
        assert np.array_equal(masks[1], np.where(labelling.labels(1) == VOID, background, labelling.labels(1)))
        assert (masks[3] == VOID).all()


def test_matching_frames_are_exact_and_upright(tmp_path):
    (tmp_path / "frames").mkdir()
    picture, exif = next(numbered_frames(1, SIZE)), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(picture).save(tmp_path / "frames/a.png")
    Image.fromarray(picture).save(tmp_path / "frames/b.jpeg")
    Image.fromarray(np.rot90(picture)).save(tmp_path / "frames/c.jpg", exif=exif)
    export(KnownLabelling(open_source(tmp_path / "frames")), tmp_path, options=ExportOptions(images=True))
    assert np.array_equal(pixels(tmp_path / "images/a.png"), picture)
    assert (tmp_path / "images/b.jpg").read_bytes() == (tmp_path / "frames/b.jpeg").read_bytes()
    assert pixels(tmp_path / "images/c.jpg").shape == picture.shape


def test_the_preview_shows_the_overlay_in_order_whatever_order_frames_came_in(tmp_path):
    greys = [40, 80, 120, 160]
    labelling = KnownLabelling(ArraySource([np.full((*SIZE, 3), grey, np.uint8) for grey in greys]))
    with Export(tmp_path, labelling.source, CLASSES, "mp4", ExportOptions(), Control()) as job:
        for index in (3, 0, 2, 1):
            job.write(index, labelling.labels(index), FrameState.PROPAGATED)
        job.finish(Control())
    with open_source(tmp_path / "preview.mp4") as preview:
        for index, (grey, frame) in enumerate(zip(greys, preview, strict=True)):
            assert frame[4, 34].tolist() == pytest.approx([(grey + part) / 2 for part in CLASSES[0].colour], abs=10)
            assert frame[18, 17 + index].tolist() == pytest.approx([grey] * 3, abs=20)


def test_the_preview_states_the_colour_space_that_it_is_in(tmp_path):
    labelling = KnownLabelling(
        ArraySource([np.full((*SIZE, 3), (0, 255, 0), np.uint8)]), states={0: FrameState.UNLABELLED}
    )
    export(labelling, tmp_path, "mp4")
    with av.open(tmp_path / "preview.mp4") as video:
        codec, frame = video.streams.video[0].codec_context, next(video.decode(video=0))
        assert (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range) == (1, 1, 1, 1)
        assert frame.to_ndarray()[5, 5] == pytest.approx(16 + 219 * 0.7152, abs=2)  # BT.601 would give 145


@pytest.mark.parametrize(
    ("first", "ids", "values"),
    [
        ("road", (0, 3, 7, 254), [1, 2, 3, 4]),
        ("background", (0, 3, 7, 300), [0, 1, 2, 3]),
        ("_background_", (9, 1, 2, 3), [0, 1, 2, 3]),
        ("class 0", (0, 3, 7, 254), [0, 1, 2, 3]),
    ],
)
def test_davis_numbers_the_classes_that_appear_from_1(tmp_path, first, ids, values):
    ground, ring, corner, pole = (LabelClass(i, f"class {i}" if i != ids[0] else first, (i % 256, 9, 9)) for i in ids)
    labelling = KnownLabelling(classes=[ground, ring, corner, LabelClass(5, "absent", (5, 5, 0)), pole])
    export(labelling, tmp_path, "davis")
    mask, labels = pixels(next(tmp_path.glob("Annotations/*/*/00001.png"))), labelling.labels(1)
    assert [set(mask[labels == class_id]) for class_id in (*ids, VOID)] == [{value} for value in (*values, 255)]
    with read_keyframes(tmp_path, labelling.source) as masks:
        assert np.array_equal(masks[1], labels)


def test_davis_keeps_an_unnamed_class_0_that_is_not_the_ground(tmp_path):
    labelling = KnownLabelling(classes=[LabelClass(i, f"class {i}", (i, 9, 9)) for i in (1, 0, 2, 3)])
    export(labelling, tmp_path, "davis")
    assert set(pixels(next(tmp_path.glob("Annotations/*/*/00001.png")))[labelling.labels(1) == 0]) == {1}


@pytest.mark.parametrize("has_digests", [True, False], ids=["now", "first release"])
def test_another_sources_export_is_kept(tmp_path, has_digests):
    frames = list(numbered_frames(8, SIZE))
    one = open_source(write_images(tmp_path / "a/frames", frames[:4]))
    other = open_source(write_images(tmp_path / ("b/frames" if has_digests else "b/stills"), frames[4:]))
    export(KnownLabelling(one), tmp_path / "out")
    if not has_digests:
        manifest = json.loads((tmp_path / "out/manifest.json").read_text())
        del manifest["source_digests"]
        (tmp_path / "out/manifest.json").write_text(json.dumps(manifest))
    before = files_in(tmp_path / "out")
    with pytest.raises(LabelPropError, match=r"export of another source \(frames\)"):
        export(KnownLabelling(other), tmp_path / "out", "coco")
    assert files_in(tmp_path / "out") == before


def test_a_source_that_moved_or_grew_replaces_its_own_export(tmp_path):
    frames = list(numbered_frames(5, SIZE))
    for folder, count in (("here", 4), ("there", 4), ("there", 5)):
        source = open_source(write_images(tmp_path / folder, frames[:count]))
        assert export(KnownLabelling(source), tmp_path / "out") == count


def test_a_new_export_replaces_the_earlier_one_whole_and_keeps_other_files(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/notes.txt").write_text("mine")
    export(KnownLabelling(), tmp_path / "out", "davis", ExportOptions(confidence=True))
    (tmp_path / "out/confidence/.DS_Store").touch()
    for folder in ("out", "fresh"):
        export(KnownLabelling(), tmp_path / folder, "png", ExportOptions(frames=range(2)))
    assert files_in(tmp_path / "out").keys() == files_in(tmp_path / "fresh").keys() | {"notes.txt"}


@pytest.mark.parametrize(
    ("name", "earlier", "cause"),
    [
        ("labels/00001.png", False, "not written by"),
        ("manifest.json", False, "not written by"),
        ("labels/extra.png", True, "not written by"),
        ("labels/00001.png", True, "changed after"),
    ],
)
def test_files_of_others_are_never_overwritten(tmp_path, name, earlier, cause):
    if earlier:
        export(KnownLabelling(), tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("hours of work")
    before = files_in(tmp_path)
    with pytest.raises(LabelPropError, match=cause):
        export(KnownLabelling(), tmp_path)
    assert files_in(tmp_path) == before


def test_exported_frames_that_became_the_source_are_kept(tmp_path):
    export(KnownLabelling(), tmp_path, options=ExportOptions(images=True))
    with pytest.raises(LabelPropError, match="another source"):
        export(KnownLabelling(open_source(tmp_path / "images")), tmp_path)


@pytest.mark.parametrize("name", FORMATS)
def test_cancelling_leaves_the_folder_as_it_was(tmp_path, name):
    export(KnownLabelling(), tmp_path / "earlier")
    before = files_in(tmp_path)
    for folder in ("earlier", "new/nested"):
        control = Control(on_progress=lambda done: done > 0.2 and control.cancel.set())  # noqa: B023
        with pytest.raises(Cancelled):
            export(KnownLabelling(), tmp_path / folder, name, control=control)
    assert files_in(tmp_path) == before
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(("step", "failing"), [("write_bytes", 3), *(("rename", number) for number in range(1, 9))])
def test_a_full_disk_keeps_the_earlier_export(tmp_path, monkeypatch, step, failing):
    export(KnownLabelling(), tmp_path, options=ExportOptions(frames=range(2)))
    before, real, calls = files_in(tmp_path), getattr(Path, step), []

    def fail_once(*arguments):
        calls.append(arguments)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(Path, step, fail_once)
    with pytest.raises(LabelPropError, match="No space left"):
        export(KnownLabelling(), tmp_path)
    assert files_in(tmp_path) == before


def test_of_two_exports_at_once_the_later_wins_whole(tmp_path):
    labelling = KnownLabelling()
    with Export(tmp_path, labelling.source, CLASSES, "png", ExportOptions(), Control()) as earlier:
        earlier.write(0, labelling.labels(0), FrameState.PAINTED)
        assert not (tmp_path / "labels").exists()
        export(labelling, tmp_path, "coco")
        with pytest.raises(LabelPropError, match="cannot be written"):
            earlier.finish(Control())
    assert files_in(tmp_path).keys() == {
        "annotations.json",
        "annotations/instances_default.json",
        "manifest.json",
        ".labelprop-export.json",
    }


@pytest.mark.parametrize("name", ["png", "coco", "mp4"])
def test_memory_grows_by_little_more_than_a_manifest_row_a_frame(tmp_path, name):
    labels, picture = np.tile(KnownLabelling().labels(0), (4, 4)), np.zeros((SIZE[0] * 4, SIZE[1] * 4, 3), np.uint8)

    def peak(count):
        labelling = KnownLabelling(ArraySource([picture] * count))
        labelling.labels = lambda index: labels.copy()
        tracemalloc.start()
        try:
            export(labelling, tmp_path / str(count), name)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # imports
    assert peak(300) - peak(30) < 270 * labels.nbytes / 4
