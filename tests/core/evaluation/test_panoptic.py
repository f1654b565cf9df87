import numpy as np
import pytest

from labelprop_core import VOID
from labelprop_core.evaluation import PanopticTally

CAR, SKY = 0, 1


def scores_of(truth, guess, **options):
    """Frames are words of pixels: a digit is that car, s is sky and v is void."""
    tally = PanopticTally([CAR], **options)
    for pair in zip(truth.split(), guess.split(), strict=True):
        planes = [
            [
                [
                    {"s": SKY, "v": VOID}.get(pixel, CAR) if is_labels else int(pixel.isdigit() and pixel)
                    for pixel in frame
                ]
            ]
            for frame in pair
            for is_labels in (True, False)
        ]
        tally.add(*np.array(planes, np.uint16))
    return tally.scores()


# The figures that DeepLab2, the reference implementation, gives for these tracks.
@pytest.mark.parametrize(
    ("truth", "guess", "stq", "aq"),
    [
        ("1 1 1 1 1", "1 1 1 1 1", 100, 100),
        ("1 1 1 1 1", "1 1 2 2 2", 72.111026, 52),
        ("1 1 1 1 1", "1 2 2 2 2", 82.462113, 68),
        ("1 1 1 1 1", "1 2 3 4 5", 44.721360, 20),
        ("1 1 1 1 1", "1 2 1 2 2", 72.111026, 52),
        ("1 1 1 1 1", "s 1 1 1 1", 50.596443, 64),
        ("0 1 1 1 1 1", "1 1 1 1 1 1", 100, 100),
        ("0 1 1 1 1 1", "2 2 2 2 1 1", 72.111026, 52),
        ("0 1 1 1 1 1", "2 2 s 1 1 1", 40.824829, 40),
        ("s 1 1 1 1", "1 1 1 1 1", 56.568542, 80),
        ("s 1 1 1 1", "2 2 2 1 1", 42.426407, 45),
        ("s 1 1 1 1", "2 2 s 1 1", 30, 30),
    ],
)
def test_stq_has_the_reference_values(truth, guess, stq, aq):
    scores = scores_of(truth, guess)
    assert (scores.stq, scores.aq) == pytest.approx((stq, aq))


def test_pq():
    # Car 1 matches with an IoU of 3/4 and car 2 is missed. Car 8 is false, and car 9 lies on a crowd.
    scores = scores_of("1111220000ssssvv", "777sss9999sss877")
    assert scores.pq_by_class == pytest.approx({CAR: 100 * 0.75 / 2, SKY: 0})
    assert (scores.pq, scores.pq_things, scores.pq_stuff) == pytest.approx((18.75, 37.5, 0))


def test_spill_onto_void_counts_only_if_void_is_scored():
    assert scores_of("111vvvvv", "1111vvvv").pq == 100
    assert scores_of("111vvvvv", "1111vvvv", score_void=True).pq_by_class == pytest.approx({CAR: 75, VOID: 80})


def test_crowds_alone_give_no_figures():
    scores = scores_of("000", "112")
    assert (scores.pq, scores.stq) == (None, None)
