"""The shape, colours and motion of each object in view."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from ..labels.arrays import Flow
from .appearance import BINS, Histograms
from .grids import CHANNELS, COLOUR, INNER, MIDDLE, RATES, SHAPE, SIDE, Grids, Poses, Slots, observe
from .poses import COSTS, Steps, follow
from .view import Owners, View

FREE = -1
_LONGEST_HIDDEN = 40  # frames for which an unseen object moves on. After that, only its colours can bring it back
_PADDING = 3  # pixels, so that the smallest object has room to move in its grid
_SLACK = 3  # cells by which a shape may outgrow its grid's middle, or shrink in it, before the grid is laid again


class Models:
    """Each array has one row a slot. Slot 0 stands for nobody, and those of objects that are gone are used again."""

    def __init__(self) -> None:
        self.tracks = np.full(1, FREE, np.int32)
        self.classes = np.zeros(1, np.uint16)
        self.grids: Grids = np.zeros((1, SIDE, SIDE, CHANNELS), np.float32)
        self.poses: Poses = np.zeros((1, 4), np.float32)
        self.velocities: Steps = np.zeros((1, 4), np.float32)
        self.ages = np.zeros(1, np.int32)  # frames from which the velocity was measured
        self.hidden = np.zeros(1, np.int32)  # frames since it was last seen
        self.feet = np.zeros(1, np.float32)  # the row of its lowest point, which is lower for a nearer object
        self.mismatches = np.zeros(1, np.float32)
        self.palettes: Histograms = np.zeros((1, BINS), np.float32)  # the `root_shares` of its colours so far
        self.doubts = np.zeros(1, np.float32)  # the mean of its pixels'

    @property
    def slots(self) -> Slots:
        return np.flatnonzero(self.tracks != FREE)

    def add(self, track: int, class_id: int, moving_as: int = 0) -> int:
        """A slot for a new object, which takes its shape from the next `learn`."""
        if not (self.tracks[1:] == FREE).any():
            count = len(self.tracks)
            for name, array in vars(self).items():
                setattr(self, name, np.concatenate([array, np.repeat(array[:1], count, 0)]))
        slot = 1 + int(np.argmax(self.tracks[1:] == FREE))
        for array in vars(self).values():
            array[slot] = array[0]
        self.tracks[slot], self.classes[slot] = track, class_id
        self.velocities[slot], self.ages[slot] = self.velocities[moving_as], self.ages[moving_as]
        return slot

    def forget_shape(self, slot: int) -> None:
        self.grids[slot] = 0

    def move(self, flow: Flow, view: View) -> None:
        """On to `view`, to which `flow` leads."""
        motion, scene = (self.poses, self.velocities, self.ages), (flow, view.blurred, view.things)
        follow(self.grids, *motion, self.classes, self.slots, *scene, COSTS, self.mismatches)

    def learn(self, view: View, owners: Owners) -> None:
        """Adapt to the pixels that each slot has been given, and free the slots of objects that are gone."""
        slots, boxes = self.slots, find_objects(owners, len(self.tracks))
        shapes = self.grids[slots, ..., SHAPE] > 0.5
        for slot, shape in zip(slots, shapes, strict=True):
            columns, rows = np.flatnonzero(shape.any(0)), np.flatnonzero(shape.any(1))
            if box := boxes[slot - 1]:
                self.hidden[slot] = 0
                self._cover(slot, box, columns, rows)
            else:
                self.hidden[slot] += 1 if len(columns) else _LONGEST_HIDDEN + 1
        reach = np.abs(self.poses[:, :2] - np.array(view.size[::-1]) / 2) - self.poses[:, 2:] * SIDE / 2
        has_left = (reach > np.array(view.size[::-1]) / 2).any(1)
        self.tracks[(self.hidden > _LONGEST_HIDDEN) | has_left] = FREE
        observe(self.grids, self.poses, self.feet, self.slots, owners, view.things, view.blurred, RATES)

    def _cover(self, slot: int, box: tuple[slice, slice], columns: NDArray[np.intp], rows: NDArray[np.intp]) -> None:
        """Keep the grid laid over both the known shape, which fills these columns and rows, and the pixels in `box`."""
        old = self.poses[slot].tolist()
        new = [0.0] * 4
        for axis, (seen, known) in enumerate(((box[1], columns), (box[0], rows))):
            low, high = seen.start - 0.5, seen.stop - 0.5
            if len(known):
                low = min(low, old[axis] + (known[0] - MIDDLE - 0.5) * old[2 + axis])
                high = max(high, old[axis] + (known[-1] - MIDDLE + 0.5) * old[2 + axis])
            new[axis], new[2 + axis] = (low + high) / 2, (high - low + _PADDING) / INNER
        self.feet[slot] = high
        if not len(columns):
            self.grids[slot], self.poses[slot] = 0, new
            self.grids[slot, ..., COLOUR:] = -1
        elif any(abs(new[a] - old[a]) + abs(new[2 + a] - old[2 + a]) * INNER / 2 > _SLACK * old[2 + a] for a in (0, 1)):
            self._lay_again(slot, np.array(new, np.float32))

    def _lay_again(self, slot: int, pose: NDArray[np.float32]) -> None:
        old, grid = self.poses[slot], self.grids[slot]
        zoom = pose[2:] / old[2:]
        to_old = np.column_stack([np.diag(zoom), (pose[:2] - old[:2]) / old[2:] + MIDDLE * (1 - zoom)])
        for channels, interpolation, beyond in (
            (np.s_[:COLOUR], cv2.INTER_LINEAR, (0, 0, 0.5, 0)),
            (np.s_[COLOUR:], cv2.INTER_NEAREST, (-1, -1, -1)),
        ):
            flags, part = interpolation | cv2.WARP_INVERSE_MAP, np.ascontiguousarray(grid[..., channels])
            grid[..., channels] = cv2.warpAffine(part, to_old, (SIDE, SIDE), flags=flags, borderValue=beyond)
        self.velocities[slot, :2] += np.expm1(self.velocities[slot, 2:]) * (pose[:2] - old[:2])
        self.poses[slot] = pose
