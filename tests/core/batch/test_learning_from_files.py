"""What `learn` takes from projects and masks, and what the command says. The learning itself is tested elsewhere."""

from pathlib import Path

import numpy as np
import pytest

from labelprop.cli import main
from labelprop_core import VOID, LabelClass, LabelPropError, Project, export, neural, open_source
from labelprop_core.batch.learning import learn
from labelprop_core.formats.labelling import FrameState
from labelprop_core.labellers import learning, load_labeller
from labelprop_core.paint import Region
from tests.labelled import KnownLabelling, sliding_clip
from tests.videos import write_images

FRAMES, TRUTH = sliding_clip(4)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "data"))
    write_images("frames", FRAMES)
    write_images("keys", dict(enumerate(TRUTH)))


@pytest.fixture
def taught(monkeypatch):
    """Makes `learn` return each frame's number and pixels by class name."""

    def summary(frames, classes, control):
        counts = [(frame.index, np.bincount(frame.labels().ravel(), minlength=VOID)) for frame in frames]
        return [(index, {c.name: areas[c.id] for c in classes if areas[c.id]}) for index, areas in counts]

    monkeypatch.setattr(learning, "learn", summary)


def write_project(name, ground, square):
    """Frame 0 is a keyframe, and frame 2 has a stroke of 6 pixels. The others are inferred."""
    with Project.create(name, open_source("frames")) as project:
        labels = np.select([TRUTH[0] == 1, TRUTH[0] == 2], [ground.id, square.id], VOID).astype(np.uint16)
        project.import_keyframes(project.prepare_keyframes({0: labels}), [ground, square])
        project.paint(2, Region(30, 20, np.ones((2, 3), bool)), square.id)
    return name


def test_projects_classes_are_matched_by_name_and_only_paint_is_learnt(taught):
    first = write_project("a.labelprop", LabelClass(1, "ground", (1, 1, 1)), LabelClass(2, "square", (2, 2, 2)))
    second = write_project("b.labelprop", LabelClass(2, "Ground", (1, 1, 1)), LabelClass(1, "box", (2, 2, 2)))
    ground, square = (TRUTH[0] == 1).sum(), (TRUTH[0] == 2).sum()
    assert learn(first, second) == [
        (0, {"ground": ground, "square": square}),
        (2, {"square": 6}),
        (0, {"ground": ground, "box": square}),
        (2, {"box": 6}),
    ]
    assert learn(second, classes=[LabelClass(9, "Box", (0, 0, 1))]) == [(0, {"Box": square}), (2, {"Box": 6})]


def test_of_an_export_only_paint_and_reviewed_frames_are_learnt(taught):
    labelling = KnownLabelling(open_source("frames"), states={2: FrameState.TOUCHED_UP}, reviewed=(3,))
    export(labelling, "out")
    frames = learn("frames", keyframes="out")
    assert [index for index, _ in frames] == [0, 2, 3]
    assert sum(frames[1][1].values()) == 12 * TRUTH.shape[2]


@pytest.mark.parametrize(
    ("work", "options", "message"),
    [
        (["frames"], {}, "has no project. Give its masks with --keyframes"),
        (["frames", "frames"], {"keyframes": "keys"}, "Masks belong to one video"),
        (["frames"], {"keyframes": "keys", "out": "work.labelprop"}, r"name ends in \.labeller"),
        (["frames"], {"keyframes": "keys", "out": "absent/a.labeller"}, "no such folder"),
    ],
)
def test_mistakes_are_refused_before_learning(taught, work, options, message):
    with pytest.raises(LabelPropError, match=message):
        learn(*work, **options)


@pytest.mark.skipif(not neural.is_installed(), reason="downloads DINOv2, as the neural tests do")
def test_the_command_writes_a_labeller_and_prints_its_accuracy(capsys):
    Path("keys/classes.csv").write_text("id,name\n1,ground\n2,square\n")
    assert main(["learn", "frames", "--keyframes", "keys", "--out", "a.labeller"]) == 0
    accuracy, printed = load_labeller("a.labeller").accuracy, capsys.readouterr().out
    assert accuracy.pixels > 0.95
    assert f"left out: {accuracy.pixels:.1%} of the pixels right" in printed
    assert f"square  {100 * accuracy.by_class[2]:5.1f}" in printed
