"""SAM 2 (Ravi et al., 2024) through transformers. torch is imported only once the model is asked for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..features.models import SAM, load_model, normalised
from ..labels.arrays import Picture
from ..runtime.control import Control
from .segmenter import ImageFeatures, Logits, Places, Scores

_INPUT_SIDE = 1024
_CORNER_LABELS = (2, 3)  # how the model is told that two points are a box
_LOGIT_LIMIT = 32


class Sam2:
    """A `Segmenter`."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def embed(self, picture: Picture) -> ImageFeatures:
        pixels = normalised(picture, (_INPUT_SIDE, _INPUT_SIDE), self._model.device)
        return [level.cpu().numpy() for level in self._model.get_image_embeddings(pixels)]

    def masks(
        self,
        features: ImageFeatures,
        points: Places,
        positive: NDArray[np.bool_],
        box: Places | None,
        previous: Logits | None,
    ) -> tuple[Logits, Scores]:
        import torch

        kinds = positive.astype(np.int64)
        if box is not None:
            points, kinds = np.concatenate([box, points]), np.concatenate([_CORNER_LABELS, kinds])
        hint = None if previous is None else self._tensor(previous.clip(-_LOGIT_LIMIT, _LOGIT_LIMIT)[None, None])
        with torch.inference_mode():
            answer = self._model(
                image_embeddings=[self._tensor(level) for level in features],
                input_points=self._tensor((points[None, None, :, ::-1] * _INPUT_SIDE - 0.5).astype(np.float32)),
                input_labels=self._tensor(kinds[None, None]),
                input_masks=hint,
                multimask_output=len(kinds) == 1,  # one click may mean a part or the whole
            )
        return answer.pred_masks[0, 0].cpu().numpy(), answer.iou_scores[0, 0].cpu().numpy()

    def _tensor(self, array: NDArray[Any]) -> Any:
        import torch

        return torch.from_numpy(array).to(self._model.device)


def load_sam2(control: Control) -> Sam2:
    return Sam2(load_model(SAM, control))
