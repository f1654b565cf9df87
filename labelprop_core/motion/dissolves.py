"""Finding dissolves, in which one shot is blended into the next."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Picture
from .fades import LONGEST_RAMP
from .likeness import RELATED, SAME_LAYOUT, layout_likeness, without_bars
from .thumbnails import Thumbnail, Thumbnails, detail_bands

_HALF_LENGTHS = (1, 2, 3, 4, 6, 8, 11, 16, 22, 32, 45)  # frames from the middle of a dissolve to its ends
_HIGH_FRAME_RATE = 40
_MOST_OFF_LINE = 0.6  # how far the middle's layout may lie from a mix of the ends', as a share of their distance
_LEAST_DIP = 0.12  # the logarithm of how much weaker a blend's detail is than that of its ends
_MOST_DIP = 0.7  # twice that of an even blend
_MOST_SETBACK = 0.2  # of the later scene's share
_MOST_MISFIT = 0.7, 1.1  # for half-lengths of 1 and of 8 or more: few frames fit by chance more easily


class Dissolve(NamedTuple):
    """A frame that looks like a blend of one before it and one after it. The best fit sorts first."""

    misfit: float
    before: int
    middle: int
    after: int
    share: float  # of the later frame in the blend

    @property
    def cut(self) -> int:
        return self.middle + (self.share < 0.5)


class Dissolves:
    """Finds frames that have the statistics of a blend of two unrelated frames around them.

    Such a blend has colours between those of its two ends, and weaker detail than either at every scale. That holds
    however the two scenes move. Motion alone keeps the detail, blur weakens only the finest, and dimmer light takes the
    colours elsewhere.
    """

    def __init__(self, thumbnails: Thumbnails, frame_rate: float) -> None:
        self._thumbnails = thumbnails
        self._halves = _HALF_LENGTHS + ((64,) if frame_rate > _HIGH_FRAME_RATE else ())
        self.reach = self._halves[-1]
        self._around = lru_cache(1024)(self._best_around)

    def cut_at(self, index: int) -> Dissolve | None:
        """The dissolve whose cut is at this frame. Of the fits that overlap, only the best counts."""
        for found in filter(None, map(self._around, (index - 1, index))):
            if found.cut == index and not any(rival < found for rival in self._rivals(found)):
                return found
        return None

    def _rivals(self, found: Dissolve) -> list[Dissolve]:
        near = self._thumbnails.frames[max(0, found.middle - self.reach) : found.middle + self.reach + 1]
        return [
            other
            for other in filter(None, map(self._around, near))
            if other.before <= found.middle <= other.after or found.before <= other.middle <= found.after
        ]

    def _best_around(self, middle: int) -> Dissolve | None:
        thumbnails = self._thumbnails
        halves = [half for half in self._halves if half <= middle < len(thumbnails.frames) - half]
        if not halves:
            return None
        ends = [[thumbnails[middle + side * half] for half in halves] for side in (-1, 1)]
        shares, off_line, dips = _mix_statistics(ends[0], [thumbnails[middle]], ends[1])
        # This clears ordinary frames. The rest of the test is dearer.
        even = abs(shares - 0.5) < 0.15 + 0.3 / np.maximum(halves, 2)  # a short dissolve may skip the even blend
        likely = even & (off_line < _MOST_OFF_LINE) & (dips > _LEAST_DIP)
        fits = []
        for place in np.flatnonzero(likely):
            half, share = halves[place], float(shares[place])
            pictures = without_bars(*(thumbnails[middle + side * half].picture for side in (-1, 0, 1)))
            misfit = off_line[place] + _blend_misfit(pictures[0], pictures[1], pictures[2], share)
            if misfit < np.interp(half, (1, 8), _MOST_MISFIT):
                fits.append(Dissolve(misfit + abs(share - 0.5), middle - half, middle, middle + half, share))
        return next((fit for fit in sorted(fits) if self._joins_two_scenes(fit)), None)

    def _joins_two_scenes(self, fit: Dissolve) -> bool:
        """Whether the frames lead steadily from one end to the other, and motion does not explain that."""
        frames = [self._thumbnails[index] for index in range(fit.before, fit.after + 1)]
        shares, off_line, dips = _mix_statistics(frames[:1], frames, frames[-1:])
        setback = (np.maximum.accumulate(shares) - shares).max()
        if setback > _MOST_SETBACK or off_line.max() > _MOST_OFF_LINE or dips.max() > _MOST_DIP:
            return False
        if self._may_be_fade(fit):
            return False
        if layout_likeness(frames[0].picture, frames[-1].picture) > SAME_LAYOUT:
            return False
        return self._thumbnails.likeness(fit.before, fit.after) < RELATED

    def _may_be_fade(self, fit: Dissolve) -> bool:
        """On the way into a fade or a tunnel, a turning camera can pass for a dissolve. A fade goes on."""
        frames, half = self._thumbnails.frames, fit.middle - fit.before
        at_ends = min(self._thumbnails[index].contrast for index in (fit.before, fit.after))
        for outward in (frames[fit.before :: -1], frames[fit.after :]):
            side = [self._thumbnails[index] for index in outward[:LONGEST_RAMP]]
            faintest = min(side, key=lambda frame: frame.contrast)
            at_end, beyond = (
                abs(frame.layout.mean() - faintest.layout.mean()) for frame in (side[0], side[: half + 3][-1])
            )
            if faintest.contrast < 0.3 * at_ends and beyond < 0.9 * at_end:
                return True
        return False


def _mix_statistics(
    before: list[Thumbnail], middle: list[Thumbnail], after: list[Thumbnail]
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]]:
    """The later end's share in each middle's layout, how badly that mix fits, and the dip. The lists broadcast."""
    start, layout, end = (np.array([frame.layout for frame in frames]) for frames in (before, middle, after))
    way, gone = end - start, layout - start
    length = (way * way).sum(1) + 1e-3
    shares = ((gone * way).sum(1) / length).clip(0, 1)
    off_line = np.sqrt(((gone - shares[:, None] * way) ** 2).sum(1) / length)
    first, found, last = (np.array([frame.amplitudes for frame in frames]) for frames in (before, middle, after))
    return shares, off_line, np.log((first + shares[:, None] * (last - first)) / found).mean(1)


def _blend_misfit(first: Picture, middle: Picture, last: Picture, share: float) -> float:
    """How far the middle's detail and colours are from those of a true blend of the ends: 0.2 at best."""
    blend = cv2.addWeighted(first, 1 - share, last, share, 0)
    cells = [_detail_energy(picture) for picture in (first, middle, last, blend)]
    of_first, of_middle, of_last, of_blend = (np.sqrt(each.mean((1, 2))) for each in cells)
    unblended = of_first + share * (of_last - of_first)
    if np.log(unblended / of_blend).mean() < _LEAST_DIP or (of_middle > 0.95 * unblended).any():
        return np.inf
    in_cells = np.sqrt(cells[1]) / ((1 - share) * np.sqrt(cells[0]) + share * np.sqrt(cells[2]))
    if np.median(in_cells) > 0.9:
        return np.inf  # a blend weakens the detail all over, and not just that of one object
    colours = [_colours(picture) for picture in (first, middle, last, blend)]
    # A pan from one view to another has some of each one's colours, where a blend has new ones between them.
    from_blend, from_pan = (
        cv2.compareHist(colours[1], other, cv2.HISTCMP_BHATTACHARYYA)
        for other in (colours[3], colours[0] + share * (colours[2] - colours[0]))
    )
    overall, local = np.abs(np.log(of_middle / of_blend)).max(), np.abs(np.log(cells[1] / cells[3])).mean() / 2
    return float(overall + local + 0.5 * from_blend / (from_pan + 1e-3))


def _detail_energy(picture: Picture) -> NDArray[np.float32]:
    """The mean square of each band in a coarse grid: (bands, 3, 4)."""
    return (
        np.array([cv2.resize(band**2, (4, 3), interpolation=cv2.INTER_AREA) for band in detail_bands(picture)]) + 0.05
    )


def _colours(picture: Picture) -> NDArray[np.float32]:
    lab = cv2.cvtColor(picture, cv2.COLOR_RGB2Lab)
    return np.asarray(cv2.calcHist([lab], [0, 1, 2], None, [12, 16, 16], [0, 256, 68, 196, 68, 196]), np.float32)
