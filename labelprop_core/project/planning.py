"""Which frames each way of propagating labels."""

import numpy as np

from ..formats.labelling import FrameState
from ..runtime.errors import LabelPropError
from .disputes import newer_paint
from .snapshot import STATES, Snapshot


def frames_in_state(now: Snapshot, frames: range, *states: FrameState) -> list[int]:
    chosen = np.isin(now.states()[frames.start : frames.stop], [STATES.index(state) for state in states])
    return (np.flatnonzero(chosen) + frames.start).tolist()


def whole(now: Snapshot) -> range:
    """All frames, or those of the part that the project is."""
    part = now.contents.part
    return range(part.frames[0], part.frames[1] + 1) if part and part.frames else range(len(now.source))


def stale_frames(now: Snapshot) -> list[int]:
    """With the reviewed frames that are still to be compared with newer paint."""
    return frames_in_state(now, range(len(now.source)), FrameState.STALE) + [
        i for i in now.frozen if needs_check(now, i)
    ]


def needs_check(now: Snapshot, index: int) -> bool:
    """A flagged frame is checked again even without newer paint, since what flagged it may be gone."""
    if not now.is_frozen(index) or now.unfrozen.is_fresh(index):
        return False
    proposal = now.contents.proposals.get(index)
    return bool((proposal and proposal.area) or newer_paint(now, index))


def awaiting_drafts(now: Snapshot) -> list[int]:
    """The frames that have a draft or a labeller, and no result yet."""
    frames = whole(now)
    return [index for index in now.layout.drafted if index in frames and index not in now.contents.results]


def plan_range(now: Snapshot, frames: range, redo: bool) -> list[int]:
    if not (now.layout.painted or now.layout.drafted or now.frozen):
        raise LabelPropError("There is no keyframe to propagate from, and no scribble. Paint a frame first.")
    if redo:
        return list(frames)
    waiting = [index for index in now.touch_ups if index in frames and index not in now.contents.results]
    return (
        frames_in_state(now, frames, FrameState.STALE, FrameState.UNLABELLED)
        + waiting
        + [i for i in now.frozen if i in frames]
    )


def plan_between(now: Snapshot, index: int) -> list[int]:
    """The span around a frame. On a keyframe, the spans that join it to others, or else those that lead away."""
    if not now.can_label(index):
        raise LabelPropError(f"The shot of frame {index} has no keyframe, and no scribble. Paint a frame first.")
    shot = now.layout.shot_around(index)
    inside = [i for i in (index - 1, index + 1) if i in shot] if now.is_keyframe(index) else [index]
    spans = [now.layout.span_around(i) for i in inside if not now.is_keyframe(i)]
    return [i for span in [span for span in spans if len(span.anchors) == 2] or spans for i in span.frames]


def plan_advance(now: Snapshot, index: int, count: int) -> tuple[list[int], int]:
    """The next group, and the frame where it ends. It first catches up from the last frame that is up to date."""
    if not count:
        raise LabelPropError("A group needs at least one frame")
    if not now.can_label(index):
        raise LabelPropError(f"Frame {index} has no labels to go on from, and its shot has no paint.")
    step, shot = 1 if count > 0 else -1, now.layout.shot_around(index)
    if index + step not in shot:
        edge = "end" if step > 0 else "start"
        raise LabelPropError(f"Frame {index} is the {edge} of {'its shot' if now.cuts else 'the video'}.")
    behind = range(index, shot.start - 1 if step > 0 else shot.stop, -step)
    start = next((i for i in behind if now.is_keyframe(i) or now.is_fresh(i)), index - step)
    end = min(max(index + count, shot.start), shot.stop - 1)
    end = next(filter(now.is_keyframe, range(index + step, end + step, step)), end)
    return list(range(start + step, end + step, step)), end
