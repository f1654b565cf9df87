"""Merging the records that have no pixels: cuts, comments, the labeller and the authors' counts."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..records import (
    CUT_EDITS,
    FOUND_CUTS,
    LABELLER,
    Comment,
    Contents,
    CutEdits,
    FoundCuts,
    Key,
    LabellerRecord,
    Reply,
    recorded_paths,
)
from .conflicts import Chooser, Kind, Version
from .divergence import Divergence, Side
from .journal import Topic
from .translation import Translation


def merged_cuts(contents: Mapping[Side, Contents], chooser: Chooser) -> dict[Key, Any]:
    edits = {side: each.cut_edits for side, each in contents.items()}
    states = {
        side: dict.fromkeys(each.added, "cut") | dict.fromkeys(each.removed, "no cut") for side, each in edits.items()
    }
    decided = {}
    for index in sorted({*states[Side.OURS], *states[Side.THEIRS]}):
        values = {side: states[side].get(index) for side in Side}
        decided[index] = values[chooser.side_of_value(Kind.CUT, Topic.CUT, "A new shot", values, index=index)]
    added, removed = (frozenset(i for i, state in decided.items() if state == wanted) for wanted in ("cut", "no cut"))
    ours, theirs = (contents[side].found_cuts for side in Side)
    found = ours if ours.complete else theirs if theirs.complete else FoundCuts(ours.frames | theirs.frames)
    return {CUT_EDITS: CutEdits(added, removed), FOUND_CUTS: found}


def merged_comments(sides: Mapping[Side, Translation], divergence: Divergence) -> dict[Key, Any]:
    """Comments never conflict: all replies are kept, and a deleted comment returns if it has new ones."""
    values: dict[Key, Any] = {}
    for comment_id in {comment_id for each in sides.values() for comment_id in each.now.contents.comments}:
        both = {
            side: replace(comment, object_number=each.numbers.get(comment.object_number, comment.object_number))
            for side, each in sides.items()
            if (comment := each.now.contents.comments.get(comment_id))
        }
        values["comments", comment_id] = _merged_comment(both, divergence)
    return values


def _merged_comment(both: Mapping[Side, Comment], divergence: Divergence) -> Comment | None:
    first = next(iter(both.values()))

    def stands(item: Comment | Reply, holders: list[Side]) -> bool:
        ours, theirs = (side in holders or None for side in Side)
        return divergence.newer(Topic.COMMENT, ours, theirs, [item.id]) in holders

    if len(both) == 1:
        (side,) = both
        if stands(first, [side]):
            return first
        if not any(divergence.changed(side, Topic.COMMENT, [reply.id]) for reply in first.replies):
            return None
        for item_id in (first.id, *(reply.id for reply in first.replies)):
            divergence.settle(Topic.COMMENT, item_id)
        return first
    replies = {reply for comment in both.values() for reply in comment.replies}
    kept = (reply for reply in replies if stands(reply, [side for side in Side if reply in both[side].replies]))
    ours, theirs = both[Side.OURS], both[Side.THEIRS]
    side_of_state = divergence.newer(Topic.RESOLVED, ours.is_resolved, theirs.is_resolved, [first.id])
    state = both[side_of_state] if side_of_state else max(ours, theirs, key=lambda comment: comment.resolved_time)
    return replace(state, replies=tuple(sorted(kept, key=lambda reply: (reply.time, reply.id))))


def relocated(labeller: LabellerRecord | None, old_project: Path, new_project: Path) -> LabellerRecord | None:
    """The record as a project in another folder must hold it."""
    if labeller and (places := labeller.places(old_project)):
        path, relative = recorded_paths(places[0], new_project)
        return replace(labeller, path=path, relative_path=relative)
    return labeller


def merged_labeller(sides: Mapping[Side, Translation], chooser: Chooser) -> dict[Key, Any]:
    records = {side: each.now.contents.labeller for side, each in sides.items()}
    identities = {side: record and record.identity for side, record in records.items()}
    versions = {side: Version(record.name) for side, record in records.items() if record}
    if chooser.side_of_value(Kind.LABELLER, Topic.LABELLER, "The labeller", identities, versions) is Side.OURS:
        return {}
    theirs = sides[Side.THEIRS]
    return {LABELLER: relocated(theirs.labeller(), theirs.store.path, theirs.target.path)}


def merged_activity(ours: Contents, theirs: Contents) -> dict[Key, Any]:
    """Each record belongs to one opening of one file, and only grows."""
    return {
        ("activity", key): record
        for key, record in theirs.activity.items()
        if key not in ours.activity or record.actions > ours.activity[key].actions
    }
