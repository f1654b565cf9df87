import numpy as np

from labelprop_core.paint import Region
from labelprop_core.paint.outline import Outline

SIZE = (100, 100)
ROWS, COLUMNS = np.indices(SIZE) + 0.5


def test_a_side_is_dragged_out_to_a_point_and_a_hole_has_its_own_outline():
    mask = (abs(ROWS - 50) < 20) & (abs(COLUMNS - 50) < 20) & ~((abs(ROWS - 50) < 5) & (abs(COLUMNS - 50) < 5))
    outline = Outline.of(Region.of(mask), 1)
    assert outline.grip((38, 38), 3) is None
    gained, lost = outline.dragged(outline.grip((31, 50), 3), (10, 50), SIZE)
    assert not lost
    assert abs(gained.mask.sum() - 40 * 20 / 2) <= 20
    gained, lost = outline.dragged(outline.grip((55, 50), 2), (65, 50), SIZE)
    assert lost.whole(SIZE)[60, 50]
    assert not lost.whole(SIZE)[:53].any()


def test_pushing_a_curve_in_leaves_no_sliver_and_changes_nothing_far_away():
    disc = np.hypot(ROWS - 50, COLUMNS - 50) < 40
    outline = Outline.of(Region.of(disc), 2)
    grip = outline.grip((10, 50), 20)
    gained, lost = outline.dragged(grip, (35, grip.ring[0, 1]), SIZE)
    after = (disc | gained.whole(SIZE)) & ~lost.whole(SIZE)
    assert not after[:33, int(grip.ring[0, 1])].any()
    assert (after == disc)[50:].all()
