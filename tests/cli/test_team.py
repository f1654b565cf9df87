import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from labelprop.cli import main
from labelprop_core import Project, open_source
from labelprop_core.labels.classes import default_classes
from tests.core.project.support import block, complete, timeline
from tests.labelled import sliding_clip
from tests.videos import write_images

FRAMES, TRUTH = sliding_clip(7)
IDS = sorted(set(np.unique(TRUTH).tolist()) - {255})
NASTY = "red\x1b[31m\x07\u202e"


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "data"))
    write_images("frames", FRAMES)
    with Project.create("clip.labelprop", open_source("frames")) as project:
        project.add_classes(default_classes(IDS))


def label(name, index, author=""):
    with Project.open(name) as project:
        project.author = author
        project.set_keyframe(index, TRUTH[index])
        complete(project, project.propagate())


def test_a_split_video_is_merged_and_propagated_again_where_the_parts_meet(capsys):
    assert main(["split", "frames", "--at", "3", "--out", "parts"]) == 0
    assert "frames 3 to 6" in capsys.readouterr().out
    parts = ["parts/clip-part1.labelprop", "parts/clip-part2.labelprop"]
    label(parts[0], 1)
    label(parts[1], 5)
    assert main(["merge", "clip.labelprop", *parts]) == 0
    assert "propagated again: 3." in capsys.readouterr().out
    with Project.open("clip.labelprop") as project:
        assert timeline(project) == "pKpppKp"
        assert (project.snapshot().labels(3) == TRUTH[3])[TRUTH[3] != 255].mean() > 0.95
    data = Path("clip.labelprop").read_bytes()
    assert main(["merge", "clip.labelprop", *parts]) == 0
    assert capsys.readouterr().out == "Nothing new to merge.\n"
    assert Path("clip.labelprop").read_bytes() == data


def test_conflicts_are_listed_as_text_and_change_nothing_until_a_side_is_named(capsys):
    label("clip.labelprop", 0)
    shutil.copy("clip.labelprop", "copy.labelprop")
    for name, new in (("clip.labelprop", "kerb"), ("copy.labelprop", NASTY)):
        with Project.open(name) as project:
            project.paint(0, block(), project.add_class(new).id)
    data, words = Path("clip.labelprop").read_bytes(), ["merge", "clip.labelprop", "copy.labelprop", "--no-propagate"]
    assert main(words) == 1
    out, err = capsys.readouterr()
    assert out.splitlines()[1].split()[-2:] == ["kerb", r"red\x1b[31m\x07\u202e"]
    assert "--take" in err
    assert main([*words, "--take", "theirs", "--dry-run"]) == 0
    assert Path("clip.labelprop").read_bytes() == data
    assert main([*words, "--take", "Theirs"]) == 0
    with Project.open("clip.labelprop") as project:
        now = project.snapshot()
        assert now.contents.class_list.by_id(now.labels(0)[2, 2]).name == NASTY


def test_a_class_whose_name_holds_a_comma_can_have_a_part(capsys):
    with Project.open("clip.labelprop") as project:
        project.add_class("bus, coach")
    assert main(["split", "clip.labelprop", "--classes", "Bus, Coach"]) == 0
    assert capsys.readouterr().out.splitlines()[0].endswith("  bus, coach")


def test_status_counts_an_open_project_without_its_video_and_keeps_names_text(capsys):
    label("clip.labelprop", 0, NASTY)
    with Project.open("clip.labelprop") as project:
        project.set_reviewed([0, 1])
        project.add_comment(2, "open")
        project.resolve_comment(project.add_comment(2, "done").id)
        shutil.rmtree("frames")
        assert main(["status", "clip.labelprop", "--json"]) == 0
        (report,) = json.loads(capsys.readouterr().out)
        assert main(["status", "missing.labelprop", "clip.labelprop"]) == 1
        out, err = capsys.readouterr()
    assert {state: count for state, count in report["states"].items() if count} == {"painted": 1, "propagated": 6}
    assert (report["frames"], report["reviewed"], report["open_comments"]) == (7, 2, 1)
    assert report["expected_error"] == pytest.approx(6 / 7 * (1 - 190 / 255), abs=1e-6)
    assert report["pixels"] == {f"class {i}": 7 * int((TRUTH[0] == i).sum()) for i in IDS}
    assert report["authors"][NASTY]["actions"] == 2
    assert r"red\x1b[31m\x07\u202e" in out
    assert "no project at" in err
