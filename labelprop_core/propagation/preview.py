"""A quick first look at frames whose section will take a while."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from ..labels.result import FrameResult
from ..media import ArraySource
from ..methods import DEFAULT_METHOD, load_method
from ..methods.drafts.weighing import WeighedDrafts
from ..methods.protocol import Anchor, Task
from ..motion import Footage
from ..runtime.control import Control
from .annotation import Annotation
from .drafted import draft_of
from .sections import in_colour_or_grey

_STEPS = 4  # from the keyframe to the frame


def first_look(
    footage: Footage, annotation: Annotation, index: int, control: Control | None = None
) -> Iterator[FrameResult]:
    """Rough results for a frame that is no keyframe and for a few on the way to it, from its nearer keyframe alone.

    It takes as long wherever the frame lies, since it skips frames. Without a keyframe in the shot it yields the
    frame's draft, if there is one.
    """
    if not (anchors := annotation.index.span_around(index).anchors):
        if annotation.labeller or index in annotation.drafts:
            drafts = partial(draft_of, footage, annotation, control=control or Control())
            yield WeighedDrafts(footage, cache(drafts), {index}, {}).result(index, None)
        return
    key = min(anchors, key=lambda anchor: abs(anchor - index))
    picked = list(dict.fromkeys(np.linspace(key, index, _STEPS + 1).round().astype(int).tolist()))
    anchor, run = Anchor(0, annotation.keyframes[key]), load_method(DEFAULT_METHOD)
    skipping = Footage(ArraySource([footage.source[each] for each in picked]))
    for result in in_colour_or_grey(
        skipping, lambda each: run(Task(each, range(1, len(picked)), [anchor], control or Control()))
    ):
        yield FrameResult(picked[result.index], result.ids, result.levels)
