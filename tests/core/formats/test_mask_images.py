"""Masks as image editors save them: other palettes, black and white, soft edges and other file types."""

from itertools import permutations

import cv2
import numpy as np
import pytest
from PIL import Image

from labelprop_core import UNTOUCHED, VOID, LabelClass, LabelPropError
from labelprop_core.formats import FORMATS, export, read_classes, read_keyframes, read_strokes
from labelprop_core.formats.palettes import voc_palette
from labelprop_core.labels.classes import colour_table, default_classes
from labelprop_core.media import ArraySource
from tests.labelled import CLASSES, KnownLabelling, awkward_labels
from tests.videos import numbered_frames

SIZE = (96, 128)
VIDEO = ArraySource(list(numbered_frames(4, SIZE)))
LABELS = awkward_labels(0, size=SIZE)
GREY = np.minimum(LABELS, 255).astype(np.uint8)
WHITE = cv2.circle(np.zeros(SIZE, np.uint8), (40, 50), 24, 255, -1)
DISC = WHITE > 0


def save(path, mask, **settings):
    path.parent.mkdir(exist_ok=True, parents=True)
    (mask if isinstance(mask, Image.Image) else Image.fromarray(mask)).save(path, **settings)
    return path.parent


def indexed(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.uint8(colours).tobytes())
    return image


def names_at(masks, index=0):
    """The names of the classes inside and outside the disc."""
    names = {each.id: each.name for each in masks.classes} | {VOID: "void"}
    return tuple("/".join(names[i] for i in np.unique(masks[index][part])) for part in (DISC, ~DISC))


@pytest.mark.parametrize("listed", [True, False], ids=["list", "no list"])
def test_a_palette_in_any_order_means_its_colours(tmp_path, listed):
    classes = CLASSES if listed else default_classes([0, 3, 7, 254])
    for ids in list(permutations([0, 3, 7, 254, VOID]))[::7]:
        places = np.vectorize(ids.index)(LABELS)
        save(tmp_path / "0.png", indexed(places, colour_table(classes)[list(ids)]))
        assert np.array_equal(read_keyframes(tmp_path, VIDEO, classes if listed else None)[0], LABELS)


@pytest.mark.parametrize("name", ["png", "colour", "davis", "cvat", "camvid"])
def test_an_export_that_was_saved_again_comes_back(tmp_path, name):
    export(labelling := KnownLabelling(), tmp_path, name)
    for file in tmp_path.rglob("00001*.png"):
        with Image.open(file) as image:
            image.convert("RGB").quantize(256).save(file, optimize=True)
    masks = read_keyframes(tmp_path, labelling.source)
    assert all(np.array_equal(masks[index], labelling.labels(index)) for index in range(4))


def test_a_renumbered_palette_with_a_new_colour_is_refused(tmp_path):
    save(tmp_path / "0.png", indexed(DISC * 3, [CLASSES[1].colour, (0, 0, 0), (0, 0, 0), (1, 2, 3)]))
    with pytest.raises(LabelPropError, match=r"unknown colour.*\(1, 2, 3\)"):
        read_keyframes(tmp_path, VIDEO, CLASSES)


@pytest.mark.parametrize("colours", [voc_palette()[:, :3], [(0, 0, 0), (255, 255, 255)], [(0, 0, 0)] * 2])
def test_a_palette_that_is_only_for_display_means_its_indices(tmp_path, colours):
    save(tmp_path / "0.png", indexed(DISC, colours))
    assert names_at(read_keyframes(tmp_path, VIDEO, read_classes("camvid32"))) == ("Archway", "Animal")


def test_a_colour_mask_that_was_saved_as_grey_means_its_colours(tmp_path):
    save(tmp_path / "0.png", np.uint8(DISC * 153))
    assert names_at(read_keyframes(tmp_path, VIDEO, CLASSES)) == ("=pole", "void")


BLACK_AND_WHITE = {
    "0.png": WHITE,
    "0.gif": WHITE,
    "0.jpg": WHITE,
    "0.webp": WHITE,
    "0.pbm": DISC,
    "0_mask.png": np.dstack([WHITE] * 4),
    "0.tif": np.dstack([np.full_like(WHITE, 255), WHITE]),
}


@pytest.mark.parametrize("name", BLACK_AND_WHITE)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (None, ("object", "background")),
        ("bg\nfg\n", ("fg", "bg")),
        ("wall\ncat\n", ("cat", "wall")),
        ("cat\nbackground\n", ("cat", "background")),
        ("cat\n", ("cat", "void")),
    ],
)
def test_white_is_the_object(tmp_path, name, text, expected):
    keys = save(tmp_path / "keys" / name, BLACK_AND_WHITE[name])
    if text:
        (tmp_path / "list.txt").write_text(text)
        given = read_classes(tmp_path / "list.txt")
        assert names_at(read_keyframes(keys, VIDEO, given, add_unknown=False)) == expected
        (keys / "labels.txt").write_text(text)
    assert names_at(read_keyframes(keys, VIDEO)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0 ground\n128 kerb\n255 marking", ("marking", "ground")),
        ("0 ground\n1 kerb\n255 void", ("void", "ground")),
        ("ground\nkerb\nmarking", ("void", "ground")),
    ],
)
def test_a_list_may_say_what_255_is(tmp_path, text, expected):
    (save(tmp_path / "0.png", WHITE) / "labels.txt").write_text(text)
    masks = read_keyframes(tmp_path, VIDEO)
    assert names_at(masks) == expected
    assert (read_strokes(tmp_path, VIDEO, masks.classes)[0][DISC] == UNTOUCHED).all()


@pytest.mark.parametrize("text", ["bg\nfg", "1 2 3 bg\n4 5 6 fg"])
def test_black_on_transparent_is_the_object_too(tmp_path, text):
    (save(tmp_path / "0.png", np.dstack([WHITE * 0] * 3 + [WHITE])) / "labels.txt").write_text(text)
    assert names_at(read_keyframes(tmp_path, VIDEO)) == ("fg", "bg")


def test_white_among_several_objects_is_refused(tmp_path):
    (save(tmp_path / "0.png", WHITE) / "labels.txt").write_text("background\ncat\ndog")
    with pytest.raises(LabelPropError, match="2 classes that white may mean"):
        read_keyframes(tmp_path, VIDEO)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("given", ["", "0.png"])
def test_an_export_beside_the_masks_does_not_change_them(tmp_path, name, given):
    first = read_keyframes(save(tmp_path / "0.png", WHITE), VIDEO)
    labelling = KnownLabelling(VIDEO, [*first.classes, LabelClass(7, "more", (1, 2, 3))])
    labelling.labels = lambda index: first[0]
    export(labelling, tmp_path, name)
    second = read_keyframes(tmp_path / given, VIDEO)
    assert (list(second), second.classes, names_at(second)) == ([0], first.classes, ("object", "background"))


def resized(mask, method):
    return np.asarray(Image.fromarray(mask[::2, ::2]).resize(SIZE[::-1], method))


SOFT = {
    "bilinear": resized(WHITE, Image.BILINEAR),
    "lanczos": resized(WHITE, Image.LANCZOS),
    "blurred": cv2.GaussianBlur(WHITE, (0, 0), 2),
    "drawn": cv2.circle(WHITE * 0, (40, 50), 24, 255, -1, cv2.LINE_AA),
    "thin": cv2.ellipse(WHITE * 0, (60, 50), (50, 30), 20, 0, 360, 255, 1, cv2.LINE_AA),
}
SOFT["thin"] = cv2.normalize(SOFT["thin"], None, 0, 255, cv2.NORM_MINMAX)


@pytest.mark.parametrize("name", SOFT)
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_one_soft_edged_object_is_cut_at_half_its_level(tmp_path, name, channels):
    masks = read_keyframes(save(tmp_path / "0.png", np.dstack([SOFT[name]] * channels).squeeze()), VIDEO)
    assert [each.name for each in masks.classes] == ["background", "object"]
    assert np.array_equal(masks[0], SOFT[name] > 127)


@pytest.mark.parametrize("method", [Image.BILINEAR, Image.BICUBIC, Image.LANCZOS])
@pytest.mark.parametrize("reader", [read_keyframes, read_strokes])
def test_soft_edges_between_several_classes_are_refused(tmp_path, method, reader):
    mask = np.where(DISC, 255, np.where(np.indices(SIZE).sum(0) > 150, 100, 0)).astype(np.uint8)
    with pytest.raises(LabelPropError, match="soft edges"):
        reader(save(tmp_path / "0.png", resized(mask, method)), VIDEO)


def test_resampled_ids_that_follow_each_other_are_refused(tmp_path):
    blocks = np.random.default_rng(0).integers(0, 30, (6, 8), np.uint8).repeat(16, 0).repeat(16, 1)
    assert np.array_equal(read_keyframes(save(tmp_path / "0.png", blocks), VIDEO)[0], blocks)
    with pytest.raises(LabelPropError, match="soft edges"):
        read_keyframes(save(tmp_path / "0.png", resized(blocks, Image.BILINEAR)), VIDEO)


def test_thin_classes_and_thin_strokes_are_no_soft_edges(tmp_path):
    for ground, reader in ((0, read_keyframes), (255, read_strokes)):
        mask = np.full(SIZE, ground, np.uint8)
        for class_id in range(1, 20):
            cv2.line(mask, (6 * class_id, 0), (128 - 5 * class_id, 95), class_id)
        read = reader(save(tmp_path / "0.png", mask), VIDEO)[0]
        assert np.array_equal(read[mask != 255], mask[mask != 255])


@pytest.mark.parametrize("name", ["2.gif", "2.pgm", "2.ppm", "2.webp", "2.bmp"])
@pytest.mark.parametrize("classes", [None, CLASSES])
def test_masks_of_other_types_beside_a_png(tmp_path, name, classes):
    save(tmp_path / "0.png", GREY)
    save(tmp_path / "demo.gif", VIDEO[0])
    masks = read_keyframes(save(tmp_path / name, GREY, lossless=True), VIDEO, classes)
    assert list(masks) == [0, 2]
    assert np.array_equal(masks[2], LABELS)


def test_a_pgm_with_a_low_maximum_keeps_its_values(tmp_path):
    (tmp_path / "0.pgm").write_bytes(b"P5 128 96 7\n" + (GREY % 8).tobytes())
    assert np.array_equal(read_keyframes(tmp_path, VIDEO)[0], GREY % 8)


def test_a_jpeg_is_a_mask_unless_the_frames_are_there(tmp_path):
    save(tmp_path / "0.png", WHITE)
    assert names_at(read_keyframes(save(tmp_path / "2.jpg", WHITE), VIDEO), 2) == ("object", "background")
    save(tmp_path / "0.jpg", VIDEO[0])
    assert list(read_keyframes(save(tmp_path / "2.jpg", VIDEO[2]), VIDEO)) == [0]


def test_a_grey_frame_is_not_a_mask(tmp_path):
    frame = np.random.default_rng(0).integers(0, 200, SIZE, np.uint8)
    with pytest.raises(LabelPropError, match="is the picture of frame 00000"):
        read_keyframes(save(tmp_path / "0.png", frame), ArraySource([np.dstack([frame] * 3)]))
