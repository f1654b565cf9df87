import shutil
from pathlib import Path

from labelprop_core import Project, plan_merge, status
from tests.core.project.support import block


def test_a_copy_of_format_1_is_reported_on_and_merged_and_stays_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "data"))
    folder = shutil.copytree(Path(__file__).parent.parent / "project" / "format-1", tmp_path / "old")
    copy = shutil.copy(folder / "clip.labelprop", folder / "copy.labelprop")
    data = copy.read_bytes()
    states = {state: count for state, count in status(copy).states.items() if count}
    assert states == {"painted": 3, "accepted": 1, "touched-up": 2, "propagated": 6, "stale": 2, "unlabelled": 2}
    with Project.open(folder / "clip.labelprop") as project:
        with plan_merge(project, copy) as plan:
            assert (plan.conflicts, plan.changes) == ([], {})
        project.delete_keyframe(15)
        project.paint(13, block(), 2)
        with plan_merge(project, copy) as plan:
            plan.apply()
        assert sorted(project.snapshot().contents.paint) == [0, 4, 6, 8, 10, 13]
    assert copy.read_bytes() == data
