from hypothesis import given
from hypothesis import strategies as st

from labelprop_core.labels.spans import Span, plan_spans

frame_sets = st.sets(st.integers(0, 19))


def test_spans_before_between_and_after_keyframes():
    assert plan_spans(range(10), [2, 3, 7]) == [
        Span(range(2), None, 2),
        Span(range(4, 7), 3, 7),
        Span(range(8, 10), 7, None),
    ]


@given(frame_sets, frame_sets)
def test_spans_cover_every_other_frame_once_and_never_cross_a_cut(keyframes, cuts):
    spans = plan_spans(range(20), keyframes, cuts)
    assert [index for span in spans for index in span.frames] == sorted(set(range(20)) - keyframes)
    for span in spans:
        reach = sorted([*span.frames, *span.anchors])
        assert set(span.anchors) <= keyframes
        assert not cuts & set(reach[1:])
