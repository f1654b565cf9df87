"""Brushes that paint whole regions of the picture at a touch."""

from collections.abc import Callable, Hashable
from typing import ClassVar

from cachetools import LRUCache

from labelprop_core.labels.arrays import Picture
from labelprop_core.paint import Point, Region, Segments, Superpixels, brush
from labelprop_core.runtime.control import Control

from ..painting import Painting
from .base import Pointer
from .brushes import Brush


class SuperpixelBrush(Brush):
    hint = "Drag to paint every superpixel that the brush touches."
    options: ClassVar[tuple[str, ...]] = ("size", "spacing", "only_void")
    waiting = "Finding superpixels"

    def __init__(self, painting: Painting) -> None:
        super().__init__(painting)
        self._regions: Segments | None = None
        self._asked: Hashable = None
        self._recent: LRUCache[Hashable, Segments] = LRUCache(4)  # a glance at the next frame must not cost a new wait

    def recipe(self) -> Hashable:
        """What the regions depend on, besides the frame."""
        return self.session.choices.spacing

    def find(self, picture: Picture, index: int) -> Callable[[Control], Segments]:
        spacing = self.session.choices.spacing
        return lambda _: Superpixels(picture, spacing)

    def refresh(self) -> None:
        session, frame = self.session, self.session.shown
        settled = frame and frame.index == session.index and not session.playing
        asked = (session.project.source.fingerprint, session.index, self.recipe()) if settled else None
        if asked != self._asked:
            self.put_away()
            self._asked = asked
            if asked in self._recent:
                self._found(self._recent[asked])
            elif frame and asked:
                session.jobs.start("regions", self.find(frame.picture, frame.index), self._found, title=self.waiting)

    def put_away(self) -> None:
        self.session.jobs.cancel("regions")
        self._regions = self._asked = None
        self.painting.show_regions(None)

    def press(self, pointer: Pointer) -> None:
        if self._regions:
            super().press(pointer)
        elif self.session.jobs.busy("regions"):
            self.session.tell(f"{self.waiting}. You can paint as soon as their borders appear.")
        else:
            self.put_away()
            self.refresh()

    def covered(self, points: list[Point]) -> Region:
        touched = super().covered(points) if "size" in self.options else brush(points, 0.5, self.size)
        return self._regions.under(touched) if self._regions else touched

    def put_down(self, stroke: Region, plain: bool) -> None:
        self.paint(stroke)

    def _found(self, regions: Segments) -> None:
        self._regions = self._recent[self._asked] = regions
        self.painting.show_regions(regions.ids)
