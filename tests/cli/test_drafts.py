"""Drafts, labellers and our own exports on the command line."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from labelprop.cli import main
from labelprop_core import open_source
from labelprop_core.batch.clip import run_clip
from labelprop_core.batch.settings import ClipJob
from labelprop_core.formats import read_classes, read_keyframes
from labelprop_core.labellers import load_labeller
from tests.labelled import files_in, sliding_clip
from tests.networks import COLOURS, NAMES, write_labeller
from tests.videos import write_images

FRAMES, TRUTH = sliding_clip(5)
TRUTH[TRUTH == 255] = 0
STROKE = np.full(TRUTH[0].shape, 255, np.uint8)
STROKE[58:61, 60:90] = 2


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_images("frames", FRAMES)
    write_images("keys", {0: TRUTH[0]})
    write_images("strokes", {2: STROKE})
    write_labeller(Path("model.onnx"))


def propagate(*options, out="out"):
    return main(["propagate", "frames", *options, "--out", out])


def written(out="out", kind="labels"):
    return np.stack([np.array(Image.open(f"{out}/{kind}/{index:05}.png")) for index in range(len(FRAMES))])


def manifest(out="out"):
    return json.loads(Path(out, "manifest.json").read_text())


def column(key, out="out"):
    return [frame.get(key) for frame in manifest(out)["frames"]]


def test_a_labeller_alone_gives_its_classes_and_the_manifest_names_it():
    assert propagate("--labeller", "model.onnx") == 0
    assert (written() == TRUTH).mean() > 0.97
    assert [each.name for each in read_classes("out/classes.json")] == NAMES
    assert column("state") == ["drafted"] * 5
    assert min(column("expected_error")) > 0
    assert manifest()["labeller"] == {"name": "model.onnx", "identity": load_labeller("model.onnx").identity}
    assert manifest()["method"] == "fused"


def test_plain_ids_in_paint_mean_the_labellers_classes_and_paint_wins():
    assert propagate("--labeller", "model.onnx", "--keyframes", "keys", "--strokes", "strokes") == 0
    assert [each.name for each in read_classes("out/classes.json")] == NAMES
    assert column("state") == ["painted", "drafted", "touched-up", "drafted", "drafted"]
    assert (written()[2][STROKE == 2] == 2).all()


def test_a_class_list_renumbers_the_labeller():
    Path("classes.csv").write_text("id,name\n7,Square\n8,Ground\n9,Sky\n")
    assert propagate("--labeller", "model.onnx", "--classes", "classes.csv") == 0
    assert (written() == 9 - TRUTH).mean() > 0.97


@pytest.mark.parametrize("frames", [range(5), [1]])
def test_drafts_alone_label_every_frame(frames):
    write_images("drafts", {index: TRUTH[index] for index in frames})
    assert propagate("--drafts", "drafts") == 0
    assert (written() == TRUTH).mean() > 0.95
    assert column("state") == ["drafted"] * 5
    assert min(column("expected_error")) > 0


@pytest.mark.parametrize("command", [["propagate", "frames"], ["batch", "clips.csv"]])
@pytest.mark.parametrize("model", ["absent.onnx", "cut.onnx", "absent.labeller", "cut.labeller", "two.onnx"])
def test_a_bad_model_gets_one_message_and_no_folder(capfd, command, model):
    Path("clips.csv").write_text("source\nframes\n")
    for name in ("cut.onnx", "cut.labeller"):
        Path(name).write_bytes(Path("model.onnx").read_bytes()[:90])
    write_labeller(Path("two.onnx"), NAMES[:2])
    assert main([*command, "--labeller", model, "--out", "out"]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert model in line
    assert not Path("out").exists()


@pytest.mark.parametrize("confidence", [[], ["--confidence"]])
def test_an_export_alone_comes_back_as_it_was_in_any_format(confidence):
    assert propagate("--keyframes", "keys", "--strokes", "strokes", *confidence, out="first") == 0
    assert propagate("--keyframes", "first", "--format", "coco", *confidence, out="second") == 0
    assert propagate("--keyframes", "second", *confidence) == 0
    assert files_in(Path("out")).keys() == files_in(Path("first")).keys()
    assert np.array_equal(written(), written("first"))
    assert manifest()["frames"] == manifest("first")["frames"]
    assert np.array_equal(np.load("out/labelprop-strokes/00002.npz")["labels"] == 2, STROKE == 2)


def test_confidence_that_an_export_lacks_is_worked_out_and_its_labels_stay():
    assert propagate("--keyframes", "keys", out="first") == 0
    assert propagate("--keyframes", "first", "--confidence") == 0
    assert np.array_equal(written(), written("first"))
    confidence = written(kind="confidence")[3]
    assert confidence.min() < confidence.mean() - 50


def test_new_paint_on_an_export_corrects_its_other_frames_but_not_reviewed_ones():
    write_images("wrong", {0: np.where(TRUTH[0] == 2, 255, TRUTH[0])})
    assert propagate("--keyframes", "wrong", out="first") == 0
    content = manifest("first")
    content["frames"][1]["reviewed"] = True
    Path("first/manifest.json").write_text(json.dumps(content))
    write_images("first/labels", {4: TRUTH[4]})
    assert propagate("--keyframes", "first") == 0
    assert column("state") == ["painted", "accepted", "propagated", "propagated", "painted"]
    assert column("reviewed") == [False, True, False, False, False]
    assert np.array_equal(written()[1], written("first")[1])
    assert (written()[3][TRUTH[3] == 2] == 2).mean() > 0.5


def test_a_batch_with_a_labeller_ranks_the_clip_that_it_is_unsure_of_first():
    write_images("murky", [np.full_like(FRAMES[0], COLOURS[1:].mean(0))] * 2)
    Path("clips.csv").write_text("source\nframes\nmurky\n")
    assert main(["batch", "clips.csv", "--labeller", "model.onnx", "--out", "out", "--workers", "1"]) == 0
    rows = list(csv.DictReader(Path("out/report.csv").read_text().splitlines()))
    assert [row["name"] for row in rows] == ["murky", "frames"]
    with read_keyframes("out/frames", open_source("frames")) as masks:
        assert (np.stack([*masks.values()]) == TRUTH).mean() > 0.97


def test_a_clip_is_done_again_when_its_labeller_or_drafts_change():
    Path("drafts").mkdir()
    planes = np.where(np.arange(3)[:, None, None] == TRUTH[1], 0.8, 0.1)
    np.save("drafts/00001.npy", planes)
    job = ClipJob(Path("frames"), None, Path("out"), drafts=Path("drafts"), labeller=Path("model.onnx"))
    statuses = [run_clip(job).status, run_clip(job).status]
    np.save("drafts/00001.npy", planes * 0.9)
    statuses.append(run_clip(job).status)
    write_labeller(Path("model.onnx"), colours=COLOURS + 1)
    assert [*statuses, run_clip(job).status, run_clip(job).status] == ["done", "kept", "done", "done", "kept"]
