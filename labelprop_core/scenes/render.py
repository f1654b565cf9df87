"""Drawing textured, labelled cards in perspective."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..labels.arrays import Array, Labels, Picture, Size
from ..labels.classes import LabelClass
from ..labels.objects import ObjectMap


@dataclass(frozen=True, eq=False)
class Scene:
    frames: list[Picture]
    truth: list[Labels]
    classes: list[LabelClass]
    objects: list[ObjectMap] | None = None


@dataclass(frozen=True, eq=False)
class Card:
    """A flat cut-out. `corners(t)` gives its top-left, top-right, bottom-right and bottom-left (x, y) at frame t."""

    class_id: int
    texture: Array  # RGBA
    corners: Callable[[int], Array]
    visible: bool = True  # otherwise it only labels what lies behind it, as a rough brush stroke does
    number: int = 0  # of the object that it is part of


def noise(random: np.random.Generator, size: Size, grain: float, channels: int = 1) -> Array:
    """Smooth noise of about unit spread, with features about `grain` pixels across."""
    coarse = random.standard_normal((int(size[0] / grain) + 2, int(size[1] / grain) + 2, channels), np.float32)
    return cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC).reshape(*size, channels)


def textured(random: np.random.Generator, size: Size, colour: Sequence[float] | Array, roughness: float) -> Array:
    """An opaque RGBA texture with detail at several scales."""
    shade = sum(noise(random, size, grain) for grain in (2.5, 6, 18)) * roughness
    tint = noise(random, size, 24, 3) * roughness * 0.4
    return cv2.cvtColor(
        np.clip(np.asarray(colour, np.float32) + shade + tint, 0, 255).astype(np.uint8), cv2.COLOR_RGB2RGBA
    )


def draw(cards: Sequence[Card], frame: int, size: Size) -> tuple[Picture, Labels]:
    """Later cards cover earlier ones. A pixel's label is the last card that covers half of it."""
    return _draw_with_objects(cards, frame, size)[:2]


def draw_scene(cards: Sequence[Card], frames: int, size: Size, classes: list[LabelClass]) -> Scene:
    """Every frame as `draw` makes it, with its objects."""
    pictures, labels, objects = zip(*(_draw_with_objects(cards, frame, size) for frame in range(frames)), strict=True)
    return Scene(list(pictures), list(labels), classes, list(objects))


def _draw_with_objects(cards: Sequence[Card], frame: int, size: Size) -> tuple[Picture, Labels, ObjectMap]:
    picture = np.zeros((*size, 3), np.uint8)
    labels, objects = np.zeros(size, np.uint16), np.zeros(size, np.uint16)
    for card in cards:
        corners = card.corners(frame).astype(np.float32)
        left, top = np.clip(np.floor(corners.min(0)) - 1, 0, size[::-1]).astype(int)
        right, bottom = np.clip(np.ceil(corners.max(0)) + 2, 0, size[::-1]).astype(int)
        if left >= right or top >= bottom:
            continue
        height, width = card.texture.shape[:2]
        outline = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32) - 0.5
        homography = cv2.getPerspectiveTransform(outline, corners - np.array([left, top], np.float32))
        premultiplied = cv2.cvtColor(card.texture, cv2.COLOR_RGBA2mRGBA)
        layer = cv2.warpPerspective(premultiplied, homography, (right - left, bottom - top))
        box = np.s_[top:bottom, left:right]
        if card.visible:
            behind = cv2.multiply(picture[box], cv2.merge([255 - layer[..., 3]] * 3), scale=1 / 255)
            picture[box] = cv2.add(behind, cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))
        covered = layer[..., 3] >= 128
        labels[box][covered], objects[box][covered] = card.class_id, card.number
    return picture, labels, objects
