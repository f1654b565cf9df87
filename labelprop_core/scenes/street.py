"""A drive down a generated street: parallax, thin poles, and a walker who crosses in front of a car."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ..labels.arrays import Array, Size
from ..labels.classes import LabelClass
from .render import Card, Scene, draw_scene, noise, textured

CLASSES = [
    LabelClass(0, "sky", (70, 130, 180)),
    LabelClass(1, "building", (150, 90, 60)),
    LabelClass(2, "road", (128, 64, 128)),
    LabelClass(3, "pavement", (244, 35, 232)),
    LabelClass(4, "tree", (107, 142, 35)),
    LabelClass(5, "pole", (220, 220, 220)),
    LabelClass(6, "sign", (220, 220, 0)),
    LabelClass(7, "car", (0, 60, 230), has_objects=True),
    LabelClass(8, "pedestrian", (220, 20, 60), has_objects=True),
]
SKY, BUILDING, ROAD, PAVEMENT, TREE, POLE, SIGN, CAR, PEDESTRIAN = range(9)

# Metres: x to the right, y up, z ahead.
_EYE_HEIGHT, _KERB, _WALL, _FAR = 1.5, 4.0, 7.0, 70.0


@dataclass(frozen=True)
class Camera:
    size: Size
    frames: int
    travel: float
    turn: float

    def place(
        self, points: list[tuple[float, float, float]], moves: tuple[float, float] = (0, 0)
    ) -> Callable[[int], Array]:
        """The picture corners of a card that moves by (x, z) metres over the clip."""

        def corners(frame: int) -> Array:
            time = frame / max(self.frames - 1, 1)
            x, y, z = np.array(points).T
            x, z = x + moves[0] * time, np.maximum(z + (moves[1] - self.travel) * time, 0.3)
            height, width = self.size
            focal = 0.8 * width
            sway = self.turn * width * np.sin(time * 2.5)
            return np.stack([width / 2 + sway + focal * x / z, height * 0.52 + focal * (_EYE_HEIGHT - y) / z], 1)

        return corners

    def facing(
        self, x: float, z: float, width: float, low: float, high: float, moves: tuple[float, float] = (0, 0)
    ) -> Callable[[int], Array]:
        left, right = x - width / 2, x + width / 2
        return self.place([(left, high, z), (right, high, z), (right, low, z), (left, low, z)], moves)


def street_scene(frames: int = 31, size: Size = (360, 640), seed: int = 0, pace: float = 1.0) -> Scene:
    """The same arguments give the same clip. `pace` scales how far everything moves from frame to frame."""
    random = np.random.default_rng(seed)
    reach = min(pace * (frames - 1) / 30, 4)
    camera = Camera(size, frames, travel=3 * reach, turn=random.uniform(-0.04, 0.04) * reach)
    cards = ground_and_sky(random, camera) + buildings(random, camera) + _street_life(random, camera, reach)
    return draw_scene(cards, frames, size, CLASSES)


def ground_and_sky(random: np.random.Generator, camera: Camera) -> list[Card]:
    cards = [Card(SKY, textured(random, (96, 192), (170, 200, 235), 3), camera.facing(0, 200, 900, -300, 600))]
    cards.append(Card(BUILDING, _facade(random), camera.facing(0, _FAR, 4 * _WALL, -0.5, 11)))
    edges = np.geomspace(_FAR, 1, 16)
    for far, near in zip(edges, edges[1:] * 0.98, strict=False):
        rows = int(np.clip(700 * (1 / near - 1 / far), 6, 48))
        road = textured(random, (rows, 192), (88, 88, 94), 4)
        road[rows // 4 : 3 * rows // 4, 94:98, :3] = 225
        pavement = textured(random, (rows, 384), (160, 150, 140), 6)
        for class_id, texture, side in ((PAVEMENT, pavement, _WALL + 2), (ROAD, road, _KERB)):
            points = [(-side, 0.0, far), (side, 0.0, far), (side, 0.0, near), (-side, 0.0, near)]
            cards.append(Card(class_id, texture, camera.place(points)))
    return cards


def _facade(random: np.random.Generator) -> Array:
    texture = textured(random, (112, 112), random.uniform(110, 190) * random.uniform((1, 0.7, 0.55), (1.1, 1, 0.9)), 5)
    for top in range(10, 95, 26):
        for left in range(10, 100, 25):
            texture[top : top + 15, left : left + 13, :3] = random.uniform(35, 100) * np.array([0.8, 0.95, 1.2])
    return texture


def buildings(random: np.random.Generator, camera: Camera) -> list[Card]:
    cards = []
    for x in (-_WALL, _WALL):
        for far in np.arange(_FAR, 7, -8.0):
            top, near = random.uniform(6, 11), far - 8.1
            points = [(x, top, far), (x, top, near), (x, 0.0, near), (x, 0.0, far)]
            cards.append(Card(BUILDING, _facade(random), camera.place(points)))
    return cards


def tree(random: np.random.Generator) -> Array:
    texture = textured(random, (96, 64), (62, 112, 52), 13)
    texture[58:, :, :3] = (84, 62, 44)
    rows, columns = np.ogrid[:96, :64]
    crown = np.hypot(rows - 30, columns - 32) < 26 + 2 * noise(random, (96, 64), 7)[..., 0]
    texture[..., 3] = 255 * (crown | ((rows > 40) & (abs(columns - 32) < 3)))
    return texture


def car_rear(random: np.random.Generator, paint: Array | None = None) -> Array:
    paint = random.permutation([175, 50, random.uniform(40, 170)]) if paint is None else paint
    texture = textured(random, (64, 80), paint, 4)
    texture[6:24, 18:62, :3] = (45, 55, 70)
    texture[32:38, 4:18, :3] = texture[32:38, 62:76, :3] = (240, 70, 40)
    texture[40:46, 30:50, :3] = (235, 225, 150)
    texture[52:, :, :3] = 25
    body = [
        (15, 1),
        (64, 1),
        (77, 27),
        (79, 53),
        (74, 63),
        (62, 63),
        (61, 54),
        (18, 54),
        (17, 63),
        (5, 63),
        (0, 53),
        (2, 27),
    ]
    texture[..., 3] = cv2.fillPoly(np.zeros((64, 80), np.uint8), [np.array(body)], 255)
    return texture


def walker(random: np.random.Generator, coat: Array | None = None) -> Array:
    texture = textured(random, (96, 32), random.permutation([230, 170, 40]) if coat is None else coat, 7)
    texture[:16, :, :3] = (215, 165, 130)
    texture[54:] = textured(random, (42, 32), (40, 50, 95), 5)
    shape = cv2.circle(np.zeros((96, 32), np.uint8), (16, 8), 7, 255, -1)
    for start, end, width in (((16, 24), (16, 48), 17), ((13, 52), (7, 92), 7), ((19, 52), (25, 92), 7)):
        cv2.line(shape, start, end, 255, width)
    texture[..., 3] = shape
    return texture


def _street_life(random: np.random.Generator, camera: Camera, reach: float) -> list[Card]:
    things: list[tuple[float, Card]] = []
    for z in np.arange(11, 50, 9.0):
        side = random.choice([-1, 1])
        things.append((z + 3, Card(TREE, tree(random), camera.facing(side * 5.4, z + 3, 3.6, 0, 5.5))))
        x = -side * (_KERB + 0.4)
        things.append((z, Card(POLE, textured(random, (64, 4), (52, 54, 58), 3), camera.facing(x, z, 0.16, 0, 3.6))))
        sign = textured(random, (24, 24), (40, 80, 200), 5)
        sign[10:14, 5:19, :3] = 240
        sign[..., 3] = cv2.circle(np.zeros((24, 24), np.uint8), (12, 12), 11, 255, -1)
        things.append((z - 0.01, Card(SIGN, sign, camera.facing(x, z, 0.9, 3, 3.9))))
    for number, (x, z, ahead) in enumerate(((1.7, 13, 2.0), (-2.4, 24, -1.0)), 1):
        place = camera.facing(x, z, 1.9, 0, 1.5, (0, ahead * reach))
        things.append((z, Card(CAR, car_rear(random), place, number=number)))
    stride = (-3.2 * min(reach, 1.5), 2 * reach)
    things.append((9, Card(PEDESTRIAN, walker(random), camera.facing(3.0, 9, 0.6, 0, 1.8, stride), number=3)))
    return [card for _, card in sorted(things, key=lambda thing: -thing[0])]
