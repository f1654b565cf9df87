"""Which spans a propagation needs."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..formats.labelling import FrameState
from ..labels.spans import Span
from ..runtime.errors import LabelPropError
from .records import Basis
from .snapshot import STATES, Snapshot

_REACH = 50  # a keyframe outside the wanted frames is worth working through this many more


@dataclass(frozen=True)
class PlannedSpan:
    """A span to work through, and those of its frames whose results are kept."""

    span: Span
    basis: Basis
    wanted: list[int]


def _lineages(now: Snapshot, frames: range) -> frozenset[int]:
    return frozenset(now.contents.paint[index].lineage for index in now.layout.touch_ups_in(frames))


def _from_keyframes(now: Snapshot, whole: Span, wanted: list[int]) -> PlannedSpan:
    first, last = wanted[0], wanted[-1]
    before, after = whole.before, whole.after
    if before is not None and after is not None:
        reach = max(_REACH, last - first + 1, min(first - before, after - last))
        before, after = before if first - before <= reach else None, after if after - last <= reach else None
    frames = range(first if before is None else before + 1, last + 1 if after is None else after)
    basis = Basis(now.layout.stamp(whole.before), now.layout.stamp(whole.after), None, _lineages(now, frames))
    return PlannedSpan(Span(frames, before, after), basis, wanted)


def _group(now: Snapshot, start: int, last: int, keep: Iterable[int] = ()) -> PlannedSpan:
    """Go on from the labelled frame `start` as far as `last`, in either direction."""
    whole, forward = now.layout.span_around(last), last > start
    if forward:
        span = Span(range(start + 1, last + 1), start, last + 1 if last + 1 == whole.after else None)
    else:
        span = Span(range(last, start), last - 1 if last - 1 == whole.before else None, start)
    basis = Basis(
        None if span.before is None else now.layout.stamp(whole.before),
        None if span.after is None else now.layout.stamp(whole.after),
        None if now.is_keyframe(start) else now.link_to(start),
        _lineages(now, span.frames),
    )
    return PlannedSpan(span, basis, sorted(set(span.frames) - set(keep)))


def _stale_group(now: Snapshot, frames: list[int]) -> PlannedSpan | None:
    """Consecutive frames that groups made go on again from where they did, so that its corrections count."""
    results = now.contents.results
    if all(index in results for index in frames):
        for start, near, far in ((frames[0] - 1, frames[0], frames[-1]), (frames[-1] + 1, frames[-1], frames[0])):
            link = results[near].basis.link
            if link and link.frame == start and start in now.layout.span_around(near).frames and now.is_fresh(start):
                return _group(now, start, far)
    return None


def _runs(frames: list[int]) -> Iterator[list[int]]:
    edges = [0, *(np.flatnonzero(np.diff(frames) > 1) + 1).tolist(), len(frames)]
    return (frames[start:stop] for start, stop in pairwise(edges) if stop > start)


def plan_frames(now: Snapshot, frames: list[int], redo: bool) -> list[PlannedSpan]:
    """The work that labels these frames, which are ascending and hold no keyframe."""
    plan, place = [], 0
    while place < len(frames):
        whole = now.layout.span_around(frames[place])
        end = bisect_left(frames, whole.frames.stop, place)
        rest = []
        for run in _runs(frames[place:end]):
            if not redo and (group := _stale_group(now, run)):
                plan.append(group)
            else:
                rest += run
        if rest:
            plan.append(_from_keyframes(now, whole, rest))
        place = end
    return plan


def frames_in_state(now: Snapshot, frames: range, *states: FrameState) -> list[int]:
    chosen = np.isin(now.states()[frames.start : frames.stop], [STATES.index(state) for state in states])
    return (np.flatnonzero(chosen) + frames.start).tolist()


def plan_range(now: Snapshot, frames: range, redo: bool) -> list[PlannedSpan]:
    if redo:
        wanted = sorted(set(frames) - now.layout.keyframe_set)
    else:
        waiting = [index for index in now.layout.touch_ups_in(frames) if index not in now.contents.results]
        wanted = sorted(frames_in_state(now, frames, FrameState.STALE, FrameState.UNLABELLED) + waiting)
    return plan_frames(now, wanted, redo)


def plan_between(now: Snapshot, index: int) -> list[PlannedSpan]:
    """The span around a frame. On a keyframe, the spans that join it to others, or else those that lead away."""
    shot = now.layout.shot_around(index)
    inside = [i for i in (index - 1, index + 1) if i in shot] if now.is_keyframe(index) else [index]
    spans = [now.layout.span_around(i) for i in inside if not now.is_keyframe(i)]
    spans = [span for span in spans if len(span.anchors) == 2] or spans
    if any(not span.anchors for span in spans):
        raise LabelPropError(f"The shot of frame {index} has no keyframe. Paint one first.")
    return [_from_keyframes(now, span, list(span.frames)) for span in spans]


def plan_advance(now: Snapshot, index: int, count: int) -> tuple[list[PlannedSpan], int]:
    """The next group, and the frame where it ends. It first catches up from the last frame that is up to date."""
    if not count:
        raise LabelPropError("A group needs at least one frame")
    step, shot = 1 if count > 0 else -1, now.layout.shot_around(index)
    start = index
    while start in shot and not (now.is_keyframe(start) or now.is_fresh(start)):
        start -= step
    if start not in shot:
        side = "before" if step > 0 else "after"
        raise LabelPropError(f"Frame {index} has no labels to go on from, and no keyframe {side} it in its shot.")
    if index + step not in shot:
        edge = "end" if step > 0 else "start"
        raise LabelPropError(f"Frame {index} is the {edge} of {'its shot' if now.cuts else 'the video'}.")
    end = min(max(index + count, shot.start), shot.stop - 1)
    ahead = range(index + step, end + step, step)
    end = next(filter(now.is_keyframe, ahead), end)
    last = end - step if now.is_keyframe(end) else end
    return ([_group(now, start, last, _sources_of(now, start))] if last != start else []), end


def _sources_of(now: Snapshot, index: int) -> Iterator[int]:
    """The propagated frames that a fresh one descends from. Replacing one would make it stale."""
    while not now.is_keyframe(index) and (link := now.contents.results[index].basis.link):
        index = link.frame
        yield index
