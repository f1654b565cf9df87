"""The named features from which a pixel's class is decided."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...features.network import Features
from ...labels.arrays import BytePlane, Pixels
from ...motion.descriptors import Descriptors
from .evidence_kernels import CANDIDATE_FEATURES, CANDIDATES, MATCH_FEATURES, compute_features, scratch_for
from .label_source import NO_SOURCE, LabelSource

Candidates: TypeAlias = NDArray[np.int32]  # (CANDIDATES, pixels) class numbers, or -1 for none
ClassTraits: TypeAlias = Mapping[str, NDArray[np.floating]]  # by name, one value a class

_MOST_SOURCES, _MOST_CONTEXTS = 14, 12
_NO_CONTEXT = np.zeros((0, 0, 0), np.uint8)


class Context(NamedTuple):
    """Features that are the same for every candidate class. 0 to 255 stands for 0 to 1."""

    names: tuple[str, ...]
    values: NDArray[np.uint8]  # (height, width, names) at any size; 1x1 describes the whole frame

    @classmethod
    def of_frame(cls, **values: float) -> Self:
        return cls(tuple(values), np.array([[list(values.values())]], np.uint8))

    @classmethod
    def of_pixels(cls, **planes: BytePlane) -> Self:
        return cls(tuple(planes), np.dstack(list(planes.values())))

    def under(self, prefix: str) -> "Context":
        return Context(tuple(f"{prefix}.{name}" for name in self.names), self.values)


class Evidence:
    """All that is known about one frame, whose size is that of `descriptors`.

    `names` lists the features. Those about a candidate end with its rank, as in "keyframe.nearby[0]". `general` says
    which describe a class or a frame, and not a pixel.
    """

    def __init__(
        self,
        descriptors: Descriptors,
        sources: Mapping[str, LabelSource],
        traits: ClassTraits,
        context: Sequence[Context],
    ) -> None:
        by_source = [_source_features(name, source.depth) for name, source in sources.items()]
        by_trait = [f"class.{name}[{rank}]" for rank in range(CANDIDATES) for name in traits]
        starts = np.cumsum([0, *map(len, by_source)])
        self.names = tuple(name for part in (*by_source, by_trait, *(each.names for each in context)) for name in part)
        whole_frame = [each.values.shape[:2] == (1, 1) for each in context for _ in each.names]
        self.general = np.array([False] * starts[-1] + [True] * len(by_trait) + whole_frame)
        # Tuples of one length make one compiled kernel serve every stage.
        all_sources = *sources.values(), *[NO_SOURCE] * (_MOST_SOURCES - len(sources))
        planes = *(each.values for each in context), *[_NO_CONTEXT] * (_MOST_CONTEXTS - len(context))
        table = np.array([np.append(0, values) for values in traits.values()], np.float32)  # 0 is for no candidate
        scratch = scratch_for(len(sources), len(self.names))
        self._compute = partial(compute_features, descriptors, all_sources, starts, table, planes, scratch)

    def on(self, pixels: Pixels) -> tuple[Candidates, Features]:
        """The candidate classes and the features of `pixels`, with one column for each."""
        candidates = np.empty((CANDIDATES, len(pixels)), np.int32)
        features = np.empty((len(self.names), len(pixels)), np.float32)
        self._compute(pixels, candidates, features)
        return candidates, features


@cache
def _source_features(source: str, depth: int) -> list[str]:
    of_candidates = [name for name, least in CANDIDATE_FEATURES.items() if least <= depth]
    return [
        *(f"{source}.{name}[{rank}]" for rank in range(CANDIDATES) for name in of_candidates),
        *(f"{source}.{name}" for name, least in MATCH_FEATURES.items() if least <= depth),
    ]
