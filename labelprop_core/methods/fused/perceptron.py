"""A small classifier in numpy, which trains in a fraction of a second."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from ...arrays import Array
from ...jit import kernel

_TILE = 8  # rows treated as one, so that the loop over them is long enough to vectorise
_NEGLIGIBLE = -11  # a logit this far below the highest has a probability under one in 50,000


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Layers with ReLU between them, which give one logit a class."""

    widths: tuple[int, ...]
    parameters: Array  # all weights and biases in one flat array, so that a training step is a few numpy calls

    @classmethod
    def untrained(cls, widths: tuple[int, ...], random: np.random.Generator) -> Self:
        count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
        perceptron = cls(widths, np.zeros(count, np.float32))
        for weights, _ in perceptron.layers():
            weights[:] = random.standard_normal(weights.shape) * (1.5 / len(weights)) ** 0.5
        return perceptron

    def layers(self) -> list[tuple[Array, Array]]:
        """Each layer's weights and biases, as views of `parameters`."""
        layers, start = [], 0
        for inputs, outputs in pairwise(self.widths):
            block = self.parameters[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def logits(self, features: Array) -> Array:
        return self._activations(features)[-1]

    def absorb_scaling(self, mean: Array, spread: Array) -> None:
        """From now on take raw features, where until now it took `(features - mean) / spread`."""
        weights, biases = self.layers()[0]
        weights /= spread[:, None]
        biases -= mean @ weights

    def train(self, batch: Callable[[], tuple[Array, Array]], steps: int, rate: float, decay: float = 0) -> None:
        """Lower the cross-entropy with Adam. `batch` gives features and their true classes."""
        gradient = Perceptron(self.widths, np.zeros_like(self.parameters))
        mean, square = np.zeros_like(self.parameters), np.zeros_like(self.parameters)
        for step in range(1, steps + 1):
            self._backpropagate(*batch(), gradient)
            mean += 0.1 * (gradient.parameters - mean)
            # The floor keeps dead units from decaying into denormal numbers, which are very slow.
            mean += 1e-20
            square += 0.01 * (gradient.parameters**2 + 1e-14 - square)
            pace = rate * min(1, step / 10, 2 * (1 - step / (steps + 1)))
            unbias = (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            self.parameters[:] -= pace * (unbias * mean / np.sqrt(square) + decay * self.parameters)

    def _activations(self, features: Array) -> list[Array]:
        activations = [features]
        for depth, (weights, biases) in enumerate(self.layers(), 2):
            values = activations[-1] @ weights
            _add_and_floor(
                values.reshape(-1), np.tile(biases, _TILE), np.float32(-1e30 if depth == len(self.widths) else 0)
            )
            activations.append(values)
        return activations

    def _backpropagate(self, features: Array, truth: Array, gradient: "Perceptron") -> None:
        *inputs, logits = self._activations(features)
        error = softmax(logits)
        error[np.arange(len(truth)), truth] -= 1
        error /= len(truth)
        for given, (weights, _), (by_weight, by_bias) in reversed(
            list(zip(inputs, self.layers(), gradient.layers(), strict=True))
        ):
            np.matmul(given.T, error, out=by_weight)
            by_bias[:] = np.ones(len(error), np.float32) @ error
            if given is not features:
                error = error @ weights.T
                error *= given > 0


@kernel
def _add_and_floor(values: Array, biases: Array, floor: np.float32) -> None:
    for start in range(0, len(values), len(biases)):
        rows = values[start : start + len(biases)]
        for place in range(len(rows)):
            value = rows[place] + biases[place]
            rows[place] = value if value > floor else floor


@kernel
def softmax(logits: Array) -> Array:
    """Row by row. numpy is slow along so short an axis."""
    out = np.empty(logits.shape, np.float32)
    for row in range(len(logits)):
        highest = logits[row, 0]
        for column in range(logits.shape[1]):
            highest = logits[row, column] if logits[row, column] > highest else highest
        total = np.float32(0)
        for column in range(logits.shape[1]):
            gap = logits[row, column] - highest
            out[row, column] = np.exp(gap) if gap > _NEGLIGIBLE else 0
            total += out[row, column]
        for column in range(logits.shape[1]):
            out[row, column] /= total
    return out
