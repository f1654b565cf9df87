"""A labelling with known content, for tests and benchmarks of the formats."""

from dataclasses import dataclass, field, replace

import numpy as np

from labelprop_core import UNTOUCHED, VOID, FrameResult, LabelClass
from labelprop_core.formats.labelling import FrameState, Origin
from labelprop_core.media import ArraySource, Source
from tests.videos import numbered_frames

SIZE = (37, 51)
CLASSES = [
    LabelClass(0, "road", (128, 64, 128)),
    LabelClass(3, "ring: outer", (250, 170, 30)),
    LabelClass(7, "自転車 rider", (0, 0, 142)),
    LabelClass(254, "=pole", (153, 153, 153)),
]


def awkward_labels(index, ids=(0, 3, 7, 254), size=SIZE):
    """A class that touches all four edges, a ring round a void hole, a pole one pixel wide and two marked corners."""
    ground, ring, corner, pole = ids
    rows, columns = np.indices(size)
    distance = np.hypot(rows - size[0] // 2, columns - size[1] // 3 - index % 9)
    labels = np.where(distance < 4, VOID, np.where(distance < 9, ring, ground)).astype(np.uint16)
    labels[2:-2, -5] = pole
    labels[0, 0] = labels[-1, -1] = corner
    return labels


@dataclass
class KnownLabelling:
    """Frame 0 is painted and the others are propagated, unless `states` says otherwise."""

    source: Source = field(default_factory=lambda: ArraySource(list(numbered_frames(4, SIZE))))
    classes: list = field(default_factory=lambda: CLASSES)
    states: dict = field(default_factory=dict)
    reviewed: tuple = ()
    origin: Origin = field(default_factory=Origin)

    def state(self, index):
        return self.states.get(index, FrameState.PROPAGATED if index else FrameState.PAINTED)

    def is_reviewed(self, index):
        return index in self.reviewed

    def labels(self, index):
        if self.state(index) == FrameState.UNLABELLED:
            return np.full(self.source.size, VOID, np.uint16)
        return awkward_labels(index, [self.classes[place].id for place in (0, 1, 2, -1)], self.source.size)

    def objects(self, index):
        return None

    def strokes(self, index):
        """A touched-up frame has paint in its first twelve rows."""
        if self.state(index) != FrameState.TOUCHED_UP:
            return None
        return np.where(np.indices(self.source.size)[0] < 12, self.labels(index), np.uint16(UNTOUCHED))

    def stroke_numbers(self, index):
        return None if self.objects(index) is None else self.objects(index) * (self.strokes(index) != UNTOUCHED)

    def selections(self, index):
        return np.indices(self.source.size)[0] < 3

    def result(self, index):
        """Confidence is 0.6 in the first ten columns and 1 elsewhere. The runner-up is the third class."""
        labels = self.labels(index)
        levels = np.zeros((2, *labels.shape), np.uint8)
        levels[0], levels[0, :, :10], levels[1, :, :10] = 255, 153, 102
        return FrameResult(index, np.stack([labels, np.full_like(labels, self.classes[2].id)]), levels)


THINGS = [
    LabelClass(0, "road", (128, 64, 128)),
    LabelClass(3, "car", (0, 0, 142), has_objects=True),
    LabelClass(7, "person", (220, 20, 60), has_objects=True),
    LabelClass(9, "sky", (70, 130, 180)),
]


@dataclass
class KnownObjects(KnownLabelling):
    """Four objects under the sky, with a crowd of people and some void.

    The first car is a ring, and touches the second. That one is cut in two by the first person, who is one pixel wide
    and is missing from frame 2. The second person is in the last pixel.
    """

    classes: list = field(default_factory=lambda: THINGS)
    numbers: tuple = (2, 255, 7, 300)

    def _drawn(self, index):
        road, car, person, sky = (each.id for each in self.classes[:4])
        drawn = np.zeros((*self.source.size, 2), np.uint16)
        drawn[:], drawn[:5], drawn[30:, :6], drawn[30:, 10:16] = (road, 0), (sky, 0), (VOID, 0), (person, 0)
        drawn[8:22, 2 + index : 20] = car, self.numbers[0]
        drawn[12:17, 9:14] = road, 0
        drawn[10:25, 20 : 40 + index] = car, self.numbers[1]
        if index != 2:
            drawn[6:28, 30] = person, self.numbers[2]
        drawn[-1, -1] = person, self.numbers[3]
        return drawn

    def labels(self, index):
        return self._drawn(index)[..., 0].copy()

    def objects(self, index):
        return self._drawn(index)[..., 1].copy()

    def result(self, index):
        """Identity is 0.4 in the last ten rows."""
        identity = np.full(self.source.size, 255, np.uint8)
        identity[-10:] = 102
        return replace(super().result(index), objects=self.objects(index), identity_levels=identity)


def files_in(folder):
    """Every file's content by its relative name."""
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def sliding_clip(count):
    """Frames and 8-bit truth: a red square (class 2) slides to and fro over still ground (1) under a void sky."""
    random, size = np.random.default_rng(0), (64, 96)
    ground, square = (random.integers(0, 90, (n, n, 3), np.uint8).repeat(3, 0).repeat(3, 1) for n in (max(size), 8))
    frames = np.tile(ground[: size[0], : size[1]], (count, 1, 1, 1))
    truth = np.ones((count, *size), np.uint8)
    frames[:, :16, :, 2] += 150
    truth[:, :16] = 255
    for index in range(count):
        left = 8 + abs((index * 2 + 50) % 100 - 50)
        frames[index, 28:52, left : left + 24] = square + np.uint8([160, 0, 0])
        truth[index, 28:52, left : left + 24] = 2
    return frames, truth
