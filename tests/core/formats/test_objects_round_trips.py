"""Objects through our own exports and back."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from labelprop_core import VOID, LabelClass, LabelPropError, open_source
from labelprop_core.formats import FORMATS, ExportOptions, export, read_classes, read_keyframes
from labelprop_core.formats.bundle import LEDGER
from labelprop_core.formats.readers.shapes import Canvas
from labelprop_core.formats.writers.polygons import polygon_of
from labelprop_core.labels.objects import object_areas
from labelprop_core.media import ArraySource
from labelprop_core.runtime.control import Control
from tests.labelled import SIZE, THINGS, KnownLabelling, KnownObjects, files_in
from tests.videos import numbered_frames, write_images

WHOLE = ["png", "colour", "coco", "step", "coco-panoptic", "cvat-xml", "labelme"]
THINGS_ONLY = ["mots", "ytvis", "davis"]


def exported(labelling, out, name, **options):
    notices = []
    export(labelling, out, name, ExportOptions(**options), Control(on_notice=notices.append))
    return " ".join(notices)


def same_partition(first, second):
    pairs = np.unique(np.stack([first.ravel(), second.ravel()]), axis=1)
    return np.array_equal(first > 0, second > 0) and len({*pairs[0]}) == len({*pairs[1]}) == pairs.shape[1]


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


@pytest.mark.parametrize("numbers", [(2, 255, 7, 300), (1000, 65535, 1, 999)])
@pytest.mark.parametrize("name", WHOLE + THINGS_ONLY)
def test_numbers_come_back(tmp_path, name, numbers):
    labelling = KnownObjects(numbers=numbers)
    exported(labelling, tmp_path, name)
    with read_keyframes(tmp_path, labelling.source) as masks:
        assert list(masks.objects) == [0, 1, 2, 3]
        assert masks.objects_are_linked
        assert [each for each in masks.classes if each.has_objects] == THINGS[1:3]
        assert name in THINGS_ONLY or masks.classes == THINGS
        for index in masks:
            labels, objects = labelling.labels(index), labelling.objects(index)
            assert masks.objects[index].dtype == np.uint16
            assert np.array_equal(masks.objects[index], objects)
            compared = objects > 0 if name in THINGS_ONLY else ...
            assert np.array_equal(masks[index][compared], labels[compared])


@pytest.mark.parametrize("name", [*WHOLE, *THINGS_ONLY, "cityscapes", "yolo-seg"])
@pytest.mark.parametrize("names", [["a.1", "b 2", "c", "d"], ["0100", "0105", "0110", "0115"]])
def test_some_frames_of_a_folder_come_back_under_a_preset(tmp_path, name, names):
    source = open_source(write_images(tmp_path / "frames", dict(zip(names, numbered_frames(4, SIZE), strict=True))))
    preset = read_classes("cityscapes19")
    first = [preset[class_id] for class_id in (0, 13, 11, 10)]
    labelling = KnownObjects(source, first + [each for each in preset if each not in first])
    exported(labelling, tmp_path / "out", name, frames=range(1, 4, 2))
    with read_keyframes(tmp_path / "out", source, preset, add_unknown=False) as masks:
        assert (list(masks), masks.classes) == ([1, 3], preset)
        for index in masks:
            objects = labelling.objects(index)
            assert same_partition(masks.objects[index], objects)
            assert np.array_equal(masks[index][objects > 0], labelling.labels(index)[objects > 0])


@pytest.mark.parametrize("name", ["cityscapes", "yolo-seg"])
def test_formats_without_tracks_keep_each_frames_objects(tmp_path, name):
    labelling = KnownObjects()
    assert "cannot hold their numbers" in exported(labelling, tmp_path, name)
    with read_keyframes(tmp_path, labelling.source) as masks:
        assert not masks.objects_are_linked
        assert [each.name for each in masks.classes if each.has_objects] == ["car", "person"]
        assert all(same_partition(masks.objects[index], labelling.objects(index)) for index in range(4))
        assert set(np.unique(masks.objects[0])) & set(np.unique(masks.objects[1])) == {0}


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("camvid", "the objects are left out"),
        ("yolo", "the objects are left out"),
        ("cvat", "cannot hold their numbers"),
        ("mots", "these are left out: road, sky"),
        ("ytvis", "these are left out: road, sky"),
        ("davis", "other values: 2 (1), 7 (2), 255 (3), 1000 (4)"),
        ("step", "other ids: 1000 (1)"),
        ("mots", "other ids: 1000 (1)"),
        ("yolo-seg", "no crowds, so those of frames 0 to 3"),
    ],
)
def test_a_format_says_what_it_cannot_hold(tmp_path, name, said):
    assert said in exported(KnownObjects(numbers=(2, 255, 7, 1000)), tmp_path, name)


@pytest.mark.parametrize("name", [*WHOLE, "mp4"])
def test_a_format_that_holds_everything_says_nothing(tmp_path, name):
    assert not exported(KnownObjects(), tmp_path, name)


class Swarm(KnownObjects):
    """Every pixel is a car of its own."""

    def labels(self, index):
        return np.full(SIZE, 3, np.uint16)

    def objects(self, index):
        return np.arange(1, SIZE[0] * SIZE[1] + 1, dtype=np.uint16).reshape(SIZE)


@pytest.mark.parametrize(("name", "limit"), [("davis", "254"), ("mots", "999"), ("cityscapes", "1,000")])
def test_too_many_objects_are_refused(tmp_path, name, limit):
    with pytest.raises(LabelPropError, match=limit):
        exported(Swarm(), tmp_path / "out", name)
    assert not (tmp_path / "out").exists()


def test_step_holds_more_than_deeplab2_takes(tmp_path):
    assert "DeepLab2 takes only ids up to 999" in exported(swarm := Swarm(), tmp_path, "step")
    assert np.array_equal(read_keyframes(tmp_path, swarm.source).objects[0], swarm.objects(0))


def test_an_object_of_two_classes_is_refused(tmp_path):
    with pytest.raises(LabelPropError, match="An object has one class"):
        exported(KnownObjects(numbers=(1, 2, 1, 3)), tmp_path, "png")


@pytest.mark.parametrize("name", FORMATS)
def test_a_class_list_alone_changes_no_export(tmp_path, name):
    exported(KnownLabelling(classes=THINGS), tmp_path / "marked", name)
    exported(KnownLabelling(classes=[replace(each, has_objects=False) for each in THINGS]), tmp_path / "plain", name)
    for ledger in tmp_path.glob(f"*/{LEDGER}"):  # its order is that of the threads
        ledger.unlink()
    assert files_in(tmp_path / "marked") == files_in(tmp_path / "plain")
    if name not in ("mp4", "mots"):  # MOTS has nothing but objects
        assert not read_keyframes(tmp_path / "marked", KnownLabelling().source, THINGS).objects


def test_the_png_layout(tmp_path):
    exported(labelling := KnownObjects(), tmp_path, "png", confidence=True, min_confidence=0.5)
    expected = labelling.objects(1)
    expected[-10:] = 0  # the identity is in doubt there
    instances = pixels(tmp_path / "instances/00001.png")
    assert instances.dtype == np.uint16
    assert np.array_equal(instances, expected)
    assert (pixels(tmp_path / "labels/00001.png")[-10:] == 255).all()
    assert pixels(tmp_path / "confidence/00001.png")[-1, [0, -1]].tolist() == [61, 102]
    listed = json.loads((tmp_path / "manifest.json").read_bytes())["objects"]
    assert listed[1] == {"number": 7, "class": 7, "first": 0, "last": 3, "mask_value": 7}
    exported(KnownLabelling(), tmp_path, "png")
    assert not (tmp_path / "instances").exists()


def test_step_pixels(tmp_path):
    classes = [replace(THINGS[0], name="background"), THINGS[1], replace(THINGS[2], name="Pedestrian"), THINGS[3]]
    assert "background (19)" in exported(KnownObjects(classes=classes), tmp_path, "step")
    mask = pixels(tmp_path / "panoptic_maps/train/0000/000001.png")
    places = {(0, 0): [10, 0, 0], (9, 9): [13, 0, 2], (36, 50): [11, 1, 44], (36, 12): [11, 0, 0], (36, 0): [255, 0, 0]}
    assert {place: mask[place].tolist() for place in places} == places
    assert (tmp_path / "images/train/0000/000001.png").is_file()


def test_mots_text_alone_has_what_the_images_have(tmp_path):
    classes = [*THINGS[:2], LabelClass(7, "3 wheeler", (9, 9, 9), has_objects=True), THINGS[3]]
    labelling = KnownObjects(classes=classes)
    assert "3 wheeler (3)" in exported(labelling, tmp_path, "mots")
    assert pixels(tmp_path / "instances/0000/000000.png")[[0, 9, 36, 36], [0, 9, 50, 12]].tolist() == [
        0,
        1002,
        3300,
        10000,
    ]
    for path in ("instances_txt/0000.txt", "instances"):
        masks = read_keyframes(tmp_path / path, labelling.source)
        assert [each.name for each in masks.classes] == ["background", "car", "pedestrian", "3 wheeler"]
        assert masks[0][[0, 9, 36, 36], [0, 9, 50, 12]].tolist() == [0, 1, 3, VOID]
        assert all(np.array_equal(masks.objects[index], labelling.objects(index)) for index in range(4))


def test_a_panoptic_file_finds_its_images(tmp_path):
    exported(labelling := KnownObjects(), tmp_path, "coco-panoptic")
    masks = read_keyframes(tmp_path / "annotations/panoptic_default.json", labelling.source)
    assert object_areas(masks[3], masks.objects[3]) == object_areas(labelling.labels(3), labelling.objects(3))


def test_cityscapes_says_which_objects_it_has_no_ids_for(tmp_path):
    classes = [LabelClass(i, f"kind {i}", (i, 9, 9), i < 9) for i in (9, 0, 7, 10)]
    assert "written as crowds: kind 0" in exported(KnownObjects(classes=classes), tmp_path, "cityscapes")


def test_the_preview_outlines_objects(tmp_path):
    labelling = KnownObjects(ArraySource(np.zeros((4, 38, 52, 3), np.uint8)))
    exported(labelling, tmp_path, "mp4")
    with open_source(tmp_path / "preview.mp4") as video:
        assert video[0][14, 20].mean() > 180 > 80 > video[0][14, 25].mean()


@pytest.mark.parametrize("seed", range(40))
def test_polygons_differ_only_in_the_pixels_beside_an_outline(seed):
    noise = np.random.default_rng(seed).normal(size=(90, 120)).astype(np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), 0.5 + seed / 3)
    mask = smooth > np.quantile(smooth, 0.3 + seed % 4 / 5)
    canvas = Canvas(mask.shape, 0)
    canvas.fill_polygons([polygon_of(mask)], 1)
    beside = cv2.morphologyEx(np.pad(mask, 1).view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3)))[1:-1, 1:-1] > 0
    assert not ((canvas.values != mask) & ~beside).any()
    assert (canvas.values != mask).sum() < 0.1 * mask.sum()
