"""Each tool's layout, with a car on a road."""

import json

import numpy as np
import pytest
from PIL import Image

from labelprop_core import VOID, LabelPropError, open_source
from labelprop_core.formats import read_classes, read_keyframes
from labelprop_core.formats.palettes import voc_palette
from labelprop_core.media import ArraySource
from tests.labelled import SIZE
from tests.videos import numbered_frames, write_images

FRAMES = list(numbered_frames(3, SIZE))
CAR = np.zeros(SIZE, bool)
CAR[10:20, 5:30] = True
CORNERS = [[5, 10], [30, 10], [30, 20], [5, 20]]
INNER_CORNERS = [[5, 10], [29, 10], [29, 19], [5, 19]]  # LabelMe covers the pixels that the corners lie in
ROBOFLOW = "shot-1_jpg.rf." + "0a" * 16


def mask(car, road, dtype=np.uint8):
    return np.where(CAR[..., None], car, road).astype(dtype).squeeze()


def with_voc_palette(indices):
    image = Image.fromarray(indices)
    image.putpalette(voc_palette()[:, :3].tobytes())
    return image


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | dict | list):
            path.write_text(content if isinstance(content, str) else json.dumps(content))
        else:
            (content if isinstance(content, Image.Image) else Image.fromarray(content)).save(path)
    return folder


@pytest.fixture
def source(tmp_path):
    return open_source(write_images(tmp_path / "frames", {f"shot {i}": frame for i, frame in enumerate(FRAMES)}))


def names_of(masks, index=1):
    names = {each.id: each.name for each in masks.classes} | {VOID: "void"}
    return np.vectorize(names.get)(masks[index])


def assert_reads(masks, car="car", road="road"):
    assert list(masks) == [1]
    assert np.array_equal(names_of(masks), np.where(CAR, car, road))


def labelme(kind, points):
    return {"shapes": [{"label": "car", "shape_type": kind, "points": p} for p in (points, [])], "imagePath": "a.jpg"}


CVAT_COLOURS = "0 0 0 background\n0 0 142 car\n9 9 9 ignore\n220 20 60 person\n128 64 128 road\n"
# The list comes first. The last item is the class around the car.
WITH_LISTS = {
    "CVAT's Cityscapes": (
        {"label_colors.txt": CVAT_COLOURS, "gtFine/a/shot 1_gtFine_labelIds.png": mask(1, 4)},
        "road",
    ),
    "CVAT's instance ids": (
        {"label_colors.txt": CVAT_COLOURS, "gtFine/a/shot 1_gtFine_instanceIds.png": mask(1002, 4, np.uint16)},
        "road",
    ),
    "Cityscapes with a list of colours": (
        {"label_colors.txt": "128 64 128 road\n0 0 142 car", "shot 1_gtFine_labelIds.png": mask(26, 7)},
        "road",
    ),
    "CVAT's two backgrounds": (
        {
            "labelmap.txt": "Background:9,9,1::\ncar:1,2,3::\nbackground:0,0,0::\n",
            "SegmentationClass/shot 1.png": mask((1, 2, 3), (9, 9, 1)),
        },
        "Background",
    ),
    "CVAT's line numbers": (
        {
            "labelmap.txt": "void:0,0,0::\nroad:9,9,1::\ncar:1,2,3::\nbus:4,4,0::",
            "SegmentationClass/shot 1.png": mask(2, 1),
        },
        "road",
    ),
    "YOLO's mapping": (
        {
            "city.yaml": "masks_dir: truth\nnames: [road, car, sky, bus]\nlabel_mapping: {2: ignore_label, 3: 1}",
            "truth/val/shot 1.png": mask(3, 2),
            "images/val/shot 1.png": FRAMES[1],
        },
        "void",
    ),
    "YOLO's one class": ({"data.yaml": "names: [car]", "masks/train/shot 1.png": mask(1, 0)}, "void"),
    "ADE20K": (
        {
            "objectInfo150.txt": "Idx\tRatio\tName\n1\t0.5\twall, side\n2\t0.1\tcar\n",
            "annotations/training/shot 1.png": mask(2, 0),
            "images/training/shot 1.jpg": FRAMES[1],
        },
        "void",
    ),
    "RUGD": (
        {
            "RUGD_annotation-colormap.txt": "0 void 0 0 0\n1 road 108 64 20\n2 car 255 255 0\n",
            "shot/shot 1.png": mask((255, 255, 0), (108, 64, 20)),
            "creek/creek_00001.png": mask((0, 0, 0), (108, 64, 20)),
        },
        "road",
    ),
    "Roboflow": (
        {
            "valid/_classes.csv": "Pixel Value, Class\n0, background\n1, car\n",
            f"valid/{ROBOFLOW}_mask.png": mask(1, 0),
            f"valid/{ROBOFLOW}.jpg": FRAMES[1],
        },
        "background",
    ),
    "LabelMe's VOC": (
        {
            "class_names.txt": "_background_\nbus\ncar",
            "SegmentationClassPNG/shot 1.png": with_voc_palette(mask(2, 0)),
            "SegmentationClassVisualization/shot 1.jpg": FRAMES[1],
            "SegmentationObjectPNG/shot 1.png": with_voc_palette(mask(1, 0)),
        },
        "_background_",
    ),
    "LabelMe": (
        {"labels.txt": "__ignore__\n_background_\nbus\ncar", "shot 1.json": labelme("polygon", INNER_CORNERS)},
        "_background_",
    ),
    **{
        f"X-AnyLabeling's {kind}": ({"classes.txt": "bus\ncar", "shot 1.json": labelme(kind, INNER_CORNERS)}, "void")
        for kind in ("rotation", "quadrilateral", "rectangle")
    },
    "X-AnyLabeling's greys": (
        {
            "mask_grayscale_map.json": {"type": "grayscale", "colors": {"bus": 50, "van": 50, "car": 255}},
            "shot 1.png": mask(255, 0),
        },
        "void",
    ),
    "a list that counts void's line": ({"classes.txt": "unlabeled\nroad\ncar", "shot 1.png": mask(2, 1)}, "road"),
}


@pytest.mark.parametrize("layout", WITH_LISTS)
def test_a_list_means_the_same_beside_the_files_and_on_its_own(tmp_path, source, layout):
    files, around = WITH_LISTS[layout]
    keys = write(tmp_path / "keys", files)
    listed = read_classes(keys / next(iter(files)))
    assert_reads(read_keyframes(keys, source), road=around)
    assert_reads(read_keyframes(keys, source, listed, add_unknown=False), road=around)
    if layout != "YOLO's mapping":  # that list also says where the masks are
        (keys / next(iter(files))).unlink()
        given = keys / "shot" if layout == "RUGD" else keys
        assert_reads(read_keyframes(given, source, listed, add_unknown=False), road=around)


def test_a_given_list_keeps_yolos_mapping(tmp_path, source):
    write(tmp_path, {"a.yaml": "names: [road, car, sky, bus]\nlabel_mapping: {2: 0, 3: 1}", "k/shot 1.png": mask(3, 2)})
    assert_reads(read_keyframes(tmp_path / "k", source, read_classes(tmp_path / "a.yaml"), add_unknown=False))


def test_a_grey_level_of_two_classes_is_refused(tmp_path, source):
    keys = write(tmp_path / "keys", WITH_LISTS["X-AnyLabeling's greys"][0] | {"shot 1.png": mask(50, 0)})
    with pytest.raises(LabelPropError, match="the value 50, which 'bus' and 'van' share"):
        read_keyframes(keys, source)


@pytest.mark.parametrize("name", [f"{ROBOFLOW}.jpg", "images/0fa3b2c1-shot_1.jpg"], ids=["Roboflow", "Label Studio"])
def test_coco_from_tools_that_rename_the_pictures(tmp_path, source, name):
    categories = [{"id": 0, "name": "car", "supercategory": "none"}, {"id": 1, "name": "car", "supercategory": "car"}]
    shapes = [
        {"image_id": 0, "category_id": 1, "segmentation": each} for each in ([[*map(int, np.ravel(CORNERS))]], [[]])
    ]
    images = [{"id": 0, "file_name": name, "height": SIZE[0], "width": SIZE[1]}]
    files = {"train/_annotations.coco.json": {"categories": categories, "images": images, "annotations": shapes}}
    assert_reads(read_keyframes(write(tmp_path / "keys", files), source), road="void")


def brush(covered):
    """Label Studio's packing of an RGBA picture: here one run a row where that will do, and else its values."""
    bits = f"{4 * covered.size:032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"
    for row in (covered * 255).repeat(4, 1):
        same = not np.ptp(row)
        bits += f"{same:b}11{len(row) - 1:016b}" + "".join(f"{value:08b}" for value in row[: 1 if same else None])
    return list(np.packbits([*map(int, bits)]).tobytes())


PERCENT = 100 / np.array(SIZE[::-1])
REGIONS = {
    "brush": {"format": "rle", "rle": brush(CAR), "brushlabels": ["car"]},
    "polygon": {"points": (CORNERS * PERCENT).tolist(), "polygonlabels": ["car"]},
    "turned rectangle": dict(zip("xy", (30, 10) * PERCENT, strict=True))
    | dict(zip(("width", "height"), (10, 25) * PERCENT, strict=True), rotation=90, rectanglelabels=["car"]),
}


@pytest.mark.parametrize("kind", REGIONS)
@pytest.mark.parametrize("short", [False, True], ids=["JSON", "JSON-MIN"])
def test_label_studio(tmp_path, source, kind, short):
    size, data = (
        {"original_height": SIZE[0], "original_width": SIZE[1]},
        {"image": "/data/upload/3/0fa3b2c1-shot%201.png"},
    )
    done = [{"result": [size | {"id": "a", "value": REGIONS[kind]}]}, {"was_cancelled": True, "result": []}]
    task = data | {"tag": [size | REGIONS[kind]]} if short else {"data": data, "annotations": done}
    files = {"project.json": [task, {"data": {"image": "shot 2.png"}, "annotations": []}]}
    assert_reads(read_keyframes(write(tmp_path / "keys", files), source), road="void")


def test_label_studios_png_layers_name_no_frame(tmp_path, source):
    with pytest.raises(LabelPropError, match="Export the project as JSON"):
        read_keyframes(write(tmp_path / "k", {"task-1-annotation-1-by-1-tag-car-0.png": mask(255, 0)}), source)


CVAT_SHAPES = {
    "polygon": 'polygon points="5,10;30.0,10;30,20;5,20"',
    "box": 'box xtl="5" ytl="10" xbr="30" ybr="20"',
    "turned box": 'box xtl="12.5" ytl="2.5" xbr="22.5" ybr="27.5" rotation="90"',
    "mask": 'mask left="5" top="9" width="25" height="11" rle="25, 250"',
}


def cvat_xml(body):
    labels = "<label><name>road</name><color>#804080</color></label><label><name>car</name></label>"
    return f"<?xml version='1.0'?><annotations><meta><job><labels>{labels}</labels></job></meta>{body}</annotations>"


@pytest.mark.parametrize("kind", CVAT_SHAPES)
def test_cvat_xml_for_images(tmp_path, source, kind):
    shapes = f'<{CVAT_SHAPES[kind]} label="car" z_order="2"/><box label="road" xtl="0" ytl="0" xbr="51" ybr="37"/>'
    body = f'<image name="a/shot 1.png" width="51" height="37">{shapes}<polyline label="car" points="0,0;9,9"/></image>'
    files = {"annotations.xml": cvat_xml(f'{body}<image name="shot 2.png"/>'), "shot 0.png": FRAMES[0][..., 0]}
    masks = read_keyframes(write(tmp_path / "keys", files), source)
    assert_reads(masks)
    assert (masks.classes[0].name, masks.classes[0].colour) == ("road", (128, 64, 128))


def test_cvat_xml_for_video_gives_the_frames_that_were_drawn_on(tmp_path, source):
    states = ['frame="1" keyframe="1" outside="0"', 'frame="2" keyframe="0" outside="0"', 'frame="3" outside="1"']
    shapes = "".join(f"<{CVAT_SHAPES['polygon']} {state}/>" for state in states)
    keys = write(tmp_path / "keys", {"annotations.xml": cvat_xml(f'<track label="car">{shapes}</track>')})
    for each in (source, ArraySource(FRAMES)):
        assert_reads(read_keyframes(keys / "annotations.xml", each), road="void")


def test_a_cvat_ellipse_has_its_area(tmp_path, source):
    body = '<image name="shot 1"><ellipse label="car" cx="25" cy="18" rx="15" ry="8" rotation="30"/></image>'
    covered = names_of(read_keyframes(write(tmp_path / "keys", {"a.xml": cvat_xml(body)}), source)) == "car"
    assert covered.sum() == pytest.approx(np.pi * 15 * 8, rel=0.03)
    assert (covered[24, 36], covered[11, 36]) == (True, False)


@pytest.mark.parametrize(
    "body",
    [
        "<image",
        '<image name="shot 1"><mask label="car" left="0" top="0" width="2" height="2" rle="1, 1"/></image>',
        '<image name="shot 1"><mask label="car" left="0" top="0" width="9999" height="9999" rle="99980001"/></image>',
        '<image name="shot 1"><polygon label="car" points="0,0;1e9,0;5,5"/></image>',
        '<image name="shot 1" width="9" height="9"><polygon label="car" points="0,0;9,0;5,5"/></image>',
        '<image name="shot 1"><box label="car"/></image>',
    ],
)
def test_malformed_cvat_xml_is_refused_by_name(tmp_path, source, body):
    with pytest.raises(LabelPropError, match=r"a\.xml"):
        read_keyframes(write(tmp_path / "keys", {"a.xml": cvat_xml(body)}), source)


def test_pictures_beside_unknown_annotations_are_no_masks(tmp_path, source):
    files = {"images/shot 1.png": FRAMES[1][..., 0], "labels/shot 1.txt": "0 0.5 0.5 0.1 0.1"}
    with pytest.raises(LabelPropError, match="holds no masks"):
        read_keyframes(write(tmp_path / "keys", files), source)
