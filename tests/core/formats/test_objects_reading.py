"""Objects in files as other tools write them."""

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as rle

from labelprop_core import UNTOUCHED, VOID, LabelClass, LabelPropError, open_source
from labelprop_core.formats import read_classes, read_keyframes, read_strokes
from labelprop_core.formats.palettes import voc_palette
from labelprop_core.media import ArraySource
from tests.labelled import THINGS
from tests.videos import numbered_frames, write_images

SIZE = (32, 48)
VIDEO = ArraySource(list(numbered_frames(4, SIZE)))
MIDDLES = 16, [6, 18, 30, 42]


def stripes(*values, dtype=np.uint16):
    """Four upright stripes, each 12 pixels wide."""
    return np.array([values], dtype).repeat(SIZE[0], 0).repeat(12, 1)


def corners(stripe):
    return [[12 * stripe + 1, 1], [12 * stripe + 11, 1], [12 * stripe + 11, 30], [12 * stripe + 1, 30]]


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        Image.fromarray(content).save(path)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def seen(masks, index=0):
    """Each stripe's class and number."""
    names = {each.id: each.name for each in masks.classes} | {VOID: "void", UNTOUCHED: "untouched"}
    numbers = masks.objects[index][MIDDLES].tolist() if index in masks.objects else [0] * 4
    return [
        f"{names[label]} {number}".removesuffix(" 0")
        for label, number in zip(masks[index][MIDDLES], numbers, strict=True)
    ]


def save_pair(folder, index, labels, objects, dtype=np.uint16):
    save(folder / f"labels/{index}.png", stripes(*labels, dtype=np.uint8))
    save(folder / f"instances/{index}.png", stripes(*objects, dtype=dtype))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_instances_beside_labels(tmp_path, dtype):
    save_pair(tmp_path, 0, (0, 3, 3, 255), (0, 255, 0, 9), dtype)
    save(tmp_path / "labels/2.png", stripes(0, 0, 0, 0, dtype=np.uint8))
    masks = read_keyframes(tmp_path, VIDEO)
    assert seen(masks) == ["class 0", "class 3 255", "class 3", "void"]
    assert (list(masks.objects), [each.has_objects for each in masks.classes]) == ([0], [False, True])
    assert seen(read_strokes(tmp_path, VIDEO, THINGS)) == ["road", "car 255", "car", "untouched"]


def test_empty_instances_are_no_objects(tmp_path):
    save_pair(tmp_path, 0, (0, 3, 3, 7), (0, 0, 0, 0))
    assert not read_keyframes(tmp_path, VIDEO, THINGS).objects


def test_a_number_is_dropped_where_a_class_without_objects_was_painted_over_it(tmp_path):
    save_pair(tmp_path, 0, (0, 0, 3, 7), (5, 5, 5, 6))
    assert seen(read_keyframes(tmp_path, VIDEO, THINGS)) == ["road", "road", "car 5", "person 6"]
    with pytest.raises(LabelPropError, match=r"the number 5 to both 'class 0' \(768 px\) and 'class 3' \(384 px\)"):
        read_keyframes(tmp_path, VIDEO)


def test_a_number_that_changes_class_is_no_track(tmp_path):
    save_pair(tmp_path, 0, (0, 3, 3, 7), (0, 1, 2, 3))
    save_pair(tmp_path, 3, (0, 3, 3, 7), (0, 3, 2, 1))
    masks = read_keyframes(tmp_path, VIDEO, THINGS)
    assert not masks.objects_are_linked
    assert "Object 1 is 'car' in" in masks.object_conflict


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("0.png", np.ones((8, 8), np.uint16), "is 8x8"),
        ("0.png", np.full((*SIZE, 3), (1, 2, 3), np.uint8), "holds no object numbers"),
        ("first.png", stripes(1, 1, 1, 1), "has no mask of its name"),
    ],
)
def test_bad_instances_are_refused(tmp_path, name, content, said):
    save(tmp_path / "labels/0.png", stripes(0, 3, 3, 7))
    save(tmp_path / "instances" / name, content)
    with pytest.raises(LabelPropError, match=said):
        read_keyframes(tmp_path, VIDEO)


@pytest.mark.parametrize("given", ["", "default", "default/instances"])
def test_cvats_mots_export(tmp_path, given):
    save(tmp_path / "default/instances/frame_000002.png", stripes(0, 2003, 1000, 10000))
    save(tmp_path / "default/instances/labels.txt", "dog\r\nsheep\r\n")
    save(tmp_path / "default/images/frame_000002.jpg", VIDEO[2])
    assert seen(read_keyframes(tmp_path / given, VIDEO), 2) == ["background", "sheep 3", "dog 1", "void"]


@pytest.mark.parametrize("given", ["", "instances/0007"])
def test_kitti_mots_numbers_each_class_alone(tmp_path, given):
    for frame in (0, 3):
        save(tmp_path / f"instances/0007/00000{frame}.png", stripes(0, 1001, 2001, 1002))
    masks = read_keyframes(tmp_path / given, VIDEO)
    assert seen(masks) == seen(masks, 3) == ["background", "car 1", "pedestrian 3", "car 2"]
    preset = read_classes("cityscapes19")
    assert seen(read_keyframes(tmp_path, VIDEO, preset, add_unknown=False)) == ["void", "car 1", "person 3", "car 2"]
    assert seen(read_strokes(tmp_path, VIDEO))[0] == "untouched"


def test_the_sequence_named_like_the_source_is_read(tmp_path):
    for sequence in (1, 2):
        save(tmp_path / f"mots/instances/000{sequence}/000011.png", stripes(0, 0, 0, 1000 + sequence))
    source = open_source(write_images(tmp_path / "0002", {"10": VIDEO[0], "11": VIDEO[1]}))
    assert seen(read_keyframes(tmp_path / "mots", source), 1)[3] == "car 2"
    with pytest.raises(LabelPropError, match="several sequences"):
        read_keyframes(tmp_path / "mots", VIDEO)


def test_wide_class_ids_are_not_mots(tmp_path):
    save(tmp_path / "00000.png", stripes(0, 1001, 2003, 2003))
    assert seen(read_keyframes(tmp_path, VIDEO))[1:3] == ["class 1001", "class 2003"]


def mots_line(frame, number, class_value, stripe):
    runs = rle.encode(np.asfortranarray(stripes(*np.eye(4)[stripe], dtype=np.uint8)))["counts"].decode()
    return f"{frame} {number} {class_value} 32 48 {runs}"


@pytest.mark.parametrize(("name", "index"), [("0001.txt", 2), ("MOTS20-02/gt/gt.txt", 1)])
@pytest.mark.parametrize("start", ["", "\ufeff\n", "frame id class height width rle\n"])
def test_mots_text(tmp_path, name, index, start):
    lines = [mots_line(2, 1004, 1, 1), "", mots_line(2, 1207, 2, 2).replace(" ", "\t"), mots_line(2, 10000, 10, 3)]
    masks = read_keyframes(save(tmp_path / name, start + " \r\n".join(lines)), VIDEO)
    assert list(masks) == [index]
    assert seen(masks, index) == ["background", "car 4", "pedestrian 1207", "void"]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("0 1005 1 32", "line 2 does not have the form"),
        (mots_line(0, 1005, 1, 2)[:-3], "not valid MOTS text"),
        (mots_line(0, 4005, 4, 2), "the class 4, which labels.txt must name"),
        (mots_line(9, 1005, 1, 2), "matches no frame"),
    ],
)
def test_bad_mots_text(tmp_path, line, said):
    with pytest.raises(LabelPropError, match=said):
        read_keyframes(save(tmp_path / "0001.txt", f"{mots_line(0, 1004, 1, 1)}\n{line}"), VIDEO)


def test_kitti_step(tmp_path):
    mask = stripes((0, 0, 0), (13, 1, 2), (11, 0, 0), (255, 0, 0), dtype=np.uint8)
    folder = save(tmp_path / "panoptic_maps/val/0002/000000.png", mask).parent
    for given, classes in ((tmp_path, None), (folder, read_classes("cityscapes"))):
        assert seen(read_keyframes(given, VIDEO, classes)) == ["road", "car 258", "person", "void"]
    save(folder / "000000.png", stripes((0, 0, 0), (4, 0, 2), (3, 0, 0), (6, 0, 0), dtype=np.uint8))
    listed = read_classes(save(tmp_path / "mot.txt", "sidewalk\nbuilding\nvegetation\nsky\nperson\nrider\nbicycle"))
    assert seen(read_keyframes(folder, VIDEO, listed)) == ["sidewalk", "person 2", "sky", "bicycle"]


def test_cityscapes_instances(tmp_path):
    save(tmp_path / "a_000000_000000_gtFine_instanceIds.png", stripes(7, 26000, 26001, 24))
    assert seen(read_keyframes(tmp_path, VIDEO)) == ["road", "car 1", "car 2", "person"]
    save(tmp_path / "a_000000_000000_gtFine_labelIds.png", stripes(7, 26, 26, 24, dtype=np.uint8))
    assert seen(read_keyframes(tmp_path, VIDEO)) == ["road", "car 1", "car 2", "person"]


def coco(*annotations):
    """Each annotation is its frame, its stripe, its category and further fields."""
    return {
        "images": [{"id": i, "file_name": f"{i}.jpg", "height": 32, "width": 48} for i in range(4)],
        "categories": [{"id": 1, "name": "car"}, {"id": 2, "name": "road"}],
        "annotations": [
            {"image_id": frame, "category_id": category, "segmentation": [np.ravel(corners(stripe)).tolist()]} | more
            for frame, stripe, category, more in annotations
        ],
    }


def test_coco_instances(tmp_path):
    content = coco((0, 0, 1, {}), (0, 1, 1, {}), (0, 2, 1, {"iscrowd": 1}), (0, 3, 2, {}), (1, 0, 1, {}))
    masks = read_keyframes(save(tmp_path / "a.json", content), VIDEO, read_classes("cityscapes19"))
    assert (seen(masks), seen(masks, 1)[0]) == (["car 1", "car 2", "car", "road"], "car 3")
    assert not masks.objects_are_linked


def test_coco_with_one_mask_a_class_has_no_objects(tmp_path):
    file = save(tmp_path / "a.json", coco((0, 0, 1, {}), (0, 3, 2, {}), (1, 0, 1, {})))
    assert not read_keyframes(file, VIDEO, read_classes("cityscapes19")).objects


def test_a_list_can_say_that_cocos_shapes_are_no_objects(tmp_path):
    listed = read_classes(save(tmp_path / "list.csv", "name,has_objects\ncar,no\nroad,no"))
    assert not read_keyframes(save(tmp_path / "a.json", coco((0, 0, 1, {}), (0, 1, 1, {}))), VIDEO, listed).objects


@pytest.mark.parametrize("field", [lambda n: {"attributes": {"track_id": n}}, lambda n: {"instance_id": str(n)}])
def test_coco_tracks(tmp_path, field):
    content = coco((0, 0, 1, field(0)), (0, 1, 1, field(1)), (1, 0, 1, field(1)), (1, 1, 1, field(0)))
    masks = read_keyframes(save(tmp_path / "a.json", content), VIDEO)
    assert (seen(masks)[:2], seen(masks, 1)[:2], masks.objects_are_linked) == (
        ["car 2", "car 1"],
        ["car 1", "car 2"],
        True,
    )


def test_coco_panoptic(tmp_path):
    content = coco()
    content["categories"] = [{"id": 1, "name": "car", "isthing": 1}, {"id": 2, "name": "road", "isthing": 0}]
    segments = [
        {"id": 0x030201, "category_id": 1},
        {"id": 5, "category_id": 2},
        {"id": 6, "category_id": 1, "iscrowd": 1},
    ]
    content["annotations"] = [{"image_id": 0, "file_name": "x.png", "segments_info": segments}]
    save(tmp_path / "panoptic_val.json", content)
    with pytest.raises(LabelPropError, match=r"x\.png, which is not in the folder panoptic_val"):
        read_keyframes(tmp_path, VIDEO)
    save(tmp_path / "panoptic_val/x.png", stripes((1, 2, 3), (5, 0, 0), (6, 0, 0), (0, 0, 0), dtype=np.uint8))
    assert seen(read_keyframes(tmp_path, VIDEO)) == ["car 1", "road", "car", "void"]
    save(tmp_path / "panoptic_val/x.png", stripes((1, 2, 3), (5, 0, 0), (6, 0, 0), (9, 0, 0), dtype=np.uint8))
    with pytest.raises(LabelPropError, match="ids that are not listed: 9"):
        read_keyframes(tmp_path, VIDEO)


def test_youtube_vis(tmp_path):
    runs = {"size": SIZE, "counts": [32 * 12, 32 * 12, 32 * 24]}
    tracks = {8: [None, runs, None], 9: [None, [np.ravel(corners(3)).tolist()], runs]}
    content = {
        "videos": [{"id": 4, "width": 48, "height": 32, "file_names": [f"v/0000{i}.jpg" for i in (0, 1, 3)]}],
        "categories": [{"id": 1, "name": "fox"}],
        "annotations": [{"id": i, "video_id": 4, "category_id": 1, "segmentations": tracks[i]} for i in tracks],
    }
    masks = read_keyframes(save(tmp_path / "train.json", content), VIDEO, [LabelClass(0, "Background", (1, 1, 1))])
    assert (list(masks), seen(masks, 3)[1]) == ([1, 3], "fox 9")
    assert seen(masks, 1) == ["Background", "fox 8", "Background", "fox 9"]


def test_davis_values_are_objects_where_their_classes_are_known(tmp_path):
    image = Image.fromarray(stripes(0, 1, 2, 255, dtype=np.uint8))
    image.putpalette(voc_palette()[:, :3].tobytes())
    (folder := tmp_path / "set/Annotations/480p/dogs").mkdir(parents=True)
    image.save(folder / "00000.png")
    assert not read_keyframes(tmp_path / "set", VIDEO).objects
    listed = read_classes(save(tmp_path / "list.csv", "name,has objects\nbackground,\ndog,Yes"))
    for given in (tmp_path / "set", folder):
        assert seen(read_keyframes(given, VIDEO, listed)) == ["background", "dog 1", "dog 2", "void"]
    save(
        tmp_path / "set/meta.json", {"videos": {"dogs": {"objects": {1: {"category": "dog"}, 2: {"category": "cat"}}}}}
    )
    assert seen(read_keyframes(tmp_path / "set", VIDEO)) == ["background", "dog 1", "cat 2", "void"]


def polygon(stripe, **fields):
    attributes = " ".join(f'{key}="{value}"' for key, value in fields.items())
    return f'<polygon points="{";".join(f"{x},{y}" for x, y in corners(stripe))}" {attributes}/>'


def test_cvat_tracks(tmp_path):
    tracks = "".join(
        f'<track id="{number}" label="car">{polygon(number, frame=0)}{polygon(number + 2, frame=3)}</track>'
        for number in (0, 1)
    )
    masks = read_keyframes(save(tmp_path / "a.xml", f"<annotations>{tracks}</annotations>"), VIDEO)
    assert seen(masks)[:2] == seen(masks, 3)[2:] == ["car 2", "car 1"]
    assert masks.objects_are_linked


def test_cvat_groups_join_shapes_on_one_frame(tmp_path):
    def image(frame, **group):
        shapes = [polygon(0, label="car", **group), polygon(2, label="car", **group), polygon(3, label="road")]
        return f'<image name="{frame}.png">{"".join(shapes)}</image>'

    masks = read_keyframes(
        save(tmp_path / "a.xml", f"<annotations>{image(0, group_id=4)}{image(1, group_id=5)}</annotations>"), VIDEO
    )
    assert (seen(masks), masks.objects_are_linked) == (["car 1", "void", "car 1", "road"], False)
    assert not read_keyframes(save(tmp_path / "a.xml", f"<annotations>{image(0)}</annotations>"), VIDEO).objects


@pytest.mark.parametrize(("second", "linked", "cars"), [(9, True, (4, 9)), (None, False, (1, 2))])
def test_labelme_groups(tmp_path, second, linked, cars):
    groups = [("car", 4), ("car", second), ("car", 4), ("road", None)]
    shapes = [{"label": name, "group_id": group, "points": corners(at)} for at, (name, group) in enumerate(groups)]
    for frame in (0, 2):
        save(tmp_path / f"{frame}.json", {"shapes": shapes})
    masks = read_keyframes(tmp_path, VIDEO)
    assert seen(masks) == [f"car {cars[0]}", f"car {cars[1]}", f"car {cars[0]}", "road"]
    assert masks.objects_are_linked == linked


def yolo_line(value, stripe, *more):
    return " ".join(map(str, [value, *(np.array(corners(stripe)) / SIZE[::-1]).ravel(), *more]))


@pytest.mark.parametrize(("more", "cars"), [(((), ()), (1, 2)), (((0.9,), (0.8,)), (1, 2)), (((7,), (0.8, 5)), (7, 5))])
def test_yolo_polygons(tmp_path, more, cars):
    save(tmp_path / "data.yaml", "names: [car]")
    save(
        tmp_path / "train/labels/0_jpg.rf.1a2b.txt",
        f"\ufeff{yolo_line(0, 1, *more[0])}\r\n\r\n{yolo_line(0, 3, *more[1])}",
    )
    save(tmp_path / "train/labels/2.txt", "")
    save(tmp_path / "train/images/2.png", VIDEO[2])
    masks = read_keyframes(tmp_path, VIDEO)
    assert (seen(masks), seen(masks, 2)) == (["void", f"car {cars[0]}", "void", f"car {cars[1]}"], ["void"] * 4)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("0 0.5 0.5 0.2 0.2", "line 2 is no polygon"),
        ("0 1 1 20 1 20 20.5", "from 0 to 1"),
        (yolo_line(3, 0), "no name"),
    ],
)
def test_bad_yolo_polygons(tmp_path, line, said):
    save(tmp_path / "data.yaml", "names: [car]")
    save(tmp_path / "labels/0.txt", f"{yolo_line(0, 1)}\n{line}")
    with pytest.raises(LabelPropError, match=said):
        read_keyframes(tmp_path, VIDEO)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Name;Has objects\nroad;\ncar;YES\nsky;no"),
        ("a.csv", "name,isthing\nroad,0.0\ncar,1\nsky,FALSE"),
        ("a.json", '[{"name": "road"}, {"name": "car", "has_objects": true}, {"name": "sky", "isthing": 0}]'),
    ],
)
def test_class_lists_say_which_classes_have_objects(tmp_path, name, text):
    assert [each.has_objects for each in read_classes(save(tmp_path / name, text))] == [False, True, False]


def test_a_list_that_says_neither_is_refused(tmp_path):
    with pytest.raises(LabelPropError, match="line 2: 'some' is neither yes nor no"):
        read_classes(save(tmp_path / "a.csv", "name,has_objects\ncar,some"))


def test_presets_know_their_things():
    assert [each.id for each in read_classes("cityscapes") if each.has_objects] == list(range(24, 34))
    assert [each.id for each in read_classes("cityscapes19") if each.has_objects] == list(range(11, 19))
    assert [each.name for each in read_classes("nyu40") if not each.has_objects] == ["wall", "floor", "ceiling"]
