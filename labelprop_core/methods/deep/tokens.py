"""DINOv2's description of each 14x14 patch of a frame. It depends on no label, so it is cached like motion."""

import hashlib
from threading import Lock

import numpy as np

from ...features.models import DINO, load_model, normalised
from ...labels.arrays import Array, Picture
from ...motion import Footage
from ...runtime.cache import ArrayCache
from ...runtime.control import Control

_TOKENS = 1250
_LAYERS = 9  # the last ones cost time and add nothing to matching
_PATCH = 14
_one_at_a_time = Lock()  # torch fills the cores by itself


class Tokens:
    def __init__(self, footage: Footage, control: Control) -> None:
        self._footage, self._control = footage, control
        self._model = load_model(DINO, control)
        self._cache = ArrayCache()
        scale = (_TOKENS / (footage.size[0] * footage.size[1])) ** 0.5
        self.size = max(1, round(footage.size[0] * scale)), max(1, round(footage.size[1] * scale))

    def of(self, index: int) -> Array:
        """Unit vectors, one row a patch in reading order."""
        picture = self._footage.picture(index)
        digest = hashlib.sha256(picture.data)
        digest.update(f"{picture.shape}{self._model.name_or_path}".encode())
        with _one_at_a_time:
            tokens = self._cache.get(f"{digest.hexdigest()[:32]}-tokens1", lambda: self._compute(picture))
        vectors = tokens.astype(np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _compute(self, picture: Picture) -> Array:
        import torch

        model = self._model
        with torch.inference_mode():
            state = model.embeddings(normalised(picture, (self.size[0] * _PATCH, self.size[1] * _PATCH), model.device))
            for layer in model.encoder.layer[:_LAYERS]:
                self._control.check()
                state = layer(state)
            tokens = model.layernorm(state)[0, 1:].cpu().numpy()
        return np.rint(127 * tokens / np.abs(tokens).max(1, keepdims=True)).astype(np.int8)
