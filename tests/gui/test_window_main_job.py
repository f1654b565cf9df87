import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from labelprop.cli import main
from labelprop_core.formats.labelling import FrameState
from labelprop_core.scenes import street_scene
from tests.gui.clips import BOX, box_edges, iou, sliding_box
from tests.videos import write_video


def test_painting_two_keyframes_of_a_video_gives_the_true_masks(driver, tmp_path):
    frames, truth = sliding_box()
    driver.open(write_video(tmp_path / "box.mp4", frames))
    driver.add_classes("wall", "box")
    for key, index in (("Home", 0), ("End", 12)):
        top, left, bottom, right = np.array(box_edges(index)) - 0.5
        driver.press(key, "2", "P")
        for corner in ((top, left), (top, right), (bottom, right), (bottom, left)):
            driver.stroke(corner)
        driver.press("Return", "1", "R")
        driver.stroke((5, 5))
    driver.press("Ctrl+B")
    driver.export(tmp_path / "out")

    masks = [np.array(Image.open(path)) for path in sorted((tmp_path / "out" / "labels").iterdir())]
    assert len(masks) == 13
    assert np.array_equal(masks[0], truth[0])
    assert np.array_equal(masks[12], truth[12])
    assert min(iou(mask == BOX, true == BOX) for mask, true in zip(masks, truth, strict=True)) > 0.9


def test_the_demo_propagates_in_the_window(driver, monkeypatch):
    scene = street_scene(7, (90, 160))
    monkeypatch.setattr("labelprop_core.scenes.street_scene", lambda: scene)
    driver.choose("demo")

    assert driver.snapshot.keyframes == [0, 6]
    assert driver.snapshot.state(3) is FrameState.PROPAGATED
    assert (driver.snapshot.labels(3) == scene.truth[3]).mean() > 0.9


def test_without_a_display_the_demo_writes_masks_and_a_preview(monkeypatch, capsys, tmp_path):
    scene = street_scene(7, (90, 160))
    monkeypatch.setattr("labelprop_core.scenes.street_scene", lambda: scene)
    monkeypatch.setattr("labelprop.display.qt_platform", lambda: None)
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path))
    for _ in range(2):
        assert main(["demo"]) == 0

    masks, preview = (Path(line.split(maxsplit=1)[1]) for line in capsys.readouterr().out.splitlines()[-2:])
    assert (np.array(Image.open(masks / "00003.png")) == scene.truth[3]).mean() > 0.9
    assert np.array(Image.open(preview)).shape == (2 * 90, 3 * 160, 3)


def test_a_missing_library_is_named_with_its_package(monkeypatch, capsys):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr("labelprop.display._loads", lambda library: library != "libxcb-icccm.so.4")

    assert main([]) == 1
    assert "sudo apt install libxcb-icccm4\n" in capsys.readouterr().err


def test_the_window_starts_without_the_heavy_libraries():
    program = (
        "import sys; from labelprop.gui.application import Window, make_application; app = make_application();"
        "window = Window(); window.show(); app.processEvents(); window.close();"
        "print(*{'numba', 'scipy', 'skimage', 'sklearn', 'matplotlib', 'av', 'torch', 'maxflow'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=os.environ, check=True)
    assert done.stdout.strip() == ""
