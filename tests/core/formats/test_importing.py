import base64
import json
import zipfile
from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image

from labelprop_core import UNTOUCHED, VOID, LabelClass, LabelPropError, open_source
from labelprop_core.formats import bundle, importing, read_classes, read_keyframes, read_strokes
from labelprop_core.labels.classes import colour_table
from labelprop_core.media import ArraySource
from tests.labelled import CLASSES, SIZE, awkward_labels
from tests.videos import numbered_frames, write_images

VIDEO = ArraySource(list(numbered_frames(12, SIZE)))
LABELS = awkward_labels(0)
GREY = np.minimum(LABELS, 255).astype(np.uint8)
COLOURS = colour_table(CLASSES)[LABELS]
OPAQUE = np.full(SIZE, 255, np.uint8)


def read(folder, masks, classes=None, reader=read_keyframes, source=VIDEO):
    folder.mkdir(exist_ok=True)
    for name, mask in masks.items():
        (mask if isinstance(mask, Image.Image) else Image.fromarray(mask)).save(folder / name)
    with reader(folder, source, classes, add_unknown=not classes) as found:
        return dict(found), found.classes


def palette_image(indices):
    image = Image.fromarray(indices)
    image.putpalette(bytes(range(256))[::-1] * 3)
    return image


LAYOUTS = {
    "palette": palette_image(GREY),
    "grey": GREY,
    "16-bit": LABELS,
    "grey as RGB": np.dstack([GREY] * 3),
    "grey with alpha": np.dstack([GREY, OPAQUE]),
    "RGB": COLOURS,
    "RGBA": np.dstack([COLOURS, OPAQUE * (LABELS != VOID)]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_labels(tmp_path, layout):
    for classes in [CLASSES] if layout.startswith("RGB") else [CLASSES, None]:
        masks, found = read(tmp_path, {"00003.png": LAYOUTS[layout]}, classes)
        assert np.array_equal(masks[3], LABELS)
        assert [label_class.id for label_class in found] == [0, 3, 7, 254]


@pytest.mark.parametrize("mask", [GREY == 3, OPAQUE * (GREY == 3), np.dstack([OPAQUE * (GREY == 3)] * 3)])
def test_0_and_255_alone_are_background_and_one_object(tmp_path, mask):
    masks, classes = read(tmp_path, {"0.png": mask, "1.png": np.zeros_like(mask)})
    assert np.array_equal(masks[0], GREY == 3)
    assert [label_class.name for label_class in classes] == ["background", "object"]
    cat = [LabelClass(0, "Background", (0, 0, 9)), LabelClass(8, "cat", (9, 0, 0))]
    assert np.array_equal(read(tmp_path, {}, cat)[0][0], 8 * (GREY == 3))


def test_255_is_void_as_soon_as_any_mask_has_a_third_value(tmp_path):
    assert np.array_equal(read(tmp_path, {"0.png": OPAQUE * (GREY == 3), "1.png": GREY})[0][0] == VOID, GREY == 3)


def test_names_match_with_any_padding_or_a_suffix(tmp_path):
    names = ["1.png", "0000002.PNG", "003_L.png", "frame_000004.png", "00005_gtFine_labelIds.png"]
    (tmp_path / "._1.png").write_bytes(b"left by a Mac")
    masks, _ = read(tmp_path, dict.fromkeys(names, GREY % 5))
    assert list(masks) == [1, 2, 3, 4, 5]
    assert all(np.array_equal(mask, GREY % 5) for mask in masks.values())


def test_a_folders_frames_match_by_stem_and_never_by_number(tmp_path):
    stems = ["5", "6_L", "bonn_000001_000019_leftImg8bit"]
    source = open_source(write_images(tmp_path / "frames", dict(zip(stems, VIDEO, strict=False))))
    names = ["5_L.png", "6_L.png", "bonn_000001_000019.png"]
    assert list(read(tmp_path / "masks", dict.fromkeys(names, GREY), source=source)[0]) == [0, 1, 2]
    with pytest.raises(LabelPropError, match=r"1\.png matches no frame"):
        read(tmp_path / "masks", {"1.png": GREY}, source=source)


@pytest.mark.parametrize(
    ("masks", "classes", "message"),
    [
        ({}, None, "holds no masks"),
        ({"12.png": GREY}, None, r"12\.png matches no frame"),
        ({"1.png": GREY, "01.png": GREY}, None, r"01\.png and .*1\.png are both"),
        ({"1.png": GREY.T}, None, r"1\.png is 37x51, but the frames are 51x37"),
        ({"1.png": GREY}, CLASSES[:3], r"1\.png holds 1 unknown value in 33 pixels: 254"),
        ({"1.png": COLOURS}, CLASSES[:3], r"1\.png holds 1 unknown colour in 33 pixels: \(153, 153, 153\)"),
        ({"1.png": COLOURS}, None, "need a class list"),
        ({"1.png": COLOURS}, [*CLASSES, LabelClass(9, "post", CLASSES[3].colour)], "'=pole' and 'post' share"),
        ({"1.png": cv2.blur(COLOURS, (2, 2))}, CLASSES, r"1\.png holds \d+ unknown colours"),
        ({"1.jpg": COLOURS}, CLASSES, r"1\.jpg holds .* unknown colours.*JPEG"),
        ({"1.jpg": GREY * 30}, None, "JPEG"),
        ({"1.jpg": GREY % 2 * 3}, None, "JPEG"),
        ({"1.png": np.dstack([COLOURS, cv2.blur(OPAQUE * (GREY != 0), (3, 3))])}, CLASSES, "partly transparent"),
        ({"1.png": cv2.circle(OPAQUE * 0 + 9, (25, 18), 12, 200, -1, cv2.LINE_AA)}, None, "soft edges, with .* values"),
        ({"1.png": np.arange(GREY.size, dtype=np.uint16).reshape(SIZE)}, None, "the limit is 1,000"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, masks, classes, message):
    with pytest.raises(LabelPropError, match=message):
        read(tmp_path, masks, classes)


def test_16_bit_channels_are_not_narrowed_silently(tmp_path):
    (tmp_path / "0.png").write_bytes(cv2.imencode(".png", np.dstack([LABELS] * 3))[1])
    with pytest.raises(LabelPropError, match="16-bit channels"):
        read_keyframes(tmp_path, VIDEO)


def test_many_tiny_classes_are_not_taken_for_soft_edges(tmp_path):
    labels = np.zeros(SIZE, np.uint16)
    labels.flat[:300] = range(300)
    assert np.array_equal(read(tmp_path, {"0.png": labels})[0][0], labels)


def test_a_lists_void_value_and_colour_are_void(tmp_path):
    camvid = read_classes("camvid11")
    masks, _ = read(tmp_path, {"0.png": np.where(GREY == 3, 3, 11).astype(np.uint8)}, camvid)
    assert np.array_equal(masks[0], np.where(GREY == 3, 3, VOID))


@pytest.mark.parametrize("classes", [None, CLASSES], ids=["no list", "list"])
def test_strokes_paint_void_only_with_an_alpha_channel(tmp_path, classes):
    touched = np.indices(SIZE)[0] > 15
    see_through = palette_image(np.where(touched, GREY, 100).astype(np.uint8))
    see_through.info["transparency"] = 100
    files = {"1.png": GREY, "2.png": LABELS, "3.png": np.dstack([GREY, OPAQUE * touched]), "4.png": see_through}
    files["5.png"] = np.dstack([GREY, GREY, GREY, OPAQUE * touched])
    strokes, _ = read(tmp_path, files, classes, read_strokes)
    assert all(np.array_equal(strokes[i], np.where(LABELS == VOID, UNTOUCHED, LABELS)) for i in (1, 2))
    assert all(np.array_equal(strokes[i], np.where(touched, LABELS, UNTOUCHED)) for i in (3, 4, 5))


def test_strokes_of_class_0_alone_are_not_binary(tmp_path):
    strokes, _ = read(tmp_path, {"1.png": OPAQUE * (GREY != 3)}, reader=read_strokes)
    assert np.array_equal(strokes[1], np.where(GREY == 3, 0, UNTOUCHED))


def test_strokes_need_no_keyframes_to_have_classes(tmp_path):
    strokes, classes = read(tmp_path, {"1.png": OPAQUE}, reader=read_strokes)
    assert (strokes[1] == UNTOUCHED).all()
    assert classes == []
    assert [c.id for c in read(tmp_path, {"1.png": OPAQUE * (GREY != 3)}, reader=read_strokes)[1]] == [0]
    assert [c.id for c in read(tmp_path, {"2.png": GREY}, reader=read_strokes)[1]] == [0, 3, 7, 254]


def test_named_classes_join_a_projects_list_without_taking_its_ids(tmp_path):
    (tmp_path / "labelmap.txt").write_text("sky:1,2,3::\nRoad:4,5,6::\n")
    Image.fromarray(np.where(GREY[..., None] == 3, [1, 2, 3], [4, 5, 6]).astype(np.uint8)).save(tmp_path / "0.png")
    with read_keyframes(tmp_path, VIDEO, CLASSES) as masks:
        assert masks.classes == [*CLASSES, LabelClass(2, "sky", (1, 2, 3))]
        assert np.array_equal(masks[0], 2 * (GREY == 3))
    with pytest.raises(LabelPropError, match="'sky', which is not in the class list"):
        read_keyframes(tmp_path, VIDEO, CLASSES, add_unknown=False)


def test_masks_beyond_the_kept_bytes_are_read_when_wanted(tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "_KEPT_BYTES", 0)
    with read_keyframes(write_images(tmp_path, {0: GREY, 5: GREY}), VIDEO) as masks:
        assert np.array_equal(masks[5], LABELS)
        write_images(tmp_path, {5: GREY + 1})
        with pytest.raises(LabelPropError, match="changed while it was in use"):
            masks[5]


def png_bytes(mask):
    Image.fromarray(mask).save(buffer := BytesIO(), "PNG")
    return buffer.getvalue()


def test_labelme_shapes_cover_each_other_in_order(tmp_path):
    patch = base64.b64encode(png_bytes(np.eye(2, dtype=np.uint8))).decode()
    shapes = [
        {"label": "car", "points": [[20, 10], [2, 1]], "shape_type": "rectangle"},
        {"label": "bus", "points": [[0, 0], [4, 0], [4, 4], [0, 4]]},
        {"label": "__ignore__", "points": [[10, 5], [12, 5]], "shape_type": "circle"},
        {"label": "bus", "points": [[30, 20], [31, 21]], "shape_type": "mask", "mask": patch},
    ]
    (tmp_path / "00002.json").write_text(json.dumps({"shapes": shapes, "imageData": None}))
    spots = ([10, 11, 4, 5, 21, 20], [20, 20, 4, 10, 31, 31])
    masks, classes = read(tmp_path, {"00002.png": VIDEO[2]})
    assert [(c.id, c.name) for c in classes] == [(1, "bus"), (2, "car")]
    assert masks[2][spots].tolist() == [2, VOID, 1, VOID, 1, VOID]
    (tmp_path / "labels.txt").write_text("__ignore__\n_background_\ncar\nbus\n")
    assert read(tmp_path, {})[0][2][spots].tolist() == [1, 0, 2, VOID, 2, 0]


def test_another_json_file_hides_no_labelme_frames(tmp_path):
    frames = dict.fromkeys("ab", VIDEO[0])
    source = open_source(write_images(tmp_path / "frames", frames))
    for name in frames:
        shapes = [{"label": "car", "points": [[0, 0], [4, 4]], "shape_type": "rectangle"}]
        (tmp_path / f"{name}.json").write_text(json.dumps({"shapes": shapes}))
    (tmp_path / "annotations.json").write_text(json.dumps({"images": [], "annotations": []}))
    assert list(read_keyframes(tmp_path, source)) == [0, 1]


def coco_file(tmp_path, segmentation):
    images = [{"id": i, "file_name": f"frames\\{i:05}.jpg", "height": SIZE[0], "width": SIZE[1]} for i in (4, 5)]
    annotations = [{"image_id": 4, "category_id": 9, "segmentation": segmentation}]
    content = {"images": images, "annotations": annotations, "categories": [{"id": 9, "name": "car"}]}
    (tmp_path / "instances.json").write_text(json.dumps(content))
    return tmp_path / "instances.json"


@pytest.mark.parametrize(
    "segmentation",
    [[[1, 2, 3, 2, 3, 5, 1, 5]], {"size": SIZE, "counts": [39, 3, 34, 3, SIZE[0] * SIZE[1] - 79]}],
)
def test_coco_polygons_and_plain_runs(tmp_path, segmentation):
    expected = np.full(SIZE, VOID)
    expected[2:5, 1:3] = 9
    masks = read_keyframes(coco_file(tmp_path, segmentation), VIDEO)
    assert list(masks) == [4]
    assert np.array_equal(masks[4], expected)


@pytest.mark.parametrize(
    "segmentation",
    [[[0, 0, 1e9, 0, 5, 5]], {"size": SIZE, "counts": "52"}, {"size": [9, 9], "counts": [81]}, {"counts": []}, 7],
)
def test_malformed_coco_is_refused_by_name(tmp_path, segmentation):
    with pytest.raises(LabelPropError, match=r"instances\.json"):
        read_keyframes(coco_file(tmp_path, segmentation), VIDEO)


def test_an_archive_is_never_unpacked(tmp_path):
    (tmp_path / "in").mkdir()
    with zipfile.ZipFile(tmp_path / "in/masks.zip", "w") as archive:
        for name in ("00001.png", "../00002.png", "__MACOSX/._00001.png"):
            archive.writestr(name, png_bytes(GREY))
    with read_keyframes(tmp_path / "in/masks.zip", VIDEO) as masks:
        assert list(masks) == [1]
    assert [file.name for file in tmp_path.rglob("*.*")] == ["masks.zip"]


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_UNPACKED_BYTES", "MAX_DOCUMENT_BYTES"])
def test_limits_of_archives(tmp_path, monkeypatch, limit):
    with zipfile.ZipFile(tmp_path / "masks.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", " " * 99)
        archive.writestr("b.json", " " * 99)
    monkeypatch.setattr(bundle, limit, 1)
    with pytest.raises(LabelPropError, match=r"masks\.zip.* than"):
        read_keyframes(tmp_path / "masks.zip", VIDEO)


@pytest.mark.parametrize("name", ["masks.zip", "00001.png", "00001.json"])
def test_damaged_files_are_refused_by_name(tmp_path, name):
    (tmp_path / name).write_bytes(png_bytes(GREY)[:80])
    with pytest.raises(LabelPropError, match=name):
        read_keyframes(tmp_path / name, VIDEO)


def test_a_huge_picture_is_refused_from_its_header(tmp_path):
    Image.new("1", (14_000, 14_000)).save(tmp_path / "00001.png", compress_level=1)
    with pytest.raises(LabelPropError, match="the limit is"):
        read_keyframes(tmp_path, VIDEO)
