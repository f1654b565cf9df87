"""Turning results into the colours that are drawn over the picture."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from labelprop_core.labels.arrays import UNTOUCHED, VOID, Array, Labels, Mask, Picture, Strokes
from labelprop_core.labels.classes import Colour, LabelClass, colour_table, default_colour
from labelprop_core.labels.objects import MAX_OBJECT, ObjectMap
from labelprop_core.labels.result import CERTAIN, FrameResult, joint_levels
from labelprop_core.review import entropy

Pixels: TypeAlias = NDArray[np.uint32]  # premultiplied 0xAARRGGBB, as Qt draws them
Sampler: TypeAlias = Callable[[Array], Array]  # picks the source's pixels that are on the screen


class Overlay(StrEnum):
    LABELS = "Labels"
    PROBABILITY = "Class probability"
    CONFIDENCE = "Confidence"
    ENTROPY = "Entropy"
    DOUBTFUL = "Doubtful pixels"
    OBJECTS = "Objects"
    CHANGES = "Changed pixels"


# Each with its direction, chosen so that what needs looking at is bright.
_COLOUR_MAPS = {
    Overlay.PROBABILITY: (cv2.COLORMAP_VIRIDIS, 1),
    Overlay.CONFIDENCE: (cv2.COLORMAP_PLASMA, -1),
    Overlay.ENTROPY: (cv2.COLORMAP_INFERNO, 1),
    Overlay.DOUBTFUL: (cv2.COLORMAP_PLASMA, -1),
}
VOID_CLASS = LabelClass(VOID, "void", (70, 70, 70))  # how void looks where it must be seen
_GUIDE, _CHOSEN = 0x80808080, 0xFFFFFFFF
_OBJECT_COLOURS = np.array([default_colour(place) for place in range(233)], np.uint8)
# Premultiplied, along a diagonal. A light line beside a dark one shows on any picture, and a hole is soon crossed.
_HATCHING = np.array([0x70707070, 0x70000000, 0, 0, 0, 0, 0], np.uint32)
_BEHIND_OBJECTS = 0.35  # of the opacity, for classes without objects


@dataclass(frozen=True)
class Look:
    overlay: Overlay = Overlay.LABELS
    opacity: float = 0.5
    outline: bool = False
    hidden: bool = False
    hatched: bool = True  # void is, on a frame that has labels
    threshold: float = 0.8
    brightness: float = 1.0
    gamma: float = 1.0

    @property
    def needs_probabilities(self) -> bool:
        return self.overlay in _COLOUR_MAPS

    @property
    def greys_the_picture(self) -> bool:
        """Under a colour map, the picture's own colours would read as values, and they would hide small changes."""
        return (self.needs_probabilities or self.overlay is Overlay.CHANGES) and not self.hidden


@dataclass(frozen=True, eq=False)
class Draft:
    """Paint that a tool is showing. Solid paint, such as scribbles, stands out from the labels below it."""

    strokes: Strokes
    solid: bool = False

    def copy(self) -> "Draft":
        return Draft(self.strokes.copy(), self.solid)


@dataclass(frozen=True, eq=False)
class Scene:
    """What is drawn of one frame. The arrays are (height, width)."""

    result: FrameResult
    draft: Draft | None
    regions: Array | None  # ids whose borders guide a tool
    changed: Mask | None  # since the last frame, for the overlay that shows only that
    has_labels: bool


@dataclass(frozen=True)
class ObjectMarks:
    hidden: frozenset[int] = frozenset()
    chosen: int = 0  # it is outlined, and tools paint it


def object_colour(number: int) -> Colour:
    red, green, blue = _OBJECT_COLOURS[number % len(_OBJECT_COLOURS)].tolist()
    return red, green, blue


def colour_scale(overlay: Overlay) -> NDArray[np.uint8]:
    """RGB for each of the 256 levels from 0 to 1."""
    colour_map, direction = _COLOUR_MAPS[overlay]
    return cv2.applyColorMap(np.arange(256, dtype=np.uint8)[None], colour_map)[0, ::direction, ::-1]


def adjusted(picture: Picture, look: Look) -> Picture:
    if look.greys_the_picture:
        picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if look.brightness == look.gamma == 1:
        return picture
    curve = np.clip((np.arange(256) / 255) ** (1 / look.gamma) * look.brightness, 0, 1)
    return cv2.LUT(picture, np.rint(curve * 255).astype(np.uint8))


def _packed(colours: Array, opacity: float) -> Pixels:
    red, green, blue = np.rint(colours * opacity).astype(np.uint32).T
    return np.uint32(round(255 * opacity) << 24) | red << 16 | green << 8 | blue


def _borders(labels: Labels, reach: int = 3) -> Array:
    """The pixels beside a change of class. The picture's own edge is no border."""
    return cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((reach, reach), np.uint8)) > 0


def _hatching(size: tuple[int, ...], diagonal: int) -> Pixels:
    line = _HATCHING.take(np.arange(diagonal, diagonal + size[0] + size[1] - 1), mode="wrap")
    return np.lib.stride_tricks.sliding_window_view(line, size[1])


class OverlayPainter:
    """The colour tables of one look and one set of classes."""

    def __init__(
        self, look: Look, classes: Collection[LabelClass], hidden: Collection[int], class_id: int, objects: ObjectMarks
    ) -> None:
        self._look, self._class_id, self._objects = look, class_id, objects
        colours = colour_table([*classes, VOID_CLASS])
        self._marks, self._fills = _packed(colours, 1), _packed(colours, look.opacity)
        self._lines = self._marks.copy()
        self._lines[[VOID, *hidden]] = self._fills[[VOID, *hidden]] = 0
        if look.overlay is Overlay.DOUBTFUL:
            self._scale = _packed(colour_scale(look.overlay), max(look.opacity, 0.8))
            self._scale[np.arange(256) / CERTAIN >= look.threshold] = 0
        elif look.needs_probabilities:
            self._scale = _packed(colour_scale(look.overlay), look.opacity**0.5)
        elif look.overlay is Overlay.CHANGES:
            self._changes = _packed(colours, max(look.opacity, 0.9))
            self._changes[VOID], self._changes[list(hidden)] = _CHOSEN, 0
        elif look.overlay is Overlay.OBJECTS:
            behind = [each.id for each in classes if not each.has_objects and each.id not in hidden]
            self._fills[behind] = _packed(colours[behind], look.opacity * _BEHIND_OBJECTS)
            self._object_fills, self._object_lines = (
                np.resize(_packed(_OBJECT_COLOURS, opacity), MAX_OBJECT + 1) for opacity in (look.opacity, 1)
            )

    def paint(self, scene: Scene, sample: Sampler, diagonal: int) -> Pixels:
        """`diagonal` is the first pixel's row plus its column on the screen, so that hatched parts line up."""
        look, result, draft, regions = self._look, scene.result, scene.draft, scene.regions
        labels, objects = sample(result.labels), None if result.objects is None else sample(result.objects)
        void = labels == VOID
        if objects is not None and self._objects.hidden:
            labels = np.where(np.isin(objects, list(self._objects.hidden)), np.uint16(VOID), labels)
        if draft:
            strokes = sample(draft.strokes)
            touched = strokes != UNTOUCHED
            labels, void = np.where(touched, strokes, labels), np.where(touched, strokes == VOID, void)
            if not draft.solid and (objects is not None or self._objects.chosen):
                numbers = self._objects.chosen * (strokes == self._class_id)
                objects = np.where(touched, numbers, 0 if objects is None else objects).astype(np.uint16)
        if look.hidden:
            pixels = np.zeros(labels.shape, np.uint32)
        elif scene.changed is not None:
            pixels = self._changes.take(labels) * sample(scene.changed)
        elif not look.needs_probabilities:
            pixels = np.zeros(labels.shape, np.uint32) if look.outline else self._fills.take(labels)
        else:
            pixels = self._scale.take(self._levels(result, sample))
        if look.hatched and scene.has_labels and not (look.hidden or look.greys_the_picture) and void.any():
            np.copyto(pixels, _hatching(void.shape, diagonal), where=void)
        if look.outline and not look.hidden:
            borders = _borders(labels)
            pixels[borders] = self._lines[labels[borders]]
        if objects is not None and not look.hidden:
            self._add_objects(pixels, objects * (self._lines.take(labels) > 0))
        if regions is not None and not look.hidden:
            pixels[_borders(sample(regions).astype(np.uint16), 2)] = _GUIDE
        if draft and (draft.solid or look.hidden or look.outline or look.greys_the_picture):
            pixels[touched] = (self._marks if draft.solid else self._fills)[strokes[touched]]
        return pixels

    def _add_objects(self, pixels: Pixels, objects: ObjectMap) -> None:
        by_object = self._look.overlay is Overlay.OBJECTS
        if by_object or self._objects.chosen:
            inside = objects > 0
            borders = _borders(objects) & inside
            if by_object:
                if not self._look.outline:
                    pixels[inside] = self._object_fills[objects[inside]]
                pixels[borders] = self._object_lines[objects[borders]]
            pixels[borders & (objects == self._objects.chosen)] = _CHOSEN

    def _levels(self, result: FrameResult, sample: Sampler) -> Array:
        if self._look.overlay in (Overlay.CONFIDENCE, Overlay.DOUBTFUL):
            identity = result.identity_levels
            return joint_levels(sample(result.levels[0]), None if identity is None else sample(identity))
        seen = FrameResult(result.index, sample(result.ids), sample(result.levels))
        values = entropy(seen) if self._look.overlay is Overlay.ENTROPY else seen.probability(self._class_id)
        return cv2.convertScaleAbs(values, alpha=CERTAIN)
