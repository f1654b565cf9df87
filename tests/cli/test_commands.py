import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from labelprop.cli import COMMANDS, main
from labelprop_core import VOID, open_source
from labelprop_core.formats import FORMATS, read_keyframes
from labelprop_core.motion import Footage
from labelprop_core.paint import Region
from labelprop_core.project import Project
from labelprop_core.runtime.control import Control
from tests.labelled import files_in, sliding_clip
from tests.videos import write_images, write_video

FRAMES, TRUTH = sliding_clip(7)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, which has `frames` and `keys`. Its name has a space and another script."""
    folder = tmp_path / "путь 1"
    write_images(folder / "frames", FRAMES)
    write_images(folder / "keys", {0: TRUTH[0], 6: TRUTH[6]})
    monkeypatch.chdir(folder)
    return folder


def propagate(*extra, source="frames"):
    return main(["propagate", source, "--keyframes", "keys", "--out", "out", *extra])


def written(kind="labels", frames=range(7)):
    return np.stack([np.array(Image.open(f"out/{kind}/{index:05}.png")) for index in frames])


def states(folder):
    return [frame["state"] for frame in json.loads((folder / "out/manifest.json").read_text())["frames"]]


def test_a_video_is_labelled_and_its_keyframes_come_back_unchanged(folder, capsys):
    write_video("my clip.mp4", FRAMES)
    assert propagate("--confidence", "--probabilities", source="my clip.mp4") == 0
    labels = written()
    assert np.array_equal(labels[[0, 6]], TRUTH[[0, 6]])
    assert (labels == TRUTH).mean() > 0.97
    assert (written("confidence")[[0, 6]] == 255).all()
    with np.load("out/probabilities/00003.npz") as saved:
        assert np.array_equal(saved["ids"][..., 0], labels[3])
        assert not saved["probabilities"].argmax(-1).any()
    assert states(folder) == ["painted", *["propagated"] * 5, "painted"]
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "100%" in printed.err


@pytest.mark.parametrize("keyframe", [3, 6])
def test_labels_go_backward_too(folder, keyframe):
    shutil.rmtree("keys")
    write_images("keys", {keyframe: TRUTH[keyframe]})
    assert propagate() == 0
    assert (written()[0] == TRUTH[0]).mean() > 0.95


def test_ids_above_254_come_back_as_16_bit(folder):
    wide = np.where(TRUTH == 255, VOID, TRUTH.astype(np.uint16) + 253).astype(np.uint16)
    write_images("keys", {0: wide[0], 6: wide[6]})
    assert propagate() == 0
    assert (written() == wide).mean() > 0.97


def test_strokes_are_final_and_may_bring_a_new_class(folder):
    strokes = np.full_like(TRUTH[0], 255)
    strokes[2:6, 2:9] = 40
    write_images("strokes", {3: strokes})
    assert propagate("--strokes", "strokes") == 0
    assert (written()[3, 2:6, 2:9] == 40).all()
    assert states(folder)[3] == "touched-up"


def test_a_shot_without_a_keyframe_stays_void_and_is_named(folder, capsys):
    assert propagate("--cuts", "2,5", "--confidence") == 0
    assert (written()[2:5] == 255).all()
    assert not written("confidence")[2:5].any()
    assert states(folder)[1:6] == ["propagated", *["unlabelled"] * 3, "propagated"]
    assert "00002 to 00004" in capsys.readouterr().err


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_holds_the_same_labels(folder, name):
    assert propagate("--range", "1", "5", "--stride", "2") == 0
    expected = written(frames=[1, 3, 5])
    assert propagate("--range", "1", "5", "--stride", "2", "--format", name) == 0
    if name == "mp4":
        with open_source("out/preview.mp4") as preview:
            assert len(preview) == 3
    else:
        with read_keyframes("out", open_source("frames")) as masks:
            assert np.array_equal(np.minimum(list(masks.values()), 255), expected)


@pytest.mark.parametrize("keyframes", ["out", "out/labels"])
def test_an_export_that_serves_as_keyframes_is_not_replaced(folder, capsys, keyframes):
    assert propagate("--stride", "6") == 0
    before = files_in(folder / "out")
    assert propagate("--keyframes", keyframes, "--format", "mp4") == 1
    assert "is being read" in capsys.readouterr().err
    assert files_in(folder / "out") == before


def test_a_source_replaced_in_place_gets_no_stale_motion(folder):
    for order in (slice(None), slice(None, None, -1)):
        write_video("clip.mp4", FRAMES[order])
        write_images("keys", {0: TRUTH[order][0], 6: TRUTH[order][6]})
        assert propagate(source="clip.mp4") == 0
        assert (written() == TRUTH[order]).mean() > 0.97


@pytest.mark.parametrize(
    ("spoil", "extra", "message"),
    [
        (lambda: shutil.rmtree("frames"), [], "frames: there is no such"),
        (lambda: write_images("frames", {4: FRAMES[0][:9]}), [], "00004.png is"),
        (lambda: write_images("keys", {3: TRUTH[0][:9]}), [], "00003.png is"),
        (lambda: write_images("keys", {7: TRUTH[0]}), [], "00007.png matches no frame"),
        (lambda: shutil.rmtree("keys") or write_images("keys", {}), [], "keys holds no masks"),
        (lambda: None, ["--classes", "absent.csv"], "absent.csv"),
        (lambda: None, ["--strokes", "absent"], "absent"),
        (lambda: None, ["--cuts", "soon"], "'soon'"),
        (lambda: None, ["--cuts", "99"], "99"),
        (lambda: None, ["--range", "50", "60"], "frames 0 to 6"),
        (lambda: None, ["--range", "5", "2"], "FIRST comes first"),
        (lambda: None, ["--min-confidence", "90"], "from 0 to 1"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(folder, capsys, spoil, extra, message):
    spoil()
    assert propagate(*extra) == 1
    (line,) = [line for line in capsys.readouterr().err.splitlines() if line.startswith("labelprop: ")]
    assert message in line
    assert not (folder / "out").exists()


def test_export_gives_what_the_project_shows_and_refuses_stale_frames(folder, capsys):
    with Project.create("work.labelprop", open_source("frames")) as project:
        keyframes = project.prepare_keyframes(
            (i, np.where(TRUTH[i] == 255, VOID, TRUTH[i].astype("u2"))) for i in (0, 6)
        )
        project.import_keyframes(keyframes)
        run = project.propagate()
        for delivery in run.deliveries(Footage(project.source), "fused", Control()):
            project.deliver(delivery)
        project.finish(run)
        assert main(["export", "work.labelprop", "--out", "out"]) == 0
        assert np.array_equal(written(), np.minimum([project.snapshot().labels(i) for i in range(7)], 255))
        project.paint(0, Region(0, 0, np.ones((9, 9), bool)), 2)
    before = files_in(folder / "out")
    assert main(["export", "work.labelprop", "--out", "out"]) == 1
    assert "frames 1 to 5 stale" in capsys.readouterr().err
    assert files_in(folder / "out") == before
    assert main(["export", "work.labelprop", "--out", "out", "--allow-stale"]) == 0
    assert states(folder)[1:6] == ["stale"] * 5
    assert main(["export", "work.labelprop", "--out", "out", "--only", "keyframes"]) == 0
    assert states(folder) == ["painted"] * 2


def test_a_mistyped_command_opens_no_window(capsys):
    assert main(["propogate"]) == 1
    assert "not a file, a folder or a command" in capsys.readouterr().err
    assert main(["propogate", "drive.mp4", "--out", "result"]) == 1
    assert "Did you mean `labelprop propagate`?" in capsys.readouterr().err


def test_export_finds_the_project_of_a_source(folder, capsys, monkeypatch):
    monkeypatch.setenv("LABELPROP_DATA", str(folder / "data"))
    assert main(["export", "frames", "--out", "out"]) == 1
    assert "frames has no project" in capsys.readouterr().err
    with Project.for_source(open_source("frames")) as project:
        project.paint(0, Region(0, 0, np.ones((9, 9), bool)), project.add_class("car").id)
        assert main(["export", "frames", "--out", "out"]) == 0
        assert np.array_equal(written()[0], np.minimum(project.snapshot().labels(0), 255))
        assert propagate(source=str(project.path)) == 1
        assert "is a project, not a source" in capsys.readouterr().err


def test_export_by_source_says_that_the_source_has_changed(folder, capsys, monkeypatch):
    monkeypatch.setenv("LABELPROP_DATA", str(folder / "data"))
    with Project.for_source(open_source("frames")) as project:
        project.paint(0, Region(0, 0, np.ones((9, 9), bool)), project.add_class("car").id)
    max((folder / "frames").iterdir()).unlink()
    assert main(["export", "frames", "--out", "out"]) == 0
    assert "from 7 frames to 6" in capsys.readouterr().err


def imported_by(*words):
    code = "import sys, labelprop.cli\ntry: labelprop.cli.main()\nfinally: print(*sys.modules)"
    return set(subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True).stdout.split())


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_imports_nothing_heavy(command):
    modules = imported_by(*command, "--help")
    assert "usage:" in modules
    assert not modules & {"numpy", "cv2", "PySide6"}


def test_propagating_a_folder_imports_neither_qt_nor_pyav(folder):
    modules = imported_by("propagate", "frames", "--keyframes", "keys", "--out", "out")
    assert len(written()) == 7
    assert not modules & {"PySide6", "av", "torch"}
