"""Generated streets on which objects of one class overlap, cross, enter and leave."""

import cv2
import numpy as np

from ..labels.arrays import Array, Size
from .render import Card, Scene, draw_scene, textured
from .street import CAR, CLASSES, PEDESTRIAN, TREE, Camera, buildings, car_rear, ground_and_sky, tree, walker

# Most cars are black, grey or white, so neighbours often look alike.
_PAINTS = np.array([(35, 36, 42), (60, 62, 70), (150, 152, 158), (215, 215, 212), (150, 40, 40), (45, 65, 120)])
_CAR_WIDTH, _CAR_HEIGHT, _CAR_LENGTH = 1.8, 1.5, 4.0  # metres


def parked_cars_scene(frames: int = 21, size: Size = (240, 640), seed: int = 0, pace: float = 1.0) -> Scene:
    """A drive between two rows of parked cars, against oncoming ones. At a `pace` of 1, a frame is half a metre."""
    random = np.random.default_rng(seed)
    travel = 0.5 * pace * (frames - 1)
    camera = Camera(size, frames, travel, turn=random.uniform(-0.05, 0.05))
    cars = [(-1.6, z, -travel * random.uniform(0.5, 1)) for z in (30, 55)]
    for x in (-4.2, 3.2):
        rears = 3 + np.cumsum(_CAR_LENGTH + 0.6 + random.exponential(2, 8))
        cars += [(x + random.normal(0, 0.25), z, 0) for z in rears]
    # Cars hide only those in their own lane or further out, so one order of drawing serves every frame.
    cars.sort(key=lambda car: (car[2] != 0, -car[1]))
    cards = ground_and_sky(random, camera) + buildings(random, camera)
    for number, (x, z, ahead) in enumerate(cars, 1):
        paint = random.choice(_PAINTS) + random.normal(0, 5, 3)
        side = x - np.sign(x) * 0.4 * _CAR_WIDTH
        points = [
            (side, _CAR_HEIGHT, z),
            (side, _CAR_HEIGHT, z + _CAR_LENGTH),
            (side, 0, z + _CAR_LENGTH),
            (side, 0, z),
        ]
        cards.append(Card(CAR, _car_side(random, paint), camera.place(points, (0, ahead)), number=number))
        rear = camera.facing(x, z, _CAR_WIDTH, 0, _CAR_HEIGHT, (0, ahead))
        cards.append(Card(CAR, car_rear(random, paint), rear, number=number))
    return draw_scene(cards, frames, size, CLASSES)


def crowd_scene(count: int = 10, frames: int = 21, size: Size = (240, 426), seed: int = 0, pace: float = 1.0) -> Scene:
    """`count` people, most of them in view, who cross a street both ways, past each other and behind a tree."""
    random = np.random.default_rng(seed)
    reach = pace * (frames - 1) / 20
    camera = Camera(size, frames, travel=0.5 * reach, turn=random.uniform(-0.04, 0.04) * reach)
    things = [(7.0, Card(TREE, tree(random), camera.facing(random.uniform(-3, 3), 7, 2.4, -1, 2.6)))]
    for number in range(1, count + 1):
        z, stride = random.uniform(6, 10 + count / 4), random.choice([-1, 1]) * random.uniform(0.5, 3) * reach
        x = random.uniform(-0.6, 0.6) * z - stride / 2
        place = camera.facing(x, z, 0.6, 0, random.uniform(1.5, 1.9), (stride, random.normal(0, 0.3) * reach))
        things.append((z, Card(PEDESTRIAN, walker(random, random.uniform(30, 230, 3)), place, number=number)))
    cards = ground_and_sky(random, camera) + buildings(random, camera)
    return draw_scene(cards + [card for _, card in sorted(things, key=lambda thing: -thing[0])], frames, size, CLASSES)


def _car_side(random: np.random.Generator, paint: Array) -> Array:
    texture = textured(random, (48, 96), 0.85 * paint, 3)
    texture[5:18, 8:36, :3] = texture[5:18, 40:64, :3] = (45, 55, 70)
    body = np.array([(0, 2), (60, 2), (74, 18), (95, 23), (95, 41), (0, 41)])
    texture[..., 3] = cv2.fillPoly(np.zeros((48, 96), np.uint8), [body], 255)
    for x in (18, 78):
        cv2.circle(texture, (x, 39), 8, (25, 25, 25, 255), -1)
    return texture
