"""A simulated annotator, who draws rough strokes where the true masks say to."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order
from scipy.spatial import KDTree
from skimage.measure import label
from skimage.morphology import skeletonize

from labelprop_core.labels.arrays import UNTOUCHED, VOID, Labels, Mask, Plane, Strokes
from labelprop_core.paint.binary_cut import joined_to
from labelprop_core.paint.view import Box


def _thick(mask: Mask) -> Mask:
    """Without seams under three pixels wide."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)), borderValue=0).view(bool)


def _importance(truth: Labels) -> Plane:
    """A missed pedestrian matters more than as many pixels of road."""
    return (np.maximum(np.bincount(truth.ravel()), 50) ** -0.5).astype(np.float32)[truth]


def largest_regions(labels: Labels, among: Mask, count: int, weights: Plane | None = None) -> list[Mask]:
    """The largest thick regions of one class within `among`."""
    parts = label(np.where(_thick(among), labels.astype(np.int32) + 1, 0))
    sizes = np.bincount(parts.ravel(), None if weights is None else weights.ravel())
    return [parts == part for part in np.argsort(-sizes[1:])[:count] + 1]


def wrong_regions(labels: Labels, truth: Labels, count: int) -> list[Mask]:
    return largest_regions(truth, (labels != truth) & (truth != VOID), count)


def harm(labels: Labels, truth: Labels) -> float:
    """How much a frame's thick errors matter."""
    return float(_importance(truth)[_thick((labels != truth) & (truth != VOID))].sum())


def corrections(labels: Labels, truth: Labels, count: int, random: Generator) -> tuple[Mask, Mask]:
    """Brush strokes on the errors that matter most, and now and then an exact selection in place of one."""
    brushed, selected = np.zeros((2, *truth.shape), bool)
    style = random.choice([0, 0, 0, 1, 2])
    for region in largest_regions(truth, (labels != truth) & (truth != VOID), count, _importance(truth)):
        if random.random() < 0.04:
            selected |= thing_around(region, truth, random)
        else:
            aim = thing_around(region, truth, random) if random.random() < 0.1 else region
            brushed |= (long_stroke, rough_stroke, careful_stroke)[style](aim, random)
    return brushed, selected


def some_things(truth: Labels, random: Generator) -> Mask:
    """Some of a frame's small or thin things."""
    parts = label(truth.astype(np.int32) + 1)
    areas = np.bincount(parts.ravel())
    return ((areas < truth.size / 150) & (random.random(len(areas)) < 0.5))[parts]


def thing_around(region: Mask, truth: Labels, random: Generator) -> Mask:
    """The true object that a wrong region is part of, as far as it lies nearby."""
    box, nearby = Box.around(region), np.zeros_like(region)
    nearby[box.grown(random.uniform(8, 30), region.shape).slices] = True
    return joined_to(nearby & (truth == truth[region][0]), region)


def _depth(region: Mask) -> Plane:
    return cv2.distanceTransform(np.pad(region, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]


def careful_stroke(region: Mask, random: Generator | None = None) -> Mask:
    """A thin line along every branch of the region."""
    line, box = _depth(region) >= 2, Box.around(region).slices
    line[box] &= skeletonize(region[box])
    return line


def long_stroke(region: Mask, random: Generator) -> Mask:
    """One line down the region's middle, from end to end."""
    box, stroke = Box.around(region).slices, np.zeros_like(region)
    depth, spine = _depth(region[box]), skeletonize(region[box])
    pixels = np.argwhere(spine | (depth == depth.max()))
    graph = csr_array(KDTree(pixels).sparse_distance_matrix(KDTree(pixels), 1.5))
    start = breadth_first_order(graph, depth[*pixels.T].argmax())[0][-1]
    order, came_from = breadth_first_order(graph, start)
    line, place = np.zeros(depth.shape, np.uint8), order[-1]
    while place >= 0:
        line[*pixels[place]], place = 1, came_from[place]
    brush = np.ones((random.integers(2, 4),) * 2, np.uint8)
    stroke[box] = cv2.dilate(line, brush).view(bool) & (depth >= min(2, depth.max())) & (depth > 0.2 * depth.max())
    return stroke


def rough_stroke(region: Mask, random: Generator, reach: float | None = None) -> Mask:
    """A few straight pulls of a small brush, through part of the region."""
    depth = _depth(region)
    inner = np.argwhere(depth >= max(0.35 * depth.max(), 1))[:, ::-1]
    along = (inner - inner.mean(0)) @ np.linalg.eigh(np.cov(inner.T, bias=True))[1][:, 1]
    reach = reach or random.uniform(0.15, 1)
    shares = random.uniform(0, 1 - reach) + np.linspace(0, reach, 4)
    points = inner[np.argsort(along)[(shares * (len(inner) - 1)).astype(int)]].astype(np.int32)
    line = cv2.polylines(np.zeros(region.shape, np.uint8), [points], False, 1, int(random.integers(1, 4)))
    return line.view(bool) & (depth >= min(2, depth.max()))


def traced_things(truth: Labels, random: Generator, count: int) -> list[Mask]:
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


def paint(truth: Labels, strokes: list[Mask]) -> Strokes:
    """The true classes under these stroke masks."""
    return np.where(np.any(strokes, axis=0), truth, np.uint16(UNTOUCHED))


def scribbles(truth: Labels, random: Generator, per_class: int = 3) -> Strokes:
    """A rough stroke in each of every class's largest regions."""
    return paint(
        truth,
        [
            rough_stroke(region, random, reach=0.9)
            for class_id in np.unique(truth[truth != VOID])
            for region in largest_regions(truth, truth == class_id, per_class)
        ],
    )
