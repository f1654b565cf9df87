from hypothesis import given
from hypothesis import strategies as st

from labelprop_core.labels.sections import PaintIndex

FRAMES = st.sets(st.integers(0, 599), max_size=80)


@given(FRAMES, FRAMES, st.sets(st.integers(1, 599), max_size=3))
def test_sections_cover_every_other_frame_once_and_read_a_bounded_amount_of_paint(keyframes, stroked, cuts):
    index = PaintIndex(600, keyframes, {frame: {frame % 7: 10} for frame in keyframes | stroked}, cuts)
    sections = list(index.sections(range(600)))
    assert [frame for section in sections for frame in section.frames] == sorted(set(range(600)) - keyframes)
    for section in sections:
        assert stroked.intersection(section.frames) <= set(section.stroked) <= set(section.span.frames)
        assert len(section.painted) <= 23
        assert not cuts.intersection(section.frames[1:])


def test_a_new_stroke_leaves_far_sections_as_they_were():
    areas = {frame: {1: 10, 2: 10} for frame in range(5, 3000, 10)}
    old, new = (set(PaintIndex(3000, [], each).sections(range(3000))) for each in (areas, areas | {1502: {1: 3}}))
    assert 0 < sum(len(section.frames) for section in new - old) < 300


def test_references_are_the_nearest_frames_with_a_class_that_the_keyframes_lack():
    areas = {0: {1: 90, 3: 10}, 10: {1: 90, 3: 10}, 20: {1: 100}, 30: {1: 100}, 40: {1: 100}, 50: {1: 50, 4: 50}}
    assert PaintIndex(60, areas, areas).section_around(35).references == (10, 50)
    assert PaintIndex(60, areas, areas, cuts=[45]).section_around(35).references == (10,)
