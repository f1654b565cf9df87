"""Run by the Python of `.ci/readers`: `read_back.py READER PATH RESULT.npz` saves each pixel's class name by frame."""

import runpy
import shutil
import sys
from base64 import b64decode
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from json import loads
from pathlib import Path
from unittest.mock import Mock

import numpy as np
from PIL import Image


def datumaro(importer, path):
    import datumaro as dm

    dataset = dm.Dataset.import_from(str(path), importer)
    labels = dataset.categories()[dm.AnnotationType.label]
    for item in dataset:
        masks = [each for each in item.annotations if each.type == dm.AnnotationType.mask]
        names = np.full(masks[0].image.shape, "", "U40")
        for annotation in masks:
            names[annotation.image.astype(bool)] = labels[annotation.label].name
        assert importer in ("coco_instances", "cvat") or item.media.data.shape[:2] == names.shape
        yield Path(item.id).name, names


def cityscapes(path):
    from cityscapesscripts.helpers.csHelpers import getCsFileInfo
    from cityscapesscripts.helpers.labels import id2label

    for file in path.glob("gtFine/*/*/*_gtFine_labelIds.png"):
        about = getCsFileInfo(str(file))
        ids, train_ids, colours = (
            np.array(Image.open(str(file).replace("labelIds", kind))) for kind in ("labelIds", "labelTrainIds", "color")
        )
        labels = [id2label[value] for value in ids.ravel()]
        assert about.city == file.parent.name
        assert train_ids.ravel().tolist() == [label.trainId for label in labels]
        assert colours.reshape(-1, 3).tolist() == [list(label.color) for label in labels]
        yield f"{int(about.frameNb):05}", np.reshape([label.name for label in labels], ids.shape)


def cityscapes_score(path):
    """Not names, but the official evaluator's mean IoU of the export against itself."""
    np.in1d = lambda values, *others, **settings: np.isin(values, *others, **settings).ravel()  # gone from NumPy
    from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as evaluator

    evaluator.args.exportFile, evaluator.args.quiet = str(path.parent / "scores.json"), True
    files = [str(file) for file in path.glob("gtFine/*/*/*_gtFine_labelIds.png")]
    yield "score", evaluator.evaluateImgLists(files, files, evaluator.args)["averageScoreClasses"]


def davis(path):
    """Not names, but the benchmark's score against the masks in `truth` beside the export."""
    from vos_benchmark.benchmark import benchmark

    (masks,) = path.glob("Annotations/*")
    yield "score", benchmark([str(path.parent / "truth")], [str(masks)], num_processes=1, verbose=False)[0][0]


def labelme(path, with_objects=False):
    # The package itself would import Qt. Its drawing needs only the numbers of points that shapes have.
    counts = {f"{kind}_POINT_COUNT": 2 for kind in ("CIRCLE", "LINE", "RECTANGLE")}
    drawing = Path(find_spec("labelme").origin).with_name("_utils") / "_mask.py"
    sys.modules["labelme"] = sys.modules["labelme._utils"] = Mock()
    sys.modules["labelme._shape"] = Mock(**counts, MIN_POLYGON_POINT_COUNT=3, ORIENTED_RECTANGLE_POINT_COUNT=4)
    module = runpy.run_path(str(drawing), run_name="labelme._utils._mask")
    for file in [*path.glob("annotations/*.json")] or path.glob("*.json"):
        content = loads(file.read_text())
        names = ["void", *sorted({shape["label"] for shape in content["shapes"]})]
        size = content["imageHeight"], content["imageWidth"]
        for shape in content["shapes"]:
            shape["mask"] = shape.get("mask") and np.array(Image.open(BytesIO(b64decode(shape["mask"])))) > 0
        ids = {name: i for i, name in enumerate(names)}
        values, instances = module["shapes_to_label"](img_shape=size, shapes=content["shapes"], label_name_to_value=ids)
        if with_objects:  # each of our shapes is an instance of its own
            assert (file.parent / content["imagePath"]).is_file()
            shapes = enumerate(content["shapes"], 1)
            yield file.stem, painted((instances == i, each["label"], each["group_id"]) for i, each in shapes)
        else:
            yield file.stem, np.array(names)[values]


def datumaro_objects(importer, number_of, path):
    import datumaro as dm

    dataset = dm.Dataset.import_from(str(path), importer)
    labels = dataset.categories()[dm.AnnotationType.label]
    for item in dataset:
        masks = [each for each in item.annotations if each.type == dm.AnnotationType.mask]
        yield item.id, painted((each.image, labels[each.label].name, number_of(each)) for each in masks)


def painted(shapes):
    """Each pixel's class name, with its object's number after it if it has one."""
    shapes = list(shapes)
    names = np.full(shapes[0][0].shape, "", "U40")
    for mask, name, number in shapes:
        names[mask.astype(bool)] = f"{name} {number}" if number else name
    return names


def trackeval(dataset, names, track_of):
    from pycocotools.mask import decode

    (sequence,) = dataset.seq_list
    data = dataset._load_raw_file(None, sequence, is_gt=True)
    for frame, tracks in enumerate(zip(data["gt_dets"], data["gt_classes"], data["gt_ids"], strict=True)):
        shapes = [(decode(runs), names[value], track_of(track)) for runs, value, track in zip(*tracks, strict=True)]
        ignored = [(decode(data["gt_ignore_region"][frame]), "ignored", 0)] if "gt_ignore_region" in data else []
        yield str(frame), painted(shapes + ignored)


def mots_text(path):
    from trackeval.datasets import KittiMOTS

    place = {"GT_FOLDER": str(path), "GT_LOC_FORMAT": "{gt_folder}/instances_txt/{seq}.txt", "SEQ_INFO": {"0000": 4}}
    dataset = KittiMOTS(place | {"TRACKERS_TO_EVAL": [], "PRINT_CONFIG": False})
    return trackeval(dataset, {1: "car", 2: "person"}, lambda track: track % 1000)


def ytvis(path):
    from trackeval.datasets import YouTubeVIS

    (folder := path.parent / "youtube_vis_val").mkdir()
    shutil.copy(path / "annotations.json", folder)
    place = {"GT_FOLDER": f"{path.parent}/", "SPLIT_TO_EVAL": "val"}
    dataset = YouTubeVIS(place | {"TRACKERS_TO_EVAL": [], "PRINT_CONFIG": False})
    crowds = {track["id"] for track in dataset.gt_data["annotations"] if track["iscrowd"]}
    names = {value: name for name, value in dataset.class_name_to_class_id.items()}
    return trackeval(dataset, names, lambda track: 0 if track in crowds else track)


def cityscapes_objects(path):
    """Through Cityscapes' own conversion to the panoptic format, whose segment ids are the instance ids."""
    from cityscapesscripts.preparation.createPanopticImgs import convert2panoptic
    from panopticapi.utils import rgb2id

    convert2panoptic(str(path / "gtFine"), str(path.parent), setNames=["train"])
    content = loads((path.parent / "cityscapes_panoptic_train.json").read_text())
    names = {category["id"]: category["name"] for category in content["categories"]}
    for entry in content["annotations"]:
        ids = rgb2id(np.array(Image.open(path.parent / "cityscapes_panoptic_train" / entry["file_name"])))
        segments = ((each["id"], names[each["category_id"]]) for each in entry["segments_info"])
        yield entry["image_id"], painted((ids == i, name, i % 1000 + 1 if i >= 1000 else 0) for i, name in segments)


def step(path):
    """No reader is published, so this decodes the channels by hand, and names them by Cityscapes' own table."""
    from cityscapesscripts.helpers.labels import trainId2label

    for file in path.glob("panoptic_maps/train/[0-9][0-9][0-9][0-9]/??????.png"):
        assert Image.open(str(file).replace("panoptic_maps", "images")).size == Image.open(file).size
        red, green, blue = np.array(Image.open(file), int).transpose(2, 0, 1)
        ids = red * 1000 + green * 256 + blue
        yield file.stem, painted((ids == i, trainId2label[i // 1000].name, i % 1000) for i in np.unique(ids[red < 255]))


def yolo_polygons(path):
    """Not names, but each frame's masks, and under `classes` the names of the first frame's."""
    from supervision import DetectionDataset

    folders = (str(path / name) for name in ("images/train", "labels/train", "data.yaml"))
    dataset = DetectionDataset.from_yolo(*folders, force_masks=True)
    for file, found in sorted(dataset.annotations.items()):
        yield Path(file).stem, found.mask
    yield "classes", np.array(dataset.classes)[dataset.annotations[min(dataset.annotations)].class_id]


def panoptic_quality(path):
    """Not names, but panopticapi's PQ, of all, of things and of stuff, against the export in `truth` beside it."""
    from panopticapi.evaluation import pq_compute

    found = pq_compute(*(str(folder / "annotations/panoptic_default.json") for folder in (path.parent / "truth", path)))
    yield "scores", [100 * found[kind]["pq"] for kind in ("All", "Things", "Stuff")]


READERS = {
    "coco-objects": partial(datumaro_objects, "coco_instances", lambda mask: mask.attributes.get("track_id")),
    "coco-panoptic-objects": partial(datumaro_objects, "coco_panoptic", lambda mask: mask.id * (mask.id < 65536)),
    "cvat-xml-objects": partial(datumaro_objects, "cvat", lambda mask: mask.group),
    "cvat-objects": partial(datumaro_objects, "voc_segmentation", lambda mask: mask.group),
    "mots-objects": partial(datumaro_objects, "mots", lambda mask: mask.attributes["track_id"]),
    "mots-text": mots_text,
    "ytvis-objects": ytvis,
    "cityscapes-objects": cityscapes_objects,
    "step-objects": step,
    "labelme-objects": partial(labelme, with_objects=True),
    "yolo-seg": yolo_polygons,
    "pq": panoptic_quality,
    "cvat": partial(datumaro, "voc_segmentation"),
    "camvid": partial(datumaro, "camvid"),
    "coco": partial(datumaro, "coco_instances"),
    "cvat-xml": partial(datumaro, "cvat"),
    "cityscapes": cityscapes,
    "cityscapes-score": cityscapes_score,
    "davis": davis,
    "labelme": labelme,
}

if __name__ == "__main__":
    np.savez(sys.argv[3], **dict(READERS[sys.argv[1]](Path(sys.argv[2]))))
