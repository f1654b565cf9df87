"""What the engine makes of drafts, against the truth of generated scenes."""

import numpy as np
import pytest

from labelprop_core import UNTOUCHED, VOID, LabelPropError
from labelprop_core.labels.drafts import draft_from_probabilities
from labelprop_core.labels.result import CERTAIN
from labelprop_core.scenes import street_scene
from tests.scenes import BALL, GROUND, SIZE, WALL, errors, errors_of_copying, iou, rolling_ball, run, stroke_at, texture

FRAMES, TRUTH = rolling_ball(range(30, 66, 3))
PATCH = np.s_[72:92, 110:150]  # on the ground, away from the ball


def flickering(truth, share=0.15):
    """The truth with discs of wrong classes, which lie elsewhere on each frame."""
    random, classes, drafts = np.random.default_rng(0), np.unique(truth), {}
    rows, columns = np.indices(truth[0].shape)
    for index, labels in enumerate(truth):
        drafts[index] = draft = labels.astype(np.uint16)
        while (draft != labels).mean() < share:
            row, column = random.integers(labels.shape)
            draft[np.hypot(rows - row, columns - column) < labels.shape[0] / 10] = random.choice(classes)
    return drafts


def with_patch(class_id=BALL):
    drafts = {index: labels.copy() for index, labels in enumerate(TRUTH)}
    for draft in drafts.values():
        draft[PATCH] = class_id
    return drafts


@pytest.mark.parametrize("scene", ["ball", "street"])
def test_two_thirds_of_flickering_patches_are_put_right(scene):
    street = street_scene(frames=10, size=(120, 200)) if scene == "street" else None
    frames, truth = (street.frames, street.truth) if street else (FRAMES, TRUTH)
    drafts = flickering(truth)
    before = np.mean([drafts[index] != labels for index, labels in enumerate(truth)])
    assert errors(run(frames, drafts=drafts), truth) < before / 3


def test_right_drafts_stay_right_and_are_never_certain():
    results = run(FRAMES, drafts=dict(enumerate(TRUTH)))
    assert errors(results, TRUTH) < 0.005
    assert max(result.levels.max() for result in results.values()) < CERTAIN


def test_confidence_is_lower_where_the_drafts_disagree():
    drafts = flickering(TRUTH)
    confidence, wrong = run(FRAMES, drafts=drafts)[6].confidence, drafts[6] != TRUTH[6]
    assert confidence[wrong].mean() < confidence[~wrong].mean() - 0.1


def test_probabilities_carry_over_into_the_confidence():
    def draft(index):
        sure = np.where(np.arange(SIZE[1]) < 100, 0.98, 0.6)
        planes = np.array([np.where(TRUTH[index] == each, sure, (1 - sure) / 2) for each in (GROUND, BALL, WALL)])
        return draft_from_probabilities(index, planes, (GROUND, BALL, WALL), SIZE)

    results = run(FRAMES, drafts={index: draft(index) for index in range(len(FRAMES))})
    assert errors(results, TRUTH) < 0.01
    assert results[6].confidence[:, :90].mean() > results[6].confidence[:, 110:].mean() + 0.1


def test_paint_wins_even_against_drafts_that_are_right():
    strokes, keyframe = stroke_at(130, WALL, row=80), np.full(SIZE, WALL, np.uint16)
    results = run(FRAMES, {0: keyframe}, strokes={6: strokes}, drafts=dict(enumerate(TRUTH)))
    painted = strokes != UNTOUCHED
    assert np.array_equal(results[0].labels, keyframe)
    assert (results[6].labels[painted] == WALL).all()
    assert (results[6].levels[0][painted] == CERTAIN).all()


def test_one_stroke_corrects_a_steady_mistake_on_every_frame():
    results = run(FRAMES, strokes={6: stroke_at(130, GROUND, row=82)}, drafts=with_patch())
    assert max((result.labels[PATCH] == BALL).mean() for result in results.values()) < 0.25
    assert min(iou(result.labels, TRUTH[index]) for index, result in results.items()) > 0.7


def test_paint_teaches_trust_class_by_class_even_in_another_shot():
    """The drafts give the wall another class. The shot from frame 6 on has no paint of its own."""
    mistaken = 3
    drafts = {index: np.where(labels == WALL, np.uint16(mistaken), labels) for index, labels in enumerate(TRUTH)}
    untaught, taught = (run(FRAMES, paint, drafts=drafts, cuts=[6])[9] for paint in (None, {0: TRUTH[0]}))
    wall, ground = TRUTH[9] == WALL, TRUTH[9] == GROUND
    assert (untaught.labels[wall] == mistaken).mean() > 0.95
    assert (taught.labels[wall] == WALL).mean() > 0.9
    assert taught.confidence[ground].mean() > untaught.confidence[ground].mean()
    assert iou(taught.labels, TRUTH[9]) > 0.9


def test_drafts_on_a_few_frames_label_the_rest():
    drafts = {2: TRUTH[2], 9: TRUTH[9]}
    results = run(FRAMES, drafts=drafts)
    assert sorted(results) == list(range(len(FRAMES)))
    assert errors(results, TRUTH) < 0.4 * errors_of_copying(drafts, TRUTH)


def test_keyframes_keep_their_accuracy_beside_poor_drafts():
    keyframes = {0: TRUTH[0], 11: TRUTH[11]}
    assert errors(run(FRAMES, keyframes, drafts=flickering(TRUTH, 0.3)), TRUTH) < 0.015


def test_drafts_label_what_a_keyframe_leaves_void():
    keyframe = np.where(TRUTH[0] == BALL, TRUTH[0], np.uint16(VOID))
    results = run(FRAMES, {0: keyframe}, drafts=dict(enumerate(TRUTH)))
    assert np.array_equal(results.pop(0).labels, keyframe)
    assert errors(results, TRUTH) < 0.02


def test_void_in_a_draft_says_nothing():
    drafts = {index: labels.copy() for index, labels in enumerate(TRUTH)}
    drafts[6][PATCH] = VOID
    assert (run(FRAMES, drafts=drafts)[6].labels[PATCH] == GROUND).mean() > 0.95
    results = run(FRAMES, {0: TRUTH[0]}, drafts=with_patch(VOID))
    assert (results[6].labels[PATCH] == GROUND).mean() > 0.95


def test_drafts_never_cross_a_cut():
    """The pictures go on unchanged, so only the cut keeps the shots apart."""
    drafts = {index: TRUTH[index] if index < 6 else np.full(SIZE, 3, np.uint16) for index in range(7)}
    results = run(FRAMES, drafts=drafts, cuts=[6, 9])
    assert all(results[index].probability(3).max() == 0 for index in range(6))
    assert all((results[index].labels == 3).all() for index in range(6, 9))
    assert all((results[index].labels == VOID).all() for index in range(9, 12))


def test_drafts_stop_at_a_cut_that_is_found():
    frames = [*FRAMES[:6], *[texture(SIZE, (220, 210, 60), seed=7, roughness=30)] * 6]
    results = run(frames, drafts={3: TRUTH[3]}, cuts="auto")
    assert [VOID in results[index].labels for index in range(12)] == [False] * 6 + [True] * 6


@pytest.mark.parametrize(
    ("drafted", "paint"),
    [
        (range(12), {}),
        ((2, 9), {}),
        (range(12), {"keyframes": {0: TRUTH[0]}}),
        (range(12), {"strokes": {8: stroke_at(130, GROUND, row=82)}}),
    ],
    ids=["all", "few", "keyframe", "stroke"],
)
def test_only_gives_the_same_labels_as_a_whole_run(drafted, paint):
    drafts = {index: draft for index, draft in flickering(TRUTH).items() if index in drafted}
    whole, part = (run(FRAMES, drafts=drafts, only=only, **paint) for only in (None, range(4, 7)))
    assert sorted(part) == [4, 5, 6]
    for index, result in part.items():
        assert np.array_equal(result.labels, whole[index].labels)
        assert np.array_equal(result.levels, whole[index].levels)


@pytest.mark.parametrize(("drafts", "cause"), [({12: TRUTH[0]}, "outside"), ({0: TRUTH[0][:50]}, "Draft 0")])
def test_a_draft_that_does_not_fit_is_refused(drafts, cause):
    with pytest.raises(LabelPropError, match=cause):
        run(FRAMES, drafts=drafts)
