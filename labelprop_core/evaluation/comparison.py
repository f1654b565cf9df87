"""Scoring methods, or finished masks, against the truth."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

import cv2

from ..labels.arrays import Labels, Picture
from ..labels.objects import ObjectMap
from ..labels.result import FrameResult
from ..media.wording import some_of
from ..methods import load_method
from ..motion.footage import fit_within
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .folders import ConfidenceMap
from .metrics import Scores, Tally
from .panoptic import PanopticScores, PanopticTally
from .truth import Truth

_SAMPLES = 3
_Guess = tuple[int, Labels | FrameResult, ObjectMap | None]  # with its frame's number and its objects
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
    panoptic: PanopticScores | None = None  # if the truth has objects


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
        guesses = ((result.index, result, result.objects) for result in results)
        trials.append(_score(method, plan.gap, truth, guesses, first_span, tracked=truth.objects_are_linked))
    return trials


def score_masks(
    truth: Truth,
    guesses: Mapping[int, Labels],
    *,
    confidence: Callable[[int], ConfidenceMap] | None = None,
    objects: Mapping[int, ObjectMap] | None = None,
    objects_are_linked: bool = True,
    skip: Iterable[int] = (),
    control: Control | None = None,
) -> Trial:
    """Score the frames that have both a true mask and a guess, apart from those in `skip`.

    `confidence` gives a frame's 8-bit confidence, where 255 is certain. `objects` are those of the guesses.
    """
    control = control or Control()
    wanted = set(truth.masks) - set(skip)
    frames = sorted(wanted & set(guesses))
    if not frames:
        raise LabelPropError("There is nothing to score: no frame, keyframes aside, has both a mask and a true mask")
    if missing := wanted - set(frames):
        control.notice(f"Not scored, for want of a mask: {some_of([truth.source.name(i) for i in sorted(missing)])}.")

    def read() -> Iterator[_Guess]:
        for done, index in enumerate(frames, 1):
            labels = guesses[index]
            guess = FrameResult(index, labels[None], confidence(index)[None]) if confidence else labels
            yield index, guess, objects.get(index) if objects and truth.objects else None
            control.advance_to(done / len(frames))

    return _score("masks", None, truth, read(), frames, tracked=truth.objects_are_linked and objects_are_linked)


def thumbnail(image: _Image) -> _Image:
    size = fit_within(image.shape[:2], _SAMPLE_PIXELS)
    return cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA if image.ndim == 3 else cv2.INTER_NEAREST_EXACT)


def _score(
    name: str, gap: int | None, truth: Truth, guesses: Iterable[_Guess], shown: Sequence[int], *, tracked: bool
) -> Trial:
    sampled = {shown[len(shown) * part // (_SAMPLES + 1)] for part in range(1, _SAMPLES + 1)}
    tally, by_frame, samples = Tally(truth.scores_void), {}, {}
    panoptic = PanopticTally(truth.object_classes, truth.scores_void) if truth.objects else None
    for index, guess, objects in guesses:
        true, labels = truth.masks[index], guess.labels if isinstance(guess, FrameResult) else guess
        if (accuracy := tally.add(true, guess)) is not None:
            by_frame[index] = accuracy
        if panoptic:
            panoptic.add(true, truth.objects.get(index), labels, objects)
        if index in sampled:
            samples[index] = thumbnail(labels)
    return Trial(
        name,
        gap,
        tally.scores(),
        dict(sorted(by_frame.items())),
        dict(sorted(samples.items())),
        panoptic.scores(tracked=tracked) if panoptic else None,
    )
