"""Fitting one network to samples, with torch."""

from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray

from labelprop_core.features.network import Network
from labelprop_core.features.perceptron import Perceptron

_BATCH, _RATE = 1024, 0.004
# Weight decay times steps. With less, the networks do better on their own clips and worse on all others.
_DECAY, _MOST_DECAY = 15_000, 1.5


def train(
    names: tuple[str, ...],
    features: NDArray[np.floating],
    answers: NDArray[np.integer],
    layers: tuple[int, ...],
    steps: int,
    start: Network | None = None,
    most_decay: float = _MOST_DECAY,
) -> Network:
    """`features` has one row an example, and `layers` are the widths after the input.

    `start` may have other inputs: those that it lacks begin with no weight.
    """
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    some = features[random.permutation(len(answers))[:100_000]].astype(np.float32)
    mean, spread = some.mean(0), some.std(0) + np.float32(0.05)
    widths = len(names), *layers
    first = extended(start, names, layers).perceptron if start else Perceptron.untrained(widths, random)
    if start:
        first.absorb_scaling(-mean / spread, 1 / spread)
    linear = [torch.nn.Linear(*pair) for pair in pairwise(widths)]
    for layer, (weights, biases) in zip(linear, first.layers, strict=True):
        layer.weight.data, layer.bias.data = torch.tensor(weights.T.copy()), torch.tensor(biases)
    model = torch.nn.Sequential(*(part for layer in linear for part in (layer, torch.nn.ReLU())))[:-1]

    decay = min(_DECAY / steps, most_decay)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=decay, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _RATE, total_steps=steps, pct_start=0.05, anneal_strategy="linear", cycle_momentum=False
    )
    inputs, targets = torch.from_numpy(features), torch.from_numpy(answers.astype(np.int64))
    centre, scale = torch.tensor(mean), torch.tensor(1 / spread)
    for _ in range(steps):
        chosen = torch.randint(len(targets), (_BATCH,))
        batch = inputs.index_select(0, chosen).float().sub_(centre).mul_(scale)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(batch), targets[chosen]).backward()
        optimiser.step()
        schedule.step()

    for layer, (weights, biases) in zip(linear, first.layers, strict=True):
        weights[:], biases[:] = layer.weight.detach().numpy().T, layer.bias.detach().numpy()
    first.layers[0][0][~some.any(0)] = 0  # inputs that are absent here, which another fit may start from
    first.absorb_scaling(mean, spread)
    first.parameters[np.abs(first.parameters) < 1e-12] = 0  # denormal numbers are very slow
    return Network(names, first)


def extended(network: Network, names: tuple[str, ...], layers: tuple[int, ...]) -> Network:
    """The same function of other inputs, in layers that are no narrower."""
    wider = Perceptron.untrained((len(names), *layers), np.random.default_rng(0))
    for depth, ((weights, biases), (old_weights, old_biases)) in enumerate(
        zip(wider.layers, network.perceptron.layers, strict=True)
    ):
        rows = dict(zip(network.inputs if depth == 0 else range(len(old_weights)), old_weights, strict=True))
        for row, name in zip(weights, names if depth == 0 else range(len(weights)), strict=True):
            row[: len(old_biases)] = rows.get(name, 0)
        biases[: len(old_biases)] = old_biases
    return Network(names, wider)
