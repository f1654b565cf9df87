import numpy as np
import pytest

from tests.gui.clips import BOX, WALL
from tests.videos import write_images


def test_a_loaded_list_still_says_what_mask_values_mean(driver, clip, truth, tmp_path):
    (tmp_path / "city.yaml").write_text("names: [road, car, sky, bus]\nlabel_mapping: {2: 0, 3: 1}\n")
    driver.open(clip)
    driver.window.exchanging.load_classes(tmp_path / "city.yaml")
    driver.import_masks(write_images(tmp_path / "keys", [np.where(truth[0] == BOX, 3, 2).astype(np.uint8)]))
    assert np.array_equal(driver.snapshot.labels(0), truth[0] == BOX)


def test_our_own_export_keeps_the_state_of_each_frame(propagated, tmp_path):
    propagated.export(tmp_path / "out")
    propagated.choose("second_project")
    propagated.import_masks(tmp_path / "out")
    now = propagated.snapshot
    assert now.keyframes == [0, 12] and sorted(now.contents.drafts) == list(range(1, 12))


@pytest.mark.parametrize(
    ("answer", "label", "painted"), [("Replace mine", WALL, 2), ("Keep mine", BOX, 2), ("Cancel", BOX, 1)]
)
def test_an_import_asks_before_it_replaces_paint(blank, truth, tmp_path, answer, label, painted):
    blank.stroke((10, 10))
    blank.window.exchanging.import_keyframes(write_images(tmp_path / "masks", truth), every=12)
    blank.settle()
    assert "frame 0" in blank.dialog.text() and blank.snapshot.keyframes == [0] and blank.labels[10, 10] == BOX
    blank.answer(answer)
    assert blank.snapshot.labels(0)[10, 10] == label and len(blank.snapshot.contents.paint) == painted
