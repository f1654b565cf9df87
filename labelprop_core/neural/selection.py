"""Selecting an object with clicks and a box, by SAM 2."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from cachetools import LRUCache

from ..features.models import SAM, load_model, normalised
from ..labels.arrays import Array, Picture, Size
from ..paint import Region, Segments
from ..runtime.control import Control
from .covering import cover

Box: TypeAlias = tuple[float, float, float, float]  # top, left, bottom, right

_INPUT_SIDE = 1024
_CACHED_EMBEDDINGS = 8  # 16 MB each
_CORNER_LABELS = (2, 3)  # how the model is told that two points are a box


class Click(NamedTuple):
    row: float
    column: float
    positive: bool = True


@dataclass(frozen=True, eq=False)
class Embedding:
    """What the model has seen in one picture, and its latest answers there."""

    features: list[Any]
    size: Size
    answers: LRUCache[Hashable, Array] = field(default_factory=lambda: LRUCache(16))


class Selector:
    """Making one loads the model, and may download it. All its methods are for worker threads."""

    def __init__(self, control: Control | None = None) -> None:
        self._model = load_model(SAM, control)
        self._embeddings: LRUCache[Hashable, Embedding] = LRUCache(_CACHED_EMBEDDINGS)
        self._embedding_lock, self._answer_lock = Lock(), Lock()

    def embed(self, picture: Picture, key: Hashable) -> Embedding:
        """Takes seconds on a CPU, unless a recent picture had the same key."""
        with self._embedding_lock:
            if key not in self._embeddings:
                pixels = normalised(picture, (_INPUT_SIDE, _INPUT_SIDE), self._model.device)
                self._embeddings[key] = Embedding(self._model.get_image_embeddings(pixels), picture.shape[:2])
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
        self, embedding: Embedding, box: Box | None, clicks: Sequence[Click], previous: Array | None
    ) -> tuple[Array, Array]:
        """Candidate masks as small square logits, and the IoU that the model expects of each."""
        import torch

        places = [click[:2] for click in clicks]
        kinds = [int(click.positive) for click in clicks]
        if box is not None:
            places, kinds = [*np.sort(np.reshape(box, (2, 2)), 0), *places], [*_CORNER_LABELS, *kinds]
        points = np.clip(np.divide(places, embedding.size), 0, 1)[:, ::-1] * _INPUT_SIDE - 0.5
        device = self._model.device
        with torch.inference_mode():
            answer = self._model(
                image_embeddings=embedding.features,
                input_points=torch.tensor(points, dtype=torch.float32, device=device)[None, None],
                input_labels=torch.tensor(kinds, device=device)[None, None],
                input_masks=None
                if previous is None
                else torch.tensor(previous, device=device).clamp(-32, 32)[None, None],
                multimask_output=len(kinds) == 1,  # one click may mean a part or the whole
            )
        return answer.pred_masks[0, 0].cpu().numpy(), answer.iou_scores[0, 0].cpu().numpy()
