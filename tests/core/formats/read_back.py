"""Run by the Python of `.ci/readers`: `read_back.py READER PATH RESULT.npz` saves each pixel's class name by frame."""

import runpy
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


def labelme(path):
    # The package itself would import Qt. Its drawing needs only the numbers of points that shapes have.
    counts = {f"{kind}_POINT_COUNT": 2 for kind in ("CIRCLE", "LINE", "RECTANGLE")}
    drawing = Path(find_spec("labelme").origin).with_name("_utils") / "_mask.py"
    sys.modules["labelme"] = sys.modules["labelme._utils"] = Mock()
    sys.modules["labelme._shape"] = Mock(**counts, MIN_POLYGON_POINT_COUNT=3, ORIENTED_RECTANGLE_POINT_COUNT=4)
    module = runpy.run_path(str(drawing), run_name="labelme._utils._mask")
    for file in path.glob("*.json"):
        content = loads(file.read_text())
        names = ["void", *sorted({shape["label"] for shape in content["shapes"]})]
        size = content["imageHeight"], content["imageWidth"]
        for shape in content["shapes"]:
            shape["mask"] = shape.get("mask") and np.array(Image.open(BytesIO(b64decode(shape["mask"])))) > 0
        ids = {name: i for i, name in enumerate(names)}
        values = module["shapes_to_label"](img_shape=size, shapes=content["shapes"], label_name_to_value=ids)[0]
        yield file.stem, np.array(names)[values]


READERS = {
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
