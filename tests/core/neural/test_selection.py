import numpy as np
import pytest

from labelprop_core import neural
from labelprop_core.neural import Click
from labelprop_core.neural.covering import cover
from labelprop_core.paint import brush, polygon
from labelprop_core.runtime.control import Control

SIZE = (240, 427)
DISC = brush([(70, 330)], 45, SIZE).whole(SIZE)
SLAB = polygon([(130, 40), (130, 200), (210, 200), (210, 40)], SIZE).whole(SIZE)


def iou(region, truth):
    mask = region.whole(SIZE)
    return (mask & truth).sum() / (mask | truth).sum()


@pytest.fixture(scope="module")
def seen():
    """The real model, and its one embedding."""
    if not neural.is_installed():
        pytest.skip("needs the neural extra")
    picture = np.random.default_rng(0).integers(100, 120, (*SIZE, 3), np.uint8)
    picture[DISC], picture[SLAB] = (220, 40, 30), (30, 60, 200)
    selector = neural.Selector()
    return selector, selector.embed(picture, "shapes")


def test_a_click_or_a_box_selects_an_object(seen):
    selector, embedding = seen
    assert iou(selector.select(embedding, [Click(70, 330)]), DISC) > 0.95
    assert iou(selector.select(embedding, box=(215, 205, 125, 35)), SLAB) > 0.95


def test_further_clicks_add_and_remove(seen):
    selector, embedding = seen
    both = [Click(70, 330), Click(170, 120)]
    assert selector.select(embedding, both).whole(SIZE)[SLAB].mean() > 0.9
    assert iou(selector.select(embedding, [both[0], Click(170, 120, False)]), DISC) > 0.95
    assert not selector.select(embedding, [Click(70, 330, False)])


def test_an_answer_does_not_depend_on_what_was_asked_before(seen):
    selector, embedding = seen
    clicks = [Click(170, 60), Click(20, 20, False)]
    selector.select(embedding, clicks[:1])
    step_by_step = selector.select(embedding, clicks).whole(SIZE)
    embedding.answers.clear()
    assert np.array_equal(selector.select(embedding, clicks).whole(SIZE), step_by_step)


def test_an_embedding_is_cached(seen):
    selector, embedding = seen
    assert selector.embed(None, "shapes") is embedding


def test_the_models_segments_are_one_click_regions(seen):
    selector, embedding = seen
    segments = selector.segments(embedding)
    for point, truth in (((70, 330), DISC), ((170, 120), SLAB), ((10, 10), ~DISC & ~SLAB)):
        assert iou(segments.under(brush([point], 0, SIZE)), truth) > 0.9


@pytest.mark.parametrize("size", [(1, 1), SIZE])
def test_a_picture_in_which_the_model_sees_nothing_is_one_segment(size):
    segments = cover(lambda point: (np.full((3, 8, 8), -9, np.float32), np.zeros(3)), size, Control())
    assert segments.under(brush([(0, 0)], 0, size)).whole(size).all()
