import numpy as np

from labelprop_core.features.topk import classes_of, probabilities_of
from labelprop_core.paint.nearest_classes import Seeds, along_paths, by_colour


def seeds_at(*painted):
    rows, columns, classes = np.array(painted).T.copy()
    return Seeds(rows, columns, classes.astype(np.uint16), np.zeros(len(rows), np.float32))


def distances(topk):
    return np.expm1(10 * (1 - probabilities_of(topk) ** 0.25))


def test_on_a_plain_picture_the_three_nearest_distinct_classes_come_in_order():
    random = np.random.default_rng(0)
    seeds = seeds_at(*zip(random.integers(30, size=20), random.integers(40, size=20), np.arange(20) % 6, strict=True))
    down, across = np.abs(np.indices((30, 40))[..., None] - np.array([seeds.rows, seeds.columns])[:, None, None])
    to_seeds = np.maximum(down, across) + np.minimum(down, across) / 2
    by_class = [to_seeds[..., seeds.classes == class_id].min(2) for class_id in range(6)]
    topk = along_paths(np.zeros((30, 40, 3), np.uint8), seeds, 1, 0, 1)
    np.testing.assert_allclose(distances(topk), np.sort(np.dstack(by_class))[..., :3], atol=0.05)
    np.testing.assert_allclose(distances(topk), np.take_along_axis(np.dstack(by_class), classes_of(topk), 2), atol=0.05)


def test_paths_stop_at_an_edge_and_colour_reaches_across_it():
    colours = np.zeros((20, 60, 3), np.uint8)
    colours[:, 10:50] = 200
    seeds = seeds_at((10, 2, 1), (10, 45, 2))
    assert classes_of(along_paths(colours, seeds, 0.1, 0, 1))[10, [8, 12, 55], 0].tolist() == [1, 2, 2]
    assert classes_of(by_colour(colours, seeds, 3))[10, [8, 12, 55], 0].tolist() == [1, 2, 1]
