"""Sections: the runs of frames that are labelled together, and the paint that each depends on."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import TypeAlias

from .spans import Span, common_frames

Areas: TypeAlias = Mapping[int, int]  # painted pixels by class id

_LONGEST, _MOST_STROKED = 128, 12  # a span is divided at a stroked frame after about so many frames, or stroked frames
_NEARBY = 12  # painted frames on each side, among which references are looked for
_MOST_REFERENCES = 3
_LONGEST_DRAFTED = 32  # frames, in a span that has drafts alone
DRAFT_REACH = 4  # frames each way, over which drafts are steadied
_LACKING = 0.05  # a class is lacking if another frame shows this many times more of it


@dataclass(frozen=True)
class Section:
    """Frames of one span. Their labels depend on the paint of `painted` and the drafts of `drafted` alone."""

    span: Span
    frames: range
    stroked: tuple[int, ...]  # the span's stroked frames here, and the next ones outside
    references: tuple[int, ...]  # painted frames outside the span, which show classes that its keyframes lack
    stroke_references: tuple[int, ...]  # further frames, from which the strokes' classes are learnt
    drafted: tuple[int, ...] = ()
    draft_references: tuple[int, ...] = ()  # painted frames with drafts, which show how far drafts can be trusted

    @property
    def painted(self) -> tuple[int, ...]:
        references = *self.references, *self.stroke_references, *self.draft_references
        return tuple(sorted({*self.span.anchors, *self.stroked, *references}))


class PaintIndex:
    """Where a source of `length` frames is painted, without the pixels. `areas` has every painted frame."""

    def __init__(
        self,
        length: int,
        keyframes: Iterable[int],
        areas: Mapping[int, Areas],
        cuts: Iterable[int] = (),
        drafted: Iterable[int] = (),
    ) -> None:
        self._length, self._areas, self._drafted = length, areas, sorted(drafted)
        self._keyframes, self._cuts, self._painted = sorted(keyframes), sorted(cuts), sorted(areas)
        self._by_span: dict[Span, list[Section]] = {}

    def shot_around(self, index: int) -> range:
        place = bisect_right(self._cuts, index)
        return range(
            self._cuts[place - 1] if place else 0, self._cuts[place] if place < len(self._cuts) else self._length
        )

    def is_keyframe(self, index: int) -> bool:
        return bool(_within(self._keyframes, range(index, index + 1)))

    def span_around(self, index: int) -> Span:
        """The whole span of a frame that is not a keyframe."""
        shot, keyframes, place = self.shot_around(index), self._keyframes, bisect_left(self._keyframes, index)
        before = keyframes[place - 1] if place and keyframes[place - 1] in shot else None
        after = keyframes[place] if place < len(keyframes) and keyframes[place] in shot else None
        frames = range(shot.start if before is None else before + 1, shot.stop if after is None else after)
        return Span(frames, before, after)

    def section_around(self, index: int) -> Section:
        """The section of a frame that is not a keyframe."""
        span = self.span_around(index)
        if span not in self._by_span:
            self._by_span[span] = list(self._with_drafts(span, self._divide(span)))
        sections = self._by_span[span]
        return sections[bisect_right(sections, index, key=lambda section: section.frames.start) - 1]

    def sections(self, frames: range) -> Iterator[Section]:
        """Those that hold any of these consecutive frames, in order."""
        index = frames.start
        while index < frames.stop:
            if self.is_keyframe(index):
                index += 1
            else:
                yield (section := self.section_around(index))
                index = section.frames.stop

    def _divide(self, span: Span) -> Iterator[Section]:
        stroked, shot = _within(self._painted, span.frames), self.shot_around(span.frames.start)
        references = self._references(span.anchors, span.frames, shot) if span.anchors else ()
        # Borders go by frame number, so that a new stroke moves none that is far away.
        cells = groupby(range(len(stroked)), lambda place: stroked[place] // _LONGEST)
        firsts = [place for _, cell in cells for place in list(cell)[::_MOST_STROKED]] or [0]
        for first, following in zip(firsts, [*firsts[1:], len(stroked)], strict=True):
            frames = range(
                stroked[first] if first else span.frames.start,
                stroked[following] if following < len(stroked) else span.frames.stop,
            )
            read = stroked[max(first - 1, 0) : following + 2]
            further = self._stroke_references(span, read, shot) if read else ()
            yield Section(span, frames, tuple(read), references, further)

    def _with_drafts(self, span: Span, sections: Iterator[Section]) -> Iterator[Section]:
        if not (drafted := _within(self._drafted, span.frames)):
            yield from sections
            return
        shot = self.shot_around(span.frames.start)
        if not _within(self._painted, shot):
            starts = [next(cell) for _, cell in groupby(drafted, lambda index: index // _LONGEST_DRAFTED)]
            edges = pairwise([span.frames.start, *starts[1:], span.frames.stop])
            sections = (Section(span, range(*each), (), (), ()) for each in edges)
        for section in sections:
            ends = section.frames[0], section.frames[-1], *section.stroked
            # Out to the next draft on each side, from which frames that have none are labelled.
            first = drafted[max(bisect_right(drafted, min(ends)) - 1, 0)]
            last = drafted[min(bisect_left(drafted, max(ends)), len(drafted) - 1)]
            near = common_frames(range(first - DRAFT_REACH, last + DRAFT_REACH + 1), shot)
            outside = self._nearest_outside(section.frames, range(self._length))
            painted = [*section.stroked, *(index for index in outside if index not in section.stroked)]
            judged = [index for index in painted if _within(self._drafted, range(index, index + 1))]
            judged = sorted(judged[: len(section.stroked) + _MOST_REFERENCES])
            read = tuple(sorted({*_within(self._drafted, near), *judged}))
            yield replace(section, drafted=read, draft_references=tuple(judged))

    def _nearest_outside(self, frames: range, among: range) -> list[int]:
        start, stop = bisect_left(self._painted, frames.start), bisect_left(self._painted, frames.stop)
        near = [*self._painted[max(start - _NEARBY, 0) : start], *self._painted[stop : stop + _NEARBY]]
        return sorted(filter(among.__contains__, near), key=lambda index: max(frames.start - index, index - frames[-1]))

    def _references(self, known: Sequence[int], frames: range, shot: range) -> tuple[int, ...]:
        """The nearest painted frames outside `frames` that each add a class to those of the `known` ones."""
        chosen: list[int] = []
        for index in self._nearest_outside(frames, shot):
            shown = [self._areas[each] for each in (*known, *chosen)]
            if len(chosen) < _MOST_REFERENCES and any(
                all(areas.get(class_id, 0) < _LACKING * area for areas in shown)
                for class_id, area in self._areas[index].items()
            ):
                chosen.append(index)
        return tuple(sorted(chosen))

    def _stroke_references(self, span: Span, stroked: Sequence[int], shot: range) -> tuple[int, ...]:
        frames = range(stroked[0], stroked[-1] + 1)
        chosen = self._references([*span.anchors, *stroked], frames, shot)
        if len(_within(self._painted, shot)) > _MOST_REFERENCES or span.anchors:
            return chosen
        # A shot with little paint learns from other shots too, but only the classes that it has itself.
        classes = {class_id for index in stroked for class_id in self._areas[index]}
        others = [
            index
            for index in self._nearest_outside(shot, range(self._length))
            if len(classes & self._areas[index].keys()) > 1
        ]
        return tuple(sorted(others[:_MOST_REFERENCES]))


def _within(ascending: list[int], frames: range) -> list[int]:
    return ascending[bisect_left(ascending, frames.start) : bisect_left(ascending, frames.stop)]
