import pytest

from tests.core.project.support import complete, halves, new_project


@pytest.fixture
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "données #1 100%?"))


@pytest.fixture
def project(tmp_path):
    with new_project(tmp_path / "clip.labelprop") as project:
        yield project


@pytest.fixture
def filled(project):
    """Keyframes at 0, 10 and 20, and results between them."""
    for index in (0, 10, 20):
        project.set_keyframe(index, halves())
    complete(project, project.propagate())
    return project
