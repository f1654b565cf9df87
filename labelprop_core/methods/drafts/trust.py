"""How far drafts can be trusted, class by class, as paint shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from ...features.topk import KEPT, WHOLE, TopK, classes_of, labels_of, probabilities_of
from ...labels.arrays import UNTOUCHED, VOID, Strokes, ids_in
from .pooling import averaged

_UNCHECKED = 0.9  # the most that a draft without probabilities is trusted, until paint says otherwise
_PRIOR = 0.002  # what that assumption weighs, in shares of one frame
_STROKE_WEIGHT = 2  # strokes are drawn on errors, so with more, one stroke would condemn a whole class
_LEFT_ALONE = 1  # the weight of an unpainted pixel on a stroked frame, where the annotator let the draft stand
_LEAST_DOUBT = 0.01


class Trust:
    """For each drafted class, the classes that turn out to be true. The examples are drafts with their paint."""

    def __init__(self, examples: Iterable[tuple[TopK, Strokes]]) -> None:
        truths: defaultdict[int, Counter[int]] = defaultdict(Counter)
        areas: Counter[int] = Counter()
        claims: Counter[int] = Counter()
        for draft, paint in examples:
            labels, painted = labels_of(draft), paint != UNTOUCHED
            claim = probabilities_of(draft[..., 0])
            weights = np.where(painted, min(_STROKE_WEIGHT, 1 / max(painted.mean(), 1e-9)), _LEFT_ALONE) / paint.size
            weights[paint == VOID] = 0  # keyframes are often painted in part
            for drafted in ids_in(labels).tolist():
                where = labels == drafted
                found = np.bincount(np.where(painted, paint, labels)[where], weights[where])
                truths[drafted].update({int(each): found[each] for each in np.flatnonzero(found)})
                areas[drafted] += found.sum()
                claims[drafted] += (claim * weights)[where].sum()
        # By id: the share of its probability that a class keeps, and the entries of those that get the rest.
        self._moves = np.zeros((VOID + 1, KEPT), np.uint32)
        self._moves[:, 0] = np.arange(VOID + 1) | WHOLE << 16
        self._ceilings = np.full(VOID + 1, _UNCHECKED, np.float32)
        for drafted in truths.keys() - {VOID}:
            area, right = areas[drafted] + _PRIOR, truths[drafted].pop(drafted, 0)
            self._ceilings[drafted] = np.clip((right + _PRIOR * _UNCHECKED) / area, _UNCHECKED, 1 - _LEAST_DOUBT)
            kept = min((right + _PRIOR) / (min(claims[drafted], self._ceilings[drafted] * area) + _PRIOR), 1)
            wrong = truths[drafted].total() + 1e-9
            shares = [(drafted, kept), *((i, (1 - kept) * n / wrong) for i, n in truths[drafted].most_common(KEPT - 1))]
            self._moves[drafted, : len(shares)] = [int(share * WHOLE) << 16 | class_id for class_id, share in shares]

    def applied(self, draft: TopK, is_plain: bool) -> TopK:
        """A draft with the probabilities that it has earned. One that `is_plain` came without any."""
        classes, shares = np.moveaxis(classes_of(draft), 2, 0), np.moveaxis(probabilities_of(draft), 2, 0)
        shares = shares * (self._ceilings[classes] if is_plain else np.float32(1 - _LEAST_DOUBT))
        nothing = np.zeros_like(draft)[None]
        rest = np.maximum(1 - shares.sum(0, keepdims=True), 0)
        return averaged(np.concatenate([self._moves[classes], nothing]), np.concatenate([shares, rest]))
