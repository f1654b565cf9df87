import pytest

from tests.core.project.support import complete, halves, new_project
from tests.core.team.copies import copy_of


@pytest.fixture
def ours(tmp_path, monkeypatch):
    """Keyframes at 0, 10 and 20, and results between them."""
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "data"))
    with new_project(tmp_path / "clip.labelprop") as project:
        project.author = "Ana"
        for index in (0, 10, 20):
            project.set_keyframe(index, halves())
        complete(project, project.propagate())
        yield project


@pytest.fixture
def theirs(ours):
    with copy_of(ours, "copy") as project:
        project.author = "Ben"
        yield project
