"""`format-1/` was saved by the first release, and is never regenerated."""

import shutil
from pathlib import Path

import numpy as np

from labelprop_core.labels.arrays import VOID
from labelprop_core.labels.classes import LabelClass
from labelprop_core.project import Project
from tests.core.project.support import SIZE, block, complete, halves, timeline


def test_a_project_of_format_1_opens_whole_and_can_be_worked_on(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "old")
    stroke = block().whole(SIZE)
    with Project.open(folder / "clip.labelprop") as project:
        now = project.snapshot()
        assert timeline(project) == "KpppApTpKpTss..K"
        assert now.classes == (
            LabelClass(1, "road", (128, 64, 128)),
            LabelClass(2, "sky", (70, 130, 180)),
            LabelClass(300, "piéton", (220, 20, 60)),
        )
        assert (now.locked, now.hidden, now.reviewed, now.cuts) == ({1}, {2}, {1, 2}, [14, 15])
        expected = dict.fromkeys((0, 1, 2, 3, 7, 8, 9, 11, 12), halves())
        expected |= dict.fromkeys((4, 5, 10), np.where(stroke, 300, halves()))
        expected |= {6: np.where(stroke, VOID, halves()), 15: np.where(stroke, 300, VOID)}
        for index, labels in expected.items():
            assert np.array_equal(now.labels(index), labels), index
        assert now.result(3).distribution(0, 0) == {1: 190 / 255, VOID: 65 / 255}
        np.testing.assert_allclose([now.error_curve()[3], 2 * now.error_curve(1)[3]], 65 / 255, rtol=1e-5)
        complete(project, project.refresh_stale())
        assert timeline(project) == "KpppApTpKpTpp..K"
