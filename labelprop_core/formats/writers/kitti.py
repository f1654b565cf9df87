"""What KITTI-STEP and MOTS share: numbered sequences and frames, and track ids below 1000."""

import re
from collections import Counter, defaultdict
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import Labels
from ...labels.objects import MAX_OBJECT, ObjectMap
from ...media.wording import some_of
from ..matching import frame_numbers
from .held import HoldingWriter

MAX_TRACK = 999


class KittiWriter(HoldingWriter):
    mask_folder: ClassVar[str]
    image_folder: ClassVar[str]
    image_suffix = ".png"

    def prepare(self) -> None:
        super().prepare()
        self.sequence = self.clip_name if re.fullmatch("[0-9]{4}", self.clip_name) else "0000"
        self.frame_numbers = frame_numbers(self.source)
        self.track_ids: NDArray[np.uint16] = np.arange(MAX_OBJECT + 1, dtype=np.uint16)  # by object number

    def _stem(self, index: int) -> str:
        return f"{self.sequence}/{self.frame_numbers[index]:06}"

    def mask_file(self, index: int) -> str:
        return f"{self.mask_folder}/{self._stem(index)}.png"

    def image_stem(self, index: int) -> str:
        return f"{self.image_folder}/{self._stem(index)}"

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        self.hold(index, labels, objects)
        return self.mask_file(index)

    def object_value(self, number: int) -> int:
        return int(self.track_ids[number])

    def overfull_class(self) -> str | None:
        """Words for a class that has more objects than there are track ids, if one has."""
        counts = Counter(track.class_id for track in self.objects.tracks)
        overfull = (each for each in self.classes if counts[each.id] > MAX_TRACK)
        return next((f"{each.name!r} has {counts[each.id]:,} objects" for each in overfull), None)

    def fit_track_ids(self) -> None:
        """An object whose number is too high gets the lowest id that is free in its class."""
        numbers = defaultdict(set)
        for track in self.objects.tracks:
            numbers[track.class_id].add(track.number)
        moved = []
        for own in numbers.values():
            high = sorted(number for number in own if number > MAX_TRACK)
            self.track_ids[high] = sorted(set(range(1, MAX_TRACK + 1)) - own)[: len(high)]
            moved += high
        if moved:
            listed = some_of([f"{number} ({self.track_ids[number]})" for number in sorted(moved)])
            self.notice(f"Track ids end at {MAX_TRACK}, so these objects have other ids: {listed}.")
