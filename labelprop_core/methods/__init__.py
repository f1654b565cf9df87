"""The table of propagation methods. `protocol.py` says what a method is."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from ..runtime.errors import LabelPropError

if TYPE_CHECKING:
    from .protocol import Method


@dataclass(frozen=True)
class MethodEntry:
    summary: str
    location: str  # "module:function" in this package, imported only when used
    needs_neural_extra: bool = False


DEFAULT_METHOD = "fused"
METHODS = {
    "fused": MethodEntry("Motion and appearance, weighed pixel by pixel", "fused:propagate_span"),
    "deep": MethodEntry("Fused plus pretrained features, for fast objects", "deep:propagate_span", True),
    "flow": MethodEntry("Coupled HMM over DIS optical flow", "hmm:propagate_by_flow"),
    "flow-tvl1": MethodEntry("Coupled HMM over TV-L1 optical flow", "hmm:propagate_by_tvl1_flow"),
    "patch": MethodEntry("Coupled HMM over probabilistic patch mappings", "hmm:propagate_by_patches"),
    "regions": MethodEntry("Coupled HMM over region tracks", "hmm:propagate_by_regions"),
    "guided": MethodEntry("Warping, then graph cuts guided by image edges", "guided:propagate_span"),
}


def load_method(name: "str | Method") -> "Method":
    """The method of this name. A function that follows the protocol stands for itself."""
    if callable(name):
        return name
    if name not in METHODS:
        raise LabelPropError(f"There is no method called {name!r}. Choose from {', '.join(METHODS)}.")
    module, function = METHODS[name].location.split(":")
    return getattr(import_module(f".{module}", __name__), function)
