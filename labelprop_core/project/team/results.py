"""Taking over the results of the other side of a merge."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...labels.arrays import VOID
from ...runtime.control import Control
from ..layout import Layout
from ..records import NO_LONGER_VALID, Key
from ..snapshot import Snapshot
from .divergence import Side
from .translation import Translation


def merged_results(merged: Snapshot, sides: Mapping[Side, Translation], control: Control) -> dict[Key, Any]:
    """Theirs, where it is fresh in the `merged` project and ours is not, or we have none. Reviews bring their own."""
    ours, theirs = sides[Side.OURS], sides[Side.THEIRS]
    bases = {side: _translated_layout(each) for side, each in sides.items()}

    def stays_fresh(side: Side, index: int) -> bool:
        is_fresh = sides[side].now.is_fresh(index) and not sides[side].restored
        return (
            is_fresh
            and not sides[side].now.is_keyframe(index)
            and merged.would_be_fresh(index, bases[side].basis(index))
        )

    values: dict[Key, Any] = {}
    frames = sorted({*ours.now.contents.results, *theirs.now.contents.results})
    for done, index in enumerate(frames):
        control.advance_to(done / len(frames))
        own, other = merged.contents.results.get(index), theirs.now.contents.results.get(index)
        if own and own is ours.now.contents.results.get(index):
            values["results", index] = own = ours.inferred(own)
        if merged.is_reviewed(index) or merged.is_keyframe(index):
            continue
        if own and stays_fresh(Side.OURS, index):
            basis = merged.layout.basis(index)
            values["results", index] = own if own.basis == basis else replace(own, basis=basis)
        elif other and stays_fresh(Side.THEIRS, index):
            values["results", index] = replace(theirs.inferred(other), basis=merged.layout.basis(index))
        elif other and not own and merged.layout.has_paint_for(index):
            values["results", index] = replace(theirs.inferred(other), basis=NO_LONGER_VALID)
        elif own and ours.restored and merged.is_fresh(index):
            values["results", index] = replace(own, basis=NO_LONGER_VALID)
    return values


def _translated_layout(side: Translation) -> Layout:
    """The side's layout, whose bases name the classes with objects by their merged ids."""
    layout = Layout(side.now.contents)
    layout.object_classes = frozenset(side.class_ids[i] for i in layout.object_classes) - {VOID}
    return layout
