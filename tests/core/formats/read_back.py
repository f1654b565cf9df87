"""Run by the Python of `.ci/readers`: `read_back.py READER PATH RESULT.npz` saves each pixel's class name by frame."""

import runpy
import sys
from functools import partial
from importlib.util import find_spec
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
        names = np.full(item.annotations[0].image.shape, "", "U40")
        for annotation in item.annotations:
            names[annotation.image.astype(bool)] = labels[annotation.label].name
        assert item.media.data.shape[:2] == names.shape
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


def davis(path):
    """Not names, but the benchmark's score against the masks in `truth` beside the export."""
    from vos_benchmark.benchmark import benchmark

    (masks,) = path.glob("Annotations/*")
    yield "score", benchmark([str(path.parent / "truth")], [str(masks)], num_processes=1, verbose=False)[0][0]


def labelme(path):
    drawing = Path(find_spec("labelme").origin).with_name("utils") / "shape.py"
    sys.modules["labelme"] = sys.modules["labelme._label_file"] = Mock()  # they would import Qt, for a type's name
    module = runpy.run_path(str(drawing))
    for file in path.glob("*.json"):
        content = loads(file.read_text())
        names = ["void", *sorted({shape["label"] for shape in content["shapes"]})]
        size = content["imageHeight"], content["imageWidth"]
        values = module["shapes_to_label"](size, content["shapes"], {name: i for i, name in enumerate(names)})[0]
        yield file.stem, np.array(names)[values]


READERS = {
    "cvat": partial(datumaro, "voc_segmentation"),
    "camvid": partial(datumaro, "camvid"),
    "cityscapes": cityscapes,
    "davis": davis,
    "labelme": labelme,
}

if __name__ == "__main__":
    np.savez(sys.argv[3], **dict(READERS[sys.argv[1]](Path(sys.argv[2]))))
