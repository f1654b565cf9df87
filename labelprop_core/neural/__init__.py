"""Pretrained models, from the `neural` extra. torch is imported only when a model is loaded."""

from ..features.models import (
    DINO,
    INSTALL_HINT,
    SAM,
    ModelSpec,
    choose_folder,
    is_available,
    is_installed,
    load_model,
    normalised,
)
from .selection import Click, Embedding, Selector

__all__ = [
    "DINO",
    "INSTALL_HINT",
    "SAM",
    "Click",
    "Embedding",
    "ModelSpec",
    "Selector",
    "choose_folder",
    "is_available",
    "is_installed",
    "load_model",
    "normalised",
]
