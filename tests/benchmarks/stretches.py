"""Stretches of clips with true masks, propagated, for the benchmarks of corrections."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelprop_core.labels.arrays import VOID
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.propagation import propagate
from labelprop_training.clips import Clip, as_keyframe


@dataclass
class Stretch:
    name: str
    frames: list
    truth: list
    gap: int

    @classmethod
    def read(cls, folder):
        clip = Clip.open(folder)
        return cls(clip.name, list(clip.source), [clip.truth(index) for index in range(len(clip.source))], clip.gap)

    def part(self, start, length):
        return Stretch(self.name, self.frames[start : start + length], self.truth[start : start + length], self.gap)

    @cached_property
    def footage(self):
        return Footage(ArraySource(self.frames))

    def keyframe(self, index):
        return as_keyframe(self.truth[index])

    def propagated(self, keyframes, strokes=None, only=None):
        results = propagate(self.footage.source, keyframes, strokes=strokes, cuts=(), only=only)
        return {result.index: result for result in results}

    def wrong(self, result):
        truth = self.truth[result.index]
        return int(np.count_nonzero((result.labels != truth) & (truth != VOID)))
