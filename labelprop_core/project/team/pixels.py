"""Merging one frame's paint, pixel by pixel."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from ...labels.arrays import UNTOUCHED, VOID, Mask
from ..paint_layers import PaintLayers
from .divergence import Side
from .journal import WAS_BLANK, Touches

LayerMask: TypeAlias = NDArray[np.bool_]  # for the strokes and for the accepted labels, (2, height, width)
_BLANK = np.array([UNTOUCHED, VOID], np.uint16)[:, None, None]


class Comparison(NamedTuple):
    theirs: LayerMask  # where their value stands
    disputed: LayerMask


def _stacked(layers: PaintLayers) -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
    """Labels and numbers, each (2, height, width). The layers come from `Translation.layers`, so all are there."""
    assert layers.accepted is not None
    assert layers.accepted_numbers is not None
    return np.stack([layers.strokes, layers.accepted]), np.stack([layers.numbers, layers.accepted_numbers])


def differences(one: PaintLayers, other: PaintLayers) -> LayerMask:
    (labels, numbers), (other_labels, other_numbers) = _stacked(one), _stacked(other)
    return cast(LayerMask, (labels != other_labels) | (numbers != other_numbers))


def compare(
    layers: Mapping[Side, PaintLayers], touches: Mapping[Side, Touches], restored: Mapping[Side, Collection[int]]
) -> Comparison:
    """A pixel goes to the side that changed it. `restored` has the classes that each side had removed."""
    stacked = {side: _stacked(each) for side, each in layers.items()}
    labels, numbers = ({side: pair[part] for side, pair in stacked.items()} for part in (0, 1))
    blank = {side: labels[side] == _BLANK for side in Side}
    was_blank = {side: touches[side] == WAS_BLANK for side in Side}
    changed = {side: touches[side] > 0 for side in Side}
    same_class, wins = labels[Side.OURS] == labels[Side.THEIRS], {}
    restored_here = {side: np.isin(labels[side], list(restored[side.other])) for side in Side}
    for side in Side:
        other = side.other
        alone = changed[side] & ~changed[other] & ~restored_here[other]
        # New paint loses nothing to an erasure that was not aimed at it.
        beside_erasure = changed[side] & blank[other] & (was_blank[side] | was_blank[other])
        # Sides that changed nothing differ if one had removed the class, or they were merged with other choices.
        unexplained = ~changed[other] & (restored_here[side] | (~changed[side] & blank[other]))
        says_more = same_class & (numbers[other] == 0) & (changed[side] | ~changed[other])
        wins[side] = alone | beside_erasure | unexplained | says_more
    differs = ~same_class | (numbers[Side.OURS] != numbers[Side.THEIRS])
    return Comparison(differs & wins[Side.THEIRS] & ~wins[Side.OURS], differs & (wins[Side.THEIRS] == wins[Side.OURS]))


def combined(ours: PaintLayers, theirs: PaintLayers, taken: LayerMask) -> PaintLayers:
    """Our layers, with theirs where `taken`."""
    below = "accepted", "accepted_numbers"
    parts = {name: np.where(taken[int(name in below)], getattr(theirs, name), own) for name, own in vars(ours).items()}
    return PaintLayers(**parts)


def shown(disputed: LayerMask, merged: PaintLayers, is_keyframe: bool) -> Mask:
    """The disputed pixels that anyone would see: accepted labels show only on a keyframe, where there is no stroke."""
    return cast(Mask, disputed[0] | (disputed[1] & (merged.strokes == UNTOUCHED) & is_keyframe))


def is_blank(layers: PaintLayers) -> bool:
    return not (np.any(layers.strokes != UNTOUCHED) or np.any(layers.accepted != VOID))


def without_blank_layers(layers: PaintLayers) -> PaintLayers:
    """As a project stores them."""
    has_accepted, has_scribbles = np.any(layers.accepted != VOID), np.any(layers.scribbles != UNTOUCHED)
    accepted = (layers.accepted, layers.accepted_numbers) if has_accepted else (None, None)
    scribbles = layers.scribbles if has_scribbles else None
    return PaintLayers(layers.strokes, layers.numbers, *accepted, scribbles, layers.selections)
