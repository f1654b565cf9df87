"""A frame's segments: each object, and what is left of each class."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from ...labels.arrays import VOID, Labels, Mask, Size, runs_of
from ...labels.objects import ObjectMap
from ..codes import RunLengths


@dataclass(frozen=True, eq=False)
class Segment:
    class_id: int
    number: int  # 0 for a crowd, and in a class without objects
    counts: RunLengths  # as COCO has them: down the columns, starting with pixels that are off
    size: Size  # of the frame

    @property
    def area(self) -> int:
        return int(self.counts[1::2].sum())

    @cached_property
    def _packed(self) -> Any:
        from pycocotools import mask as rle

        return rle.frPyObjects({"size": self.size, "counts": self.counts}, *self.size)

    @property
    def text(self) -> str:
        """The runs in COCO's compressed form."""
        return str(self._packed["counts"].decode())

    @cached_property
    def box(self) -> list[float]:
        """Left, top, width and height, in pixels."""
        from pycocotools import mask as rle

        return list(rle.toBbox(self._packed).tolist())

    @property
    def corner(self) -> tuple[int, int]:
        """The box's left and top."""
        return int(self.box[0]), int(self.box[1])

    @property
    def patch(self) -> Mask:
        """The pixels within the box."""
        (left, top, width, height), rows = map(int, self.box), self.size[0]
        edges = np.clip(np.cumsum(self.counts) - left * rows, 0, width * rows)
        columns = np.repeat(np.arange(len(edges)) % 2 == 1, np.diff(edges, prepend=0)).reshape(width, rows)
        return np.ascontiguousarray(columns[:, top : top + height].T)


def segments_of(labels: Labels, objects: ObjectMap | None = None) -> list[Segment]:
    """By class id, and then by number. Void is no segment."""
    columns = cv2.transpose(labels).ravel()
    if objects is None:
        keys, lengths = runs_of(columns)
        keys = keys.astype(np.uint32) << 16
    else:
        keys, lengths = runs_of(columns.astype(np.uint32) << 16 | cv2.transpose(objects).ravel())
    ends, order = np.cumsum(lengths), np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    segments = []
    for key, own in zip(distinct.tolist(), np.split(order, firsts[1:]), strict=True):
        if key >> 16 != VOID:
            edges = np.column_stack([ends[own] - lengths[own], ends[own]]).ravel()
            counts = np.trim_zeros(np.diff(edges, prepend=0, append=labels.size), "b")
            segments.append(Segment(key >> 16, key & 0xFFFF, counts, (labels.shape[0], labels.shape[1])))
    return segments
