"""Recording what a stage's network is asked, with the true answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labelprop_core.labels.arrays import VOID, Labels
from labelprop_core.methods.fused.evidence_kernels import CANDIDATES
from labelprop_core.methods.fused.stage_classifiers import FeatureBatch, Probabilities, StageClassifier

_FAIR_SHARE = 20_000  # of samples from one example. Beyond it, their number grows only as the square root
_SMALL_CLASS_FAVOUR = 0.3


@dataclass(frozen=True, eq=False)
class Samples:
    names: tuple[str, ...]
    features: NDArray[np.float16]  # one row a pixel
    answers: NDArray[np.int8]  # the true candidate, or CANDIDATES for none of them


def join(parts: Sequence[Samples]) -> Samples:
    features, answers = [part.features for part in parts], [part.answers for part in parts]
    return Samples(parts[0].names, np.concatenate(features), np.concatenate(answers))


def guess_by_rank(batch: FeatureBatch) -> Probabilities:
    """Stands in for a network that is not fitted yet."""
    return np.tile(np.array([[0.985], [0.01], [0.003], [0.002]], np.float32), (1, len(batch.pixels)))


class Recorder:
    """A stage's classifier that keeps a sample of its batches: `rate` a frame, if every pixel were decided."""

    def __init__(self, classifier: StageClassifier, truth: Sequence[Labels], rate: int, noise: float = 0.2) -> None:
        self._noise = noise
        self._classifier, self._truth, self._rate = classifier, truth, rate
        area = sum(np.bincount(labels.ravel(), minlength=VOID + 1) / labels.size for labels in (truth[0], truth[-1]))
        self._favour = np.maximum(area, 3e-4) ** -_SMALL_CLASS_FAVOUR
        self._kept: dict[tuple[int, ...], Samples] = {}

    def __call__(self, batch: FeatureBatch) -> Probabilities:
        name = batch.index, int(batch.pixels.sum()), int(batch.features[:, 0].view(np.uint32).sum())
        random = np.random.default_rng(name)
        ids = np.where(batch.candidates < 0, -1, batch.ids[batch.candidates].astype(int)).T
        # Favouring pixels by their candidates, and not by their truth, leaves the probabilities honest.
        chance = np.where(ids < 0, 1, self._favour[ids])[:, :2].max(1) * self._rate / np.prod(batch.size) / 2
        drawn = np.flatnonzero(random.random(len(ids)) < chance)
        truth = self._truth[batch.index]
        # Any of the fine pixels under a coarse one may be its truth, so that mixed pixels learn mixed answers.
        places = np.stack(np.divmod(batch.pixels[drawn], batch.size[1])) + random.uniform(0.01, 0.99, (2, len(drawn)))
        true_ids = truth[*(places * np.divide(truth.shape, batch.size)[:, None]).astype(int)]
        drawn, true_ids = drawn[true_ids != VOID], true_ids[true_ids != VOID]
        right = ids[drawn] == true_ids[:, None]
        answers = np.where(right.any(1), right.argmax(1), CANDIDATES).astype(np.int8)
        features = batch.features[:, drawn].T
        # There are few clips, and exact facts about classes and frames would let a network recognise them.
        features += self._noise * batch.evidence.general * random.standard_normal(features.shape, np.float32)
        self._kept[name] = Samples(batch.evidence.names, features.astype(np.float16), answers)
        return self._classifier(batch)

    def samples(self, share: float = 1) -> list[Samples]:
        """Thinned, as a crowded street has a hundred times the borders of a lone walker, and would drown it out."""
        if not self._kept:
            return []
        every = join([self._kept[name] for name in sorted(self._kept)])
        count = len(every.answers)
        kept = np.random.default_rng(count).permutation(count)[: int(share * min(count, (count * _FAIR_SHARE) ** 0.5))]
        return [Samples(every.names, every.features[kept], every.answers[kept])]
