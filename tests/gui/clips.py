"""A clip simple enough to paint exactly: a textured box that slides over a textured wall."""

import cv2
import numpy as np

SIZE = (96, 128)
WALL, BOX = 1, 2
DOUBTFUL_PATCH = np.s_[72:88, 100:120]


def box_edges(index):
    """Top, left, bottom and right, the last two outside the box."""
    return 30, 14 + 3 * index, 66, 50 + 3 * index


def _texture(random, size, colour):
    grain = cv2.resize(random.normal(0, 16, (size[0] // 4, size[1] // 4)), size[::-1])
    return np.clip(np.add(colour, grain[..., None]), 0, 255).astype(np.uint8)


def three_boxes(count=13):
    """Frames, labels and objects. Boxes 1 and 2 slide to the right, and box 3 comes in from there."""
    random = np.random.default_rng(0)
    wide = SIZE[0], SIZE[1] + 48
    wall, boxes = _texture(random, wide, (70, 110, 150)), [_texture(random, (24, 24), (210, 120, 40)) for _ in range(3)]
    frames, objects = [], []
    for index in range(count):
        frame, numbers = wall.copy(), np.zeros(wide, np.uint16)
        for number, (top, left) in enumerate([(12, 10 + 2 * index), (60, 12 + index), (36, 134 - 4 * index)], 1):
            place = np.s_[top : top + 24, left : left + 24]
            frame[place], numbers[place] = boxes[number - 1], number
        frames.append(frame[:, : SIZE[1]].copy())
        objects.append(numbers[:, : SIZE[1]].copy())
    return frames, [np.where(numbers > 0, BOX, WALL).astype(np.uint8) for numbers in objects], objects


def sliding_box(count=13, seed=0):
    random = np.random.default_rng(seed)
    wall, box = _texture(random, SIZE, (70, 110, 150)), _texture(random, (36, 36), (210, 120, 40))
    frames, truth = [], []
    for index in range(count):
        top, left, bottom, right = box_edges(index)
        frames.append(wall.copy())
        truth.append(np.full(SIZE, WALL, np.uint8))
        frames[-1][top:bottom, left:right], truth[-1][top:bottom, left:right] = box, BOX
    return frames, truth


def iou(one, other):
    return (one & other).sum() / (one | other).sum()
