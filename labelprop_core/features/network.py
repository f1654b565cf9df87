"""Fitted networks, stored with the names of their inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import zip_longest
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from .perceptron import Perceptron

Features: TypeAlias = NDArray[np.float32]  # (features, pixels)


class StaleWeights(RuntimeError):
    """The code computes other features than a network was fitted on."""


@dataclass(frozen=True, eq=False)
class Network:
    inputs: tuple[str, ...]
    perceptron: Perceptron

    def checked(self, names: Sequence[str]) -> Perceptron:
        """The perceptron, if it was fitted on these very features in this order."""
        if tuple(names) != self.inputs:
            given, fitted = next(pair for pair in zip_longest(names, self.inputs) if pair[0] != pair[1])
            raise StaleWeights(f"The code computes {given} where the weights expect {fitted}. Fit them again.")
        return self.perceptron


def weights_path(name: str) -> Path:
    return Path(str(files("labelprop_resources"))) / "weights" / f"{name}.npz"


@cache
def load_networks(path: Path) -> dict[str, Network]:
    """The networks of one file, by name."""
    with np.load(path) as saved:
        networks = {}
        for name in saved["networks"].tolist():
            inputs, widths = (tuple(saved[f"{name}.{part}"].tolist()) for part in ("inputs", "widths"))
            if len(set(inputs)) != widths[0]:
                raise StaleWeights(f"{path} names {len(set(inputs))} inputs of {name}, which takes {widths[0]}")
            networks[name] = Network(inputs, Perceptron(widths, saved[f"{name}.parameters"]))
        return networks


def save_networks(path: Path, networks: Mapping[str, Network]) -> None:
    arrays = {"networks": np.array(list(networks))}
    for name, network in networks.items():
        arrays[f"{name}.inputs"], arrays[f"{name}.widths"] = (
            np.array(network.inputs),
            np.array(network.perceptron.widths),
        )
        arrays[f"{name}.parameters"] = network.perceptron.parameters
    np.savez_compressed(path, allow_pickle=False, **arrays)
