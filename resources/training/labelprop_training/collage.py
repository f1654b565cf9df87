"""Random jointed shapes that move over each other: varied, unrealistic footage to fit the combiner on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from labelprop_core.labels.arrays import Array, Size
from labelprop_core.labels.classes import default_classes
from labelprop_core.scenes.render import Card, Scene, draw, noise, textured

_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], float)


@dataclass(frozen=True)
class _Wander:
    """A smooth random path that starts at 0."""

    speed: Array
    sway: Array
    rate: Array
    phase: Array

    @classmethod
    def random(cls, random: np.random.Generator, speed: Array | float, count: int) -> "_Wander":
        rate = random.uniform(0.08, 0.4, count)
        steady, sway = random.standard_normal((2, count)) * speed
        return cls(steady * 0.6, sway / rate, rate, random.uniform(0, 7, count))

    def __call__(self, frame: float) -> Array:
        return self.speed * frame + self.sway * (np.sin(self.rate * frame + self.phase) - np.sin(self.phase))


def _turn(points: Array, angle: float) -> Array:
    cosine, sine = np.cos(angle), np.sin(angle)
    return points @ np.array([[cosine, sine], [-sine, cosine]])


def _pattern(random: np.random.Generator, size: Size, palette: Array) -> Array:
    """Patches and bars in colours from a palette that all classes share, so that colour alone misleads."""
    own = palette[random.integers(len(palette), size=3)] + random.normal(0, 12, (3, 3))
    texture = textured(random, size, own[0], random.choice([0.7, 2, 5, 10, 16]))
    for colour in own[1 : random.integers(1, 4)]:
        where = noise(random, size, random.uniform(5, 40))[..., 0] > random.uniform(0.2, 1.3)
        texture[where] = textured(random, size, colour, random.uniform(1, 9))[where]
    for _ in range(random.integers(0, 2) * size[0] * size[1] // 3000):
        top, left = random.integers(size)
        height, width = random.integers(1, 25, 2)
        texture[top : top + height, left : left + width, :3] = palette[random.integers(len(palette))]
    return texture


def _blob(random: np.random.Generator, half: Array, palette: Array) -> Array:
    size = max(4, int(2 * half[1])), max(2, int(2 * half[0]))
    texture = _pattern(random, size, palette)
    rows, columns = np.meshgrid(*(np.linspace(-1, 1, side) for side in size), indexing="ij")
    power = random.choice([2, 3, 12])
    rim = 0.93 + random.choice([0, 0.05, 0.15]) * noise(random, size, random.uniform(4, 25))[..., 0]
    if size[1] > 6:
        texture[..., 3] = 255 * ((abs(rows) ** power + abs(columns) ** power) ** (1 / power) < rim)
    return texture


def collage_scene(frames: int, size: Size, seed: int) -> Scene:
    random = np.random.default_rng(seed)
    extent = np.array(size[::-1], float)
    pace = random.choice([0.5, 1, 1, 2, 4])
    pan = _Wander.random(random, random.choice([0, 0.3, 1.5, 4]) * pace * np.array([1.5, 0.3, 0.003, 0.0006]), 4)
    shades = random.uniform(20, 235, (random.integers(5, 16), 1))
    palette = np.clip(shades + random.normal(0, random.choice([6, 18, 45]), (len(shades), 3)), 0, 255)
    class_count = random.choice([2, 2, 3, 6, 12, 24])
    backdrop_ids = max(1, class_count // 3)

    def in_view(points: Callable[[float], Array], nearness: float) -> Callable[[int], Array]:
        def corners(frame: int) -> Array:
            time = frame - frames / 2
            right, down, zoom, roll = pan(time)
            return _turn(points(time) * np.exp(zoom * nearness), roll) + extent / 2 + nearness * np.array([right, down])

        return corners

    def still(centre: Array, half: Array, angle: float, nearness: float) -> Callable[[int], Array]:
        return in_view(lambda _: centre + _turn(_SQUARE * half, angle), nearness)

    cards = [Card(0, _pattern(random, (300, 600), palette), still(np.zeros(2), extent * (2.5, 1.6), 0, 1))]
    for _ in range(random.integers(15, 40)):
        half = random.uniform(12, 130, 2)
        place = still(random.uniform(-1, 1, 2) * extent * (1.2, 0.6), half, random.normal(0, 0.2), 1)
        cards.append(Card(int(random.integers(backdrop_ids)), _blob(random, half, palette), place))
    for _ in range(random.choice([0, 0, 3])):
        half = random.uniform(3, 60, 2)
        place = still(random.uniform(-0.4, 0.4, 2) * extent, half, random.uniform(0, 3), 1)
        cards.append(Card(int(random.integers(class_count)), _blob(random, half, palette), place, visible=False))
    things: list[tuple[float, list[Card]]] = []
    for _ in range(random.integers(0, 12)):
        half = np.array([random.choice([0.5, 0.5, 1, 2, 4, 12]), random.uniform(20, 150)])
        nearness = random.choice([1, random.uniform(1, 2.2)])
        place = still(random.uniform(-1, 1, 2) * extent * (0.8, 0.4), half, random.normal(0, 0.1), nearness)
        class_id = random.integers(class_count) if class_count > 3 or random.random() < 0.2 else 0
        things.append((nearness, [Card(class_id, _blob(random, half, palette), place)]))
    for number in range(random.integers(2, 5 + class_count // 2)):
        class_id = (
            random.integers(backdrop_ids, class_count)
            if number == 0 or class_count > 3
            else random.integers(class_count)
        )
        parts = _creature(random, extent, palette, pace, pan if random.random() < 0.4 else None)
        things.append(
            (random.uniform(1, 2), [Card(class_id, texture, in_view(points, 1)) for texture, points in parts])
        )
    cards += [card for _, group in sorted(things, key=lambda thing: thing[0]) for card in group]
    drawn = [draw(cards, frame, size) for frame in range(frames)]
    return Scene(
        [picture for picture, _ in drawn], [labels for _, labels in drawn], default_classes(range(class_count))
    )


def _creature(
    random: np.random.Generator, extent: Array, palette: Array, pace: float, followed_by: _Wander | None
) -> list[tuple[Array, Callable[[float], Array]]]:
    """A body with swinging limbs, as textures and their corners over time."""
    bulk = random.uniform(8, 60)
    start = random.uniform(-0.38, 0.38, 2) * extent
    path = _Wander.random(random, pace * np.array([2.5, 0.8, 0.008, random.choice([0.002, 0.03])]), 4)
    body = bulk * random.uniform(0.5, 1.3, 2)
    colours = np.vstack([palette[random.integers(len(palette), size=3)], random.uniform(0, 255, (1, 3))])

    def part(half: Array, joint: Array | None) -> tuple[Array, Callable[[float], Array]]:
        swing, rest = _Wander.random(random, pace * random.choice([0.01, 0.07]), 1), random.uniform(0, 7)

        def points(time: float) -> Array:
            local = _SQUARE * half
            if joint is not None:
                local = joint + _turn(local + np.array([0, 0.8 * half[1]]), rest + swing(time)[0])
            right, down, growth, angle = path(time)
            kept_in_view = -followed_by(time)[:2] if followed_by else 0
            return start + kept_in_view + np.array([right, down]) + _turn(local * np.exp(growth), angle)

        return _blob(random, half, colours), points

    limbs = [
        part(bulk * random.uniform((0.08, 0.4), (0.35, 0.9)), body * random.uniform(-0.6, 0.6, 2))
        for _ in range(random.integers(0, 5))
    ]
    return [*limbs[::2], part(body, None), *limbs[1::2]]
