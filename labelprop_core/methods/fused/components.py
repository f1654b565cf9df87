"""A keyframe's small things, each followed as a whole.

Flow is estimated in patches, so a pole or a distant walker goes with whatever lies behind it. A component is matched
by its own pixels alone, and keeps its shape.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from ...features.topk import TopK, empty_topk, labels_of, likelier_than, pack_entry, ranked
from ...labels.arrays import Array, ClassMap, Colours, Flow, Mask, Size
from ...motion.descriptors import Descriptors, colour_likeness, distances, patch_likeness
from ...runtime.jit import helper, kernel, step
from .evidence import Context

_LEAST_PIXELS, _LARGEST, _MOST = 8, 0.02, 250  # the largest is a share of the frame
_ALL_BOXES = 3  # the components' boxes together, in frames
_POINTS = 96  # of a component, by which it is matched
_RIM, _RIM_WEIGHT = 2, 0.3  # pixels around a component, which give a plain one its contrast
_MARGIN = 4  # pixels on each side of a border, over which a component's entry fades

# How well the first component at a pixel matches the frame: as a whole, and at that pixel.
_QUALITY = "match", "colour", "patch"
_WHOLE, _COLOUR, _PATCH = _QUALITY.index("match"), _QUALITY.index("colour"), _QUALITY.index("patch")

# A pose: the centre, the size against the keyframe's, how well it matches, and the velocity in the first three.
_X, _Y, _SCALE, _MISMATCH, _VELOCITY = range(5)
_POSE = _VELOCITY + 3
Poses: TypeAlias = NDArray[np.float32]  # one row a component
_INERTIA = 0.6  # how far the component's own velocity outweighs the flow
_COST_A_PIXEL, _COST_OF_SCALING = 0.01, 0.1  # of straying from the expected motion
_ADAPTING = 0.15  # how fast its colours follow the footage


@dataclass(frozen=True, eq=False)
class ComponentMap:
    """The components in one frame."""

    topk: TopK  # the fourth roots rise evenly from 0, a margin outside a component, to 1, a margin inside it
    quality: Context

    def contradicts(self, labels: ClassMap) -> Mask:
        return likelier_than(self.topk[..., 0], 0.45**4) & (labels_of(self.topk) != labels)


class ComponentTracker:
    """Everything is at the working size, and in opponent colours. `touching` chooses among the components."""

    def __init__(self, colours: Colours, labels: ClassMap, touching: Mask | None = None) -> None:
        self._size = labels.shape
        parts, boxes = connected_parts(labels)
        kept = _worth_following(parts, boxes, touching)
        self._classes = np.empty(len(kept), np.int64)
        self._points = np.empty((len(kept), _POINTS, 3), np.float32)  # x and y from the centre, and a weight
        self.templates = np.empty((len(kept), _POINTS, 3), np.float32)
        self._boxes = np.empty((len(kept), 5), np.int64)  # each outline's left, top, width, height and start
        self.start = np.zeros((len(kept), _POSE), np.float32)
        self.start[:, _SCALE] = 1
        outlines, filled = [np.zeros(0, np.float32)], 0
        for component, part in enumerate(kept):
            left, top = np.maximum(boxes[part, :2] - _MARGIN - 1, 0)
            right, bottom = boxes[part, 2:] + _MARGIN + 1
            depth = _signed_depth(parts[top:bottom, left:right] == part)
            near = np.flatnonzero(depth >= -_RIM)
            # The golden ratio spreads the points evenly, with no pattern that a shape's width could repeat.
            rows, columns = np.divmod(near[(np.arange(_POINTS) * 0.618034 % 1 * len(near)).astype(int)], depth.shape[1])
            self._classes[component] = labels[top:bottom, left:right][depth > 0][0]
            places = np.stack([columns + left, rows + top], 1)
            self.start[component, :_SCALE] = places.mean(0)
            self._points[component, :, :2] = places - places.mean(0)
            self._points[component, :, 2] = np.where(depth[rows, columns] > 0, 1, _RIM_WEIGHT)
            self.templates[component] = colours[rows + top, columns + left]
            self._boxes[component] = left, top, *depth.shape[::-1], filled
            outlines.append(depth.ravel())
            filled += depth.size
        self._outlines = np.concatenate(outlines)

    def follow(self, poses: Poses, templates: NDArray[np.float32], colours: Colours, flow: Flow) -> Poses:
        """The poses in the next frame, which has these colours. `flow` leads to it, and is of any size.

        It adapts `templates` to that frame. Begin with `start` and a copy of `self.templates`.
        """
        carried, moved = self._flow_under(poses, flow), poses.copy()
        if poses is self.start:
            moved[:, _VELOCITY:] = carried
        _follow(moved, carried, self._points, templates, colours)
        return moved

    def _flow_under(self, poses: Poses, flow: Flow) -> Array:
        """The shift and the growth that most of the flow under each component agrees on."""
        zoom = self._size[0] / len(flow)
        x, y = poses[:, _SCALE, None] * np.moveaxis(self._points[..., :2], 2, 0)
        rows = np.clip((poses[:, _Y, None] + y) / zoom, 0, len(flow) - 1).astype(int)
        columns = np.clip((poses[:, _X, None] + x) / zoom, 0, flow.shape[1] - 1).astype(int)
        motion = zoom * np.stack([flow[rows, columns, 0], flow[rows, columns, 1]])
        shift = motion.mean(2, keepdims=True)
        for tolerance in (9, 1, 1):
            right, down = motion - shift
            weights = 1 / (tolerance + right**2 + down**2)
            shift = (motion * weights).sum(2, keepdims=True) / weights.sum(1, keepdims=True)
        growth = (weights * (right * x + down * y)).sum(1) / (weights * (x**2 + y**2 + 20)).sum(1)
        return np.column_stack([*shift, growth])

    def draw(self, poses: Poses, descriptors: Descriptors, key_descriptors: Descriptors) -> ComponentMap:
        """At the size of the descriptors, which are the frame's and the keyframe's."""
        size = descriptors.shape[:2]
        drawn = ComponentMap(empty_topk(size), Context(_QUALITY, np.zeros((*size, len(_QUALITY)), np.uint8)))
        shapes = self.start, self._classes, self._boxes, self._outlines
        _draw(poses, *shapes, self._size, descriptors, key_descriptors, drawn.topk, drawn.quality.values)
        return drawn


def connected_parts(labels: ClassMap) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each pixel's part, numbered from 0, and each part's box as left, top, right and bottom."""
    # These load while other threads compute the first tracks.
    from scipy.ndimage import find_objects
    from skimage.measure import label

    parts = label(labels, background=-1, connectivity=1)
    return parts - 1, np.array([(x.start, y.start, x.stop, y.stop) for y, x in find_objects(parts)])


def _worth_following(parts: Array, boxes: Array, touching: Mask | None) -> Array:
    """The small parts, largest first. A component costs as much as its box, so the most sprawling may be left out."""
    areas, extents = np.bincount(parts.ravel()), (boxes[:, 2:] - boxes[:, :2]).prod(1)
    small = np.flatnonzero((areas >= _LEAST_PIXELS) & (areas <= _LARGEST * parts.size) & (min(parts.shape) > 1))
    if touching is not None:
        small = np.intersect1d(small, parts[touching])
    small = small[np.argsort(extents[small], kind="stable")]
    small = np.sort(small[extents[small].cumsum() <= _ALL_BOXES * parts.size])
    return small[np.argsort(-areas[small], kind="stable")[:_MOST]]


def _signed_depth(inside: Array) -> Array:
    """How far each pixel's centre is inside the border, or below 0, outside it."""
    within, without = (cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3) for mask in (inside, ~inside))
    return np.where(inside, np.minimum(within - 0.5, _MARGIN), 0.5 - without)


@helper
def _between(values: Any, corner: Any, to_right: int, to_below: int, down: Any, right: Any) -> Any:
    """Interpolate in a flat picture, in the square whose top left is at `corner`."""
    upper, lower = np.float32(values[np.uint64(corner)]), np.float32(values[np.uint64(corner + to_below)])
    upper += right * (np.float32(values[np.uint64(corner + to_right)]) - upper)
    lower += right * (np.float32(values[np.uint64(corner + to_below + to_right)]) - lower)
    return upper + down * (lower - upper)


@helper
def _seen_at(colours: Colours, x: Any, y: Any) -> tuple[Any, Any, Any]:
    """Only brightness is interpolated. Video holds its colour at a lower resolution anyway."""
    row, column, half, line = np.int32(y), np.int32(x), np.float32(0.5), 3 * colours.shape[1]
    nearest = colours[np.uint32(y + half), np.uint32(x + half)]
    brightness = _between(colours.flat, row * line + 3 * column, 3, line, y - np.float32(row), x - np.float32(column))
    return brightness, np.float32(nearest[1]), np.float32(nearest[2])


@helper
def _within(colours: Colours, x: Any, y: Any) -> Any:
    return (x >= 0) & (y >= 0) & (x < np.float32(colours.shape[1] - 1)) & (y < np.float32(len(colours) - 1))


@step
def _mismatch(points: Array, template: Array, colours: Colours, x: Any, y: Any, scale: Any) -> Any:
    """From 0 to 1. No point counts for much, as some are hidden or show the background."""
    total, weights = np.float32(0.5), np.float32(1)
    for point in range(_POINTS):
        at_x, at_y = x + scale * points[point, 0], y + scale * points[point, 1]
        if _within(colours, at_x, at_y):
            brightness, red, blue = _seen_at(colours, at_x, at_y)
            gap = abs(brightness - template[point, 0]) + abs(red - template[point, 1]) + abs(blue - template[point, 2])
            total += points[point, 2] * gap / (gap + np.float32(20))
            weights += points[point, 2]
    return total / weights


@step
def _adapt(pose: Array, points: Array, template: Array, colours: Colours) -> None:
    for point in range(_POINTS):
        x, y = pose[_X] + pose[_SCALE] * points[point, 0], pose[_Y] + pose[_SCALE] * points[point, 1]
        if _within(colours, x, y):
            for channel, seen in enumerate(_seen_at(colours, x, y)):
                template[point, channel] += _ADAPTING * (seen - template[point, channel])


@kernel
def _follow(poses: Poses, flows: Array, all_points: Array, all_templates: Array, colours: Colours) -> None:
    for component in range(len(poses)):
        pose, points, template = poses[component], all_points[component], all_templates[component]
        carried = np.float64(flows[component, 0]), np.float64(flows[component, 1]), np.float64(flows[component, 2])
        own = np.float64(pose[_VELOCITY]), np.float64(pose[_VELOCITY + 1]), np.float64(pose[_VELOCITY + 2])
        right, down = carried[0] + _INERTIA * (own[0] - carried[0]), carried[1] + _INERTIA * (own[1] - carried[1])
        growth = carried[2] + _INERTIA * (own[2] - carried[2])
        best, lowest = carried, np.inf
        # Some guesses, and then ever finer steps along each axis.
        for attempt in range(7 + 18):
            if attempt < 2:
                trial = own if attempt else carried
            elif attempt < 7:
                trial = right + 1.5 * (attempt - 4), down, growth
            else:
                axis, stride = (attempt - 7) // 2 % 3, (attempt % 2 * 2 - 1) * 0.5 ** ((attempt - 7) // 6)
                trial = (
                    best[0] + stride * (axis == 0),
                    best[1] + stride * (axis == 1),
                    best[2] + stride * (axis == 2) / 50,
                )
            x, y, scale = pose[_X] + trial[0], pose[_Y] + trial[1], pose[_SCALE] * (1 + trial[2])
            cost = _mismatch(points, template, colours, np.float32(x), np.float32(y), np.float32(scale))
            cost += _COST_A_PIXEL * min(np.hypot(trial[0] - right, trial[1] - down), 6)
            cost += _COST_OF_SCALING * abs(trial[2] - growth)
            if cost < lowest:
                best, lowest = trial, cost
        pose[_X], pose[_Y] = pose[_X] + best[0], pose[_Y] + best[1]
        pose[_SCALE] = min(max(pose[_SCALE] * (1 + best[2]), 0.1), 4)
        for axis in range(3):
            pose[_VELOCITY + axis] = (own[axis] + best[axis]) / 2
        # A component that was once lost may have settled on something else, so a mismatch is slow to be forgotten.
        mismatch = _mismatch(points, template, colours, pose[_X], pose[_Y], pose[_SCALE])
        pose[_MISMATCH] = max(mismatch, 0.85 * pose[_MISMATCH] + 0.15 * mismatch)
        _adapt(pose, points, template, colours)


@kernel
def _draw(
    poses: Poses,
    starts: Array,
    classes: Array,
    boxes: Array,
    outlines: Array,
    working_size: Size,
    here: Array,
    key: Array,
    topk: TopK,
    quality: Array,
) -> None:
    height, width = topk.shape[:2]
    tall, wide = working_size[0] / height, working_size[1] / width
    for component in range(len(poses)):
        pose, start, (left, top, across, along, first) = poses[component], starts[component], boxes[component]
        outline, scale = outlines[first:], pose[_SCALE]
        # Where the outline's first pixel has gone.
        origin_x, origin_y = pose[_X] + scale * (left - start[_X]), pose[_Y] + scale * (top - start[_Y])
        for row in range(max(int(origin_y / tall), 0), min(int((origin_y + scale * along) / tall) + 1, height)):
            y = min(max(((row + 0.5) * tall - 0.5 - origin_y) / scale, 0), along - 1.001)
            for column in range(max(int(origin_x / wide), 0), min(int((origin_x + scale * across) / wide) + 1, width)):
                x = min(max(((column + 0.5) * wide - 0.5 - origin_x) / scale, 0), across - 1.001)
                corner = int(y) * across + int(x)
                if outline[np.uint64(corner)] <= -_MARGIN:
                    continue
                depth = _between(outline, corner, 1, across, np.float32(y - int(y)), np.float32(x - int(x)))
                entry = pack_entry(classes[component], max(0.5 + 0.5 * depth / _MARGIN, 0) ** 4)
                own, marks = topk[np.uint64(row), np.uint64(column)], quality[np.uint64(row), np.uint64(column)]
                if entry > own[0]:
                    origin = min(int((top + y + 0.5) / tall), height - 1) * width + int((left + x + 0.5) / wide)
                    colour, patch = distances(here, row * width + column, key, origin)
                    marks[_WHOLE] = 255 * (1 - pose[_MISMATCH])
                    marks[_COLOUR], marks[_PATCH] = 255 * colour_likeness(colour), 255 * patch_likeness(patch)
                if np.uint16(own[0]) == classes[component]:
                    own[0] = max(own[0], entry)
                else:
                    own[0], own[1], own[2] = ranked(own[0], own[1], own[2], entry)
