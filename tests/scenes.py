"""Small clips with known truth, which no network is fitted on."""

import cv2
import numpy as np

from labelprop_core import UNTOUCHED, propagate
from labelprop_core.scenes.render import textured

SIZE, GROUND, BALL, WALL = (96, 160), 0, 5, 9


def texture(size, colour, seed=0, roughness=6):
    return np.ascontiguousarray(textured(np.random.default_rng(seed), size, colour, roughness)[..., :3])


def rolling_ball(positions, size=SIZE):
    """A red ball at these columns, on green ground below a blue wall."""
    rows, columns = np.indices(size)
    behind = np.where(rows < size[0] // 4, WALL, GROUND).astype(np.uint16)
    scenery = np.where(behind[..., None] == WALL, texture(size, (70, 90, 170), 1), texture(size, (80, 120, 100)))
    skin, frames, truth = texture(size, (200, 80, 60), 2), [], []
    for x in positions:
        ball = np.hypot(rows - 56, columns - x) < 16
        frames.append(np.where(ball[..., None], np.roll(skin, x, 1), scenery))
        truth.append(np.where(ball, np.uint16(BALL), behind))
    return frames, truth


def stroke_at(x, class_id=BALL, row=56, strokes=None, size=SIZE):
    strokes = np.full(size, UNTOUCHED, np.uint16) if strokes is None else strokes
    return cv2.line(strokes, (x - 8, row - 3), (x + 8, row + 3), class_id, 2)


def run(frames, keyframes=None, **options):
    return {result.index: result for result in propagate(frames, keyframes, **{"cuts": []} | options)}


def iou(labels, truth, class_id=BALL):
    found, true = labels == class_id, truth == class_id
    return (found & true).sum() / max((found | true).sum(), 1)


def errors(results, truth):
    """The share of wrong pixels."""
    return np.mean([result.labels != truth[index] for index, result in results.items()])


def errors_of_copying(keyframes, truth):
    """The same for the baseline that copies the nearest keyframe."""
    nearest = (min(keyframes, key=lambda key: abs(key - index)) for index in range(len(truth)))
    return np.mean([keyframes[key] != labels for key, labels in zip(nearest, truth, strict=True)])
