"""The energy of one frame's labels, and the probabilities that it implies."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...graphcut.expansion import STEPS, Energy, neighbour_pairs
from ...labels.arrays import Labels, Mask, Picture
from ...motion.flow import lifted_grey
from ..hmm.votes import largest_sums

ALPHA, BETA, GAMMA = 1.5, 30.0, 0.85


def guided_energy(picture: Picture, warped: Labels, reached: Mask) -> Energy:
    """Leaving the warped label costs 1, or nothing in a hole. Neighbours that differ cost ALPHA times d'Td."""
    grey = lifted_grey(picture)
    gradient = [cv2.Sobel(grey, cv2.CV_32F, *order, scale=1 / (8 * 255)) for order in ((0, 1), (1, 0))]
    weights = np.zeros((2, *grey.shape), np.float32)
    for plane, step, (here, there) in zip(weights, STEPS, neighbour_pairs(), strict=False):
        down, right = ((part[here] + part[there]) / 2 for part in gradient)  # midway between the two pixels
        squared = down**2 + right**2
        across = (down * step[0] + right * step[1]) ** 2 / np.maximum(squared, 1e-12)  # (n . d) ** 2
        plane[here] = ALPHA * np.maximum(1 + across * np.expm1(-BETA * squared ** (GAMMA / 2)), 0)
    return Energy(warped[None], np.zeros((1, *grey.shape), np.float32), reached.astype(np.float32), weights)


def local_probabilities(energy: Energy, labels: Labels) -> tuple[NDArray[np.uint16], NDArray[np.float32]]:
    """A softmax over each pixel's energies, given its neighbours' labels: ids and probabilities, likeliest first.

    The classes that neither the warp nor a neighbour proposes count as one outcome, however many they are.
    """
    ids = np.repeat(labels[..., None], 2 + 2 * len(energy.weights), 2)
    savings = np.zeros(ids.shape, np.float32)
    savings[..., 0] = 1e-4  # a tie goes to the pixel's own label
    ids[..., 1], savings[..., 1] = energy.ids[0], energy.other
    for position, (weights, (here, there)) in enumerate(zip(energy.weights, neighbour_pairs(), strict=False), 1):
        for plane, (pixels, neighbours) in enumerate(((here, there), (there, here)), 2 * position):
            ids[*pixels, plane], savings[*pixels, plane] = labels[neighbours], weights[here]
    ids, savings = largest_sums(ids, savings)
    odds = np.exp(savings) * (savings > 0)
    return ids, odds / (1 + odds.sum(2, keepdims=True))
