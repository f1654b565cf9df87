"""Where each object is seen, worked out from the records' entries without reading a pixel."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .layout import Layout
from .object_codec import ENTRY, all_entries
from .records import Contents, ObjectRecord

_UNMARKED = ObjectRecord(0)


@dataclass(frozen=True, eq=False)
class Track:
    """One object through the video."""

    number: int
    class_id: int
    name: str
    hidden: bool
    locked: bool
    is_found: bool  # propagation found it, and no paint confirms it yet
    frames: NDArray[np.intp]  # those that show it, ascending
    areas: NDArray[np.float64]  # its pixels on each of them
    errors: NDArray[np.float64]  # how many of those are expected to have the wrong class or object

    @property
    def most_doubtful_frame(self) -> int:
        return int(self.frames[self.errors.argmax()])


class Tracks(Mapping[int, Track]):
    """The objects that some frame shows, by ascending number."""

    def __init__(self, contents: Contents, layout: Layout) -> None:
        self._records, self._painted = contents.objects, layout.painted_objects
        layers = [(index, paint.objects) for index, paint in contents.paint.items() if paint.objects]
        layers += [
            (index, result.objects)
            for index, result in contents.results.items()
            if result.objects and index not in layout.keyframe_set
        ]
        entries = all_entries((layer for _, layer in layers), contents.class_list.merges)
        counts = np.array([len(layer.entries) for _, layer in layers], np.intp) // ENTRY.itemsize
        frames = np.repeat(np.array([index for index, _ in layers], np.intp), counts)
        shown = np.flatnonzero(entries["area"] * np.isin(entries["class_id"], list(layout.object_classes)))
        order = shown[np.argsort(entries["number"][shown], kind="stable")]
        self._entries, self._frames = entries[order], frames[order]
        self._numbers = np.ascontiguousarray(self._entries["number"])
        self.numbers: list[int] = np.unique(self._numbers).tolist()

    def __getitem__(self, number: int) -> Track:
        own = slice(*np.searchsorted(self._numbers, [number, number + 1]))
        if not len(entries := self._entries[own]):
            raise KeyError(number)
        frames, places = np.unique(self._frames[own], return_inverse=True)
        areas = np.zeros(len(frames))
        np.maximum.at(areas, places, entries["area"])  # a stroked frame's result holds its strokes
        record = self._records.get(number, _UNMARKED)
        return Track(
            number,
            self._painted.get(number, int(entries["class_id"][0])),
            record.name,
            record.hidden,
            record.locked,
            number not in self._painted,
            frames,
            areas,
            np.bincount(places, entries["class_error"] + entries["identity_error"]).astype(np.float64),
        )

    def __iter__(self) -> Iterator[int]:
        return iter(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def on_frame(self, index: int) -> list[int]:
        return np.unique(self._numbers[self._frames == index]).tolist()

    @property
    def found(self) -> list[int]:
        """Those that wait for the annotator to confirm them."""
        return [number for number in self.numbers if number not in self._painted]
