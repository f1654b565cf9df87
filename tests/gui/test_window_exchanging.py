import numpy as np

from tests.gui.clips import BOX
from tests.videos import write_images


def test_a_loaded_list_still_says_what_mask_values_mean(driver, clip, truth, tmp_path):
    (tmp_path / "city.yaml").write_text("names: [road, car, sky, bus]\nlabel_mapping: {2: 0, 3: 1}\n")
    driver.open(clip)
    driver.window.exchanging.load_classes(tmp_path / "city.yaml")
    driver.import_masks(write_images(tmp_path / "keys", [np.where(truth[0] == BOX, 3, 2).astype(np.uint8)]))
    assert np.array_equal(driver.snapshot.labels(0), truth[0] == BOX)
