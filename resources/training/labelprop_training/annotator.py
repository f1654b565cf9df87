"""A simulated annotator, who draws rough strokes where the true masks say to."""

import cv2
import numpy as np
from skimage.measure import label
from skimage.morphology import skeletonize

from labelprop_core.labels.arrays import UNTOUCHED, VOID
from labelprop_core.paint.binary_cut import joined_to
from labelprop_core.paint.view import Box


def largest_regions(labels, among, count):
    """Masks of the largest regions of one class within `among`, ignoring seams under three pixels wide."""
    thick = cv2.morphologyEx(among.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)), borderValue=0)
    parts = label(np.where(thick, labels.astype(np.int32) + 1, 0))
    return [parts == part for part in np.argsort(-np.bincount(parts.ravel())[1:])[:count] + 1]


def wrong_regions(labels, truth, count):
    return largest_regions(truth, (labels != truth) & (truth != VOID), count)


def thing_around(region, truth, random):
    """The true object that a wrong region is part of, as far as it lies nearby."""
    box, nearby = Box.around(region), np.zeros_like(region)
    nearby[box.grown(random.uniform(8, 30), region.shape).slices] = True
    return joined_to(nearby & (truth == truth[region][0]), region)


def _depth(region):
    return cv2.distanceTransform(region.view(np.uint8), cv2.DIST_L2, 5)


def careful_stroke(region, random=None):
    """A thin line along every branch of the region."""
    line, box = _depth(region) >= 2, Box.around(region).slices
    line[box] &= skeletonize(region[box])
    return line


def rough_stroke(region, random, reach=None):
    """A few straight pulls of a small brush, through part of the region."""
    depth = _depth(np.pad(region, 1))[1:-1, 1:-1]
    inner = np.argwhere(depth >= max(0.35 * depth.max(), 1))[:, ::-1]
    along = (inner - inner.mean(0)) @ np.linalg.eigh(np.cov(inner.T, bias=True))[1][:, 1]
    reach = reach or random.uniform(0.15, 1)
    shares = random.uniform(0, 1 - reach) + np.linspace(0, reach, 4)
    points = inner[np.argsort(along)[(shares * (len(inner) - 1)).astype(int)]].astype(np.int32)
    line = cv2.polylines(np.zeros(region.shape, np.uint8), [points], False, 1, int(random.integers(1, 4)))
    return line.view(bool) & (depth >= min(2, depth.max()))


def traced_things(truth, random, count):
    """Strokes down some thin things, such as poles, with a brush about as wide as they are."""
    parts, widest = label(truth.astype(np.int32) + 1), np.hypot(*truth.shape) / 100
    borders = cv2.morphologyEx(truth, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    areas = np.bincount(parts.ravel())
    rims = np.bincount(parts[borders & (truth != VOID)], minlength=len(areas))
    thin = np.flatnonzero((areas > 8 * widest) & (2 * areas < widest * rims))
    things = [parts == part for part in random.permutation(thin)[:count]]
    brushes = [np.ones((side, side)) for side in random.integers(2, widest + 2, len(things))]
    lines = [cv2.dilate(skeletonize(thing).view(np.uint8), brush) for thing, brush in zip(things, brushes, strict=True)]
    return [thing & (line > 0) for thing, line in zip(things, lines, strict=True)]


def paint(truth, strokes):
    """The true classes under these stroke masks."""
    return np.where(np.any(strokes, axis=0), truth, np.uint16(UNTOUCHED))


def scribbles(truth, random, per_class=3):
    """A rough stroke in each of every class's largest regions."""
    return paint(
        truth,
        [
            rough_stroke(region, random, reach=0.9)
            for class_id in np.unique(truth[truth != VOID])
            for region in largest_regions(truth, truth == class_id, per_class)
        ],
    )
