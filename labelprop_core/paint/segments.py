"""A picture divided into pieces that are painted whole."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ..labels.arrays import Labels, Picture, ids_in
from .region import Region

_WORKING_PIXELS = 1280 * 720


class Segments:
    """Built from each pixel's piece number. Slow enough for a worker; afterwards `under` costs only the pieces' box."""

    def __init__(self, ids: NDArray[np.int32]) -> None:
        from scipy.ndimage import find_objects

        self.ids = ids
        boxes = (box or (slice(0, 0), slice(0, 0)) for box in find_objects(ids + 1))
        self._boxes = np.array([(rows.start, columns.start, rows.stop, columns.stop) for rows, columns in boxes])

    def under(self, region: Region) -> Region:
        """Every piece that the region touches."""
        if not region:
            return Region.empty()
        chosen = np.zeros(len(self._boxes), bool)
        chosen[self.ids[region.box][region.mask]] = True
        (top, left), (bottom, right) = self._boxes[chosen, :2].min(0), self._boxes[chosen, 2:].max(0)
        return Region(int(top), int(left), chosen[self.ids[top:bottom, left:right]])

    def commonest(self, labels: Labels) -> NDArray[np.uint16]:
        """The class that covers most of each piece, which may be void, (pieces,). `labels` has the picture's size."""
        classes = ids_in(labels)
        pairs = self.ids.astype(np.int64) * len(classes) + np.searchsorted(classes, labels)
        counts = np.bincount(pairs.ravel(), minlength=len(self._boxes) * len(classes))
        return classes[counts.reshape(-1, len(classes)).argmax(1)].astype(np.uint16)


class Superpixels(Segments):
    """SLIC superpixels about `spacing` pixels across."""

    def __init__(self, picture: Picture, spacing: float = 24) -> None:
        from skimage.segmentation import slic

        height, width = picture.shape[:2]
        scale = min(1, (_WORKING_PIXELS / (height * width)) ** 0.5)
        small = cv2.resize(
            picture, (max(1, round(width * scale)), max(1, round(height * scale))), interpolation=cv2.INTER_AREA
        )
        pieces = max(1, round(height * width / spacing**2))
        ids = slic(small.astype(np.float32), pieces, compactness=12, max_num_iter=6, start_label=0).astype(np.int32)
        super().__init__(cv2.resize(ids, (width, height), interpolation=cv2.INTER_NEAREST_EXACT))
