"""Scoring methods, or finished masks, against the truth."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

import cv2

from ..labels.arrays import Labels, Picture
from ..labels.result import FrameResult
from ..media.wording import some_of
from ..methods import load_method
from ..motion.footage import fit_within
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .folders import ConfidenceMap
from .metrics import Scores, Tally
from .truth import Truth

_SAMPLES = 3
_Image = TypeVar("_Image", Picture, Labels)

_SAMPLE_PIXELS = 360 * 480


@dataclass(frozen=True, eq=False)
class Trial:
    """One method at one gap, or one set of masks, which has no gap."""

    name: str
    gap: int | None
    scores: Scores
    by_frame: dict[int, float]  # global accuracy
    samples: dict[int, Labels]  # a few frames' labels, as thumbnails


def compare_methods(
    truth: Truth, methods: Sequence[str], gaps: Sequence[int], *, single: bool = False, control: Control | None = None
) -> list[Trial]:
    """Give each method true keyframes at each gap, and score the frames between."""
    control = control or Control()
    for method in methods:
        load_method(method)
    runs = list(product([truth.plan(gap, single) for gap in gaps], methods))
    trials = []
    for done, (plan, method) in enumerate(runs):
        results = truth.propagate(plan, method, control.part(done / len(runs), (done + 1) / len(runs)))
        first_span = [index for index in plan.scored if single or index < plan.keyframes[1]] or plan.scored
        trials.append(_score(method, plan.gap, truth, ((result.index, result) for result in results), first_span))
    return trials


def score_masks(
    truth: Truth,
    guesses: Mapping[int, Labels],
    *,
    confidence: Callable[[int], ConfidenceMap] | None = None,
    skip: Iterable[int] = (),
    control: Control | None = None,
) -> Trial:
    """Score the frames that have both a true mask and a guess, apart from those in `skip`.

    `confidence` gives a frame's 8-bit confidence, where 255 is certain.
    """
    control = control or Control()
    wanted = set(truth.masks) - set(skip)
    frames = sorted(wanted & set(guesses))
    if not frames:
        raise LabelPropError("There is nothing to score: no frame, keyframes aside, has both a mask and a true mask")
    if missing := wanted - set(frames):
        control.notice(f"Not scored, for want of a mask: {some_of([truth.source.name(i) for i in sorted(missing)])}.")

    def read() -> Iterator[tuple[int, Labels | FrameResult]]:
        for done, index in enumerate(frames, 1):
            labels = guesses[index]
            yield index, FrameResult(index, labels[None], confidence(index)[None]) if confidence else labels
            control.advance_to(done / len(frames))

    return _score("masks", None, truth, read(), frames)


def thumbnail(image: _Image) -> _Image:
    size = fit_within(image.shape[:2], _SAMPLE_PIXELS)
    return cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA if image.ndim == 3 else cv2.INTER_NEAREST_EXACT)


def _score(
    name: str, gap: int | None, truth: Truth, guesses: Iterable[tuple[int, Labels | FrameResult]], shown: Sequence[int]
) -> Trial:
    sampled = {shown[len(shown) * part // (_SAMPLES + 1)] for part in range(1, _SAMPLES + 1)}
    tally, by_frame, samples = Tally(truth.scores_void), {}, {}
    for index, guess in guesses:
        if (accuracy := tally.add(truth.masks[index], guess)) is not None:
            by_frame[index] = accuracy
        if index in sampled:
            samples[index] = thumbnail(guess.labels if isinstance(guess, FrameResult) else guess)
    return Trial(name, gap, tally.scores(), dict(sorted(by_frame.items())), dict(sorted(samples.items())))
