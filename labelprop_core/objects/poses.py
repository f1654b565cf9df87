"""Finding where each object has gone: from its velocity and the flow, and then by matching its grid."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Array, Flow
from ..runtime.jit import kernel, step
from .grids import CLEAR, COLOUR, DISTANCE, INNER, MIDDLE, SEEN, SHAPE, SIDE, Grids, Poses, Slots, blur_level
from .view import STUFF, Things

Steps: TypeAlias = NDArray[np.float32]  # (objects, 4): the shift as x and y, and the growth of width and height


class Costs(NamedTuple):
    """Of a pose, against a mismatch that is 1 if no colour fits."""

    half_mismatch: float = 30.0  # the colour difference at which a point counts as half wrong
    wrong_class: float = 0.5
    filled_rim: float = 0.25  # for a point beside the shape that should be clear, and is not
    straying: float = 0.008  # a cell from the expected shift
    scaling: float = 0.3
    stretching: float = 0.6
    trusting_flow: float = 0.02  # rather than the velocity
    poor_match: float = 0.45  # from which the search is wide
    agility: float = 0.7  # how fast the velocity follows


COSTS = Costs()
_RIM = 4  # cells
_FEWEST_POINTS = 6


@kernel
def follow(
    grids: Grids,
    poses: Poses,
    velocities: Steps,
    ages: Array,
    classes: Array,
    slots: Slots,
    flow: Flow,
    blurred: Array,
    things: Things,
    costs: Costs,
    mismatches: Array,
) -> None:
    """Move the poses along `flow`, which leads to the frame that `blurred` and `things` show, and match them there.

    It updates the velocities, and sets how badly each object matches, from 0 to 1.
    """
    points = np.empty((SIDE * SIDE, 6), np.float32)
    for slot in slots:
        pose, velocity = poses[slot], velocities[slot]
        seen, count, share = _choose_points(grids[slot], pose, points)
        best = velocity.copy()
        if seen >= _FEWEST_POINTS:
            carried = _flow_under(points[:seen], pose, flow)
            expected = velocity if ages[slot] else carried
            scene = blurred[blur_level(pose)], things, classes[slot], costs
            best, mismatches[slot] = _search(points[:count], seen, pose, carried, expected, ages[slot] == 0, scene)
            # A glimpse of an object says little about its speed.
            velocity += np.float32(max(costs.agility * share, 1 / (1 + ages[slot]))) * (best - velocity)
            ages[slot] += 1
        else:
            velocity[2:] *= np.float32(0.8)
        pose[:2] += best[:2]
        pose[2:] *= np.exp(best[2:])


@step
def _choose_points(grid: Array, pose: Array, points: Array) -> tuple[int, int, float]:
    """Fill `points` with x and y in cells, a weight and a colour: first of cells in sight, and then of the rim."""
    stride = 2 if pose[2] * pose[3] > 0.5 else 3
    seen = count = whole = 0
    for on_rim in (False, True):
        for v in range(0, SIDE, stride):
            for u in range(v // stride % stride, SIDE, stride):
                cell = grid[v, u]
                whole += cell[SHAPE] > 0.5 and not on_rim
                weight = cell[CLEAR] * (0 < cell[DISTANCE] < _RIM) if on_rim else cell[SEEN] * (cell[COLOUR] >= 0)
                if weight > 0.3:
                    points[count, 0], points[count, 1], points[count, 2] = u - MIDDLE, v - MIDDLE, weight
                    points[count, 3:] = cell[COLOUR:]
                    count += 1
        seen = seen if on_rim else count
    return seen, count, min(seen / max(whole, 1), 1)


@step
def _flow_under(points: Array, pose: Array, flow: Flow) -> Array:
    """The step that most of the flow agrees on."""
    height, width = flow.shape[:2]
    offsets, motion = points[:, :2] * pose[2:], np.empty((len(points), 2), np.float32)
    for point, (x, y) in enumerate(offsets):
        motion[point] = flow[
            min(max(int(pose[1] + y + 0.5), 0), height - 1), min(max(int(pose[0] + x + 0.5), 0), width - 1)
        ]
    fit, weights = np.zeros(4, np.float32), points[:, 2].copy()
    for tolerance in (16, 4, 1, 1):
        errors = np.zeros(len(points), np.float32)
        for axis in range(2):
            at, moved, total = offsets[:, axis], motion[:, axis], weights.sum()
            centre, mean = (weights * at).sum() / total, (weights * moved).sum() / total
            slope = (weights * (at - centre) * (moved - mean)).sum() / (
                (weights * (at - centre) ** 2).sum() + 9 * total
            )
            fit[axis], fit[2 + axis] = mean - slope * centre, np.log(min(max(1 + slope, 0.6), 1.6))
            errors += (moved - fit[axis] - slope * at) ** 2
        weights = points[:, 2] / (np.float32(tolerance * max(pose[2] * pose[3] / 4, 1)) + errors)
    return fit


@step
def _mismatch(points: Array, seen: int, pose: Array, move: Array, scene: Any) -> float:
    """No point counts for much, as some are hidden by now. Those outside the frame count as half wrong."""
    colours, things, class_id, costs = scene
    height, width = things.shape
    centre_x, centre_y = pose[0] + move[0], pose[1] + move[1]
    wide, tall = pose[2] * np.exp(move[2]), pose[3] * np.exp(move[3])
    total = weights = np.float32(0)
    for point in range(len(points)):
        x, y, weight = centre_x + wide * points[point, 0], centre_y + tall * points[point, 1], points[point, 2]
        weights += weight * (point < seen)
        if not (0 <= x < width - 1 and 0 <= y < height - 1):
            total += weight * np.float32(0.5) * (point < seen)
            continue
        found = things[int(y + 0.5), int(x + 0.5)]
        if point >= seen:
            total += weight * costs.filled_rim * (found != STUFF)
            continue
        row, column = int(y), int(x)
        down, right, gap = y - np.float32(row), x - np.float32(column), np.float32(0)
        for channel in range(3):
            upper = (1 - right) * colours[row, column, channel] + right * colours[row, column + 1, channel]
            lower = (1 - right) * colours[row + 1, column, channel] + right * colours[row + 1, column + 1, channel]
            gap += abs(upper + down * (lower - upper) - points[point, 3 + channel])
        total += weight * (gap / (gap + costs.half_mismatch) + costs.wrong_class * (found != class_id))
    return float(total / weights)


@step
def _surprise(move: Array, expected: Array, cell: float, costs: Costs) -> float:
    shift = np.hypot(move[0] - expected[0], move[1] - expected[1]) / cell
    wider, taller = move[2] - expected[2], move[3] - expected[3]
    return costs.straying * shift + costs.scaling * abs(wider + taller) / 2 + costs.stretching * abs(wider - taller)


@step
def _search(
    points: Array, seen: int, pose: Array, carried: Array, expected: Array, is_new: bool, scene: Any
) -> tuple[Array, float]:
    """The two guesses, a wide search if they are poor or the velocity is unknown, and then ever finer steps."""
    cell, costs = max(np.sqrt(pose[2] * pose[3]), 1.0), scene[3]
    best, trial, lowest, mismatch = expected.copy(), expected.copy(), np.inf, 1.0
    for attempt in range(2 + 49 + 40):
        if attempt < 2:
            trial[:] = carried if attempt else expected
        elif attempt < 51:
            if attempt == 2:
                is_new = is_new or mismatch > costs.poor_match
            if not is_new:
                continue
            trial[:] = expected
            trial[0] += ((attempt - 2) % 7 - 3) * max(3 * pose[2], 2)
            trial[1] += ((attempt - 2) // 7 - 3) * cell
        else:
            round_, axis = divmod((attempt - 51) // 2, 4)
            stride = (attempt % 2 * 2 - 1) * min(2 * 0.6**round_, 1.5)
            trial[:] = best
            if axis < 2:
                trial[axis] += stride * max(pose[2 + axis], 0.7)
            else:
                trial[2 : 6 - axis] += stride * 1.5 / INNER
        found = _mismatch(points, seen, pose, trial, scene)
        cost = found + min(
            _surprise(trial, expected, cell, costs), _surprise(trial, carried, cell, costs) + costs.trusting_flow
        )
        if cost < lowest:
            best[:], lowest, mismatch = trial, cost, found
    return best, min(mismatch, 1.0)
