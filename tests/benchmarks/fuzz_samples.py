"""Sound files of every kind that is read, for `fuzz` to damage."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np

from labelprop_core import Control, Project, export
from labelprop_core.batch.listing import read_jobs
from labelprop_core.batch.resuming import EarlierExport, read_manifest
from labelprop_core.batch.settings import ClipJob
from labelprop_core.features.perceptron import Perceptron
from labelprop_core.formats import FORMATS, ExportOptions, read_classes, read_drafts, read_work
from labelprop_core.formats.bundle import LEDGER, MANIFEST
from labelprop_core.formats.labelling import FrameState
from labelprop_core.labellers import load_labeller
from labelprop_core.labellers.learnt import Accuracy, LearntLabeller, widths_for
from labelprop_core.labellers.patch_scores import CELLS, Landmarks
from labelprop_core.media import ArraySource
from tests.core.formats.test_drafts import LABELS, PLANES, write_results
from tests.core.project.support import block, complete
from tests.labelled import CLASSES, SIZE, THINGS, KnownObjects
from tests.networks import MEAN, NAMES, STD, write_labeller, write_network
from tests.videos import numbered_frames

SOURCE = ArraySource(list(numbered_frames(3, SIZE)))
LABELLING = KnownObjects(SOURCE, states={1: FrameState.TOUCHED_UP})
CLASS_LISTS = {
    "a.csv": 'id,name,colour,has_objects\n0,road,#804080,no\n7,sign,"220,220,0",yes\n255,void,,\n',
    "b.txt": "# label:color_rgb:parts:actions\nbackground:0,0,0::\ncar:1,2,3::\n",
    "c.txt": "64 128 64\tAnimal\n0 0 0\tVoid\n",
    "d.txt": "1 dirt 108 64 20\n2 sand 255 229 204\n",
    "e.txt": "1 wall\n2 floor\n",
    "f.json": '{"classes": [{"id": 1, "name": "car", "color": [1, 2, 3], "isthing": 1}, {"id": 2, "name": "sky"}]}',
    "g.json": '{"type": "grayscale", "colors": {"car": 1, "bus": 1, "sky": 2}}',
    "h.json": '{"1": "car", "2": {"name": "sky", "colour": "#010203"}}',
    "i.yaml": "names:\n  0: road\n  1: car\nlabel_mapping:\n  7: 0\n  9: ignore_label\n",
}
LISTINGS = {
    "a.csv": 'source,keyframes,labeller,cuts,name,classes,match_objects\na.mp4,keys,m.onnx,"1,2",one,c.csv,yes\n',
    "b.json": '{"clips": [{"source": "a.mp4", "drafts": "d", "cuts": [1, 2], "method": "flow", "name": "x"}]}',
}
_SIZED = {"original_width": SIZE[1], "original_height": SIZE[0], "rotation": 10}
_REGIONS = [
    {"points": [[1, 1], [50, 1], [50, 50]], "polygonlabels": ["car"]},
    {"x": 5, "y": 5, "width": 20, "height": 20, "rectanglelabels": ["sky"]},
    {"x": 50, "y": 50, "radiusX": 20, "radiusY": 9, "ellipselabels": ["sky"]},
    # One run of 255 that fills the picture.
    {
        "rle": [
            *int(
                f"{4 * SIZE[0] * SIZE[1]:032b}00111{'1' * 16}100{4 * SIZE[0] * SIZE[1] - 1:016b}{'1' * 8}", 2
            ).to_bytes(10)
        ],
        "brushlabels": ["car"],
    },
]
_SHAPES = {
    "polygon": [[1, 1], [9, 1], [9, 9]],
    "rectangle": [[2, 2], [8, 8]],
    "circle": [[9, 9], [9, 12]],
    "line": [[1, 1], [20, 9]],
}
_POLYGON = {"image_id": 1, "category_id": 1, "segmentation": [[1, 1, 9, 1, 9, 9]]}
DOCUMENTS = {
    "label-studio": [
        {"data": {"image": "/00001.png"}, "annotations": [{"result": [_SIZED | {"value": each} for each in _REGIONS]}]}
    ],
    "labelme-shapes": {
        "shapes": [{"label": "car", "shape_type": kind, "points": points} for kind, points in _SHAPES.items()]
    },
    "coco-polygons": {
        "images": [{"id": 1, "file_name": "1.png", "height": SIZE[0], "width": SIZE[1]}],
        "categories": [{"id": 1, "name": "car"}],
        "annotations": [_POLYGON],
    },
}
CVAT_TRACKS = """<annotations><track id="0" label="car" group_id="2">
<polygon frame="0" keyframe="1" points="1,1;9,1;9,9" z_order="1"/>
<box frame="1" xtl="1" ytl="1" xbr="9" ybr="9" rotation="5"/>
<ellipse frame="2" cx="9" cy="9" rx="4" ry="3"/></track></annotations>"""


def read_all(path, as_work=True):
    with read_drafts(path, SOURCE) as drafts:
        assert all(draft.labels.shape == SIZE for draft in drafts.values())
    if as_work:
        with read_work(path, SOURCE) as work:
            for masks in (work.keyframes, work.strokes, work.objects, work.selections):
                assert all(mask.shape == SIZE for mask in masks.values())


def export_again(folder):
    """Onto a copy, as it reads the earlier export's records."""
    shutil.rmtree(copy := folder.with_name("again"), ignore_errors=True)
    shutil.copytree(folder, copy)
    EarlierExport.in_folder(copy, Control())
    read_manifest(copy)
    export(LABELLING, copy)


def read_project(folder):
    copy = shutil.copy(folder / "a.labelprop", folder.with_name("copy.labelprop"))
    with Project.open(copy, SOURCE, read_only=True) as project:
        snapshot = project.snapshot()
        snapshot.states(), snapshot.error_curve(3), list(snapshot.tracks)
        for index in range(len(SOURCE)):
            snapshot.result(index)


def write_project(path):
    with Project.create(path, SOURCE) as project:
        prepared = project.prepare_keyframes({0: LABELLING.labels(0)}, objects={0: LABELLING.objects(0)})
        project.import_keyframes(prepared, THINGS)
        project.paint(1, block(), 9)
        complete(project, project.propagate())
        project.set_reviewed([2])
        project.add_comment(1, "Look here", (2, 3))


def write_learnt(path):
    landmarks = Landmarks(np.ones((4, 8), np.int8), np.zeros(8, np.float32))
    network = Perceptron.untrained(widths_for(2), np.random.default_rng(0))
    weights, accuracy = np.zeros((4, 2 * CELLS**2), np.float32), Accuracy(1, 0.9, 0.8, {0: 0.8})
    LearntLabeller("a", CLASSES, [0, 3], landmarks, weights, network, 1.5, accuracy).save(path)


def samples(root):
    """Write each sample into the folder of its name, and yield that name with the function that reads the folder."""

    def folder(name, files=None):
        (root / name).mkdir()
        for file, content in (files or {}).items():
            (root / name / file).write_text(content if isinstance(content, str) else json.dumps(content))
        return root / name

    for name in (name for name in FORMATS if name != "mp4"):
        export(LABELLING, root / name, name, ExportOptions(confidence=True, probabilities=name == "png", images=False))
        for copy in ("annotations/instances_default.json", "upload-to-cvat.zip"):
            (root / name / copy).unlink(missing_ok=True)
        yield name, read_all
        left_out = shutil.ignore_patterns(MANIFEST, LEDGER, "confidence", "probabilities", "labelprop-strokes")
        shutil.copytree(root / name, root / f"bare-{name}", ignore=left_out)
        yield f"bare-{name}", read_all
    shutil.copytree(root / "mots/instances_txt", root / "mots-text")
    yield "mots-text", read_all
    shutil.make_archive(folder("zip") / "a", "zip", root / "png")
    yield "zip", lambda at: read_all(at / "a.zip")
    export(LABELLING, root / "earlier-export")
    yield "earlier-export", export_again
    for name, content in DOCUMENTS.items():
        yield folder(name, {"00001.json": content}).name, read_all
    yield folder("cvat-tracks", {"a.xml": CVAT_TRACKS}).name, read_all
    for kind in ("coco", "coco results", "named results", "ytvis", "ytvis results", "lone ytvis results", "yolo"):
        write_results(folder(f"scored {kind}"), kind)
        yield f"scored {kind}", partial(read_all, as_work=False)
    np.save(folder("arrays") / "0.npy", PLANES)
    np.save(root / "arrays/1.npy", LABELS)
    np.savez_compressed(root / "arrays/2.npz", ids=LABELS[..., None], probabilities=PLANES[0, ..., None])
    yield "arrays", partial(read_all, as_work=False)
    for name, text in CLASS_LISTS.items():
        yield folder(f"classes-{name}", {name: text}).name, lambda at, name=name: read_classes(at / name)
    defaults = ClipJob(Path(), None, root / "out")
    for name, text in LISTINGS.items():
        yield folder(f"listing-{name}", {name: text}).name, lambda at, name=name: read_jobs(at / name, defaults)
    normal = {"mean": MEAN, "std": STD}
    preprocessor = {"image_mean": MEAN, "image_std": STD, "size": {"height": 32, "width": 32}, "rescale_factor": 0.004}
    tasks = [{"transforms": [{"type": "Normalize"} | normal]}, {"params": {"num_classes": 3}}]
    own = {"classes": ["a", "b", {"name": "c", "id": 9, "colour": [1, 2, 3]}], "width": 32, "height": 32} | normal
    side_files = {
        "own": {"m.json": own | {"resize": "letterbox", "channels": "bgr", "scale": 1}},
        "hub": {"config.json": {"id2label": dict(enumerate(NAMES))}, "preprocessor_config.json": preprocessor},
        "mmdeploy": {"pipeline.json": {"pipeline": {"tasks": tasks}}},
    }
    for name, files in side_files.items():
        write_network(folder(f"network-{name}", files) / "m.onnx")
    write_labeller(root / "network-metadata/m.onnx", metadata={"names": repr(NAMES), "imgsz": "[32, 32]"}, gives="ids")
    for name in (*side_files, "metadata"):
        yield f"network-{name}", lambda at: load_labeller(at / "m.onnx")
    write_learnt(folder("learnt") / "a.labeller")
    yield "learnt", lambda at: load_labeller(at / "a.labeller").identity
    write_project(folder("project") / "a.labelprop")
    yield "project", read_project
