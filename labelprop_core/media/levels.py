"""Showing samples of more than 8 bits, with one range for a whole source."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Picture
from ..runtime.code_version import code_version
from ..runtime.control import Control

Samples: TypeAlias = NDArray[np.number[Any]]  # as stored: grey (height, width), or RGB (height, width, 3)

MEASURED_PIXELS = 1 << 29
_LEAST_FRAMES = 16
_PIXELS_PER_FRAME = 1 << 16
_OUTLIER_PERCENT = 0.1
_HEADROOM = 0.25  # how far the range may reach past the bulk of the samples, as a share of the bulk's span


class Levels(NamedTuple):
    """The sample values that are shown as black and as white."""

    black: float
    white: float

    def apply(self, samples: Samples) -> Picture:
        """8-bit RGB. Values past the range are clipped, and NaN is black."""
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = np.subtract(samples, self.black, dtype=np.result_type(samples, np.float32))
            scaled *= 255 / (self.white - self.black)
        shown = np.rint(np.fmin(np.fmax(scaled, 0), 255)).astype(np.uint8)
        return shown if shown.ndim == 3 else np.dstack([shown] * 3)


class FullScale(NamedTuple):
    """The value that a sample type calls white, and the share of it that an ordinary picture spans at least."""

    white: float
    least_share: float = 0.25

    def suits(self, levels: Levels) -> bool:
        spanned = levels.white - levels.black >= self.least_share * self.white
        return spanned and levels.black >= 0 and levels.white <= self.white


def full_scale_of(kind: np.dtype[Any]) -> FullScale:
    return FullScale(1 if kind.kind == "f" else np.iinfo(kind).max)


def as_picture(samples: Samples, levels: Levels | None = None) -> Picture:
    """The samples in 8-bit RGB, by these levels or else by their type's own range."""
    return (levels or Levels(0, full_scale_of(samples.dtype).white)).apply(samples)


def _frames_to_measure(count: int, pixels: int) -> list[int]:
    """All of `count` frames or, if they have too many pixels, evenly spread ones that include both ends."""
    chosen = min(count, max(_LEAST_FRAMES, MEASURED_PIXELS // pixels))
    return [int(index) for index in np.linspace(0, count - 1, chosen).round()]


def source_levels(
    seen: Samples,
    full_scale: FullScale,
    count: int,
    read: Callable[[int], Samples | None],
    fingerprint: Callable[[], str],
    control: Control,
) -> Levels | None:
    """The range of a source's samples, or None if they fill their type's own range well enough. Answers are cached.

    `seen` is any one of the `count` frames. `read` gives a frame by its number, or None if it has no say.
    """
    from ..runtime.cache import ArrayCache

    if seen.dtype.kind == "u" and full_scale.suits(measure([seen])):
        return None  # other frames can only widen the range

    def frames() -> Iterator[Samples]:
        yield seen
        chosen = _frames_to_measure(count, seen.shape[0] * seen.shape[1])
        for done, index in enumerate(chosen):
            control.advance_to(done / len(chosen))
            if (frame := read(index)) is not None:
                yield frame

    key = f"{fingerprint()[:32]}-levels-{code_version(__name__)}-{seen.dtype.name}"
    levels = Levels(*ArrayCache().get(key, lambda: np.array(measure(frames()))).tolist())
    if levels.black == levels.white:
        return None  # one shade throughout has no range
    return None if full_scale.suits(levels) else levels


def measure(frames: Iterable[Samples]) -> Levels:
    """From the lowest sample to the highest, unless these lie far from the rest, as dead pixels and fill values do."""
    extremes: list[float] = []
    bulk: list[float] = []
    for frame in frames:
        step = max(1, int(np.sqrt(frame.shape[0] * frame.shape[1] / _PIXELS_PER_FRAME)))
        values = frame[::step, ::step].astype(np.float64)
        values = values[np.isfinite(values)]
        if len(values):
            low, high = values.min(), values.max()
            extremes += [low, high]
            if len(inner := values[(values > low) & (values < high)]):
                bulk += np.percentile(inner, [_OUTLIER_PERCENT, 100 - _OUTLIER_PERCENT]).tolist()
    low, high = float(min(extremes, default=0)), float(max(extremes, default=0))
    if bulk and (headroom := _HEADROOM * (max(bulk) - min(bulk))):
        low, high = max(low, min(bulk) - headroom), min(high, max(bulk) + headroom)
    return Levels(low, high)
