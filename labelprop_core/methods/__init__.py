"""The table of propagation methods. `protocol.py` says what a method is."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from ..features.models import DINO, ModelSpec, is_available
from ..runtime.errors import LabelPropError

if TYPE_CHECKING:
    from .protocol import Method


@dataclass(frozen=True)
class MethodEntry:
    summary: str  # what it is for, in an annotator's words
    location: str  # "module:function" in this package, imported only when used
    models: tuple[ModelSpec, ...] = ()  # the pretrained models that it needs


DEFAULT_METHOD = "fused"  # it needs no download
RECOMMENDED_METHOD = "deep"  # the window's default, once its models are on the computer
METHODS = {
    "fused": MethodEntry("Good on most footage, and needs no download", "fused:propagate_span"),
    "deep": MethodEntry("The most accurate, above all on fast or bending objects", "deep:propagate_span", (DINO,)),
    "flow": MethodEntry("For still scenes filmed by a moving camera", "hmm:propagate_by_flow"),
    "flow-tvl1": MethodEntry("A slower kind of flow, for reproducing the paper", "hmm:propagate_by_tvl1_flow"),
    "patch": MethodEntry("For people in front of a fixed camera; slow", "hmm:propagate_by_patches"),
    "regions": MethodEntry("Follows areas of one colour, for reproducing the paper", "hmm:propagate_by_regions"),
    "guided": MethodEntry("For a single keyframe, and outlines with strong contrast", "guided:propagate_span"),
}


def missing_models(name: str) -> list[ModelSpec]:
    """The models that the method needs and cannot load without a download."""
    return [model for model in METHODS[name].models if not is_available(model)]


def load_method(name: "str | Method") -> "Method":
    """The method of this name. A function that follows the protocol stands for itself."""
    if callable(name):
        return name
    if name not in METHODS:
        raise LabelPropError(f"There is no method called {name!r}. Choose from {', '.join(METHODS)}.")
    module, function = METHODS[name].location.split(":")
    return getattr(import_module(f".{module}", __name__), function)
