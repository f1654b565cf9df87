"""A small classifier in numpy, which trains in a fraction of a second.

Features, logits and probabilities have one column an example, so that loops run along the long side and vectorise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..runtime.jit import kernel

_NEGLIGIBLE = -11  # a logit this far below the highest has a probability under one in 50,000
_NO_FLOOR, _RELU = np.float32(-1e30), np.float32(0)


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Layers with ReLU between them, which give one logit a class."""

    widths: tuple[int, ...]
    parameters: NDArray[np.float32]  # all weights and biases in one flat array, so that one call updates them

    @classmethod
    def untrained(cls, widths: tuple[int, ...], random: np.random.Generator) -> Self:
        count = sum((inputs + 1) * outputs for inputs, outputs in pairwise(widths))
        perceptron = cls(widths, np.zeros(count, np.float32))
        for weights, _ in perceptron.layers:
            weights[:] = random.standard_normal(weights.shape) * (1.5 / len(weights)) ** 0.5
        return perceptron

    @cached_property
    def layers(self) -> list[tuple[NDArray[np.float32], NDArray[np.float32]]]:
        """Each layer's weights, (inputs, outputs), and biases, as views of `parameters`."""
        layers, start = [], 0
        for inputs, outputs in pairwise(self.widths):
            block = self.parameters[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def logits(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        return self._activations(features)[-1]

    def absorb_scaling(self, mean: NDArray[np.float32], spread: NDArray[np.float32]) -> None:
        """From now on take raw features, where until now it took `(features - mean) / spread`."""
        weights, biases = self.layers[0]
        weights /= spread[:, None]
        biases -= mean @ weights

    def train(
        self,
        batch: Callable[[], tuple[NDArray[np.float32], NDArray[np.uint16]]],
        steps: int,
        rate: float,
        decay: float = 0,
    ) -> None:
        """Lower the cross-entropy with Adam. `batch` gives features and their true classes."""
        gradient = Perceptron(self.widths, np.zeros_like(self.parameters))
        mean, square = np.zeros_like(self.parameters), np.zeros_like(self.parameters)
        for step in range(1, steps + 1):
            self._backpropagate(*batch(), gradient)
            pace = rate * min(1, step / 10, 2 * (1 - step / (steps + 1)))
            unbias = (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            _adam_step(self.parameters, gradient.parameters, mean, square, pace * unbias, pace * decay)

    def _activations(self, features: NDArray[np.float32]) -> list[NDArray[np.float32]]:
        activations = [features]
        for depth, (weights, biases) in enumerate(self.layers, 2):
            activations.append(weights.T @ activations[-1])
            _add_and_floor(activations[-1], biases, _NO_FLOOR if depth == len(self.widths) else _RELU)
        return activations

    def _backpropagate(self, features: NDArray[np.float32], truth: NDArray[np.uint16], gradient: "Perceptron") -> None:
        *inputs, logits = self._activations(features)
        error = softmax(logits)
        error[truth, np.arange(len(truth))] -= 1
        error /= len(truth)
        error.sum(1, out=gradient.layers[-1][1])
        for depth in reversed(range(len(inputs))):
            np.matmul(inputs[depth], error.T, out=gradient.layers[depth][0])
            if depth:
                error = self.layers[depth][0] @ error
                _back_through_relu(error, inputs[depth], gradient.layers[depth - 1][1])


@kernel
def _add_and_floor(values: NDArray[np.float32], biases: NDArray[np.float32], floor: np.float32) -> None:
    for unit in range(len(values)):
        row, bias = values[unit], biases[unit]
        for place in range(len(row)):
            row[place] = row[place] + bias if row[place] + bias > floor else floor


@kernel
def _back_through_relu(error: NDArray[np.float32], outputs: NDArray[np.float32], by_bias: NDArray[np.float32]) -> None:
    for unit in range(len(error)):
        total = np.float32(0)
        for place in range(error.shape[1]):
            error[unit, place] *= np.float32(outputs[unit, place] > 0)
            total += error[unit, place]
        by_bias[unit] = total


@kernel
def _adam_step(
    parameters: NDArray[np.float32],
    gradient: NDArray[np.float32],
    mean: NDArray[np.float32],
    square: NDArray[np.float32],
    pace: float,
    shrink: float,
) -> None:
    for place in range(len(parameters)):
        # The floors keep dead units from decaying into denormal numbers, which are very slow.
        slope = gradient[place] + np.float32(1e-19)
        mean[place] += np.float32(0.1) * (slope - mean[place])
        square[place] += np.float32(0.01) * (slope * slope + np.float32(1e-14) - square[place])
        parameters[place] -= np.float32(pace) * mean[place] / np.sqrt(square[place])
        parameters[place] *= np.float32(1 - shrink)


@kernel
def softmax(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    """Column by column, to within a thousandth."""
    count = logits.shape[1]
    out, highest, total = np.empty(logits.shape, np.float32), np.empty(count, np.float32), np.zeros(count, np.float32)
    for place in range(count):
        highest[place] = logits[0, place]
    for row in range(1, len(logits)):
        for place in range(count):
            highest[place] = logits[row, place] if logits[row, place] > highest[place] else highest[place]
    for row in range(len(logits)):
        for place in range(count):
            # exp() does not vectorise. This is its series at a 64th of the gap, squared six times.
            gap = logits[row, place] - highest[place]
            part = (gap if gap > _NEGLIGIBLE else np.float32(_NEGLIGIBLE)) * np.float32(1 / 64)
            power = np.float32(1) + part * (np.float32(1) + part * (np.float32(1 / 2) + part * np.float32(1 / 6)))
            for _ in range(6):
                power *= power
            out[row, place] = power * np.float32(gap > _NEGLIGIBLE)
            total[place] += out[row, place]
    for row in range(len(logits)):
        for place in range(count):
            out[row, place] /= total[place]
    return out
