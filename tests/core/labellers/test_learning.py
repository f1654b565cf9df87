"""Learning a labeller, with a small DINOv2 whose weights are random."""

import json
import threading
import zipfile
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from labelprop_core import UNTOUCHED, VOID, Control, LabelPropError, neural
from labelprop_core.labellers import for_classes, load_labeller
from labelprop_core.labellers.learning import LabelledFrame, learn
from labelprop_core.labels.classes import LabelClass
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.runtime.errors import Cancelled
from tests.models import without_models, write_small_dinov2
from tests.scenes import BALL, GROUND, SIZE, WALL, errors, iou, rolling_ball, run, stroke_at

CLASSES = [
    LabelClass(GROUND, "ground", (0, 200, 0)),
    LabelClass(BALL, "red ball", (200, 0, 0), has_objects=True),
    LabelClass(WALL, "wall", (0, 0, 200)),
]
FRAMES, TRUTH = rolling_ball([30, 80, 125])
# Upside down, so that where a class was tells nothing.
UNSEEN, UNSEEN_TRUTH = ([np.ascontiguousarray(each[::-1]) for each in part] for part in rolling_ball([52, 56, 60]))


@pytest.fixture(scope="module", autouse=True)
def small_dinov2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    with pytest.MonkeyPatch.context() as patch:
        without_models(patch, folder)
        neural.choose_folder(neural.DINO, write_small_dinov2(folder / "dinov2"))
        yield


def labelled(masks):
    source = ArraySource(FRAMES)
    return [LabelledFrame(source, index, partial(np.copy, mask)) for index, mask in enumerate(masks)]


def draft_of(labeller):
    return labeller.draft(Footage(ArraySource(UNSEEN)), 0, Control())


@pytest.fixture(scope="module")
def labeller(small_dinov2):
    return learn(labelled(TRUTH), CLASSES)


@pytest.fixture
def saved(labeller, tmp_path):
    labeller.save(tmp_path / "ball.labeller")
    return tmp_path / "ball.labeller"


def test_it_labels_an_unseen_clip_with_objects_and_honest_confidence(saved):
    results = run(UNSEEN, labeller=saved)
    assert errors(results, UNSEEN_TRUTH) < 0.05
    assert min(iou(result.labels, UNSEEN_TRUTH[index]) for index, result in results.items()) > 0.75
    assert abs(np.mean([each.expected_error for each in results.values()]) - errors(results, UNSEEN_TRUTH)) < 0.05
    [number] = {int(np.median(result.objects[UNSEEN_TRUTH[index] == BALL])) for index, result in results.items()}
    assert number > 0


def test_it_reports_its_accuracy_on_frames_left_out(labeller):
    accuracy = labeller.accuracy
    assert (accuracy.frames, set(accuracy.by_class)) == (1, {GROUND, BALL, WALL})
    assert (accuracy.pixels > 0.95, accuracy.mean_iou > 0.85) == (True, True)


def test_that_accuracy_is_low_if_the_frame_left_out_contradicts_the_others():
    swapped = np.select([TRUTH[2] == GROUND, TRUTH[2] == WALL], [WALL, GROUND], BALL).astype(np.uint16)
    assert learn(labelled([*TRUTH[:2], swapped]), CLASSES).accuracy.pixels < 0.5


def test_it_is_saved_and_loaded_equal(labeller, saved):
    loaded, before = load_labeller(saved), draft_of(labeller)
    assert (loaded.identity, loaded.accuracy) == (labeller.identity, labeller.accuracy)
    assert (loaded.name, list(loaded.classes)) == ("ball.labeller", CLASSES)
    after = draft_of(replace(loaded, temperature=loaded.temperature + 1e-12))  # another identity, so nothing is cached
    assert np.array_equal(after.ids, before.ids)
    assert np.array_equal(after.levels, before.levels)


def test_its_file_is_small_and_holds_plain_arrays_alone(saved):
    assert saved.stat().st_size < 5e6
    with zipfile.ZipFile(saved) as archive:
        for name in archive.namelist():
            assert np.lib.format.read_array(archive.open(name), allow_pickle=False).dtype.kind in "fiU"


def test_one_frame_is_enough_but_gives_no_accuracy():
    labeller = learn(labelled(TRUTH[:1]), CLASSES)
    assert labeller.accuracy is None
    assert (draft_of(labeller).labels == UNSEEN_TRUTH[0]).mean() > 0.9


def test_strokes_alone_are_enough():
    def strokes(x):
        painted = stroke_at(x)
        for column in (15, 60, 100, 145):
            stroke_at(column, WALL, 11, painted)
            stroke_at(column, GROUND, 85, painted)
            stroke_at(column, GROUND, 32, painted)
        return painted

    labels = draft_of(learn(labelled([strokes(30), strokes(80)]), CLASSES)).labels
    assert UNTOUCHED not in labels
    assert (labels == UNSEEN_TRUTH[0]).mean() > 0.8
    assert (labels[UNSEEN_TRUTH[0] == BALL] == BALL).mean() > 0.6


@pytest.mark.parametrize("masks", [[], [np.full(SIZE, VOID, np.uint16)], [stroke_at(30)]], ids=len)
def test_too_little_paint_is_refused(masks):
    with pytest.raises(LabelPropError, match="paint"):
        learn(labelled(masks), CLASSES)


def test_learning_can_be_cancelled_part_way():
    cancel = threading.Event()
    with pytest.raises(Cancelled):
        learn(labelled(TRUTH), CLASSES, Control(cancel, lambda done: done > 0.2 and cancel.set()))


class Marker:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def rewrite(path, about=None, **changes):
    with np.load(path) as file:
        arrays = dict(file)
    arrays["about"] = np.array(json.dumps(json.loads(str(arrays["about"])) | (about or {})))
    arrays |= {name: change(arrays[name]) for name, change in changes.items()}
    with path.open("wb") as file:
        np.savez(file, **{name: array for name, array in arrays.items() if array is not None})


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "text": lambda path: path.write_text("ground\nball\n"),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-3000]),
    "overwritten": lambda path: path.write_bytes(path.read_bytes()[:3000] + bytes(99) + path.read_bytes()[3099:]),
    "lacks an array": lambda path: rewrite(path, coefficients=lambda _: None),
    "wrong shape": lambda path: rewrite(path, parameters=lambda array: array[:-1]),
    "not finite": lambda path: rewrite(path, coefficients=lambda array: array * np.nan),
    "pickle": lambda path: rewrite(path, common=lambda _: np.array([Marker(path.with_name("ran"))])),
    "unlisted class": lambda path: rewrite(path, {"ids": [0, 5, 77]}),
    "later format": lambda path: rewrite(path, {"format": 99}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_refused_by_name(saved, damage):
    DAMAGE[damage](saved)
    with pytest.raises(LabelPropError, match=r"ball\.labeller"):
        load_labeller(saved)
    assert not saved.with_name("ran").exists()


def test_classes_are_matched_by_name_and_the_others_become_void(labeller):
    wanted = [
        LabelClass(1, "Red_Ball", (0, 0, 0)),
        LabelClass(BALL, "WALL", (0, 0, 0)),
        LabelClass(0, "sky", (0, 0, 0)),
    ]
    matched = for_classes(labeller, wanted)
    own = draft_of(labeller).labels
    assert np.array_equal(draft_of(matched).labels, np.select([own == BALL, own == WALL], [1, BALL], VOID))
    assert list(matched.classes) == wanted[:2]
    assert matched.identity != labeller.identity == for_classes(labeller, CLASSES).identity


def test_a_class_list_without_any_of_its_classes_is_refused(labeller):
    with pytest.raises(LabelPropError, match=r"red ball.*boat"):
        for_classes(labeller, [LabelClass(BALL, "boat", (0, 0, 0))])
