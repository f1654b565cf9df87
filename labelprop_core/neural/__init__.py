"""Pretrained models. Only the segmenter needs the `neural` extra, and torch is imported when that is loaded."""

from ..features.encoder import Encoder, load_encoder
from ..features.models import DINO, INSTALL_HINT, SAM, ModelSpec, choose_folder, fetch, is_available, is_installed
from ..runtime.control import Control
from .segmenter import Segmenter, load_segmenter
from .selection import Click, Embedding, Selector

__all__ = [
    "DINO",
    "INSTALL_HINT",
    "SAM",
    "Click",
    "Embedding",
    "Encoder",
    "ModelSpec",
    "Segmenter",
    "Selector",
    "choose_folder",
    "is_available",
    "is_installed",
    "load_encoder",
    "load_model",
    "load_segmenter",
]


def load_model(spec: ModelSpec, control: Control | None = None) -> Encoder | Segmenter:
    """`DINO` as an encoder or `SAM` as a segmenter, downloaded if need be."""
    if spec == SAM:
        return load_segmenter(control)
    fetch(spec, control or Control())  # a kept graph loads without the weights, but `is_available` looks for them
    return load_encoder(control)
