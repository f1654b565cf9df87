"""Stretches of clips with true masks, propagated, for the benchmarks of corrections."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

from labelprop_core.arrays import VOID, as_labels
from labelprop_core.media import ArraySource, open_source
from labelprop_core.motion import Footage
from labelprop_core.propagation import propagate


@dataclass
class Stretch:
    name: str
    frames: list
    truth: list
    gap: int

    @classmethod
    def read(cls, folder):
        """A clip's folder holds `frames/`, `labels/` and a `clip.json` that gives the keyframes' `gap`."""
        with open_source(folder / "frames") as source:
            masks = (Image.open(folder / "labels" / f"{source.name(index)}.png") for index in range(len(source)))
            truth = [as_labels(mask, source.size, folder.name) for mask in masks]
            return cls(folder.name, list(source), truth, json.loads((folder / "clip.json").read_text())["gap"])

    def part(self, start, length):
        return Stretch(self.name, self.frames[start : start + length], self.truth[start : start + length], self.gap)

    def with_truth(self, truth):
        return Stretch(self.name, self.frames, truth, self.gap)

    @cached_property
    def footage(self):
        return Footage(ArraySource(self.frames))

    def keyframe(self, index, omitted=False):
        """The true mask, in which void and the `omitted` pixels take the nearest class."""
        gaps = (self.truth[index] == VOID) | omitted
        return self.truth[index][tuple(distance_transform_edt(gaps, return_distances=False, return_indices=True))]

    def propagated(self, keyframes):
        return {result.index: result for result in propagate(self.footage.source, keyframes, cuts=())}

    def wrong(self, result):
        truth = self.truth[result.index]
        return int(np.count_nonzero((result.labels != truth) & (truth != VOID)))
