import json
from dataclasses import dataclass

import numpy as np
import pytest

from labelprop_core import labellers
from labelprop_core.labels.arrays import UNTOUCHED
from labelprop_core.labels.classes import LabelClass
from labelprop_core.motion import Footage
from labelprop_core.project import Project
from labelprop_core.runtime.errors import LabelPropError
from tests.core.project.support import blank_source, block, complete, everything, guess, halves, timeline

SIZE = (48, 64)


@dataclass
class Halves:
    """A labeller that sees road on the left, and a car on the right."""

    identity: str
    name = "halves"
    classes = (LabelClass(7, "Road", (1, 2, 3)), LabelClass(8, "Car", (4, 5, 6), has_objects=True))
    models = ()

    def draft(self, footage, index, control):
        return guess(index, halves(7, 8, SIZE), 240)


@pytest.fixture
def labeller(tmp_path, monkeypatch):
    def load(path):
        try:
            return Halves(json.loads(path.read_text()))
        except ValueError:
            raise LabelPropError(f"{path} is damaged") from None

    monkeypatch.setattr(labellers, "load_labeller", load)
    (path := tmp_path / "halves.labeller").write_text('"first"')
    return path


@pytest.fixture
def blank(tmp_path):
    with Project.create(tmp_path / "blank.labelprop", blank_source(12, SIZE)) as project:
        yield project


def labelled(project, run, near=None):
    order = [each.index for each in run.deliveries(Footage(project.source), near=near) if project.deliver(each)]
    project.finish(run)
    return order


def test_drafts_label_a_shot_without_paint_and_are_undone_with_their_results(project):
    project.add_cut(10)
    project.add_drafts(project.prepare_drafts(dict.fromkeys(range(10), halves(1, 9)), "model"))
    complete(project, project.update())
    now = project.snapshot()
    assert timeline(project) == "d" * 10 + "." * 11 and [each.id for each in now.classes] == [1, 2, 3, 9]
    project.paint(3, block(), 2)
    complete(project, project.update())
    assert timeline(project) == "pppTpppppp" + "." * 11
    project.undo()
    project.undo()
    assert timeline(project) == "." * 21 and len(project.snapshot().classes) == 3


def test_results_go_stale_with_their_drafts_and_reviewed_frames_do_not(filled):
    filled.set_reviewed([12])
    filled.add_drafts(filled.prepare_drafts({18: guess(18, halves(2, 1), 200, 3)}))
    assert timeline(filled) == "KpppppppppKspsssssssK" and 12 not in filled.update().frames
    filled.merge_class(2, 3)
    assert filled.snapshot().draft(18).distribution(0, 0) == {3: 1}
    filled.undo()
    filled.clear_drafts()
    assert timeline(filled) == "KpppppppppKpppppppppK"


def test_a_draft_of_another_size_is_refused(project):
    with pytest.raises(LabelPropError, match="Draft 2"):
        project.prepare_drafts({2: halves(size=SIZE)})


def test_a_labeller_labels_the_frame_in_view_first_and_finds_objects(blank, labeller):
    blank.set_labeller(labeller)
    assert labelled(blank, blank.update(), near=7)[0] == 7
    now = blank.snapshot()
    assert timeline(blank) == "d" * 12 and now.origin.labeller_name == "halves"
    assert (now.labels(5) == halves(7, 8, SIZE)).mean() > 0.97 and now.result(5).expected_error > 0
    assert [track.class_id for track in now.tracks.values()] == [8]
    blank.remove_labeller()
    complete(blank, blank.update())
    assert timeline(blank) == "." * 12


def test_a_stroke_corrects_a_labellers_drafts_and_leaves_reviewed_frames_alone(blank, labeller):
    blank.set_labeller(labeller)
    labelled(blank, blank.update())
    blank.set_reviewed([9])
    signed_off, correction = blank.snapshot().labels(9), blank.paint(4, block(10, 4, 12, 12), 8, grows=False)
    blank.deliver(correction.effect())
    for delivery in correction.revisions(Footage(blank.source)):
        blank.deliver(delivery)
    blank.finish(correction)
    labelled(blank, blank.update())
    now = blank.snapshot()
    assert timeline(blank) == "ppppTppppppp" and now.labels(4)[15, 10] == 8 and now.labels(4)[40, 10] == 7
    assert np.array_equal(now.labels(9), signed_off) and now.reviewed == {9}


def test_a_labellers_classes_are_matched_by_name_and_follow_renames_and_merges(blank, labeller):
    road, car, thing = (blank.add_class(name).id for name in ("road", "car", "thing"))
    blank.set_labeller(labeller)
    blank.rename_class(road, "street")
    blank.merge_class(car, thing)
    with Project.open(blank.path, blank_source(12, SIZE), read_only=True) as saved:
        assert np.array_equal(saved.snapshot().labeller().draft(None, 0, None).labels, halves(road, thing, SIZE))


@pytest.mark.parametrize(
    ("content", "message"), [(None, "no longer at"), ('"second"', "has changed"), ("{", "damaged")]
)
def test_a_labeller_that_is_not_the_chosen_one_changes_nothing(blank, labeller, content, message):
    blank.set_labeller(labeller)
    before = everything(blank.snapshot())
    labeller.write_text(content) if content else labeller.unlink()
    with pytest.raises(LabelPropError, match=message):
        labelled(blank, blank.propagate())
    assert everything(blank.snapshot()) == before


def test_a_labeller_of_other_classes_is_refused(project, labeller):
    with pytest.raises(LabelPropError, match="none of these classes"):
        project.set_labeller(labeller)
    assert project.snapshot().contents.labeller is None


def test_a_labeller_learns_from_paint_and_reviewed_frames_alone(filled):
    filled.set_reviewed([4])
    filled.paint(6, block(), 3)
    frames = {each.index: each.labels() for each in filled.snapshot().labelled_frames()}
    assert list(frames) == [0, 4, 6, 10, 20]
    assert np.array_equal(frames[4], halves()) and (frames[6] != UNTOUCHED).sum() == 9


def test_the_first_object_outdates_only_the_sections_that_can_show_its_class(filled):
    filled.add_cut(11)
    complete(filled, filled.update())
    filled.paint(20, block(), 3, number=1)
    assert timeline(filled) == "KpppppppppKsssssssssK"
