from functools import reduce
from itertools import pairwise
from operator import or_

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import label
from skimage.measure import points_in_poly

from labelprop_core.labels.arrays import VOID
from labelprop_core.paint import Region, Superpixels, brush, connected_region, flood_fill, paintable, polygon

SIZE = (151, 203)
CENTRES = np.indices(SIZE).reshape(2, -1).T + 0.5
anywhere = st.tuples(st.floats(-60, 210), st.floats(-60, 260))
inside = st.tuples(st.floats(0, 150.9), st.floats(0, 202.9))


@given(st.lists(anywhere, min_size=2, max_size=5), st.floats(1, 40))
def test_a_brush_covers_exactly_the_pixels_near_its_path(points, radius):
    def distance(start, end):
        along = np.clip((CENTRES - start) @ (end - start) / max((end - start) @ (end - start), 1e-12), 0, 1)
        return np.linalg.norm(CENTRES - start - along[:, None] * (end - start), axis=1)

    nearest = np.min([distance(*pair) for pair in pairwise(np.array(points))], 0).reshape(SIZE)
    painted = brush(points, radius, SIZE).whole(SIZE)
    assert painted[nearest < radius - 0.01].all() and not painted[nearest > radius + 0.01].any()


@given(st.lists(inside, min_size=2, max_size=5), st.floats(0, 3))
def test_a_fast_stroke_has_no_gap_and_equals_its_preview(points, radius):
    painted = brush(points, radius, SIZE).whole(SIZE)
    assert label(painted, np.ones((3, 3)))[1] == 1
    assert all(painted[int(row), int(column)] for row, column in points)
    assert np.array_equal(reduce(or_, (brush(pair, radius, SIZE) for pair in pairwise(points))).whole(SIZE), painted)


@pytest.mark.parametrize("pixel", [(0, 0), (0, 202), (150, 0), (150, 202)])
@pytest.mark.parametrize("offset", [0.01, 0.5, 0.99])
def test_the_smallest_brush_paints_the_pixel_under_it(pixel, offset):
    assert np.argwhere(brush([np.add(pixel, offset)], 0.5, SIZE).whole(SIZE)).tolist() == [list(pixel)]


@pytest.mark.parametrize("seed", range(10))
def test_a_polygon_holds_the_pixel_centres_inside_it(seed):
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False) + random.random()
    corners = (75, 100) + random.uniform(10, 150, (9, 1)) * np.c_[np.sin(angles), np.cos(angles)]
    assert np.array_equal(polygon(corners, SIZE).whole(SIZE).ravel(), points_in_poly(CENTRES, corners))


def test_a_lasso_that_goes_round_twice_leaves_no_hole():
    square = [(10, 10), (10, 30), (30, 30), (30, 10)]
    assert np.array_equal(polygon(square * 2, SIZE).whole(SIZE), Region(10, 10, np.ones((20, 20), bool)).whole(SIZE))


def test_shapes_and_clicks_outside_the_picture_are_empty():
    labels = np.zeros(SIZE, np.uint16)
    regions = [
        brush([(-50, -50), (-40, 900)], 5, SIZE),
        brush([], 5, SIZE),
        polygon([(200, 0), (300, 0), (300, 50)], SIZE),
        polygon([(1, 1), (9, 9)], SIZE),
        connected_region(labels, (-0.5, 3)),
        flood_fill(np.zeros((*SIZE, 3), np.uint8), (3, 203), 10),
    ]
    assert not any(regions) and not any(paintable(region, labels, {1}).whole(SIZE).any() for region in regions)


def test_a_connected_region_keeps_its_hole_and_does_not_leak_diagonally():
    labels = np.full((9, 9), 300, np.uint16)
    labels[1:6, 1:6], labels[3, 3] = VOID, 300
    ring = labels == VOID
    labels[6, 6] = VOID
    assert np.array_equal(connected_region(labels, (1.9, 1.9)).whole((9, 9)), ring)


def test_flood_fill_stops_at_other_colours_and_other_labels():
    picture, labels = np.full((4, 10, 3), 250, np.uint8), np.zeros((4, 10), np.uint16)
    picture[:, 3, 1], picture[:, 6, 2], labels[2] = 240, 200, 1
    assert flood_fill(picture, (0, 0), 9).mask.shape == (4, 3)
    assert flood_fill(picture, (0, 0), 10).mask.shape == (4, 6)
    assert flood_fill(picture, (0, 0), 10, labels).mask.shape == (2, 6)


def test_locks_and_only_void():
    labels, row = np.array([[1, 2, VOID, 300]], np.uint16), Region(0, 0, np.ones((1, 4), bool))
    assert paintable(row, labels, {2, 300}).mask.tolist() == [[True, False, True, False]]
    assert paintable(row, labels, only_void=True).mask.tolist() == [[False, False, True, False]]


@pytest.mark.parametrize("size", [SIZE, (901, 1301)])
def test_a_superpixel_stroke_snaps_to_an_edge(size):
    disc = brush([(70, 100)], 40, size).whole(size)
    picture = np.where(disc[..., None], [200, 40, 40], [60, 90, 60]) + np.random.default_rng(0).integers(
        0, 9, (*size, 3)
    )
    chosen = Superpixels(picture.astype(np.uint8)).under(brush([(70, 100)], 35, size)).whole(size)
    assert (chosen & disc).sum() / (chosen | disc).sum() > 0.95


def test_superpixels_of_a_tiny_picture():
    pieces = Superpixels(np.zeros((1, 2, 3), np.uint8))
    assert pieces.under(brush([(0, 0)], 0, (1, 2))).mask.shape == (1, 2) and not pieces.under(Region.empty())
