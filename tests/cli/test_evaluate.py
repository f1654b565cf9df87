import csv
import json

import numpy as np
import pytest
from PIL import Image

from labelprop.cli import main
from labelprop_core.scenes import street_scene
from tests.videos import write_images


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    for name, scene in (("", street_scene(9, (60, 80), seed=1, pace=2)), ("other-", street_scene(3, (48, 64), seed=2))):
        write_images(folder / f"{name}frames", scene.frames)
        write_images(folder / f"{name}truth", [labels.astype(np.uint8) for labels in scene.truth])
    return folder


def evaluate(capsys, *words):
    assert main(["evaluate", *map(str, words), "--format", "json"]) == 0
    return json.loads(capsys.readouterr().out)


def write_masks(folder, masks):
    folder.mkdir(parents=True)
    for name, mask in masks.items():
        Image.fromarray(np.array(mask, np.uint8)).save(folder / f"{name}.png")
    return folder


def test_methods_are_compared_in_every_form(clip, tmp_path, capsys):
    options = "--methods", "flow", "guided", "--gaps", 8, 3, "--out", tmp_path
    trials = evaluate(capsys, "methods", clip / "frames", "--truth", clip / "truth", *options)
    assert [(trial["name"], trial["gap"]) for trial in trials] == [
        ("flow", 3),
        ("guided", 3),
        ("flow", 8),
        ("guided", 8),
    ]
    assert [frame["frame"] for frame in trials[0]["frames"]] == [1, 2, 4, 5]
    assert 100 > trials[0]["global_accuracy"] > trials[2]["global_accuracy"] > 85
    assert json.loads((tmp_path / "methods.json").read_text()) == trials
    rows = list(csv.DictReader((tmp_path / "methods.csv").read_text().splitlines()))
    assert [float(row["mean_iou"]) for row in rows] == [trial["mean_iou"] for trial in trials]
    assert f"{trials[3]['mean_iou']:.1f} |" in (tmp_path / "methods.txt").read_text().splitlines()[5]
    assert len((tmp_path / "frames.csv").read_text().splitlines()) == 1 + 2 * 4 + 2 * 7
    for plot in ("frames", "classes", "calibration", "side-by-side-3", "side-by-side-8"):
        with Image.open(tmp_path / f"{plot}.png") as image:
            assert np.asarray(image).std() > 10


def test_scoring_an_export_agrees_with_the_comparison(clip, tmp_path, capsys):
    keys = tmp_path / "keys"
    keys.mkdir()
    for file in sorted((clip / "truth").iterdir())[::8]:
        (keys / file.name).write_bytes(file.read_bytes())
    options = "--keyframes", keys, "--out", tmp_path / "out", "--method", "flow", "--confidence"
    assert main(["propagate", *map(str, (clip / "frames", *options))]) == 0
    capsys.readouterr()
    [scored] = evaluate(capsys, "masks", tmp_path / "out", "--truth", clip / "truth", "--keyframes", keys)
    [compared] = evaluate(
        capsys, "methods", clip / "frames", "--truth", clip / "truth", "--methods", "flow", "--gaps", 8
    )
    for figure in ("global_accuracy", "class_accuracy", "mean_iou", "calibration_error", "errors_caught", "frames"):
        assert scored[figure] == compared[figure]


def test_folders_are_matched_by_name_without_a_source(tmp_path, capsys):
    truth = write_masks(tmp_path / "truth", {"a.1_L": [[1, 1, 2, 255]], "b_L": [[2, 2, 2, 2]], "c_L": [[1, 1, 1, 1]]})
    guess = write_masks(tmp_path / "guess", {"A.1": [[1, 2, 2, 2]], "b": [[2, 2, 2, 255]], "d": [[1, 1, 1, 1]]})
    assert main(["evaluate", "masks", str(guess), "--truth", str(truth), "--out", str(tmp_path / "out")]) == 0
    assert "Not scored, for want of a mask: c." in capsys.readouterr().err
    [trial] = json.loads((tmp_path / "out/masks.json").read_text())
    assert trial["global_accuracy"] == pytest.approx(100 * 5 / 7)
    assert [(c["id"], c["iou"]) for c in trial["classes"]] == [(1, 50), (2, pytest.approx(100 * 4 / 6))]
    assert (tmp_path / "out/side-by-side.png").exists()


def test_spill_onto_a_void_background_counts(tmp_path, capsys):
    truth = write_masks(tmp_path / "truth", {"0": [[3, 255, 255, 255]]})
    guess = write_masks(tmp_path / "guess", {"0": [[3, 3, 3, 255]]})
    assert evaluate(capsys, "masks", guess, "--truth", truth)[0]["global_accuracy"] == 50
    assert evaluate(capsys, "masks", guess, "--truth", truth, "--void", "ignore")[0]["global_accuracy"] == 100


def test_class_names_stay_text(tmp_path, capsys):
    (tmp_path / "classes.txt").write_text("10 20 30 =1+1\n40 50 60 $\\x$_道路\n", "utf-8")
    truth = write_masks(tmp_path / "truth", {"0": [[0, 1, 1]]})
    options = "--classes", tmp_path / "classes.txt", "--out", tmp_path / "out"
    [trial] = evaluate(capsys, "masks", truth, "--truth", truth, *options)
    assert [c["name"] for c in trial["classes"]] == ["=1+1", "$\\x$_道路"]
    assert "iou 0 =1+1" in next(csv.reader((tmp_path / "out/masks.csv").read_text("utf-8").splitlines()))


def test_the_training_study_runs_on_other_footage(clip, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("labelprop_core.evaluation.training._PIXELS", 3000)
    test = "--test", clip / "other-frames", "--test-truth", clip / "other-truth"
    options = "--methods", "flow", "--gaps", 4, "--forests", 2, "--out", tmp_path
    rows = evaluate(capsys, "training", clip / "frames", "--truth", clip / "truth", *test, *options)
    assert [row["labels"] for row in rows] == ["true", "mixed", "propagated"]
    assert all(row["global_accuracy"] > 55 for row in rows)
    assert rows[2]["class_accuracy_lost"] == pytest.approx(rows[0]["class_accuracy"] - rows[2]["class_accuracy"])
    assert (tmp_path / "training.png").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("methods frames --truth truth --gaps 9", "too wide: the true masks run from frame 0 to 8"),
        ("methods frames --truth truth --gaps 4 1", "too narrow"),
        ("methods frames --truth other-truth --gaps 2", "64x48"),
        ("masks missing --truth truth", "missing: there is no such file or folder"),
        ("masks truth --truth truth --keyframes truth", "nothing to score"),
    ],
)
def test_bad_input_gets_a_message(clip, words, cause, capsys, monkeypatch):
    monkeypatch.chdir(clip)
    assert main(["evaluate", *words.split()]) == 1
    assert cause in capsys.readouterr().err
