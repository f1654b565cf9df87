"""Tools that ask Segment Anything."""

from collections.abc import Callable, Hashable
from functools import partial
from threading import Lock
from typing import TypeAlias

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF, QTransform

from labelprop_core import neural
from labelprop_core.labels.arrays import Picture
from labelprop_core.paint import Point, Region, Segments
from labelprop_core.runtime.control import Control

from ..models import load
from ..painting import Painting
from ..viewport import Viewport
from .base import Pointer, Tool, on_screen, trace
from .proposing import ProposingBrush

_LANE = "regions"  # one model serves both tools, so they share a thread
_Prompt: TypeAlias = neural.Click | tuple[Point, Point]  # or a box's corners


class _Model:
    """Loads on a worker when it is first asked."""

    selector: neural.Selector | None = None
    _loading = Lock()

    @classmethod
    def look_at(cls, picture: Picture, key: Hashable, control: Control) -> tuple[neural.Selector, neural.Embedding]:
        with cls._loading:
            if cls.selector is None:
                load(neural.SAM, control)
                cls.selector = neural.Selector(control)
        control.check()
        return cls.selector, cls.selector.embed(picture, key)


class SegmentBrush(ProposingBrush):
    hint = "Click or drag over the segments that the model has found, to paint them whole."
    options = ("only_void",)
    model = neural.SAM
    waiting = "Finding segments"

    def recipe(self) -> Hashable:
        return None

    def find(self, picture: Picture, index: int) -> Callable[[Control], Segments]:
        key = self.session.project.source.fingerprint, index

        def work(control: Control) -> Segments:
            selector, embedding = _Model.look_at(picture, key, control)
            return selector.segments(embedding, control)

        return work


def _borders_of(region: Region) -> QPainterPath:
    """In the picture's coordinates."""
    borders = QPainterPath()
    if region:
        for contour in cv2.findContours(region.mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
            borders.addPolygon(QPolygonF([QPointF(x, y) for x, y in contour[:, 0].tolist()]))
            borders.closeSubpath()
    return borders.translated(region.left + 0.5, region.top + 0.5)


class ClickToSelect(Tool):
    hint = "Click the object or drag a box around it. A right click leaves a part out. Enter paints it."
    model = neural.SAM
    options = ("only_void", "replace")

    def __init__(self, painting: Painting) -> None:
        super().__init__(painting)
        self._prompts: list[_Prompt] = []
        self._pressed: Point | None = None
        self._selected: Region | None = None
        self._looked_at: int | None = None
        self._borders = QPainterPath()  # they tell a selection from paint

    @property
    def takes_right_click(self) -> bool:
        return self.is_under_way

    @property
    def is_under_way(self) -> bool:
        return bool(self._prompts)

    def refresh(self) -> None:
        session, frame = self.session, self.session.shown
        if frame and frame.index == session.index and frame.index != self._looked_at and not session.playing:
            self.cancel()
            self._looked_at = frame.index
            session.jobs.cancel(_LANE)
            session.jobs.start(_LANE, self._looking(), title="The model is looking at this frame")
        self._preview()

    def put_away(self) -> None:
        self.cancel()
        self.session.jobs.cancel(_LANE)
        self._looked_at = None

    def press(self, pointer: Pointer) -> None:
        self._pressed = pointer.point

    def release(self, pointer: Pointer) -> None:
        start, self._pressed = self._pressed, None
        if start is None:
            return
        if not pointer.is_near(start, 6):
            self._prompts.append((start, pointer.point))
        elif self.is_inside(start):
            self._prompts.append(neural.Click(*start, not pointer.secondary))
        self._ask()

    def finish(self) -> None:
        """An answer that is still to come is painted on this frame, wherever the annotator is by then."""
        selected, asking, session = self._selected, self._asking() if self._prompts else None, self.session
        self.cancel()
        if selected is not None:
            self.paint(selected)
        elif asking:
            index, ink = session.index, self.ink
            session.jobs.start(
                "selection",
                asking,
                lambda region: self.painting.paint(region, index, ink, grows=False),
                title="Painting the selection",
            )

    def cancel(self) -> bool:
        prompts, self._prompts = self._prompts, []
        self._pressed = self._selected = None
        self._borders.clear()
        self.painting.show(None)
        return bool(prompts)

    def step_back(self) -> bool:
        if not self._prompts:
            return False
        self._prompts.pop()
        self._ask()
        return True

    def draw(self, painter: QPainter, viewport: Viewport, pointer: Pointer | None) -> None:
        borders = QTransform(viewport.zoom, 0, 0, viewport.zoom, viewport.left, viewport.top).map(self._borders)
        # Hairlines, as `trace` would make the cursor lag on a ragged selection.
        painter.strokePath(borders.translated(1, 1), QPen(QColor("black"), 0))
        painter.strokePath(borders, QPen(QColor("white"), 0))
        box = (self._pressed, pointer.point) if self._pressed and pointer else self._box()
        if box:
            outline = QPainterPath()
            outline.addRect(QRectF(on_screen(box[0], viewport), on_screen(box[1], viewport)))
            trace(painter, outline)
        painter.setPen(QPen(QColor("white"), 1.5))
        for click in self._clicks():
            painter.setBrush(QColor("#19b35b" if click.positive else "#e5322d"))
            painter.drawEllipse(on_screen((click.row, click.column), viewport), 5, 5)

    def _clicks(self) -> list[neural.Click]:
        return [prompt for prompt in self._prompts if isinstance(prompt, neural.Click)]

    def _box(self) -> tuple[Point, Point] | None:
        return next((prompt for prompt in self._prompts[::-1] if not isinstance(prompt, neural.Click)), None)

    def _looking(self) -> Callable[[Control], tuple[neural.Selector, neural.Embedding]]:
        frame = self.session.frames.now()
        return partial(_Model.look_at, frame.picture, (self.session.project.source.fingerprint, frame.index))

    def _asking(self) -> Callable[[Control], Region]:
        look, clicks, box = self._looking(), self._clicks(), None
        if corners := self._box():
            rows, columns = zip(*corners, strict=True)
            box = min(rows), min(columns), max(rows), max(columns)

        def work(control: Control) -> Region:
            selector, embedding = look(control)
            return selector.select(embedding, clicks, box)

        return work

    def _ask(self) -> None:
        self._selected = None
        if self._prompts:
            answered = partial(self._answered, list(self._prompts))
            self.session.jobs.start(_LANE, self._asking(), answered, title="Selecting")
        else:
            self.cancel()

    def _answered(self, prompts: list[_Prompt], region: Region) -> None:
        if prompts == self._prompts:
            self._selected, self._borders = region, _borders_of(region)
            self._preview()

    def _preview(self) -> None:
        if self._selected is not None:
            self.painting.show(None)
            self.painting.preview(self._selected, self.class_id, self.only_void)
