"""Footage with true masks, and the keyframes that an experiment takes from them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..labels.arrays import VOID, Labels
from ..labels.by_frame import ByFrame
from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..media import Source
from ..motion.shots import find_cuts
from ..propagation import propagate
from ..runtime.control import Control
from ..runtime.errors import LabelPropError

_MASKS_SAMPLED = 8


@dataclass(frozen=True)
class Plan:
    """Which true masks a method is given, and which it is scored on."""

    gap: int
    keyframes: tuple[int, ...]
    scored: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Truth:
    """Not every frame needs a mask. `void_choice` says whether void is scored; None leaves that to the masks.

    With `objects`, methods are given them too, and are scored on them. `object_classes` are the classes that have them.
    """

    source: Source
    masks: Mapping[int, Labels]
    void_choice: bool | None = None
    objects: Mapping[int, ObjectMap] = field(default_factory=dict)
    object_classes: Collection[int] = ()
    objects_are_linked: bool = True  # whether a number means the same object on every frame

    def __post_init__(self) -> None:
        if not self.masks:
            raise LabelPropError("There are no true masks")
        if self.objects and not self.object_classes:
            raise LabelPropError("The truth has objects, so it needs the ids of the classes that have them")

    @cached_property
    def scores_void(self) -> bool:
        """Mostly void masks mark objects on a void background. Left unscored, it would hide all their spill."""
        if self.void_choice is not None:
            return self.void_choice
        sampled = sorted(self.masks)[:: -(-len(self.masks) // _MASKS_SAMPLED)]
        return bool(np.mean([(self.masks[index] == VOID).mean() for index in sampled]) > 0.5)

    def plan(self, gap: int, single: bool = False) -> Plan:
        """Keyframes from the first mask on, each the first mask at least `gap` frames after the last.

        With `single`, the first mask alone, and the `gap` frames after it.
        """
        first, *rest = sorted(self.masks)
        keyframes = [first]
        for index in [] if single else rest:
            if index >= keyframes[-1] + gap:
                keyframes.append(index)
        last = first + gap if single else keyframes[-1]
        if max(self.masks) < first + gap:
            raise LabelPropError(
                f"A gap of {gap} is too wide: the true masks run from frame {first} to {max(self.masks)}"
            )
        scored = sorted({index for index in rest if index <= last} - set(keyframes))
        if not scored:
            raise LabelPropError(f"A gap of {gap} is too narrow: it leaves no true mask to score")
        return Plan(gap, tuple(keyframes), tuple(scored))

    def propagate(self, plan: Plan, method: str, control: Control) -> Iterator[FrameResult]:
        """The results of the plan's scored frames, in any order, as `labelprop propagate` would give them."""
        cuts, scored = find_cuts(self.source, control.part(0, 0)), set(plan.scored)
        frames = range(plan.keyframes[0], max(plan.keyframes[-1], plan.scored[-1]) + 1)
        keyframes = ByFrame(plan.keyframes, self.masks.__getitem__)
        objects = ByFrame([index for index in plan.keyframes if index in self.objects], self.objects.__getitem__)
        results = propagate(
            self.source,
            keyframes,
            objects=objects or None,
            object_classes=self.object_classes if objects else None,
            match_objects=bool(objects) and not self.objects_are_linked,
            method=method,
            cuts=cuts,
            only=frames,
            control=control,
        )
        return (result for result in results if result.index in scored)
