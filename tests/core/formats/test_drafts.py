"""Reading drafts, and the probabilities that come with them."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from pycocotools import mask as rle

from labelprop_core import VOID, LabelClass, LabelPropError, open_source
from labelprop_core.formats import FORMATS, ExportOptions, export, read_drafts
from labelprop_core.formats.labelling import FrameState
from labelprop_core.labels.classes import default_classes
from labelprop_core.runtime.control import Control
from tests.labelled import CLASSES, SIZE, KnownLabelling, KnownObjects
from tests.videos import numbered_frames, write_images, write_video

SOURCE = KnownLabelling().source
LABELS = np.zeros(SIZE, np.uint8)
LABELS[10:20, 5:30], LABELS[25:, 40:] = 1, 2
PLANES = np.where(np.arange(3)[:, None, None] == LABELS, 0.8, 0.1).astype(np.float32)
LISTED = [LabelClass(4, "road", (1, 2, 3)), LabelClass(6, "car", (4, 5, 6)), LabelClass(9, "dog", (7, 8, 9))]


@pytest.mark.parametrize("name", [name for name in FORMATS if name not in ("mp4", "mots", "yolo-seg")])
def test_an_exports_probabilities_come_back_under_the_given_ids(tmp_path, name):
    labelling = KnownLabelling(states={2: FrameState.UNLABELLED})
    export(labelling, tmp_path, name, ExportOptions(probabilities=True, images=False))
    renumbered = [replace(each, id=each.id + 300) for each in CLASSES]
    with read_drafts(tmp_path, labelling.source, renumbered) as drafts:
        assert list(drafts) == [0, 1, 3]
        expected = replace(labelling, classes=renumbered).result(3)
        assert np.array_equal(drafts[3].ids, expected.ids)
        assert np.array_equal(drafts[3].levels, expected.levels)


@pytest.mark.parametrize("probabilities", [False, True])
def test_an_exports_confidence_and_objects_come_back_from_a_zip(tmp_path, probabilities):
    labelling = KnownObjects()
    export(labelling, tmp_path / "out", "png", ExportOptions(confidence=True, probabilities=probabilities))
    with read_drafts(shutil.make_archive(tmp_path / "z", "zip", tmp_path, "out"), labelling.source) as drafts:
        assert np.array_equal(drafts[1].objects, labelling.objects(1))
        assert np.array_equal(drafts[1].confidence_levels, labelling.result(1).confidence_levels)


def test_plain_masks_may_cover_a_few_frames_and_have_confidence_beside_them(tmp_path):
    write_images(tmp_path / "labels", {1: LABELS, 3: LABELS})
    write_images(tmp_path / "confidence", {3: np.full(SIZE, 77, np.uint8)})
    with read_drafts(tmp_path, SOURCE) as drafts:
        assert {index: draft.distribution(12, 6) for index, draft in drafts.items()} == {1: {1: 1}, 3: {1: 77 / 255}}


def test_named_classes_outside_the_list_say_nothing_and_unnamed_ones_are_refused(tmp_path):
    write_images(tmp_path, {1: LABELS})
    with pytest.raises(LabelPropError, match="not in the class list: 0, 1, 2"):
        read_drafts(tmp_path, SOURCE, LISTED, add_unknown=False)
    (tmp_path / "classes.txt").write_text("Road\ntoaster\nDog\n")
    notices = []
    with read_drafts(tmp_path, SOURCE, LISTED, Control(on_notice=notices.append), add_unknown=False) as drafts:
        assert np.array_equal(drafts[1].labels, np.array([4, VOID, 9])[LABELS])
        assert drafts.classes == LISTED
    assert "toaster" in notices[0]
    with pytest.raises(LabelPropError, match="has none of the classes"):
        read_drafts(tmp_path, SOURCE, [LabelClass(0, "cat", (0, 0, 1))], add_unknown=False)


ARRAYS = {
    "classes first": PLANES,
    "classes last": np.moveaxis(PLANES, 0, -1),
    "a batch of one": PLANES[None].astype(np.float16),
    "logits": np.log(PLANES) + 5,
    "bytes": np.rint(PLANES * 255).astype(np.uint8),
    "larger": PLANES.repeat(2, 1).repeat(2, 2),
}


@pytest.mark.parametrize("kind", ARRAYS)
@pytest.mark.parametrize("suffix", ["npy", "npz"])
def test_arrays_of_scores_are_read_in_the_order_of_the_class_list(tmp_path, kind, suffix):
    (np.save if suffix == "npy" else np.savez_compressed)(tmp_path / f"frame_2.{suffix}", ARRAYS[kind])
    with read_drafts(tmp_path, SOURCE, LISTED) as drafts:
        assert list(drafts) == [2]
        assert np.array_equal(drafts[2].labels, np.array([4, 6, 9])[LABELS])
        assert drafts[2].distribution(15, 15) == pytest.approx({6: 0.8, 4: 0.1, 9: 0.1}, abs=0.01)


def test_a_list_beside_arrays_names_their_classes(tmp_path):
    np.savez(tmp_path / "0.npz", logits=np.log(PLANES), picture=SOURCE[0], name=np.array("text"))
    np.save(tmp_path / "1.npy", LABELS.astype(np.int64))
    (tmp_path / "classes.txt").write_text("dog\nroad\ncar\n")
    with read_drafts(tmp_path, SOURCE, LISTED) as drafts:
        assert all(np.array_equal(drafts[index].labels, np.array([9, 4, 6])[LABELS]) for index in (0, 1))


def test_one_plane_is_an_object_on_its_background(tmp_path):
    np.save(tmp_path / "0.npy", PLANES[1])
    with read_drafts(tmp_path, SOURCE) as drafts:
        assert [each.name for each in drafts.classes] == ["background", "object"]
        assert np.array_equal(drafts[0].labels, LABELS == 1)


def test_exported_probabilities_are_read_alone(tmp_path):
    export(KnownLabelling(), tmp_path, "png", ExportOptions(probabilities=True))
    with read_drafts(tmp_path / "probabilities", SOURCE) as drafts:
        assert drafts.classes == default_classes([0, 3, 7, 254])
        assert np.array_equal(drafts[1].ids, KnownLabelling().result(1).ids)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{"a": 1}], object), "pickled objects"),
        (PLANES[:2], "scores for 2 classes, but the class list has 3"),
        (np.zeros(5), r"the shape \(5,\)"),
        (np.zeros((0, 4, 4)), "holds 1 to"),
        (LABELS, "the id 0, which no class has"),
        (PLANES * np.nan, "not numbers"),
    ],
)
def test_bad_arrays_are_refused(tmp_path, array, message):
    np.save(tmp_path / "0.npy", array)
    with pytest.raises(LabelPropError, match=message), read_drafts(tmp_path, SOURCE, LISTED) as drafts:
        drafts[0]


def box(left, right):
    mask = np.zeros(SIZE, np.uint8, order="F")
    mask[10:20, left:right] = 1
    return {"size": list(SIZE), "counts": rle.encode(mask)["counts"].decode()}


# A class, a score and the columns that it covers. The surest comes first, as detectors write them.
DETECTIONS = [(1, 0.8, 0, 20), (2, 0.6, 10, 30), (2, 0.2, 30, 40), (1, 0.01, 40, 50)]
CATEGORIES = [{"id": 1, "name": "car"}, {"id": 2, "name": "dog"}]


def write_results(folder, kind):
    """On frame 1."""
    images = [{"id": 7, "file_name": "00001.jpg", "height": SIZE[0], "width": SIZE[1]}]
    video = {"id": 3, "file_names": ["v/00000.jpg", "v/00001.jpg"], "height": SIZE[0], "width": SIZE[1]}
    plain = [{"category_id": c, "score": s, "image_id": 7, "segmentation": box(*x)} for c, s, *x in DETECTIONS]
    tracks = [
        {"category_id": c, "score": s, "video_id": 3, "segmentations": [None, box(*x)]} for c, s, *x in DETECTIONS
    ]
    numbered = [track | {"id": number} for number, track in enumerate(tracks, 1)]
    corners = [np.array([(a, 10), (b, 10), (b, 20), (a, 20)]) / SIZE[::-1] for *_, a, b in DETECTIONS]
    lines = [
        f"{c - 1} {' '.join(map(str, xy.ravel()))} {s}" for (c, s, *_), xy in zip(DETECTIONS, corners, strict=True)
    ]
    files = {
        "coco": {"a.json": {"images": images, "categories": CATEGORIES, "annotations": plain}},
        "coco results": {"a.json": {"images": images, "categories": CATEGORIES, "annotations": []}, "b.json": plain},
        "named results": {"b.json": [each | {"file_name": "1.jpg"} for each in plain], "classes.json": CATEGORIES},
        "ytvis": {"a.json": {"videos": [video], "categories": CATEGORIES, "annotations": numbered}},
        "ytvis results": {"a.json": {"videos": [video], "categories": CATEGORIES}, "b.json": tracks},
        "lone ytvis results": {"b.json": tracks, "classes.json": CATEGORIES},
        "yolo": {"00001.txt": "\n".join(lines), "classes.txt": "car\ndog"},
    }[kind]
    for name, content in files.items():
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.mark.parametrize(
    "kind", ["coco", "coco results", "named results", "ytvis", "ytvis results", "lone ytvis results", "yolo"]
)
def test_a_detections_score_is_its_chance_against_the_background(tmp_path, kind):
    write_results(tmp_path, kind)
    with read_drafts(tmp_path, SOURCE) as drafts:
        names, draft = {each.id: each.name for each in drafts.classes}, drafts[1]
    found = [{names[key]: round(p, 2) for key, p in draft.distribution(15, x).items()} for x in (15, 25, 35, 45)]
    assert found == [
        {"car": 0.8, "background": 0.2},
        {"dog": 0.6, "background": 0.4},
        {"background": 0.8, "dog": 0.2},
        {"background": 1},
    ]
    assert names[draft.labels[15, 35]] == "background"
    assert [bool(draft.objects[15, x]) for x in (15, 25, 35)] == [True, True, False]


def test_image_ids_that_may_count_from_1_are_refused_for_a_video_and_are_names_in_a_folder(tmp_path):
    results = [{"category_id": 1, "score": 0.9, "image_id": 1, "segmentation": box(0, 9)}]
    (tmp_path / "results.json").write_text(json.dumps(results))
    frames = dict(enumerate(numbered_frames(3, SIZE), 1))
    with read_drafts(tmp_path / "results.json", open_source(write_images(tmp_path / "frames", frames))) as drafts:
        assert list(drafts) == [0]
    write_video(tmp_path / "clip.mp4", list(numbered_frames(3, (32, 48))))
    with open_source(tmp_path / "clip.mp4") as source, pytest.raises(LabelPropError, match="from 0 or from 1"):
        read_drafts(tmp_path / "results.json", source)
