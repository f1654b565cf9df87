"""Other projects' readers get from our files what we meant. Most of them need the environment of `.ci/readers`."""

import base64
import json
import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO
from scipy.ndimage import binary_dilation

from labelprop_core import VOID, open_source
from labelprop_core.evaluation import PanopticTally
from labelprop_core.formats import ExportOptions, export, read_classes, read_keyframes
from labelprop_core.formats.encoding import plain_png
from tests.labelled import CLASSES, SIZE, KnownLabelling, KnownObjects
from tests.videos import numbered_frames, write_images


@pytest.fixture
def read_back(tmp_path):
    if "LABELPROP_READERS" not in os.environ:
        pytest.skip("run .ci/readers")

    def read(reader, path):
        python = Path(os.environ["LABELPROP_READERS"], "bin", "python")
        subprocess.run(
            [python, Path(__file__).with_name("read_back.py"), reader, path, tmp_path / "read.npz"], check=True
        )
        with np.load(tmp_path / "read.npz") as read:
            return dict(read)

    return read


def as_names(labels, names):
    return np.vectorize(names.get, ["U40"])(labels)


def assert_names_match(read, labelling, names):
    assert sorted(read) == sorted(labelling.source.name(index) for index in range(4))
    for index in range(4):
        assert np.array_equal(read[labelling.source.name(index)], as_names(labelling.labels(index), names))


@pytest.mark.parametrize("first", ["road", "background"])
@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("cvat", {3: "ring_ outer", 7: "自転車 rider", VOID: ""}),
        ("camvid", {3: "ring:_outer", 7: "自転車_rider", VOID: "Void"}),
    ],
)
def test_datumaro(tmp_path, read_back, name, written, first):
    frames = {f"frame {index}": frame for index, frame in enumerate(numbered_frames(4, SIZE))}
    classes = [replace(CLASSES[0], name=first), *CLASSES[1:3], replace(CLASSES[3], colour=CLASSES[2].colour)]
    labelling = KnownLabelling(open_source(write_images(tmp_path / "frames", frames)), classes)
    export(labelling, tmp_path / "out", name, ExportOptions(images=True))
    # CVAT refuses a shape whose label the task lacks, so void and background must be no shapes.
    ground = "" if (name, first) == ("cvat", "background") else first
    assert_names_match(read_back(name, tmp_path / "out"), labelling, {0: ground, 254: "=pole"} | written)


@pytest.mark.parametrize("images", [False, True])
def test_datumaro_reads_coco_with_class_0(tmp_path, read_back, images):
    export(labelling := KnownLabelling(), tmp_path / "out", "coco", ExportOptions(images=images))
    assert_names_match(read_back("coco", tmp_path / "out"), labelling, {c.id: c.name for c in CLASSES} | {VOID: ""})


def test_we_read_cvat_masks_as_datumaro_does(tmp_path, read_back):
    (tmp_path / "annotations.xml").write_text(
        "<annotations><version>1.1</version><meta><task><mode>annotation</mode><labels><label><name>car</name></label>"
        '</labels></task></meta><image id="0" name="frame_000000.png" width="51" height="37"><mask label="car" '
        'z_order="0" occluded="0" rle="1, 3, 2, 5, 1" left="7" top="2" width="4" height="3"/></image></annotations>'
    )
    write_images(tmp_path / "images", {"frame_000000": next(numbered_frames(1, SIZE))})
    ours = as_names(read_keyframes(tmp_path, KnownLabelling().source)[0], {1: "car", VOID: ""})
    assert np.array_equal(read_back("cvat-xml", tmp_path / "annotations.xml")["frame_000000"], ours)


@pytest.mark.parametrize("preset", ["cityscapes", "cityscapes19"])
def test_cityscapes_scripts(tmp_path, read_back, preset):
    labelling = KnownLabelling(classes=read_classes(preset))
    export(labelling, tmp_path / "out", "cityscapes")
    names = {label_class.id: label_class.name for label_class in labelling.classes} | {VOID: "unlabeled"}
    assert_names_match(read_back("cityscapes", tmp_path / "out"), labelling, names)
    assert read_back("cityscapes-score", tmp_path / "out")["score"] == 1


def test_vos_benchmark(tmp_path, read_back):
    labelling = KnownLabelling()
    export(labelling, tmp_path / "out", "davis")
    numbers = np.vectorize({0: 1, 3: 2, 7: 3, 254: 4, VOID: 255}.get, [np.uint8])
    write_images(tmp_path / "truth/clip", [numbers(labelling.labels(index)) for index in range(4)])
    assert read_back("davis", tmp_path / "out")["score"] == pytest.approx(100)


def test_we_draw_shapes_as_labelme_does(tmp_path, read_back):
    outlines = {
        "polygon": [[3.5, 2.2], [40.7, 6], [20, 33.4], [18, 12]],
        "rectangle": [[30.2, 20.6], [45.5, 30]],
        "circle": [[10, 25], [14.5, 28]],
        "linestrip": [[25, 0], [38, 12], [18, 14]],
        "point": [[24, 18]],
        "oriented_rectangle": [[2, 30], [6, 28], [9, 34], [5, 36]],
        "mask": [[46.6, -1.2], [51.6, 4.8]],
    }
    shapes = [{"label": kind, "shape_type": kind, "points": points} for kind, points in outlines.items()]
    shapes[-1]["mask"] = base64.b64encode(plain_png(np.tri(7, 6, dtype=np.uint8))).decode()
    content = {"shapes": shapes, "imageHeight": SIZE[0], "imageWidth": SIZE[1], "imageData": None}
    (tmp_path / "00000.json").write_text(json.dumps(content))
    masks = read_keyframes(tmp_path, KnownLabelling().source)
    names = {label_class.id: label_class.name for label_class in masks.classes} | {VOID: "void"}
    assert np.array_equal(read_back("labelme", tmp_path)["00000"], as_names(masks[0], names))


@pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")
def test_pycocotools(tmp_path):
    labelling = KnownLabelling()
    export(labelling, tmp_path, "coco")
    coco = COCO(tmp_path / "annotations.json")
    ids = {key: next(c.id for c in CLASSES if c.name == category["name"]) for key, category in coco.cats.items()}
    assert ids == {255: 0, 3: 3, 7: 7, 254: 254}
    assert len(coco.anns) == 4 * len(CLASSES)
    for annotation in coco.anns.values():
        index = int(Path(coco.imgs[annotation["image_id"]]["file_name"]).stem)
        expected = labelling.labels(index) == ids[annotation["category_id"]]
        rows, columns = np.nonzero(expected)
        assert np.array_equal(coco.annToMask(annotation), expected)
        assert annotation["area"] == expected.sum()
        assert annotation["bbox"] == [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]


def test_yolo_with_pillow_and_yaml(tmp_path):
    labelling = KnownLabelling()
    export(labelling, tmp_path, "yolo")
    about = yaml.safe_load((tmp_path / "data.yaml").read_bytes())
    assert sorted(about["names"]) == list(range(255))
    assert all(about["names"][label_class.id] == label_class.name for label_class in CLASSES)
    assert (tmp_path / about["train"] / "00002.png").is_file()
    with Image.open(tmp_path / about["masks_dir"] / "train/00002.png") as mask:
        assert mask.mode == "L"
        assert np.array_equal(mask, np.minimum(labelling.labels(2), 255))


def as_objects(labelling, index, renamed):
    """What `read_back.painted` gives. `renamed` has the texts that a format changes."""
    names = as_names(labelling.labels(index), {each.id: each.name for each in labelling.classes} | {VOID: ""})
    texts = np.vectorize(lambda name, number: f"{name} {number}" if number else name, ["U40"])(
        names, labelling.objects(index)
    )
    return np.vectorize(lambda text: renamed.get(text, text), ["U40"])(texts)


NO_STUFF = {"road": "", "sky": ""}
AS_MOTS = NO_STUFF | {"": "ignored", "person": "ignored"}


@pytest.mark.parametrize(
    ("name", "reader", "renamed"),
    [
        ("coco", "coco-objects", {}),
        ("coco-panoptic", "coco-panoptic-objects", {}),
        ("cvat-xml", "cvat-xml-objects", {}),
        ("labelme", "labelme-objects", {}),
        ("step", "step-objects", {}),
        ("mots", "mots-objects", AS_MOTS),
        ("mots", "mots-text", AS_MOTS),
        ("ytvis", "ytvis-objects", NO_STUFF),
    ],
)
def test_tracks(tmp_path, read_back, name, reader, renamed):
    export(labelling := KnownObjects(), tmp_path / "out", name)
    read = read_back(reader, tmp_path / "out")
    assert len(read) == 4
    for index, frame in enumerate(sorted(read)):
        assert np.array_equal(read[frame], as_objects(labelling, index, renamed))


@pytest.mark.parametrize(
    ("name", "renamed"),
    [
        ("cityscapes", {"car 2": "car 1", "car 255": "car 2", "person 7": "person 1", "person 300": "person 2"}),
        (
            "cvat",
            {"road": "road 1", "car 255": "car 3", "person": "person 4", "person 7": "person 5"}
            | {"person 300": "person 6", "sky": "sky 7"},
        ),
    ],
)
def test_objects_that_are_counted_on_each_frame(tmp_path, read_back, name, renamed):
    export(labelling := KnownObjects(), tmp_path / "out", name)
    read = read_back(f"{name}-objects", tmp_path / "out")
    assert np.array_equal(read[min(read)], as_objects(labelling, 0, renamed))


def test_vos_benchmark_with_objects(tmp_path, read_back):
    export(labelling := KnownObjects(numbers=(1, 2, 3, 4)), tmp_path / "out", "davis")
    ignored = [np.isin(labelling.labels(i), [7, VOID]) & (labelling.objects(i) == 0) for i in range(4)]
    write_images(tmp_path / "truth/clip", [np.uint8(np.where(ignored[i], 255, labelling.objects(i))) for i in range(4)])
    assert read_back("davis", tmp_path / "out")["score"] == pytest.approx(100)


def test_supervision_reads_polygons_within_a_pixel(tmp_path, read_back):
    """It paints the pixels that an outline touches, as Ultralytics does, and so a cut between two parts too."""
    export(labelling := KnownObjects(), tmp_path / "out", "yolo-seg")
    read = read_back("yolo-seg", tmp_path / "out")
    assert read["classes"].tolist() == ["car", "car", "person", "person"]
    for number, mask in zip(labelling.numbers, read["00000"], strict=True):
        true = labelling.objects(0) == number
        assert (mask >= true).all()
        assert (mask <= binary_dilation(true, np.ones((3, 3)))).all()


@dataclass
class Patchwork(KnownObjects):
    """Blocks of objects, crowds, stuff and void. A share `noise` of the pixels has another segment."""

    noise: float = 0.0

    def _drawn(self, index):
        random = np.random.default_rng(index)
        segments = np.array([(0, 0), (9, 0), (VOID, 0), (3, 0), (7, 0), *((3 + 4 * (n % 2), n) for n in range(1, 12))])
        blocks = random.integers(0, 14, (5, 7)).repeat(8, 0).repeat(8, 1)[: SIZE[0], : SIZE[1]]
        others = random.integers(0, 16, (19, 26)).repeat(2, 0).repeat(2, 1)[: SIZE[0], : SIZE[1]]
        return segments[np.where(random.random(SIZE) < self.noise, others, blocks)].astype(np.uint16)


def test_our_pq_is_panopticapis(tmp_path, read_back):
    truth, guess, tally = Patchwork(), Patchwork(noise=0.33), PanopticTally([3, 7])
    export(truth, tmp_path / "truth", "coco-panoptic")
    export(guess, tmp_path / "out", "coco-panoptic")
    for index in range(4):
        tally.add(truth.labels(index), truth.objects(index), guess.labels(index), guess.objects(index))
    ours = tally.scores()
    assert 10 < ours.pq_things < 50
    assert read_back("pq", tmp_path / "out")["scores"] == pytest.approx([ours.pq, ours.pq_things, ours.pq_stuff])
