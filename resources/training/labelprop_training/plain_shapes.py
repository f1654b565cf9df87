"""Plain shapes in motion, on which the networks learn to be bold where edges are clear."""

import numpy as np
from numpy.random import Generator

from labelprop_core.labels.arrays import Labels, Picture, Size
from labelprop_core.labels.result import FrameResult
from labelprop_core.scenes.render import Card, draw, noise, textured

from .examples import Example

_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


def plain_example(random: Generator) -> Example:
    size, cards = _scene(random, random.uniform(9, 15))
    length = int(random.integers(9, 24))
    frames, truth = zip(*(draw(cards, index - length // 2, size) for index in range(length)), strict=True)
    return Example([_grainy(random, frame, 2) for frame in frames], list(truth), one_keyframe=False)


def plain_shapes(random: Generator) -> list[tuple[Picture, Labels, FrameResult]]:
    """Three frames, each with its truth and with a confident result that lacks or misplaces the shapes."""
    size, (ground, *shapes) = _scene(random, random.uniform(9, 21))
    grain, level = random.uniform(0, 5), random.choice([int(random.integers(130, 256)), 255, 250])
    kept = [shape for shape in shapes if random.random() < 0.4]
    levels = np.stack([np.full(size, part, np.uint8) for part in (level, (255 - level) // 2)])
    frames = []
    for index in (1, 4, 7):
        picture, truth = draw([ground, *shapes], index, size)
        labels = draw([ground, *kept], index + 6, size)[1]
        result = FrameResult(index, np.stack([labels, np.full_like(labels, 9)]), levels)
        frames.append((_grainy(random, picture, grain), truth, result))
    return frames


def _scene(random: Generator, root_of_height: float) -> tuple[Size, list[Card]]:
    height = int(root_of_height**2)
    size = (height, int(height * random.uniform(1, 1.8)))
    roughness = random.choice([0, 1, 3, 7])
    shapes = [_shape(random, size, int(random.integers(1, 5)), roughness) for _ in range(random.integers(2, 6))]
    texture = textured(random, (128, 128), random.uniform(30, 220, 3), roughness)
    return size, [Card(0, texture, lambda _: _SQUARE * size[1] * 1.1), *shapes]


def _grainy(random: Generator, picture: Picture, grain: float) -> Picture:
    return np.clip(picture + random.normal(0, grain, picture.shape), 0, 255).astype(np.uint8)


def _shape(random: Generator, size: Size, class_id: int, roughness: float) -> Card:
    texture = textured(random, (128, 128), random.uniform(20, 235, 3), roughness)
    outline = noise(random, (128, 128), 50)[..., 0] * random.uniform(0, 10)
    texture[..., 3] = 255 * (np.linalg.norm(np.indices((128, 128)) - 64, random.choice([2, 20]), axis=0) + outline < 52)
    corners = _SQUARE * random.uniform(0.1, 0.5) * random.uniform(0.6, 1.2, 2) * size[0] + random.random(2) * size[::-1]
    velocity = random.normal(0, 0.012, 2) * size[0]
    return Card(class_id, texture, lambda frame: corners + frame * velocity)
