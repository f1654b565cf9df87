"""The project at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import groupby, pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from ..formats.labelling import FrameState, Origin
from ..labels.arrays import UNTOUCHED, VOID, BytePlane, Labels, Mask, Strokes
from ..labels.by_frame import ByFrame
from ..labels.classes import LabelClass
from ..labels.objects import ObjectMap
from ..labels.result import CERTAIN, FrameResult, with_paint
from ..labels.sections import PaintIndex
from ..media import Source
from ..paint import Region, paintable
from . import codec, labeller_file, object_codec
from .layout import MOSTLY, Layout, any_within
from .records import Basis, Comment, Contents, Draft, Key, Merges, Paint, Result
from .store import Store
from .tracks import Tracks

if TYPE_CHECKING:
    from ..labellers import Labeller
    from ..labellers.learning import LabelledFrame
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
        self.object_classes = layout.object_classes  # none, until there are painted objects or drafts
        self._store = store

    def after(self, values: Mapping[Key, Any]) -> "Snapshot":
        """What the project would be with these changes."""
        contents = self.contents.copy()
        contents.update(values)
        return Snapshot(self.source, self._store, contents, Layout(contents, self.layout))

    # States

    @property
    def touch_ups(self) -> list[int]:
        """The frames with paint that are not keyframes, stale ones included."""
        return self.layout.touch_ups

    @cached_property
    def reviewed(self) -> frozenset[int]:
        return frozenset(self.contents.reviews)

    def is_reviewed(self, index: int) -> bool:
        return index in self.contents.reviews

    def is_frozen(self, index: int) -> bool:
        """Whether a frame is reviewed and shows a result, and so is evidence for others as a keyframe is."""
        return self.is_reviewed(index) and index in self.contents.results and not self.is_keyframe(index)

    @cached_property
    def frozen(self) -> list[int]:
        return sorted(filter(self.is_frozen, self.contents.reviews))

    @property
    def unfrozen(self) -> "Snapshot":
        """The project as the paint alone makes it: nothing is reviewed, and proposals stand in for frozen results."""
        return self._unfrozen if self.contents.reviews else self

    @cached_property
    def _unfrozen(self) -> "Snapshot":
        results = self.contents.results | {index: each.result for index, each in self.contents.proposals.items()}
        contents = replace(self.contents, results=results, reviews={}, proposals={})
        return Snapshot(self.source, self._store, contents, self.layout)

    @cached_property
    def flagged(self) -> list[int]:
        """The reviewed frames with which newer paint disagrees."""
        return sorted(index for index, proposal in self.contents.proposals.items() if proposal.area)

    def disputed(self, index: int) -> Mask | None:
        """The pixels of a flagged frame that taking its proposal would change. None on any other frame."""
        proposal = self.contents.proposals.get(index)
        if not (proposal and proposal.disputed):
            return None
        return codec.unpack_labels(self._store.read(proposal.disputed), self.source.size) > 0

    def proposed(self, index: int) -> Strokes | None:
        """The classes that the disputed pixels would get, with UNTOUCHED elsewhere."""
        disputed = self.disputed(index)
        return None if disputed is None else np.where(disputed, self.unfrozen.labels(index), np.uint16(UNTOUCHED))

    @cached_property
    def comments(self) -> list[Comment]:
        """In the order of their frames, and then of their times."""
        return sorted(self.contents.comments.values(), key=attrgetter("frame", "time", "id"))

    @property
    def open_comments(self) -> list[Comment]:
        return [comment for comment in self.comments if not comment.is_resolved]

    def next_open_comment(self, index: int, after: int | None = None) -> Comment | None:
        """The first open comment from this frame on, or the one that follows the comment `after`. It wraps around."""
        last = self.contents.comments.get(after or 0)
        if last and index in last.frames:
            later = self.comments[self.comments.index(last) + 1 :]
        else:
            later = [comment for comment in self.comments if comment.frame >= index]
        return next((comment for comment in (*later, *self.comments) if not comment.is_resolved), None)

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
        if index not in self.contents.results:
            return FrameState.UNLABELLED
        is_drafted = self.layout.has_drafts_for(index) and not self.layout.has_paint_for(index)
        return FrameState.DRAFTED if is_drafted else FrameState.PROPAGATED

    def states(self) -> NDArray[np.uint8]:
        """Every frame's state, as an index into `STATES`, (frames,)."""
        return self._states

    @cached_property
    def _states(self) -> NDArray[np.uint8]:
        # Between these edges, all frames have the same state.
        painted = self.contents.paint
        edges = {0, len(self.source), *self.cuts, *painted, *(index + 1 for index in painted)}
        edges.update(self.reviewed ^ {index + 1 for index in self.reviewed})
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
        """Whether a frame that is not a keyframe has a result that is up to date, as a frozen one always is."""
        result = self.contents.results.get(index)
        return result is not None and (self.is_frozen(index) or self.would_be_fresh(index, result.basis))

    def would_be_fresh(self, index: int, basis: Basis) -> bool:
        return not self.is_keyframe(index) and basis == self.layout.basis(index)

    def can_label(self, index: int) -> bool:
        """Whether the frame's shot has paint, drafts or reviewed frames."""
        layout = self.layout
        return (
            layout.has_paint_for(index)
            or layout.has_drafts_for(index)
            or any_within(self.frozen, layout.shot_around(index))
        )

    @property
    def shots_without_paint(self) -> list[range]:
        """Those with nothing to be labelled from."""
        shots = (range(*edges) for edges in pairwise([0, *self.cuts, len(self.source)]))
        return [shot for shot in shots if not self.can_label(shot.start)]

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

    # Objects

    @cached_property
    def tracks(self) -> Tracks:
        """Every object that some frame shows, by number."""
        return Tracks(self.contents, self.layout)

    @cached_property
    def locked_objects(self) -> list[int]:
        return [number for number, record in self.contents.objects.items() if record.locked]

    @cached_property
    def hidden_objects(self) -> frozenset[int]:
        return frozenset(number for number, record in self.contents.objects.items() if record.hidden)

    def paint_numbers(self, index: int) -> tuple[ObjectMap, ObjectMap]:
        """The numbers of the frame's strokes and of its accepted labels, even in classes that now have no objects."""
        if (paint := self.contents.paint.get(index)) and paint.objects:
            return object_codec.unpack(self._store.read(paint.objects.pixels), self.source.size)
        return np.zeros(self.source.size, np.uint16), np.zeros(self.source.size, np.uint16)

    def stroke_numbers(self, index: int) -> ObjectMap | None:
        """The objects that the frame's strokes name, or None if there are no strokes or the project has no objects."""
        if not self.object_classes or (strokes := self.strokes(index)) is None:
            return None
        return self.paint_numbers(index)[0] * object_codec.in_classes(strokes, self.object_classes)

    def objects(self, index: int) -> ObjectMap | None:
        """Each pixel's object, or None if the project has none. The same as `result(index).objects`, but quicker."""
        if not self.object_classes:
            return None
        if self.is_keyframe(index):
            numbers, below = self.paint_numbers(index)
            numbers = np.where(self.strokes(index) == UNTOUCHED, below, numbers)
            return numbers * object_codec.in_classes(self.labels(index), self.object_classes)
        if index in self.contents.paint:
            return self.result(index).objects
        return self._inferred_objects(self.contents.results.get(index))[0]

    def _stored_objects(self, result: Result | None) -> tuple[ObjectMap, ObjectMap, object_codec.Entries]:
        """A result's numbers and identity levels from before any track edit, and its entries."""
        layer, size = result.objects if result else None, self.source.size
        entries = object_codec.entries_of(layer, self.contents.class_list.merges)
        if not layer:
            return np.zeros(size, np.uint16), np.full(size, CERTAIN, np.uint16), entries
        return *object_codec.unpack(self._store.read(layer.pixels), size), entries

    def _inferred_objects(self, result: Result | None) -> tuple[ObjectMap, BytePlane]:
        stored, stored_levels, entries = self._stored_objects(result)
        gone, levels = ~np.isin(entries["class_id"], list(self.object_classes)), stored_levels.astype(np.uint8)
        entries["number"][gone], entries["confirmed"][gone] = 0, True
        if not entries["confirmed"].any():
            return stored, levels
        levels[object_codec.looked_up(stored, entries, "confirmed")] = CERTAIN
        return object_codec.looked_up(stored, entries, "number"), levels

    def _reclassing(self, result: Result) -> tuple[ObjectMap, object_codec.Entries] | None:
        """What it takes to give a result's objects their present classes, if a track edit changed any."""
        if not (result.objects and object_codec.entries_of(result.objects, ())["reclassed"].any()):
            return None
        stored, _, entries = self._stored_objects(result)
        return stored, entries

    # Pixels

    def paintable(self, index: int, region: Region, only_void: bool = False) -> Region:
        """The part of a region that is in no locked class or object and, with `only_void`, is still void."""
        if self.locked or only_void:
            region = paintable(region, self.labels(index), self.locked, only_void)
        if self.locked_objects and (objects := self.objects(index)) is not None:
            region = paintable(region, objects, self.locked_objects)
        return region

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

    def draft(self, index: int) -> FrameResult | None:
        """The frame's own draft. The labeller's are not stored."""
        if not (draft := self.contents.drafts.get(index)):
            return None
        return codec.unpack_result(index, self._store.read(draft.pixels), self.source.size, self._merges_since(draft))

    def labeller(self) -> "Labeller | None":
        """The project's labeller, with its class ids. Raises `LabelPropError` if it is missing, changed or damaged."""
        if not (record := self.contents.labeller):
            return None
        return labeller_file.load_recorded(record, self.contents.class_list, self._store.path)

    @property
    def origin(self) -> Origin:
        record = self.contents.labeller
        return Origin(None, record.name, record.identity) if record else Origin()

    def _is_final(self, index: int) -> bool:
        return self.is_keyframe(index) or self.is_frozen(index)

    def labelled_frames(self) -> "list[LabelledFrame]":
        """What a labeller may learn from: keyframes and reviewed frames whole, and other frames' strokes."""
        from ..labellers.learning import LabelledFrame

        def labels(index: int) -> Strokes:
            return self.labels(index) if self._is_final(index) else cast(Strokes, self.strokes(index))

        frames = sorted({*self.layout.painted, *self.frozen})
        return [LabelledFrame(self.source, index, partial(labels, index)) for index in frames]

    @cached_property
    def evidence(self) -> PaintIndex:
        """Where the paint and the drafts are, with the frozen frames as further keyframes."""
        return self.layout.index_with(self.frozen) if self.frozen else self.layout.index

    def annotation(self, labeller: "Labeller | None" = None) -> "Annotation":
        """The paint, the frozen frames and the drafts, as the engine takes them. Masks are read when wanted."""
        from ..propagation import Annotation

        stroked = [index for index in self.layout.painted if not self._is_final(index)]
        selected = [index for index in stroked if self.contents.paint[index].selections]
        numbered, numbers = set[int](), set(self.layout.painted_objects)
        if self.object_classes:
            numbered.update(self.frozen, (i for i in self.layout.painted if self.contents.paint[i].objects))
            layers = filter(None, (self.contents.results[index].objects for index in self.frozen))
            numbers.update(object_codec.all_entries(layers, self.contents.class_list.merges)["number"].tolist())
        return Annotation(
            self.evidence,
            ByFrame(sorted([*self.keyframes, *self.frozen]), self.labels),
            ByFrame(stroked, lambda index: cast(Strokes, self.strokes(index))),
            ByFrame(selected, lambda index: cast(Mask, self.selections(index))),
            ByFrame(sorted(numbered), self._painted_objects),
            self.object_classes,
            numbers - {0},
            ByFrame(sorted(self.contents.drafts), lambda index: cast(FrameResult, self.draft(index))),
            labeller,
        )

    def _painted_objects(self, index: int) -> ObjectMap:
        return cast(ObjectMap, self.objects(index) if self._is_final(index) else self.stroke_numbers(index))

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
        labels, reclassing = codec.merged(labels, self._merges_since(result)), self._reclassing(result)
        return object_codec.reclassed(labels, *reclassing) if reclassing else labels

    def labels(self, index: int) -> Labels:
        """Class ids or VOID, with all paint on top. The same as `result(index).labels`, several times faster."""
        below = self.accepted_labels(index) if self.is_keyframe(index) else self.inferred_labels(index)
        return on_top(self.strokes(index), np.full(self.source.size, VOID, np.uint16) if below is None else below)

    def confidence_levels(self, index: int) -> NDArray[np.uint8]:
        """From 0 to 255. The same as `result(index).confidence_levels`, and several times faster without objects."""
        result = self.contents.results.get(index)
        if self.is_keyframe(index):
            return np.full(self.source.size, CERTAIN, np.uint8)
        if not result or result.objects or self._merges_since(result):
            return self.result(index).confidence_levels
        levels, strokes = codec.result_levels(self._store.read(result.pixels), self.source.size), self.strokes(index)
        return levels if strokes is None else np.where(strokes == UNTOUCHED, levels, np.uint8(CERTAIN))

    def result(self, index: int) -> FrameResult:
        """The frame's labels, probabilities and objects, with all paint on top."""
        if self.is_keyframe(index):
            return FrameResult.certain(index, self.labels(index), self.objects(index))
        result = self.contents.results.get(index)
        inferred = self.inferred(index, result)
        if (strokes := self.strokes(index)) is None:
            return inferred
        return with_paint(inferred, strokes, self.stroke_numbers(index))

    def inferred(self, index: int, result: Result | None) -> FrameResult:
        """Any result of the frame, without the strokes made since."""
        inferred = FrameResult.unlabelled(index, self.source.size) if result is None else self._classes(index, result)
        if not self.object_classes:
            return inferred
        objects, identity_levels = self._inferred_objects(result)
        return replace(inferred, objects=objects, identity_levels=identity_levels)

    def _classes(self, index: int, result: Result) -> FrameResult:
        classes = codec.unpack_result(
            index, self._store.read(result.pixels), self.source.size, self._merges_since(result)
        )
        return (
            object_codec.with_classes_of(classes, *reclassing) if (reclassing := self._reclassing(result)) else classes
        )

    def _merges_since(self, record: Paint | Result | Draft) -> Merges:
        return self.contents.class_list.merges[record.merges_seen :]
