"""The training study: what does a classifier lose by learning from propagated labels?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from ..labels.arrays import VOID, Picture
from ..methods import load_method
from ..motion.footage import fit_within
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .metrics import Tally
from .truth import Plan, Truth

TREES, DEPTH = 15, 10
_PIXELS, _PIXELS_A_TREE = 150_000, 10_000
_FEATURE_PIXELS = 360 * 480  # pictures are brought to this area, so that the blurs mean the same in all footage
_BLURS = 1, 2, 4, 8


@dataclass(frozen=True)
class Training:
    """Test accuracy after training on one kind of labels, averaged over the forests."""

    method: str
    gap: int
    labels: str  # "true", "mixed" (true in the first half of the frames) or "propagated"
    global_accuracy: float
    class_accuracy: float
    class_accuracy_lost: float  # against true labels
    standard_error: float | None  # of that loss, from the spread of the forests


def training_study(
    train: Truth,
    test: Truth,
    methods: Sequence[str],
    gaps: Sequence[int],
    *,
    forests: int = 10,
    control: Control | None = None,
) -> list[Training]:
    """All settings use the same pixels and the same seeds, so that only the labels differ."""
    control = control or Control()
    for method in methods:
        load_method(method)
    runs = list(product([train.plan(gap) for gap in gaps], methods))
    exam = _Sample(test, sorted(test.masks), control, for_training=False)
    sample, on_truth, rows = None, np.empty(0), []
    for done, (plan, method) in enumerate(runs):
        part = control.part(done / len(runs), (done + 1) / len(runs))
        frames = sorted((*plan.keyframes, *plan.scored))
        if sample is None or sample.frames != frames:
            sample = _Sample(train, frames, control, for_training=True)
            on_truth = _train_and_test(sample, sample.labels, exam, forests, part.part(0, 0.2))
        propagated = sample.propagated(plan, method, part.part(0.2, 0.6))
        mixed = np.concatenate([sample.labels[: len(frames) // 2], propagated[len(frames) // 2 :]])
        outcomes = {
            "true": on_truth,
            "mixed": _train_and_test(sample, mixed, exam, forests, part.part(0.6, 0.8)),
            "propagated": _train_and_test(sample, propagated, exam, forests, part.part(0.8, 1)),
        }
        for kind, outcome in outcomes.items():
            lost = (on_truth - outcome)[:, 1]
            error = float(lost.std(ddof=1) / forests**0.5) if forests > 1 and kind != "true" else None
            overall, by_class = outcome.mean(0).tolist()
            rows.append(Training(method, plan.gap, kind, overall, by_class, float(lost.mean()), error))
    return rows


class _Sample:
    """Random pixels of some frames. `labels` is (frames, pixels), and `features` has a row for each of them."""

    def __init__(self, truth: Truth, frames: list[int], control: Control, *, for_training: bool) -> None:
        self.truth, self.frames = truth, frames
        area = truth.source.size[0] * truth.source.size[1]
        count, random = min(area, -(-_PIXELS // len(frames))), np.random.default_rng(0)
        self._positions = {index: random.choice(area, count, replace=False) for index in frames}
        labels, features = [], []
        for index, positions in self._positions.items():
            control.check()
            picture = truth.source[index]
            labels.append(truth.masks[index].take(positions))
            features.append(_features(_relit(picture, random) if for_training else picture, positions))
        self.labels, self.features = np.stack(labels), np.concatenate(features)

    def propagated(self, plan: Plan, method: str, control: Control) -> NDArray[np.uint16]:
        results = self.truth.propagate(plan, method, control)
        found = {result.index: result.labels.take(self._positions[result.index]) for result in results}
        return np.stack([found.get(index, true) for index, true in zip(self.frames, self.labels, strict=True)])


def _relit(picture: Picture, random: np.random.Generator) -> Picture:
    """At another exposure and tint. Without this, a forest learns little but one clip's light."""
    gains = np.exp(random.uniform(-0.7, 0.7) + random.normal(0, 0.06, 3))
    return cv2.multiply(picture, (*gains, 1))


def _features(picture: Picture, positions: NDArray[np.intp]) -> NDArray[np.float32]:
    """Height in the frame; then, at several blurs, colour and the contrast and direction of edges."""
    size = picture.shape[:2]
    small = fit_within(size, _FEATURE_PIXELS)
    lab = cv2.cvtColor(cv2.resize(picture, small[::-1], interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2Lab)
    brightness = np.log(lab[..., 0] + np.float32(20))
    planes = np.dstack([lab, *(np.abs(cv2.Sobel(brightness, -1, *order)) for order in ((0, 1), (1, 0)))])
    place = (np.column_stack(np.unravel_index(positions, size)) + 0.5) / size
    rows, columns = (place * small).astype(int).T
    looks = [cv2.GaussianBlur(planes, (0, 0), blur)[rows, columns] for blur in _BLURS]
    directions = [(look[:, 3] - look[:, 4]) / (look[:, 3] + look[:, 4] + 1) for look in looks]
    return np.column_stack([place[:, 0], *looks, *directions]).astype(np.float32)


def _train_and_test(
    sample: _Sample, labels: NDArray[np.uint16], exam: _Sample, forests: int, control: Control
) -> NDArray[np.float64]:
    """Each forest's global and class-average accuracy: (forests, 2)."""
    known = (labels.ravel() != VOID) | sample.truth.scores_void
    if not known.any():
        raise LabelPropError("There is nothing to train on: the training masks are all void")
    features, targets, outcomes = sample.features[known], labels.ravel()[known], []
    drawn = min(_PIXELS_A_TREE, len(targets))
    for seed in range(forests):
        forest = RandomForestClassifier(
            TREES, max_depth=DEPTH, class_weight="balanced", max_samples=drawn, random_state=seed
        ).fit(features, targets)
        tally = Tally(exam.truth.scores_void)
        for first in range(0, len(exam.features), _PIXELS_A_TREE):  # the votes take memory for every class
            batch = slice(first, first + _PIXELS_A_TREE)
            tally.add(exam.labels.ravel()[batch], forest.predict(exam.features[batch]))
        scores = tally.scores()
        outcomes.append((scores.global_accuracy, scores.class_accuracy))
        control.advance_to((seed + 1) / forests)
    return np.array(outcomes)
