"""A clip simple enough to paint exactly: a textured box that slides over a textured wall."""

import cv2
import numpy as np

SIZE = (96, 128)
WALL, BOX = 1, 2
DOUBTFUL_PATCH = np.s_[72:88, 100:120]


def box_edges(index):
    """Top, left, bottom and right, the last two outside the box."""
    return 30, 14 + 3 * index, 66, 50 + 3 * index


def sliding_box(count=13, seed=0):
    random = np.random.default_rng(seed)

    def texture(size, colour):
        grain = cv2.resize(random.normal(0, 16, (size[0] // 4, size[1] // 4)), size[::-1])
        return np.clip(np.add(colour, grain[..., None]), 0, 255).astype(np.uint8)

    wall, box = texture(SIZE, (70, 110, 150)), texture((36, 36), (210, 120, 40))
    frames, truth = [], []
    for index in range(count):
        top, left, bottom, right = box_edges(index)
        frames.append(wall.copy())
        truth.append(np.full(SIZE, WALL, np.uint8))
        frames[-1][top:bottom, left:right], truth[-1][top:bottom, left:right] = box, BOX
    return frames, truth


def iou(one, other):
    return (one & other).sum() / (one | other).sum()
