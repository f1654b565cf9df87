"""Taking a touch-up to the frames on both sides of it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain, zip_longest

import numpy as np

from ...labels.arrays import Array, Flow, Picture, Strokes, ids_in
from ...labels.result import CERTAIN, FrameResult, pin
from ...motion import Footage
from ...paint.binary_cut import binary_cut, editable
from ...paint.judge import judge
from ...paint.kernels import raise_class
from ...paint.stroke_evidence import distance_from
from ...paint.touchup import nearby_groups
from ...paint.view import Box, View
from ...runtime.control import Control
from .carried import Correction, origins
from .new_object import follow

REACH = 10  # frames each way; a new object has no such limit
NEAR_REGION = 20  # pixels of a view
_BOLDNESS = 2 / 3  # scales the odds of a change, as the network is too sure on footage that it was not fitted on
_LEAST_PIXELS = 6  # a correction that changes fewer labels than this on a frame has run its course


def spread(
    footage: Footage,
    before: FrameResult,
    after: FrameResult,
    frames: range,
    results: Callable[[int], FrameResult | None],
    *,
    strokes: Mapping[int, Strokes] | None = None,
    known: Collection[int] | None = None,
    control: Control | None = None,
) -> Iterator[FrameResult]:
    """Yield each of `frames` that a touch-up changes, nearest first. Results are at the source's size.

    `before` and `after` are the touched-up frame's. `results` gives each neighbour as it stands, or None to stop on
    that side, and `strokes` their paint, which stays. A class outside `known`, by default the classes of `before`, is
    a new object, and is followed for as long as it is visible.
    """
    control = control or Control()
    known = set(ids_in(before.labels).tolist() if known is None else known)
    gained = np.unique(after.labels[after.labels != before.labels]).tolist()
    new = [class_id for class_id in gained if class_id not in known]
    corrections = corrections_between(footage, before, after, [class_id for class_id in gained if class_id in known])

    def one_way(side: range) -> Iterator[FrameResult | None]:
        live, tracks = corrections, origins(footage, after.index, side)
        objects = follow(footage, after, new, side, control) if new else iter(())
        for steps, index in enumerate(side, 1):
            control.check()
            live = live if steps <= REACH else []
            followed: dict[int, Array] = next(objects, {})
            if not (live or followed) or (present := results(index)) is None:
                return
            result = editable(present)
            if live:
                picture, origin = footage.source[index], next(tracks)
                live = [each for each in live if _apply(each, picture, result, origin, steps, control)]
            for class_id, levels in followed.items():
                raise_class(result.ids, result.levels, class_id, levels, 0, 0)
            if strokes and index in strokes:
                pin(result, strokes[index])
            same = np.array_equal(result.levels[0], present.levels[0]) and np.array_equal(result.labels, present.labels)
            yield None if same else result

    sides = range(after.index + 1, frames.stop), range(after.index - 1, frames.start - 1, -1)
    expected = max(sum(len(side if new else side[:REACH]) for side in sides), 1)
    for done, changed in enumerate(chain.from_iterable(zip_longest(*map(one_way, sides))), 1):
        control.advance_to(min(done / expected, 1))
        if changed:
            yield changed


def corrections_between(
    footage: Footage, before: FrameResult, after: FrameResult, class_ids: list[int]
) -> list[Correction]:
    """The regions that these classes have gained."""
    source = footage.source
    whole = View(source[after.index], Box(0, 0, *source.size), footage.size)
    before, after = whole.result(before), whole.result(after)
    return [
        Correction(whole.picture, before, after, class_id, region)
        for class_id in class_ids
        for region in nearby_groups((after.labels == class_id) & (before.labels != class_id))
    ]


def _apply(
    correction: Correction, picture: Picture, result: FrameResult, origin: Flow, steps: int, control: Control
) -> bool:
    """Correct `result` in place, and return whether the next frame is worth trying."""
    control.check()
    view = correction.view_in(picture, origin)
    if view is None:
        return False
    seen = view.result(result)
    evidence, landed, ceiling = correction.evidence(view, seen, origin, steps)
    away = distance_from(landed)
    chance = judge("spread", evidence, away < NEAR_REGION)
    chance = np.minimum(_BOLDNESS * chance / (_BOLDNESS * chance + 1 - chance), ceiling)
    caution = 0.25 * max(steps - 4, 0)  # the further from the stroke, the less a region may outgrow what was carried
    levels = binary_cut(view, seen, correction.class_id, chance, away < 3, np.zeros(view.size, bool), caution)
    raise_class(result.ids, result.levels, correction.class_id, view.enlarge(levels), view.box.top, view.box.left)
    # The first frames are always tried, as an error often skips one.
    return steps < 3 or ((levels > CERTAIN // 2) & (seen.labels != correction.class_id)).sum() >= _LEAST_PIXELS
