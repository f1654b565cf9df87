"""Masks as drafts, with whatever their files say about how sure they are."""

from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import UNTOUCHED, VOID, BytePlane, Labels
from ..labels.result import CERTAIN, FrameResult
from ..media import Source
from ..media.pictures import open_image
from ..runtime.errors import LabelPropError
from .array_files import open_arrays
from .codes import check_mask_size
from .importing import Masks
from .interpretation import merged_classes
from .labelling import FrameState
from .own_export import ExportedFrame, find_own_export
from .probability_arrays import RankedClasses, read_ranked


class MaskDrafts:
    """`export` is the export of ours that the masks are, if any, and `frames` has what it says of each."""

    def __init__(self, masks: Masks, source: Source) -> None:
        self._masks, self._bundle, self._source = masks, masks.bundle, source
        first = next(iter(masks.annotations.values()), None)
        self.export = export = find_own_export(masks.bundle, first.file) if first else None
        self.frames: dict[int, ExportedFrame] = {}
        self.classes = masks.classes
        # The id among `classes` of each id that the export's probabilities and strokes hold.
        self.exported_ids: NDArray[np.uint16] = np.full(VOID + 1, VOID, np.uint16)
        self.exported_ids[UNTOUCHED] = UNTOUCHED
        if export:
            self.frames = {
                index: frame
                for index, each in masks.annotations.items()
                if (frame := export.frame_of(each, source.name(index)))
            }
        if export and self.frames:
            self.classes, ids = merged_classes(export.classes, masks.classes, str(masks.bundle.path))
            self.exported_ids[list(ids)] = list(ids.values())

    def state(self, index: int) -> FrameState | None:
        """None if no manifest says."""
        return self.frames[index].state if index in self.frames else None

    def _beside(self, index: int, folder: str, suffix: str) -> PurePosixPath | None:
        """The frame's file in a folder of the export, or in one beside the masks' own."""
        mask = self._masks.annotations[index].file
        if self.export and index in self.frames:
            file = self.export.folder / folder / f"{self.frames[index].name}{suffix}"
        else:
            file = mask.parent.parent / folder / f"{mask.stem}{suffix}"
        return file if file != mask and self._bundle.has(file) else None

    def knows_confidence(self, index: int) -> bool:
        """Whether the export has each pixel's."""
        return bool(self._beside(index, "probabilities", ".npz") or self._beside(index, "confidence", ".png"))

    def read(self, index: int) -> FrameResult:
        labels, objects = self._masks[index], self._masks.objects.get(index)
        confidence = self._confidence(index)
        ids, levels = self._ranked(index, labels) or RankedClasses(labels[None], self._levels(index, confidence)[None])
        if objects is None:
            return FrameResult(index, ids, levels)
        identity = np.full(labels.shape, CERTAIN, np.uint8)
        if confidence is not None:  # it covers both class and object
            identity = np.minimum(confidence * np.float32(CERTAIN) / np.maximum(levels[0], 1) + 0.5, CERTAIN)
        return FrameResult(index, ids, levels, objects * (ids[0] == labels), identity.astype(np.uint8))

    def _ranked(self, index: int, labels: Labels) -> RankedClasses | None:
        if load_scores := self._masks.annotations[index].load_scores:
            return _against_ground(labels, load_scores(self._source.size).astype(np.uint8), self._masks.ground)
        if index not in self.frames or not (file := self._beside(index, "probabilities", ".npz")):
            return None
        with open_arrays(self._bundle, file) as arrays:
            ids, levels = read_ranked(arrays, self._bundle.describe(file))
        check_mask_size(ids.shape[1:], self._source.size, self._bundle.describe(file))
        ids = self.exported_ids[np.where(ids == UNTOUCHED, np.uint16(VOID), ids)]
        other = ids[0] != labels  # the mask was edited, or its format left the class out
        ids[0], levels[0][other], levels[1:, other] = labels, CERTAIN, 0
        return RankedClasses(ids, levels)

    def _levels(self, index: int, confidence: BytePlane | None) -> BytePlane:
        if confidence is not None:
            return confidence
        error = self.frames[index].expected_error if index in self.frames else None
        return np.full(self._source.size, round(CERTAIN * (1 - (error or 0))), np.uint8)

    def _confidence(self, index: int) -> BytePlane | None:
        if not (file := self._beside(index, "confidence", ".png")):
            return None
        what = self._bundle.describe(file)
        with self._bundle.open(file) as opened, open_image(opened, what) as image:
            check_mask_size((image.height, image.width), self._source.size, what)
            if image.mode.startswith("I;16"):
                return (np.asarray(image) >> 8).astype(np.uint8)
            if image.mode not in ("L", "LA", "RGB", "RGBA"):
                raise LabelPropError(f"{what} is no map of confidence. Save it as grey, with white for certain.")
            return np.asarray(image.convert("L"))


def _against_ground(labels: Labels, scores: BytePlane, ground: int) -> RankedClasses:
    """A detection's score is the chance of its class, and the rest goes to the ground. `scores` is 0 outside them."""
    levels = np.where(scores > 0, scores, np.uint8(CERTAIN))
    likely, grounds = levels > CERTAIN // 2, np.full_like(labels, ground)
    return RankedClasses(
        np.stack([np.where(likely, labels, grounds), np.where(likely, grounds, labels)]),
        np.stack([np.maximum(levels, CERTAIN - levels), np.minimum(levels, CERTAIN - levels)]),
    )
