"""Frames as they would look in a keyframe's light.

Points are carried along the flow, each with the colour that it had in that light. For every frame and channel, a gain
and an offset that vary smoothly over the picture are fitted, so that the points get those colours back.
"""

from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import TypeAlias, cast

import cv2
import numpy as np
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray

from ..labels.arrays import Colours, Flow, Picture
from .flow import opponent_colours, sample
from .footage import Footage

Points: TypeAlias = NDArray[np.float32]  # (1, points, 2): x and y at the coarse size
PointColours: TypeAlias = NDArray[np.float32]  # (3, points): red, green and blue from 0 to 255
Coefficients: TypeAlias = NDArray[np.float32]  # (3, terms): each channel's gain terms, then its offset terms

_GRID = 24, 32
# Degrees in x and y. The high ones in y are for lamps that beat against a rolling shutter.
_OFFSET_TERMS = (0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2), (3, 0), (2, 1), (1, 2), (0, 3)
_GAIN_TERMS = *_OFFSET_TERMS, (0, 4), (0, 5), (0, 6)
_PIVOT = 100  # the level at which a gain term counts as much as an offset term
_SCALES = 25, 10, 4, 3  # of the Cauchy weights in each round of the fit, in levels
_RESTRAINT = 0.05  # on each term, in points' worth
_ANCHORING = 0.03  # the weight of the keyframe's colour at the same place, which keeps a long chain from drifting
_UNEVEN_FADING, _EVEN_FADING = 12, 0.02  # of the correction, each time that a whole picture of new scenery enters
_CLEARLY_BETTER = 0.6  # the share of one gain's misfit that all the terms must get below, to be used
_LOST = 12  # levels by which a point may differ from its colour
_NEGLIGIBLE = 4  # levels
_CLIPPED = 250
_COLOURFUL, _FADED = 1.5, 0.25  # chroma in levels, and the share of it that a grey frame keeps
_sharing = Lock()


class ColourChanged(Exception):
    """The camera has switched between colour and grey, so only brightness can be compared."""


class SteadiedFrames:
    """The frames on either side of a keyframe, with the views of `Footage`. Any thread may use it."""

    def __init__(self, footage: Footage, keyframe: int) -> None:
        self.footage, self.keyframe = footage, keyframe
        self._coefficients: dict[int, Coefficients | None] = {keyframe: None}
        self._chains: dict[int, _Chain] = {}
        self._lock = Lock()

    @classmethod
    def of(cls, footage: Footage, keyframe: int) -> "SteadiedFrames":
        """One that goes on from where the last for this keyframe had got to."""
        with _sharing:
            if keyframe not in footage.steadied:
                footage.steadied[keyframe] = cls(footage, keyframe)
            return cast(SteadiedFrames, footage.steadied[keyframe])

    def picture(self, index: int) -> Picture:
        return self._relit(self.footage.exposed_picture, index)

    def coarse_picture(self, index: int) -> Picture:
        return self._relit(self.footage.coarse_picture, index)

    def colours(self, index: int) -> Colours:
        """Opponent colours at the working size."""
        return self._colours(self.picture, index)

    def coarse_colours(self, index: int) -> Colours:
        return self._colours(self.coarse_picture, index)

    def _relit(self, view: Callable[[int], Picture], index: int) -> Picture:
        if (terms := self._fitted(index)) is None:
            return view(index)
        return self.footage.remembered((view.__name__, index, self.keyframe), lambda: _relit(view(index), terms))

    def _colours(self, view: Callable[[int], Picture], index: int) -> Colours:
        light = None if self._fitted(index) is None else self.keyframe
        return self.footage.remembered(("colours", view.__name__, index, light), lambda: opponent_colours(view(index)))

    def _fitted(self, index: int) -> Coefficients | None:
        """None where the light is the keyframe's."""
        step = 1 if index > self.keyframe else -1
        if index not in self._coefficients:
            with self._lock:
                if step not in self._chains:
                    self._chains[step] = _Chain(self.footage, self.keyframe)
                chain = self._chains[step]
                while index not in self._coefficients:
                    following = chain.index + step
                    self._coefficients[following] = chain.advance(following)
        return self._coefficients[index]


class _Chain:
    def __init__(self, footage: Footage, keyframe: int) -> None:
        self._footage, self.index = footage, keyframe
        self._extent = np.array(footage.coarse_size[::-1], np.float32)
        self._homes = _grid() * self._extent - np.float32(0.5)
        self._points = self._homes
        self._at_keyframe, self._flatness = self._read(keyframe, self._homes)
        self._wanted, self._flat_at_keyframe = self._at_keyframe, self._flatness
        self._last = self._at_keyframe

    def advance(self, index: int) -> Coefficients | None:
        points = self._points + sample(self._footage.coarse_flow(self.index, index), self._points)
        inside = np.asarray(((points[0] >= 0) & (points[0] <= self._extent - 1)).all(1))
        both, flatness = self._read(index, np.hstack([points, self._homes]))
        (seen, at_home), (flat, flat_at_home) = np.hsplit(both, 2), np.hsplit(flatness, 2)
        _check_colour(self._last[:, inside], seen[:, inside])
        basis = _basis((np.hstack([points, self._homes]) + np.float32(0.5)) / self._extent)
        weights = np.append(
            inside * np.minimum(flat, self._flatness), _ANCHORING * flat_at_home * self._flat_at_keyframe
        )
        terms = _fit(basis, both, np.hstack([self._wanted, self._at_keyframe]), weights)
        gain, offset = _gain_and_offset(terms, basis)
        steadied, steadied_at_home = np.hsplit(gain * both + offset, 2)

        strayed = (np.abs(points - self._homes)[0] > self._extent / 3).any(1)
        kept = inside & ~strayed & (np.abs(steadied - self._wanted).max(0) < _LOST)
        entered = _entering_share(self._footage.coarse_flow(index, self.index))
        self._points = np.where(kept[:, None], points, self._homes)
        self._last = np.where(kept, seen, at_home)
        self._wanted = np.where(kept, self._wanted, steadied_at_home)
        # Where new scenery enters, the fit only extrapolates. So it fades as the camera moves, or errors grow.
        mean_gain, mean_offset = _gain_and_offset(terms, np.eye(len(basis), 1, dtype=np.float32))
        self._wanted += min(_UNEVEN_FADING * entered, 1) * (mean_gain * self._last + mean_offset - self._wanted)
        self._wanted += min(_EVEN_FADING * entered, 1) * (self._last - self._wanted)
        self._flatness = np.where(kept, self._flatness, flat_at_home)
        self.index = index
        return terms if np.quantile(np.abs(steadied_at_home - at_home), 0.95) > _NEGLIGIBLE else None

    def _read(self, index: int, points: Points) -> tuple[PointColours, NDArray[np.float32]]:
        """The colours at the points, and weights that fall where a small error in the flow would change them."""
        soft = cv2.blur(self._footage.coarse_picture(index), (5, 5))
        steps = np.array([(0, 0), (-2, 0), (2, 0), (0, -2), (0, 2)], np.float32)[:, None]
        centre, *around = sample(soft, points + steps).astype(np.float32).transpose(0, 2, 1)
        slope = np.abs(np.array(around) - centre).max((0, 1))
        return centre, 1 / (1 + (slope / 5) ** 2)


def _entering_share(flow_back: Flow) -> float:
    """The share of a frame that lay outside the one before."""
    height, width = flow_back.shape[:2]
    edges = (
        -flow_back[:, 0, 0] / width,
        flow_back[:, -1, 0] / width,
        -flow_back[0, :, 1] / height,
        flow_back[-1, :, 1] / height,
    )
    return sum(max(float(np.median(edge)), 0) for edge in edges)


def _check_colour(before: PointColours, after: PointColours) -> None:
    if before.shape[1] > _GRID[0]:
        (least, least_share), (most, most_share) = sorted(map(_chroma, (before, after)))
        if most > _COLOURFUL and least < _FADED * most and least_share < _FADED * most_share:
            raise ColourChanged


def _chroma(colours: PointColours) -> tuple[float, float]:
    """The median distance from the colours' main axis, which leaves out a tint: in levels, and against the contrast."""
    centred = colours - colours.mean(1, keepdims=True)
    *across, along = np.linalg.eigh(centred @ centred.T)[1].T @ centred
    distance = float(np.median(np.hypot(*across)))
    return distance, distance / (float(along.std()) + 1)


@cache
def _grid() -> Points:
    """The centres of the grid's cells, from 0 to 1."""
    return ((np.indices(_GRID)[::-1].reshape(2, 1, -1).transpose(1, 2, 0) + 0.5) / _GRID[::-1]).astype(np.float32)


def _basis(places: Points) -> NDArray[np.float32]:
    """Each gain term at each of these places from 0 to 1, (terms, points)."""
    across, down = legvander(2 * places[0].T.clip(0, 1) - 1, 6).astype(np.float32)
    return np.array([across[:, x] * down[:, y] for x, y in _GAIN_TERMS])


def _fit(
    basis: NDArray[np.float32], seen: PointColours, wanted: PointColours, weights: NDArray[np.float32]
) -> Coefficients:
    """The difference is explained by the mean of both colours. By the seen one alone, noise would shrink each gain."""
    middle, change = (seen + wanted) / (2 * _PIVOT), wanted - seen
    design = np.hstack(
        [basis * middle[:, None], np.broadcast_to(basis[: len(_OFFSET_TERMS)], (3, len(_OFFSET_TERMS), len(weights)))]
    )
    weights = weights * (np.maximum(seen, wanted) < _CLIPPED)
    typical = np.median((change / (middle + 0.05))[:, : len(weights[0]) // 2], 1, keepdims=True)

    def solve(design: NDArray[np.float32], residual: PointColours) -> tuple[Coefficients, float]:
        for scale in _SCALES:
            weighted = design * (weights / (1 + np.square(residual).mean(0) / scale**2))[:, None]
            normal = weighted @ design.transpose(0, 2, 1) + _RESTRAINT * np.eye(design.shape[1], dtype=np.float32)
            terms = np.linalg.solve(normal, weighted @ change[..., None])[..., 0]
            residual = change - (terms[:, None] @ design)[:, 0]
        return terms.astype(np.float32), float((weights * np.log1p(np.square(residual).mean(0) / scale**2)).sum())

    # Shading and reflections change as the camera moves, and the many terms would follow them.
    (even, even_cost), (terms, cost) = (solve(each, change - typical * middle) for each in (design[:, :1], design))
    return terms if cost < _CLEARLY_BETTER * even_cost else np.pad(even, ((0, 0), (0, design.shape[1] - 1)))


def _gain_and_offset(terms: Coefficients, basis: NDArray[np.float32]) -> tuple[PointColours, PointColours]:
    half = (terms[:, : len(_GAIN_TERMS)] @ basis / (2 * _PIVOT)).clip(-0.8, 0.8)
    return (1 + half) / (1 - half), terms[:, len(_GAIN_TERMS) :] @ basis[: len(_OFFSET_TERMS)] / (1 - half)


def _relit(picture: Picture, terms: Coefficients) -> Picture:
    gain, offset = (each.T.reshape(*_GRID, 3) for each in _gain_and_offset(terms, _basis(_grid())))
    size = picture.shape[1::-1]
    scaled = cv2.multiply(picture, cv2.resize(gain, size), dtype=cv2.CV_32F)
    return cv2.add(scaled, cv2.resize(offset, size), dtype=cv2.CV_8U)
