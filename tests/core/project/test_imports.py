import numpy as np
import pytest

from labelprop_core import ExportOptions, export, formats
from tests.core.project.support import block, complete, everything, halves, new_project, timeline

STATES = "KppTpppAppKpppppppppK"


@pytest.fixture
def exported(tmp_path):
    """A colleague's export, with an object, in which frames 10 and 15 are reviewed."""
    with new_project(tmp_path / "colleague.labelprop") as project:
        for index in (0, 10, 20):
            project.set_keyframe(index, halves(), (halves() == 2).astype(np.uint16))
        complete(project, project.propagate())
        project.accept(7)
        project.paint(3, block(), 3)
        complete(project, project.update())
        project.set_reviewed([10, 15])
        assert timeline(project) == STATES
        export(project.snapshot(), tmp_path / "export", "png", ExportOptions(confidence=True))
    return tmp_path / "export"


def prepared_from(path, project, **options):
    with formats.read_work(path, project.source, project.snapshot().classes) as work:
        return project.prepare_import(work, **options)


@pytest.mark.parametrize("match_objects", [False, True])
def test_our_own_export_comes_in_with_each_frames_state(project, exported, match_objects):
    prepared = prepared_from(exported, project, match_objects=match_objects)
    assert prepared.replaced == [] and project.import_work(prepared) == [0, 3, 7, 10, 15, 20]
    complete(project, project.update())
    now = project.snapshot()
    assert timeline(project) == "KppTpppAppKppppAppppK" and now.reviewed == {10, 15}
    assert now.strokes(3)[3, 3] == 3 and now.draft(5).expected_error == pytest.approx(65 / 255, abs=0.02)
    assert np.array_equal(now.objects(7) > 0, halves() == 2) and len(now.layout.painted_objects) == 1
    project.undo()
    assert timeline(project) == "." * 21 and not project.snapshot().contents.drafts


@pytest.mark.parametrize("replace", [False, True])
def test_an_import_lists_the_paint_that_it_would_replace_and_does_so_only_when_told(project, exported, replace):
    for index in (0, 5, 10):
        project.set_keyframe(index, halves(3, 3))
    before = everything(project.snapshot())
    prepared = prepared_from(exported, project)
    assert prepared.replaced == [0, 10] and everything(project.snapshot()) == before
    project.set_keyframe(20, halves(3, 3))  # after the question was put
    project.import_work(prepared, replace)
    now = project.snapshot()
    assert [index for index in (0, 5, 10, 20) if (now.labels(index) == 3).all()] == (
        [5, 20] if replace else [0, 5, 10, 20]
    )
    assert now.reviewed == ({10, 15} if replace else {15})


def test_importing_the_same_work_again_replaces_nothing(project, exported):
    project.import_work(prepared_from(exported, project))
    again = prepared_from(exported, project)
    assert again.replaced == [] and project.import_work(again, replace=True) == []
