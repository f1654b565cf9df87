"""How well each object explains each pixel: by the flow from the last frame, and by its shape and colours."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Array, Colours, Flow, Pixels, Plane
from ..runtime.jit import helper, kernel
from .grids import COLOUR, DISTANCE, MIDDLE, SEEN, SIDE, Grids, Poses, Slots, blur_level
from .models import Models
from .view import Owners, Things, View


class Weights(NamedTuple):
    """The terms of a score, which is the logarithm of a probability."""

    flow: float = 1.5  # for the owner that the flow brings from the last frame
    keyframe: float = 3.0  # for the one that the track brings from the keyframe
    shape: float = 4.0
    distance: float = 0.4  # against, for each cell outside the shape
    seen: float = 1.0
    colour: float = 5.0  # of that very place on the object
    palette: float = 3.0  # for a colour that the object has anywhere
    unexplained: float = 1.0  # the score of an unknown object
    still_unexplained: float = 0.75  # and what it gains where the flow brings no owner
    softness: float = 1.2  # cells over which a shape's score falls
    half_gap: float = 30.0  # the colour difference that neither speaks for an object nor against it
    rare: float = 0.05  # the root share of a colour that loses half of the palette's weight
    round_trip: float = 1.5  # the forward-backward error, in pixels, that halves the trust in the flow


WEIGHTS = Weights()
_FAR = 6  # cells from a shape, beyond which distance counts no further


class Carried(NamedTuple):
    """What the flow brings from the last frame to each pixel of a class with objects."""

    owners: Owners
    reliability: Plane  # from 0 to 1
    doubts: Plane
    remainders: Flow  # the fractions of a pixel that rounding has left out so far, without which slow motion is lost


class Votes(NamedTuple):
    owners: Owners
    reliability: Plane  # from 0 to 1


class Scores(NamedTuple):
    """The two likeliest slots of each pixel, (height, width, 2). Their shares leave room for an unknown object."""

    slots: NDArray[np.int32]
    shares: NDArray[np.float32]


def carry(last: View, owners: Owners, doubts: Plane, remainders: Flow, view: View, flows: tuple[Flow, Flow]) -> Carried:
    """The three arrays belong to `last`. `flows` lead from `view` back to it, and from it on to `view`."""
    carried = Carried(np.zeros_like(owners), np.zeros_like(doubts), np.zeros_like(doubts), np.zeros_like(remainders))
    pictures = last.blurred[1], view.blurred[1], last.things, view.things
    _carry(*pictures, view.pixels, *flows, WEIGHTS, owners, doubts, remainders, carried)
    return carried


def score(models: Models, view: View, carried: Carried, anchored: Votes) -> Scores:
    scores = Scores(np.zeros((*view.size, 2), np.int32), np.zeros((*view.size, 2), np.float32))
    objects = models.grids, models.poses, models.palettes, models.classes, models.slots
    votes = Votes(carried.owners, carried.reliability), anchored
    _score(*objects, view.blurred, view.bins, view.things, view.pixels, *votes, WEIGHTS, *scores)
    return scores


@kernel
def _carry(
    last_colours: Colours,
    colours: Colours,
    last_things: Things,
    things: Things,
    pixels: Pixels,
    back: Flow,
    onward: Flow,
    weights: Weights,
    owners: Owners,
    doubts: Plane,
    remainders: Flow,
    out: Carried,
) -> None:
    height, width = things.shape
    for pixel in pixels:
        y, x = divmod(pixel, width)
        right, down = back[y, x, 0], back[y, x, 1]
        row, column = round(y + down), round(x + right)
        if not (0 <= row < height and 0 <= column < width):
            continue
        error = np.hypot(right + onward[row, column, 0], down + onward[row, column, 1])
        error /= weights.round_trip + 0.05 * np.hypot(right, down)
        gap = 0.0
        for channel in range(3):
            gap += abs(np.float32(colours[y, x, channel]) - last_colours[row, column, channel])
        at_x, at_y = x + right + remainders[row, column, 0], y + down + remainders[row, column, 1]
        row, column = min(max(round(at_y), 0), height - 1), min(max(round(at_x), 0), width - 1)
        if last_things[row, column] == things[y, x]:
            out.owners[y, x], out.doubts[y, x] = owners[row, column], doubts[row, column]
            out.reliability[y, x] = 1 / (1 + error**2 + (gap / weights.half_gap) ** 2)
            out.remainders[y, x, 0], out.remainders[y, x, 1] = at_x - column, at_y - row


@helper
def _distance_at(grid: Any, u: Any, v: Any) -> Any:
    row, column = int(v), int(u)
    down, right = v - row, u - column
    upper = (1 - right) * grid[row, column, DISTANCE] + right * grid[row, column + 1, DISTANCE]
    lower = (1 - right) * grid[row + 1, column, DISTANCE] + right * grid[row + 1, column + 1, DISTANCE]
    return upper + down * (lower - upper)


@helper
def _offer(slots: Any, values: Any, y: int, x: int, slot: int, value: Any) -> None:
    """Keep the two best. A slot's new value replaces its old one."""
    rank = 0 if slots[y, x, 0] == slot else 1
    if slots[y, x, rank] == slot or value > values[y, x, rank]:
        slots[y, x, rank], values[y, x, rank] = slot, value
    if values[y, x, 1] > values[y, x, 0]:
        slots[y, x, 0], slots[y, x, 1] = slots[y, x, 1], slots[y, x, 0]
        values[y, x, 0], values[y, x, 1] = values[y, x, 1], values[y, x, 0]


@kernel
def _score(
    grids: Grids,
    poses: Poses,
    palettes: Array,
    classes: Array,
    active: Slots,
    blurred: Array,
    bins: Array,
    things: Things,
    pixels: Pixels,
    carried: Votes,
    anchored: Votes,
    weights: Weights,
    slots: Array,
    values: Array,
) -> None:
    height, width = things.shape
    (by_flow, flow_trust), (by_keyframe, keyframe_trust) = carried, anchored
    for pixel in pixels:
        y, x = divmod(pixel, width)
        values[y, x, 0] = values[y, x, 1] = -20
        one, other = by_flow[y, x], by_keyframe[y, x]
        vote, other_vote = weights.flow * flow_trust[y, x], weights.keyframe * keyframe_trust[y, x]
        if one:
            slots[y, x, 0], values[y, x, 0] = one, vote - _FAR * weights.distance
        if other:
            _offer(slots, values, y, x, other, other_vote + vote * (one == other) - _FAR * weights.distance)
    for slot in active:
        grid, (centre_x, centre_y, wide, tall) = grids[slot], poses[slot]
        colours, softness = blurred[blur_level(poses[slot])], weights.softness + 0.5 / np.sqrt(wide * tall)
        for y in range(max(int(centre_y - MIDDLE * tall) + 1, 0), min(int(centre_y + MIDDLE * tall) + 1, height)):
            v = min(max((y - centre_y) / tall + MIDDLE, 0), SIDE - 1.001)
            for x in range(max(int(centre_x - MIDDLE * wide) + 1, 0), min(int(centre_x + MIDDLE * wide) + 1, width)):
                if things[y, x] != classes[slot]:
                    continue
                u = min(max((x - centre_x) / wide + MIDDLE, 0), SIDE - 1.001)
                row, column, distance = int(v + 0.5), int(u + 0.5), _distance_at(grid, u, v) / softness
                inside = 0.5 - 0.5 * distance / (1 + abs(distance))
                value = weights.shape * inside + weights.seen * grid[row, column, SEEN]
                value -= weights.distance * min(max(distance, 0), _FAR)
                value += weights.palette * (0.25 - weights.rare / (weights.rare + palettes[slot, bins[y, x]]))
                if grid[row, column, COLOUR] >= 0:
                    gap = 0.0
                    for channel in range(3):
                        gap += abs(grid[row, column, COLOUR + channel] - colours[y, x, channel])
                    gap = (gap / weights.half_gap) ** 2
                    value += weights.colour * inside * (1 - gap) / (1 + gap)
                value += weights.flow * flow_trust[y, x] * (by_flow[y, x] == slot)
                value += weights.keyframe * keyframe_trust[y, x] * (by_keyframe[y, x] == slot)
                _offer(slots, values, y, x, slot, value)
    for pixel in pixels:
        y, x = divmod(pixel, width)
        unknown = weights.unexplained + (0 if by_flow[y, x] else weights.still_unexplained * flow_trust[y, x])
        first, second = np.exp(values[y, x, 0] - unknown), np.exp(values[y, x, 1] - unknown)
        values[y, x, 0], values[y, x, 1] = first / (1 + first + second), second / (1 + first + second)
