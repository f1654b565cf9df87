"""Objects through the commands."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from labelprop.cli import main
from labelprop_core import LabelPropError, open_source
from labelprop_core.batch.clip import run_clip
from labelprop_core.batch.listing import read_jobs
from labelprop_core.batch.settings import ClipJob
from labelprop_core.formats import read_keyframes
from tests.labelled import sliding_clip
from tests.videos import write_images

# Two clips, one above the other, so that two squares slide.
FRAMES, TRUTH = (np.concatenate([each, each[:, 16:, ::-1]], 1) for each in sliding_clip(7))
OBJECTS = (TRUTH == 2) * np.where(np.arange(TRUTH.shape[1]) < 64, 300, 7).astype(np.uint16)[:, None]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_images("frames", FRAMES)
    write_pairs("keys", [0, 6])


def write_pairs(folder, frames, labels=TRUTH, objects=OBJECTS):
    write_images(f"{folder}/labels", {index: labels[index] for index in frames})
    write_images(f"{folder}/instances", {index: objects[index] for index in frames})


def propagate(*extra, keys=("--keyframes", "keys"), out="out"):
    return main(["propagate", "frames", *keys, "--out", out, "--method", "flow", *extra])


def written():
    return np.stack([np.array(Image.open(f"out/instances/{index:05}.png")) for index in range(7)])


def agreement(objects, truth=OBJECTS):
    return (objects == truth)[(truth > 0) | (objects > 0)].mean()


def test_numbers_come_back_unchanged_and_fill_the_frames_between():
    assert propagate() == 0
    assert np.array_equal(written()[[0, 6]], OBJECTS[[0, 6]])
    assert agreement(written()) > 0.9


def test_keyframes_that_are_numbered_on_their_own_are_matched():
    write_pairs("keys", [6], objects=np.uint16(np.where(OBJECTS > 0, 307 - OBJECTS, 0)))
    assert propagate("--match-objects") == 0
    assert agreement(written()) > 0.9


def test_a_format_without_tracks_is_matched_unasked():
    assert propagate("--format", "cityscapes", "--stride", "6", out="city") == 0
    assert propagate(keys=("--keyframes", "city")) == 0
    assert agreement(written(), np.select([OBJECTS == 7, OBJECTS == 300], [1, 2])) > 0.9


def test_a_number_that_changes_class_is_refused_without_matching(capsys):
    write_pairs("keys", [6], objects=np.uint16(TRUTH == 1) * 7)
    assert propagate() == 1
    assert "add --match-objects" in capsys.readouterr().err
    assert not Path("out").exists()


def test_strokes_carry_numbers():
    strokes, numbers = np.full_like(TRUTH, 255), np.zeros_like(OBJECTS)
    strokes[0, 38:42, 12:28], numbers[0, 38:42, 20:28] = 2, 9
    write_pairs("strokes", [0], strokes, numbers)
    assert propagate("--strokes", "strokes") == 0
    assert np.array_equal(written()[0], np.where(numbers[0], 9, OBJECTS[0]))


def test_strokes_alone_make_objects():
    strokes = np.full_like(TRUTH, 255)
    strokes[3, [20, 40, 58, 88, 106]] = TRUTH[3, [20, 40, 58, 88, 106]]
    write_pairs("strokes", [3], strokes)
    assert propagate(keys=("--strokes", "strokes")) == 0
    assert (written() == OBJECTS)[OBJECTS > 0].mean() > 0.8


def test_a_preset_alone_makes_no_objects(capsys):
    shutil.rmtree("keys/instances")
    assert propagate("--classes", "nyu40", "--match-objects") == 0
    assert "none to match" in capsys.readouterr().err
    assert not Path("out/instances").exists()


def test_a_batch_matches_the_clips_that_ask_for_it():
    Path("clips.csv").write_text(
        "name;source;keyframes;Match objects\na;frames;keys;Yes\nb;frames;keys;\nc;frames;keys;0"
    )
    defaults = ClipJob(Path(), None, Path("out"), method="flow", format_name="step")
    assert [job.match_objects for job in read_jobs(Path("clips.csv"), defaults)] == [True, False, False]
    jobs = read_jobs(Path("clips.csv"), replace(defaults, match_objects=True))
    assert [job.match_objects for job in jobs] == [True, True, False]
    assert [run_clip(jobs[2]).status for _ in range(2)] == ["done", "kept"]
    assert agreement(np.stack([*read_keyframes("out/c", open_source("frames")).objects.values()])) > 0.9
    write_pairs("keys", [0, 6], objects=OBJECTS * 2)
    assert [run_clip(job).status for job in (jobs[2], replace(jobs[2], match_objects=True))] == ["done", "done"]
    Path("clips.csv").write_text("source,keyframes,match_objects\nframes,keys,perhaps")
    with pytest.raises(LabelPropError, match="line 2: 'perhaps' is neither yes nor no"):
        read_jobs(Path("clips.csv"), defaults)


def test_evaluate_scores_objects(capsys):
    def scores(*words):
        assert main(["evaluate", *words, "--truth", "truth", "--format", "json"]) == 0
        return json.loads(capsys.readouterr().out)[0]

    write_pairs("truth", range(1, 7))
    write_pairs("swapped", range(1, 4))
    write_pairs("swapped", range(4, 7), objects=np.uint16(np.where(OBJECTS > 0, 307 - OBJECTS, 0)))
    swapped = scores("masks", "swapped")
    assert [swapped[key] for key in ("mean_iou", "pq", "aq", "stq")] == pytest.approx([100, 100, 100 / 3, 100 / 3**0.5])
    assert scores("methods", "frames", "--methods", "flow", "--gaps", "5")["stq"] > 90
    shutil.rmtree("truth/instances")
    assert "stq" not in scores("masks", "swapped")
