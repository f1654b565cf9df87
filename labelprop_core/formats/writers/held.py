"""Writers that can start only when every frame has arrived."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing
from functools import cached_property
from typing import TypeVar

import numpy as np

from ...labels.arrays import Labels, runs_of
from ...labels.objects import ObjectMap
from ...runtime.control import Control
from ...runtime.parallel import parallel_map
from ...runtime.spool import Spool
from .base import Writer

_Outcome = TypeVar("_Outcome")


class HoldingWriter(Writer):
    """Keeps the frames as runs in a spool."""

    finishing_share = 0.6

    def prepare(self) -> None:
        self._held = self.resources.enter_context(Spool(memory_bytes=8 << 20))

    def hold(self, index: int, labels: Labels, objects: ObjectMap | None) -> None:
        for kind, plane in (("labels", labels), ("objects", objects)):
            if plane is not None:
                values, lengths = runs_of(plane.ravel())
                self._held[index, kind] = [values, lengths.astype(np.int32)]

    def held(self, index: int) -> tuple[Labels, ObjectMap]:
        """The objects are all 0 if the export has none."""

        def plane(kind: str) -> Labels:
            values, lengths = self._held[index, kind]
            return np.repeat(values, lengths).reshape(self.source.size)

        return plane("labels"), plane("objects") if self.with_objects else self._no_objects

    @cached_property
    def _no_objects(self) -> ObjectMap:
        return np.zeros(self.source.size, np.uint16)

    def each_held(
        self, frames: Collection[int], work: Callable[[int, Labels, ObjectMap], _Outcome], control: Control
    ) -> Iterator[_Outcome]:
        """Work on the frames in parallel, and yield the outcomes in order."""
        with closing(parallel_map(lambda index: work(index, *self.held(index)), frames)) as outcomes:
            for done, outcome in enumerate(outcomes, 1):
                control.advance_to(done / len(frames))
                yield outcome
