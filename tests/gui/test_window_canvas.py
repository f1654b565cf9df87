import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtTest import QTest

from labelprop.gui.viewport import Viewport
from labelprop.gui.widgets.layers import Layers
from labelprop_core.labels.arrays import VOID
from tests.gui.driver import Button, drag, pixels_of, wheel
from tests.videos import write_images

CORNERS = [(0, 0), (0, 52), (36, 0), (36, 52)]


@pytest.fixture
def odd(driver, tmp_path):
    """A black picture of an odd size with white corners, and a brush of one pixel."""
    picture = np.zeros((37, 53, 3), np.uint8)
    picture[tuple(np.transpose(CORNERS))] = 255
    driver.open(write_images(tmp_path / "odd", [picture]))
    driver.add_classes("mark")
    driver.session.choose(size=1)
    return driver


@pytest.mark.parametrize("notches", [0, -12, 6])
def test_a_click_paints_the_very_pixel_under_it(odd, notches):
    for corner in CORNERS:
        odd.press("Ctrl+F")
        wheel(odd.canvas, odd.on_canvas(corner), notches)
        odd.stroke(corner)
    assert np.argwhere(odd.labels != VOID).tolist() == [list(corner) for corner in CORNERS]


@pytest.mark.parametrize("pixel_ratio", [1, 1.5, 2])
@pytest.mark.parametrize("zoom", [1, 2, 7.3])
def test_the_overlay_covers_the_pictures_own_pixels(odd, pixel_ratio, zoom):
    for corner in CORNERS:
        odd.stroke(corner)
    viewport, layers = Viewport(zoom, 10, 6), Layers(odd.session, odd.window.toolbox.painting)

    def drawn(**look):
        odd.session.set_look(**look)
        image = QImage(QSize(420, 300) * pixel_ratio, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(pixel_ratio)
        image.fill(0)
        with QPainter(image) as painter:
            layers.draw(painter, viewport, QSize(420, 300), pixel_ratio)
        return pixels_of(image)

    covered = (drawn(hidden=False, opacity=1.0) == odd.snapshot.classes[0].colour).all(2)
    brightness = drawn(hidden=True)[..., 0]
    assert brightness[covered].min() > 50
    assert brightness[~covered].max() <= 128
    assert covered.sum() == pytest.approx(4 * (zoom * pixel_ratio) ** 2, rel=0.6)


def test_a_class_that_touches_all_four_edges_has_no_outline_there(blank):
    blank.press("R")
    blank.stroke((5, 5))
    blank.press("V")
    bare = blank.seen()
    blank.press("V", "O")
    assert np.array_equal(blank.seen(), bare)


def test_space_or_the_middle_button_pans_without_painting(blank):
    start = blank.on_canvas((0, 0))
    drag(blank.canvas, [QPointF(100, 100), QPointF(130, 110)], Button.MiddleButton)
    QTest.keyPress(blank.canvas, Qt.Key.Key_Space)
    drag(blank.canvas, [QPointF(100, 100), QPointF(105, 140)])
    QTest.keyRelease(blank.canvas, Qt.Key.Key_Space)

    assert blank.on_canvas((0, 0)) - start == QPointF(35, 50)
    assert blank.snapshot.keyframes == []
    blank.press("Ctrl+F")
    assert blank.on_canvas((0, 0)) == start


@pytest.mark.parametrize(
    ("key", "colour_map", "levels"),
    [("Alt+2", cv2.COLORMAP_VIRIDIS, [0, 255, 65]), ("Alt+3", cv2.COLORMAP_PLASMA, [0, 0, 255 - 130])],
)
def test_probabilities_are_drawn_on_a_fixed_scale(doubtful, key, colour_map, levels):
    doubtful.go_to(7)
    doubtful.session.set_look(opacity=1.0)
    doubtful.press(key)
    seen = [doubtful.seen_at(point) for point in ((5, 5), (48, 50), (80, 110))]
    assert seen == cv2.applyColorMap(np.uint8([levels]), colour_map)[0, :, ::-1].tolist()


def test_entropy_is_bright_where_the_classes_are_spread(doubtful):
    doubtful.go_to(7)
    doubtful.press("Alt+4")
    assert sum(doubtful.seen_at((80, 110))) > 2 * sum(doubtful.seen_at((5, 5)))


def test_only_pixels_below_the_threshold_are_coloured(doubtful):
    doubtful.go_to(7)
    doubtful.press("Alt+5")
    assert np.ptp(doubtful.seen_at((80, 110))) > 50
    assert np.ptp(doubtful.seen_at((5, 5))) == 0
    doubtful.session.set_look(threshold=0.5)
    assert np.ptp(doubtful.seen_at((80, 110))) == 0


def test_the_chart_shows_the_distribution_under_the_cursor(doubtful):
    doubtful.go_to(7)
    doubtful.hover((80, 110))
    bars = [(each.name, round(share * 255)) for each, share in doubtful.window.distribution.bars]
    assert bars == [("wall", 130), ("box", 65), ("any other", 60)]  # a project stores 135 as 130


def test_brightness_lifts_the_picture_and_a_hidden_class_shows_it(keyed):
    keyed.press("V")
    bare = keyed.seen_at((48, 32))
    keyed.press("V", "Ctrl+Shift+H")
    assert keyed.seen_at((48, 32)) == bare
    keyed.session.set_look(gamma=2.0)
    assert keyed.seen_at((48, 32)) == [round((level / 255) ** 0.5 * 255) for level in bare]
