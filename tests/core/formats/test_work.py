"""Reading one of our own exports keeps each frame's state."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from labelprop_core import UNTOUCHED, LabelPropError
from labelprop_core.formats import FORMATS, ExportOptions, export, read_work
from labelprop_core.formats.bundle import LEDGER
from labelprop_core.formats.labelling import FrameState
from labelprop_core.media import ArraySource
from tests.labelled import CLASSES, SIZE, KnownLabelling, KnownObjects
from tests.videos import numbered_frames, write_images

SOURCE = ArraySource(list(numbered_frames(7, SIZE)))
STATES = {2: FrameState.TOUCHED_UP, 4: FrameState.UNLABELLED, 5: FrameState.DRAFTED, 6: FrameState.ACCEPTED}
PLAIN, WITH_OBJECTS = (kind(SOURCE, states=STATES, reviewed=(3,)) for kind in (KnownLabelling, KnownObjects))
READABLE = [name for name in FORMATS if name != "mp4"]


def frames_of(work):
    return list(work.keyframes), list(work.strokes), list(work.drafts)


@pytest.mark.parametrize("name", READABLE)
@pytest.mark.parametrize("labelling", [PLAIN, WITH_OBJECTS], ids=["plain", "objects"])
def test_each_frame_keeps_its_state(tmp_path, name, labelling):
    export(labelling, tmp_path / "out", name, ExportOptions(confidence=True, images=False))
    (shutil.copytree(tmp_path / "out", tmp_path / "copy") / LEDGER).unlink()
    for path in (tmp_path / "out", shutil.make_archive(tmp_path / "z", "zip", tmp_path, "copy")):
        with read_work(path, SOURCE) as work:
            assert frames_of(work) == ([0, 3, 6], [2], [1, 2, 5])
            assert (work.reviewed, work.edited, work.states[5]) == ({3}, set(), FrameState.DRAFTED)
            ids = {each.name: each.id for each in work.classes}
            table = np.arange(65536)
            table[[each.id for each in labelling.classes]] = [ids[each.name] for each in labelling.classes]
            assert np.array_equal(work.strokes[2], table[labelling.strokes(2)])
            assert np.array_equal(work.selections[2], labelling.selections(2))
            assert np.array_equal(work.drafts[1].confidence_levels, labelling.result(1).confidence_levels)
            if labelling is WITH_OBJECTS and FORMATS[name].objects == "tracks":
                assert np.array_equal(work.objects[2], labelling.stroke_numbers(2))


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("png", "manifest.json"),
        ("coco", "annotations.json"),
        ("coco", "annotations/instances_default.json"),
        ("coco-panoptic", "annotations/panoptic_default.json"),
        ("ytvis", "annotations.json"),
        ("cvat-xml", "annotations.xml"),
        ("cvat", "upload-to-cvat.zip"),
    ],
)
def test_a_file_of_all_frames_stands_for_its_export(tmp_path, name, file):
    export(PLAIN, tmp_path, name)
    with read_work(tmp_path / file, SOURCE) as work:
        assert frames_of(work) == ([0, 3, 6], [2], [1, 2, 5])


def test_masks_without_their_manifest_are_keyframes(tmp_path):
    export(PLAIN, tmp_path)
    with read_work(tmp_path / "labels", SOURCE) as work:
        assert frames_of(work) == ([*range(7)], [], [])


@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_mask_that_was_edited_or_added_after_the_export_is_paint(tmp_path, has_ledger):
    export(PLAIN, tmp_path, options=ExportOptions(frames=range(5)))
    with Image.open(tmp_path / "labels/00001.png") as mask:
        mask.putpixel((30, 30), 7)
        mask.save(tmp_path / "labels/00001.png")
    write_images(tmp_path / "labels", {6: np.zeros(SIZE, np.uint8)})
    if not has_ledger:
        (tmp_path / LEDGER).unlink()
    with read_work(tmp_path, SOURCE) as work:
        assert frames_of(work) == ([0, 1, 3, 6], [2], [2])
        assert (work.edited, work.keyframes[1][30, 30]) == ({1, 6}, 7)


def test_in_a_file_of_all_frames_only_the_edited_frame_becomes_paint(tmp_path):
    export(PLAIN, tmp_path, "coco")
    content = json.loads((tmp_path / "annotations.json").read_text())
    content["annotations"].remove(next(each for each in content["annotations"] if each["image_id"] == 6))
    (tmp_path / "annotations.json").write_text(json.dumps(content, indent=2))
    with read_work(tmp_path / "annotations.json", SOURCE) as work:
        assert (work.edited, list(work.drafts)) == ({5}, [1, 2])


def test_a_touched_up_frame_whose_strokes_are_missing_stays_paint(tmp_path):
    export(PLAIN, tmp_path)
    shutil.rmtree(tmp_path / "labelprop-strokes")
    with read_work(tmp_path, SOURCE) as work:
        assert frames_of(work) == ([0, 2, 3, 6], [], [1, 5])


def test_strokes_take_the_ids_of_the_given_classes(tmp_path):
    export(PLAIN, tmp_path)
    renumbered = [replace(each, id=each.id + 300) for each in CLASSES]
    with read_work(tmp_path, SOURCE, renumbered, add_unknown=False) as work:
        assert np.array_equal(work.strokes[2], replace(PLAIN, classes=renumbered).strokes(2))
    np.savez(tmp_path / "labelprop-strokes/00002.npz", labels=np.where(np.eye(*SIZE), 99, UNTOUCHED))
    with pytest.raises(LabelPropError, match="holds the class 99, which is not in the class list"):
        read_work(tmp_path, SOURCE)
