"""Which painted frames are keyframes, the sections between them, and each section's basis."""

import hashlib
from bisect import bisect_left, bisect_right, insort
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from ..labels.arrays import VOID
from ..labels.sections import Areas, PaintIndex, Section
from ..labels.spans import Span
from .object_codec import all_entries
from .records import Basis, Contents, Role

MOSTLY = 0.5
# An object that grows to fill the picture has keyframes on either side of `MOSTLY`, and none of them is stray.
_STRAY_MARGIN = 0.25
_REACH = 20  # no section depends on paint that lies beyond this many painted frames outside its span


class Layout:
    """It follows from the paint, the drafts, the classes and the cuts. Reviewing a frame changes nothing in it.

    It takes over from the `earlier` layout the bases that the difference between them cannot affect.
    """

    def __init__(self, contents: Contents, earlier: "Layout | None" = None) -> None:
        self._paint, self._merges = contents.paint, contents.class_list.merges
        self._frames, self._pixels = contents.source.frames, contents.source.size[0] * contents.source.size[1]
        self._reviews, self._drafts, self._labeller = contents.reviews, contents.drafts, contents.labeller
        self.drafted: Sequence[int] = range(self._frames) if self._labeller else sorted(self._drafts)
        edits = contents.cut_edits
        self.cuts = sorted((contents.found_cuts.frames | edits.added) - edits.removed)
        self.keyframes = self._find_keyframes()
        self.keyframe_set = frozenset(self.keyframes)
        areas = {index: found for index in self._paint if (found := self._areas(index, index in self.keyframe_set))}
        self.painted = sorted(areas)  # without frames whose strokes all went with a deleted class
        self._painted_areas = areas
        self.index = self.index_with(())
        self.shot_around, self.span_around = self.index.shot_around, self.index.span_around
        countable = frozenset(each.id for each in contents.class_list.classes if each.has_objects)
        self.painted_objects = self._find_objects(countable)  # their classes, by number
        self.object_classes = countable if self.painted_objects or self.drafted else frozenset()
        self._object_stamps: dict[Span, list[int]] = {}
        self._bases: dict[Span, list[tuple[int, Basis]]] = {}  # each section's first frame, and its basis
        if earlier:
            reach = self.reach_of_changes(earlier)
            self._bases = {
                span: bases
                for span, bases in earlier._bases.copy().items()
                if span.frames.stop <= reach.start or span.frames.start >= reach.stop
            }

    def index_with(self, frozen: Collection[int]) -> PaintIndex:
        """The index in which these frames are keyframes too. Other frames learn classes from the paint alone."""
        areas: dict[int, Areas] = self._painted_areas | {index: {} for index in frozen}
        return PaintIndex(self._frames, [*self.keyframes, *frozen], areas, self.cuts, self.drafted)

    def _find_keyframes(self) -> list[int]:
        by_role: dict[Role, list[int]] = {role: [] for role in Role}
        for index in sorted(self._paint):
            by_role[self._paint[index].role].append(index)
        keyframes = by_role[Role.KEYFRAME]
        # Scribbles in two classes or more label a whole frame, as a covered keyframe does.
        scenes = [index for index in by_role[Role.SCRIBBLED] if len(self._areas(index).keys() - {VOID}) > 1]
        # The fullest first, so that a stray stroke is never compared with another stray stroke.
        for touched, index in sorted(((self._touched(index), index) for index in by_role[Role.SPARSE]), reverse=True):
            shot = range(*_around(self.cuts, index, 0, self._frames))
            before, after = _around(keyframes, index, -1, self._frames)
            covered = [self.coverage(each) for each in (before, after) if each in shot]
            if bisect_left(scenes, max(before, shot.start)) < bisect_left(scenes, min(after, shot.stop)):
                covered.append(1)
            was = self._reviews[index].is_keyframe if index in self._reviews else None
            if min(covered, default=0) <= max(MOSTLY, touched + _STRAY_MARGIN) if was is None else was:
                insort(keyframes, index)
        return keyframes

    def _find_objects(self, classes: frozenset[int]) -> dict[int, int]:
        entries = all_entries((paint.objects for paint in self._paint.values() if paint.objects), self._merges)
        entries = entries[(entries["area"] > 0) & np.isin(entries["class_id"], list(classes))]
        return dict(entries[np.unique(entries["number"], return_index=True)[1]][["number", "class_id"]].tolist())

    def object_stamps(self, index: int) -> list[int]:
        """Of the paint on which a frame's objects depend: all of its span's, and not only its section's."""
        span = self.span_around(index)
        if span not in self._object_stamps:
            paint = (self._paint[i] for i in self.painted if i in span.frames or i in span.anchors)
            self._object_stamps[span] = [each.stamp for each in paint if each.objects]
        return self._object_stamps[span]

    def _touched(self, index: int) -> float:
        return sum(self._areas(index).values()) / self._pixels

    def _areas(self, index: int, as_keyframe: bool = False) -> Areas:
        """After the merges. On a keyframe, whatever is not painted is void."""
        areas = self._paint[index].areas
        if merges := self._merges[self._paint[index].merges_seen :]:
            areas = Counter(areas)
            for class_id, into in merges:
                if (area := areas.pop(class_id, 0)) and into != VOID:
                    areas[into] += area
        rest = self._pixels - sum(areas.values()) if as_keyframe else 0
        return {**areas, VOID: areas.get(VOID, 0) + rest} if rest else areas

    def coverage(self, index: int) -> float:
        """The share of a painted frame that belongs to a class."""
        return sum(area for class_id, area in self._areas(index).items() if class_id != VOID) / self._pixels

    @cached_property
    def touch_ups(self) -> list[int]:
        return sorted(self._paint.keys() - self.keyframe_set)

    def has_paint_for(self, index: int) -> bool:
        return any_within(self.painted, self.shot_around(index))

    def has_drafts_for(self, index: int) -> bool:
        return any_within(self.drafted, self.shot_around(index))

    def stamps(self, index: int) -> tuple[int, ...]:
        """Of the paint from which a frame is labelled."""
        painted = () if index in self.keyframe_set else self.index.section_around(index).painted
        return tuple(self._paint[each].stamp for each in painted)

    def basis(self, index: int) -> Basis:
        """What a fresh result has, on a frame that is not a keyframe."""
        span = self.span_around(index)
        if span not in self._bases:
            self._bases[span] = [(each.frames.start, self._digest(each)) for each in self.index.sections(span.frames)]
        bases = self._bases[span]
        return bases[bisect_right(bases, index, key=lambda entry: entry[0]) - 1][1]

    def _digest(self, section: Section) -> Basis:
        """It holds no frame numbers, so that results stay fresh when frames are renumbered."""
        span = section.span
        parts = (span.before, span.after), section.stroked, section.references, section.stroke_references
        drafts: list[object] = [
            [self._paint[index].stamp for index in section.draft_references],
            [self._drafts[index].stamp if index in self._drafts else 0 for index in section.drafted],
            self._labeller and (self._labeller.identity, self._labeller.classes),
        ]
        # A section that cannot show a class has no objects of it, so painting the first object leaves it fresh.
        shown = {class_id for index in section.painted for class_id in self._painted_areas.get(index, ())}
        countable = sorted(self.object_classes if section.drafted else self.object_classes & shown)
        stamps = [
            [(self._paint[index].stamp, index in self.keyframe_set) if index is not None else None for index in part]
            for part in parts
        ]
        described = repr([stamps, countable, drafts if section.drafted else None])
        return hashlib.sha256(described.encode()).hexdigest()[:16]

    def reach_of_changes(self, earlier: "Layout") -> range:
        """Frames that include one of every span whose bases may differ from those of the earlier layout."""
        if (self.cuts, self._merges, self.object_classes) != (earlier.cuts, earlier._merges, earlier.object_classes):
            return range(self._frames)
        if (self._drafts, self._labeller) != (earlier._drafts, earlier._labeller):
            return range(self._frames)
        changed = {index for index, _ in self._paint.items() ^ earlier._paint.items()}
        if not (changed := changed | (self.keyframe_set ^ earlier.keyframe_set)):
            return range(0)
        first, last = (
            bisect_left(self.painted, min(changed)) - _REACH,
            bisect_right(self.painted, max(changed)) + _REACH,
        )
        return range(
            self.painted[first] if first > 0 else 0, self.painted[last] if last < len(self.painted) else self._frames
        )


def any_within(ascending: Sequence[int], frames: range) -> bool:
    return bisect_left(ascending, frames.start) < bisect_left(ascending, frames.stop)


def _around(ascending: list[int], index: int, lowest: int, highest: int) -> tuple[int, int]:
    """The last entry up to `index`, and the first beyond it."""
    place = bisect_right(ascending, index)
    return ascending[place - 1] if place else lowest, ascending[place] if place < len(ascending) else highest
