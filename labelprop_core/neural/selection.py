"""Selecting an object with clicks and a box."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from cachetools import LRUCache

from ..labels.arrays import Picture, Size
from ..paint import Region, Segments
from ..runtime.control import Control
from .covering import cover
from .segmenter import ImageFeatures, Logits, Places, Scores, load_segmenter

Box: TypeAlias = tuple[float, float, float, float]  # top, left, bottom, right

_CACHED_EMBEDDINGS = 8  # 16 MB each


class Click(NamedTuple):
    """A place in the picture's pixels that is inside the object, or if not positive, outside it."""

    row: float
    column: float
    positive: bool = True


@dataclass(frozen=True, eq=False)
class Embedding:
    """What the model has seen in one picture, and its latest answers there."""

    features: ImageFeatures
    size: Size
    answers: LRUCache[Hashable, Logits] = field(default_factory=lambda: LRUCache(16))


class Selector:
    """Making one loads the model, and may download it. All its methods are for worker threads."""

    def __init__(self, control: Control | None = None) -> None:
        self._segmenter = load_segmenter(control)
        self._embeddings: LRUCache[Hashable, Embedding] = LRUCache(_CACHED_EMBEDDINGS)
        self._embedding_lock, self._answer_lock = Lock(), Lock()

    def embed(self, picture: Picture, key: Hashable) -> Embedding:
        """Takes seconds on a CPU, unless a recent picture had the same key."""
        with self._embedding_lock:
            if key not in self._embeddings:
                self._embeddings[key] = Embedding(self._segmenter.embed(picture), picture.shape[:2])
            return self._embeddings[key]

    def select(self, embedding: Embedding, clicks: Sequence[Click] = (), box: Box | None = None) -> Region:
        """The object that holds the positive clicks, lacks the negative ones and fits the box."""
        if box is None and not any(click.positive for click in clicks):
            return Region.empty()
        with self._answer_lock:
            # Each click refines the answer to those before it, which is nearly always at hand.
            prompts = [(box, tuple(clicks[:count])) for count in range(box is None, len(clicks) + 1)]
            known = max((n for n, prompt in enumerate(prompts) if prompt in embedding.answers), default=-1)
            logits = embedding.answers[prompts[known]] if known >= 0 else None
            for prompt in prompts[known + 1 :]:
                candidates, scores = self._decode(embedding, *prompt, logits)
                logits = embedding.answers[prompt] = candidates[scores.argmax()]
        return Region.of(cv2.resize(logits, embedding.size[::-1], interpolation=cv2.INTER_LINEAR) > 0)

    def segments(self, embedding: Embedding, control: Control | None = None) -> Segments:
        """The whole picture divided into the things that the model sees. Takes some dozens of clicks' time."""
        return cover(
            lambda point: self._decode(embedding, None, [Click(*point)], None), embedding.size, control or Control()
        )

    def _decode(
        self, embedding: Embedding, box: Box | None, clicks: Sequence[Click], previous: Logits | None
    ) -> tuple[Logits, Scores]:
        def fractions(places: object) -> Places:
            return np.clip(np.array(places, float).reshape(-1, 2) / embedding.size, 0, 1)

        return self._segmenter.masks(
            embedding.features,
            fractions([click[:2] for click in clicks]),
            np.array([click.positive for click in clicks], bool),
            None if box is None else np.sort(fractions(box), 0),
            previous,
        )
