"""The project at one moment."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby, pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, cast

import numpy as np
from numpy.typing import NDArray

from ..formats.labelling import FrameState
from ..labels.arrays import UNTOUCHED, VOID, Labels, Mask, Strokes
from ..labels.by_frame import ByFrame
from ..labels.classes import LabelClass
from ..labels.result import CERTAIN, FrameResult, with_paint
from ..media import Source
from . import codec
from .layout import MOSTLY, Layout
from .records import Basis, Contents, Merges, Paint, Result
from .store import Store

if TYPE_CHECKING:
    from ..propagation import Annotation

STATES = tuple(FrameState)


def on_top(strokes: Strokes | None, below: Labels) -> Labels:
    return below if strokes is None else np.where(strokes == UNTOUCHED, below, strokes)


class Snapshot:
    """A `Labelling` that later edits do not change. Any thread may read it, until the project is closed.

    Labels, strokes and levels are (height, width) at the source's size. Frames count from 0.
    """

    def __init__(self, source: Source, store: Store, contents: Contents, layout: Layout) -> None:
        self.source, self.contents, self.layout = source, contents, layout
        self.classes: Sequence[LabelClass] = contents.class_list.classes
        self.locked, self.hidden = contents.class_list.locked, contents.class_list.hidden
        self.cuts, self.cuts_searched = layout.cuts, contents.found_cuts.complete
        self.keyframes = layout.keyframes
        self._store = store

    # States

    @property
    def touch_ups(self) -> list[int]:
        """The frames with paint that are not keyframes, stale ones included."""
        return self.layout.touch_ups

    @cached_property
    def reviewed(self) -> frozenset[int]:
        return frozenset(self.contents.reviewed)

    def is_reviewed(self, index: int) -> bool:
        return index in self.contents.reviewed

    def is_keyframe(self, index: int) -> bool:
        return index in self.layout.keyframe_set

    def state(self, index: int) -> FrameState:
        if self.is_keyframe(index):
            paint = self.contents.paint[index]
            return FrameState.ACCEPTED if paint.accepted and not paint.scribbles else FrameState.PAINTED
        if index in self.contents.results and not self.is_fresh(index):
            return FrameState.STALE
        if index in self.contents.paint:
            return FrameState.TOUCHED_UP
        return FrameState.PROPAGATED if index in self.contents.results else FrameState.UNLABELLED

    def states(self) -> NDArray[np.uint8]:
        """Every frame's state, as an index into `STATES`, (frames,)."""
        return self._states

    @cached_property
    def _states(self) -> NDArray[np.uint8]:
        # Between these edges, all frames have the same state.
        painted = self.contents.paint
        edges = {0, len(self.source), *self.cuts, *painted, *(index + 1 for index in painted)}
        frames = np.array(self._frames_with_results, np.int64)
        gaps = np.flatnonzero(np.diff(frames) > 1)
        edges.update(np.concatenate([frames[gaps] + 1, frames[gaps + 1], frames[-1:] + 1]).tolist())
        place = 0
        for _, alike in groupby(map(attrgetter("basis"), self._results)):
            edges.add(self._frames_with_results[place])
            place += len(list(alike))
        starts = sorted(edges)
        return np.repeat(
            np.array([STATES.index(self.state(start)) for start in starts[:-1]], np.uint8), np.diff(starts)
        )

    @cached_property
    def _frames_with_results(self) -> list[int]:
        return sorted(self.contents.results)

    @cached_property
    def _results(self) -> list[Result]:
        return list(map(self.contents.results.__getitem__, self._frames_with_results))

    def is_fresh(self, index: int) -> bool:
        """Whether a frame that is not a keyframe has a result that is up to date."""
        return index in self.contents.results and self.would_be_fresh(index, self.contents.results[index].basis)

    def would_be_fresh(self, index: int, basis: Basis) -> bool:
        return not self.is_keyframe(index) and basis == self.layout.basis(index)

    @property
    def shots_without_paint(self) -> list[range]:
        shots = (range(*edges) for edges in pairwise([0, *self.cuts, len(self.source)]))
        return [shot for shot in shots if not self.layout.has_paint_for(shot.start)]

    @property
    def mostly_void(self) -> bool:
        """Whether the keyframes look like objects on a void background."""
        return sum(map(self.layout.coverage, self.keyframes)) < MOSTLY * len(self.keyframes)

    def error_curve(self, class_id: int | None = None) -> NDArray[np.float32]:
        """The share of each frame's pixels that is expected to be wrong, overall or for one class, (frames,).

        It is 0 on keyframes, and NaN where there is no result.
        """
        curve = np.full(len(self.source), np.nan, np.float32)
        if class_id is None:
            curve[self._frames_with_results] = list(map(attrgetter("error"), self._results))
        elif self._results:
            summaries = list(map(attrgetter("class_errors"), self._results))
            entries = np.frombuffer(b"".join(summaries), codec.CLASS_ERROR)
            lengths = np.array(list(map(len, summaries))) // codec.CLASS_ERROR.itemsize
            merges_seen = np.array(list(map(attrgetter("merges_seen"), self._results)))
            owners = np.repeat(np.arange(len(summaries)), lengths)
            errors = np.zeros(len(summaries))
            for seen in np.unique(merges_seen):
                chosen = codec.merged(entries["id"], self.contents.class_list.merges[seen:]) == class_id
                errors += np.bincount(owners[chosen], entries["error"][chosen], len(summaries)) * (merges_seen == seen)
            curve[self._frames_with_results] = errors
        curve[self.keyframes] = 0
        return curve

    # Pixels

    def strokes(self, index: int) -> Strokes | None:
        """What the annotator painted on the frame, with UNTOUCHED elsewhere, or None if nothing."""
        return self._layer(index, "strokes", deleted=UNTOUCHED)

    def selections(self, index: int) -> Mask | None:
        """Those of the strokes' pixels that are exact outlines and do not grow, or None if there are none."""
        layer = self._layer(index, "selections", deleted=UNTOUCHED)
        return None if layer is None else layer != UNTOUCHED

    def brush_strokes(self, index: int) -> Strokes | None:
        """The strokes without the selections."""
        strokes, selections = self.strokes(index), self.selections(index)
        return strokes if strokes is None or selections is None else np.where(selections, np.uint16(UNTOUCHED), strokes)

    def scribbles(self, index: int) -> Strokes | None:
        """Those of a keyframe's strokes from which its void was filled."""
        return self._layer(index, "scribbles", deleted=UNTOUCHED)

    def annotation(self) -> "Annotation":
        """All the paint, as the engine takes it. Masks are read when they are wanted."""
        from ..propagation import Annotation

        stroked = [index for index in self.layout.painted if not self.is_keyframe(index)]
        selected = [index for index in stroked if self.contents.paint[index].selections]
        return Annotation(
            self.layout.index,
            ByFrame(self.keyframes, self.labels),
            ByFrame(stroked, lambda index: cast(Strokes, self.strokes(index))),
            ByFrame(selected, lambda index: cast(Mask, self.selections(index))),
        )

    def accepted_labels(self, index: int) -> Labels | None:
        """The labels under the strokes of a frame that was accepted, or filled from scribbles."""
        return self._layer(index, "accepted", deleted=VOID)

    def _layer(self, index: int, name: str, deleted: int) -> Labels | None:
        if not (paint := self.contents.paint.get(index)) or not (blob := getattr(paint, name)):
            return None
        labels = codec.unpack_labels(self._store.read(blob), self.source.size)
        return codec.merged(labels, self._merges_since(paint), deleted=deleted)

    def inferred_labels(self, index: int) -> Labels | None:
        """The labels of the frame's result, without the strokes made since."""
        if not (result := self.contents.results.get(index)):
            return None
        labels = codec.result_labels(self._store.read(result.pixels), self.source.size)
        return codec.merged(labels, self._merges_since(result))

    def labels(self, index: int) -> Labels:
        """Class ids or VOID, with all paint on top. The same as `result(index).labels`, several times faster."""
        below = self.accepted_labels(index) if self.is_keyframe(index) else self.inferred_labels(index)
        return on_top(self.strokes(index), np.full(self.source.size, VOID, np.uint16) if below is None else below)

    def confidence_levels(self, index: int) -> NDArray[np.uint8]:
        """Each label's probability, from 0 to 255. The same as `result(index).levels[0]`, several times faster."""
        result = self.contents.results.get(index)
        if self.is_keyframe(index):
            return np.full(self.source.size, CERTAIN, np.uint8)
        if not result or self._merges_since(result):
            return self.result(index).levels[0]
        levels, strokes = codec.result_levels(self._store.read(result.pixels), self.source.size), self.strokes(index)
        return levels if strokes is None else np.where(strokes == UNTOUCHED, levels, np.uint8(CERTAIN))

    def result(self, index: int) -> FrameResult:
        """The frame's labels and probabilities, with all paint on top."""
        if self.is_keyframe(index):
            return FrameResult.certain(index, self.labels(index))
        result = self.contents.results.get(index)
        inferred = self.inferred(index, result) if result else FrameResult.unlabelled(index, self.source.size)
        if (strokes := self.strokes(index)) is None:
            return inferred
        return with_paint(inferred, strokes)

    def inferred(self, index: int, result: Result) -> FrameResult:
        """Any result of the frame, without the strokes made since."""
        data = self._store.read(result.pixels)
        return codec.unpack_result(index, data, self.source.size, self._merges_since(result))

    def _merges_since(self, record: Paint | Result) -> Merges:
        return self.contents.class_list.merges[record.merges_seen :]
