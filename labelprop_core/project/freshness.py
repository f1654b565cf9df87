"""Keeping results fresh through edits that change their sections' paint, but not what a run would make of it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .records import Key, Proposal, Result
from .snapshot import Snapshot


def stored(now: Snapshot, results: Mapping[int, Result]) -> dict[Key, Any]:
    """The changes that store these frames' results. A reviewed frame's goes into its proposal."""
    values: dict[Key, Any] = {}
    for index, result in results.items():
        if now.is_reviewed(index):
            values["proposals", index] = replace(now.contents.proposals.get(index) or Proposal(result), result=result)
        else:
            values["results", index] = result
    return values


def rebased(old: Snapshot, new: Snapshot) -> dict[Key, Any]:
    """The changes to `new` that keep fresh what was fresh in `old`."""
    results = {
        index: replace(result, basis=new.layout.basis(index))
        for index, result in new.unfrozen.contents.results.items()
        if old.unfrozen.is_fresh(index) and not new.is_keyframe(index) and result.basis != new.layout.basis(index)
    }
    return stored(new, results)


def keeping_fresh(now: Snapshot, values: Mapping[Key, Any]) -> dict[Key, Any]:
    """These changes, which treat paint and results alike, plus the bases that keep fresh results fresh."""
    new = now.after(values)
    return {**values, **rebased(now, new)} if new.keyframes == now.keyframes else dict(values)
