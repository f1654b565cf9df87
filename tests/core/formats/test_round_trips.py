"""Every format, out and in again."""

import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from hypothesis.strategies import sampled_from
from PIL import Image

from labelprop_core import VOID, LabelClass, LabelPropError, open_source
from labelprop_core.formats import FORMATS, ExportOptions, export, read_classes, read_keyframes
from labelprop_core.labels.classes import default_classes
from labelprop_core.media import ArraySource
from tests.labelled import CLASSES, SIZE, KnownLabelling, awkward_labels, files_in
from tests.videos import numbered_frames, write_images

READABLE = [name for name in FORMATS if name not in ("mp4", "mots", "yolo-seg")]  # those that keep every pixel
WITH_BACKGROUND = [name for name in READABLE if name != "ytvis"]


def assert_comes_back(labelling, path, classes=None, frames=None):
    with read_keyframes(path, labelling.source, classes, add_unknown=not classes) as masks:
        assert list(masks) == list(frames or range(len(labelling.source)))
        for index in masks:
            assert np.array_equal(masks[index], labelling.labels(index)), index
        return masks.classes


@pytest.mark.parametrize("name", READABLE)
def test_rings_edges_corners_and_classes_come_back(tmp_path, name):
    labelling = KnownLabelling()
    export(labelling, tmp_path / "out", name, ExportOptions(confidence=True, images=True))
    assert assert_comes_back(labelling, tmp_path / "out") == CLASSES
    assert_comes_back(labelling, shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "out"))


@pytest.mark.parametrize("name", READABLE)
def test_without_the_manifest_classes_are_found_by_name(tmp_path, name):
    labelling = KnownLabelling()
    export(labelling, tmp_path, name)
    (tmp_path / "manifest.json").unlink()
    renumbered = [replace(label_class, id=label_class.id + 300) for label_class in CLASSES]
    assert_comes_back(replace(labelling, classes=renumbered), tmp_path, renumbered)


@pytest.mark.parametrize("images", [False, True])
def test_the_zip_for_cvat_holds_its_layout_and_nothing_else(tmp_path, images):
    labelling = KnownLabelling()
    for _ in range(2):
        export(labelling, tmp_path, "cvat", ExportOptions(confidence=True, images=images))
    layout = ("SegmentationClass/", "SegmentationObject/", "ImageSets/", "JPEGImages/", "labelmap.txt", "manifest")
    with zipfile.ZipFile(tmp_path / "upload-to-cvat.zip") as archive:
        zipped = {name: archive.read(name) for name in archive.namelist()}
    assert zipped == {name: data for name, data in files_in(tmp_path).items() if name.startswith(layout)}
    assert len(zipped) == 11 + 4 * images
    assert assert_comes_back(labelling, tmp_path / "upload-to-cvat.zip") == CLASSES


def test_1000_classes_come_back_from_cvat(tmp_path):
    labelling = KnownLabelling(classes=default_classes(range(1000)))
    export(labelling, tmp_path, "cvat")
    assert assert_comes_back(labelling, tmp_path / "upload-to-cvat.zip") == labelling.classes
    (tmp_path / "manifest.json").unlink()
    assert assert_comes_back(labelling, tmp_path) == labelling.classes


@pytest.mark.parametrize("name", WITH_BACKGROUND)
def test_classes_that_are_named_like_void_or_like_each_other_come_back(tmp_path, name):
    names = ["ignore", "Background", "background", "void"]
    labelling = KnownLabelling(classes=[replace(each, name=name) for each, name in zip(CLASSES, names, strict=True)])
    export(labelling, tmp_path, name)
    assert assert_comes_back(labelling, tmp_path) == labelling.classes
    if name in ("png", "coco"):
        listed = read_classes(tmp_path / ("classes.json" if name == "png" else "annotations.json"))
        assert assert_comes_back(labelling, tmp_path, listed) == labelling.classes


@pytest.mark.parametrize("name", READABLE)
@pytest.mark.parametrize("count", [1, 2])
def test_class_0_and_void_alone_are_not_taken_for_an_object(tmp_path, name, count):
    labelling = KnownLabelling(classes=CLASSES[:count])
    labelling.labels = lambda index: np.where(awkward_labels(index) == 3, VOID, 0).astype(np.uint16)
    export(labelling, tmp_path, name)
    assert_comes_back(labelling, tmp_path)


@pytest.mark.parametrize("name", READABLE)
def test_names_in_any_script_and_a_stride(tmp_path, name):
    frames = dict(zip(["кадр 1", "кадр 2", "кадр 10", "кадр 11.5"], numbered_frames(4, SIZE), strict=True))
    labelling = KnownLabelling(open_source(write_images(tmp_path / "..道 路", frames)))
    export(labelling, tmp_path / "έξοδος 1", name, ExportOptions(frames=range(1, 4, 2)))
    assert_comes_back(labelling, tmp_path / "έξοδος 1", frames=[1, 3])


@pytest.mark.parametrize("name", WITH_BACKGROUND)
@pytest.mark.parametrize("count", [255, 256, 300])
def test_ids_never_wrap(tmp_path, name, count):
    labelling = KnownLabelling(classes=default_classes(range(count)))
    if count > 255 and name in ("davis", "cityscapes", "yolo", "step"):
        with pytest.raises(LabelPropError, match=f"up to 254.*{count - 1}"):
            export(labelling, tmp_path / "out", name)
        assert not (tmp_path / "out").exists()
    else:
        export(labelling, tmp_path, name)
        assert_comes_back(labelling, tmp_path)


@pytest.mark.parametrize("name", ["colour", "cvat", "camvid", "cityscapes"])
def test_classes_of_one_colour_or_of_voids_colour_stay_apart(tmp_path, name):
    colours = [(0, 0, 0), (224, 224, 192), (9, 9, 9), (9, 9, 9)]
    classes = [LabelClass(i, f"kind {i}", colour) for i, colour in enumerate(colours)]
    export(KnownLabelling(classes=classes), tmp_path, name)
    (tmp_path / "manifest.json").unlink()
    for file in tmp_path.rglob("*Ids.png"):
        file.unlink()
    assert_comes_back(KnownLabelling(classes=classes), tmp_path, classes)


@pytest.mark.parametrize("preset", ["cityscapes", "cityscapes19"])
def test_cityscapes_ids_and_train_ids_mean_the_same_classes(tmp_path, preset):
    classes = read_classes(preset)
    labelling = KnownLabelling(classes=[c for c in classes if c.name in ("road", "sidewalk", "pole", "bicycle")])
    export(labelling, tmp_path, "cityscapes")
    (tmp_path / "manifest.json").unlink()
    for kind in ("labelIds", "labelTrainIds", "color"):
        assert_comes_back(labelling, tmp_path, classes)
        for file in tmp_path.rglob(f"*_{kind}.png"):
            file.unlink()


def test_a_class_added_to_cityscapes_leaves_its_ids_alone(tmp_path):
    road, car = (c for c in read_classes("cityscapes19") if c.name in ("road", "car"))
    classes = [road, car, LabelClass(19, "bike lane", car.colour)]
    labelling = KnownLabelling(classes=classes)
    export(labelling, tmp_path, "cityscapes")
    (tmp_path / "manifest.json").unlink()
    for kind, values in {"labelIds": [7, 26, 34], "labelTrainIds": [0, 13, 19]}.items():
        files = sorted(tmp_path.rglob(f"*_{kind}.png"))
        mask = np.array(Image.open(files[0]))
        assert [set(mask[labelling.labels(0) == c.id]) for c in classes] == [{value} for value in values]
        assert_comes_back(labelling, tmp_path, classes)
        for file in files:
            file.unlink()
    assert_comes_back(labelling, tmp_path, classes)


@pytest.mark.parametrize("name", ["png", "cvat", "coco"])
def test_a_pole_one_pixel_wide_at_4k(tmp_path, name):
    labelling = KnownLabelling(ArraySource([np.zeros((2160, 3840, 3), np.uint8)]))
    export(labelling, tmp_path, name)
    assert_comes_back(labelling, tmp_path)


@given(arrays(np.uint16, (5, 40), elements=sampled_from([0, 3, VOID])))
def test_any_labels_survive_run_length_coding(tmp_path_factory, labels):
    labelling = KnownLabelling(ArraySource([np.zeros((5, 40, 3), np.uint8)]))
    labelling.labels = lambda index: labels
    export(labelling, out := tmp_path_factory.mktemp("coco"), "coco")
    assert_comes_back(labelling, out / "annotations.json")
