"""Sums and products of top-k maps. Their entries hold class ids here, since drafts may name any class."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...features.topk import KEPT, WHOLE, TopK, empty_topk, pack_entry, ranked, result_from_topk
from ...labels.arrays import VOID, Array, Size
from ...labels.result import FrameResult
from ...runtime.jit import helper, kernel

_EVERY_ID = np.arange(VOID + 1, dtype=np.uint16)


def as_topk(result: FrameResult, size: Size) -> TopK:
    topk = empty_topk(size)
    for rank, planes in enumerate(zip(result.ids[:KEPT], result.levels, strict=False)):
        ids, levels = (cv2.resize(plane, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT) for plane in planes)
        topk[..., rank] = levels * np.uint32(257 << 16) | ids
    return topk


def as_result(index: int, topk: TopK) -> FrameResult:
    return result_from_topk(index, topk, _EVERY_ID)


def averaged(maps: NDArray[np.uint32], weights: NDArray[np.float32]) -> TopK:
    """The mean of top-k maps, (maps, height, width, KEPT), with weights of (maps, height, width)."""
    out = empty_topk(maps.shape[1:3])
    _average(maps, weights, np.zeros(VOID + 1, np.float32), out)
    return out


@kernel
def _average(maps: Array, weights: Array, sums: Array, out: TopK) -> None:
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            total = np.float32(1e-9)
            for place in range(len(maps)):
                total += weights[place, y, x]
                for rank in range(KEPT):
                    entry = maps[place, y, x, rank]
                    sums[np.uint16(entry)] += weights[place, y, x] * np.float32(entry >> 16)
            first = second = third = np.uint32(0)
            for place in range(len(maps)):
                for rank in range(KEPT):
                    name = np.uint16(maps[place, y, x, rank])
                    if sums[name] > 0:
                        entry = pack_entry(name, min(sums[name] / (total * WHOLE), np.float32(1)))
                        first, second, third = ranked(first, second, third, entry)
                        sums[name] = 0
            out[y, x, 0], out[y, x, 1], out[y, x, 2] = first, second, third


def reweighed(prior: TopK, evidence: TopK, gain: float, unlisted: float = 0, void_counts: bool = True) -> TopK:
    """`prior`, with each class's odds raised by `gain` times its probability in `evidence`, which has the same size.

    A class that the prior does not list gets the share `unlisted` of what the prior leaves over.
    """
    out = np.empty_like(prior)
    flat = (each.reshape(-1, KEPT) for each in (prior, evidence, out))
    _reweigh(next(flat), next(flat), np.float32(gain), np.float32(unlisted), void_counts, next(flat))
    return out


@helper
def _share(entries: Array, name: np.uint16) -> np.float32:
    share = np.float32(0)
    for rank in range(KEPT):
        share += np.float32(entries[rank] >> 16) * (np.uint16(entries[rank]) == name)
    return share / np.float32(WHOLE)


@kernel
def _reweigh(prior: TopK, evidence: TopK, gain: np.float32, unlisted: np.float32, void_counts: bool, out: TopK) -> None:
    names, scores = np.empty(2 * KEPT, np.uint16), np.empty(2 * KEPT, np.float32)
    for pixel in range(len(prior)):
        own, other, rest, count = prior[pixel], evidence[pixel], np.float32(1), 0
        for rank in range(KEPT):
            if own[rank] > WHOLE:
                names[count], scores[count] = np.uint16(own[rank]), np.float32(own[rank] >> 16) / np.float32(WHOLE)
                rest -= scores[count]
                count += 1
        rest = max(rest, np.float32(0))
        for rank in range(KEPT):
            name = np.uint16(other[rank])
            if other[rank] > WHOLE and _share(own, name) == 0:
                names[count], scores[count] = name, unlisted * rest
                rest -= scores[count]
                count += 1
        total = rest + np.float32(1e-9)
        for place in range(count):
            if void_counts or names[place] != VOID:
                scores[place] *= 1 + gain * _share(other, names[place])
            total += scores[place]
        first = second = third = np.uint32(0)
        for place in range(count):
            first, second, third = ranked(first, second, third, pack_entry(names[place], scores[place] / total))
        out[pixel, 0], out[pixel, 1], out[pixel, 2] = first, second, third
