"""Taking over the results of the other side of a merge."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ...runtime.control import Control
from ..records import NO_LONGER_VALID, Key
from ..snapshot import Snapshot
from .divergence import Divergence, Side
from .journal import Topic
from .translation import Translation


def merged_results(
    merged: Snapshot, sides: Mapping[Side, Translation], divergence: Divergence, control: Control
) -> dict[Key, Any]:
    """Theirs, where it is fresh in the `merged` project and ours is not, or we have none. Reviews bring their own."""
    layouts = {side: each.layout() for side, each in sides.items()}

    def stays_fresh(side: Side, index: int) -> bool:
        now, layout = sides[side].now, layouts[side]
        if sides[side].restored or index in layout.keyframe_set:
            return False
        was_fresh = now.would_be_fresh(index, now.contents.results[index].basis)
        return was_fresh and merged.would_be_fresh(index, layout.basis(index))

    values: dict[Key, Any] = {}
    frames = sorted({index for each in sides.values() for index in each.now.contents.results})
    for done, index in enumerate(frames):
        control.advance_to(done / len(frames))
        results = {side: result for side in Side if (result := sides[side].now.contents.results.get(index))}
        if (own := results.get(Side.OURS)) and own is merged.contents.results.get(index):
            values["results", index] = own = sides[Side.OURS].result(own)
        if merged.is_reviewed(index) or merged.is_keyframe(index):
            continue
        # A clean-up is the annotator's work, and new results inherit it, so a result without it is of no use.
        clean_ups = [results[side].clean_up if side in results else None for side in Side]
        cleaner = divergence.newer(Topic.CLEAN_UP, clean_ups[0], clean_ups[1], index=index) or Side.OURS
        clean_up = clean_ups[cleaner is Side.THEIRS]
        usable = [side for side, result in results.items() if result.clean_up == clean_up]
        fresh = next((side for side in usable if stays_fresh(side, index)), None)
        side = fresh or next(iter(usable or results))
        if own and side is Side.OURS:
            is_wrongly_fresh = side not in usable or sides[side].restored
            basis = merged.layout.basis(index) if fresh else NO_LONGER_VALID if is_wrongly_fresh else own.basis
            if (basis, clean_up) != (own.basis, own.clean_up):
                values["results", index] = replace(own, basis=basis, clean_up=clean_up)
        elif fresh or merged.can_label(index):
            basis = merged.layout.basis(index) if fresh else NO_LONGER_VALID
            values["results", index] = replace(sides[side].result(results[side]), basis=basis, clean_up=clean_up)
    return values
