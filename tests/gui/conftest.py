import logging
import threading

import numpy as np
import pytest
from PySide6.QtCore import QtMsgType

from labelprop.gui import looking_ahead, updating
from labelprop_core.labels.result import FrameResult
from tests.gui.clips import BOX, DOUBTFUL_PATCH, WALL, sliding_box
from tests.gui.driver import Driver
from tests.videos import write_images


@pytest.fixture
def new_driver(qapp, qtlog, caplog, tmp_path, monkeypatch):
    """Makes windows. The test fails if one leaks a thread, or logs an unexpected error or a warning of Qt's."""
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "data"))
    # A child process for every test would add nothing but time.
    for module, name in ((updating, "warm_up"), (looking_ahead, "warm_up"), (looking_ahead, "get_ready")):
        monkeypatch.setattr(module, name, lambda method, control: None)
    monkeypatch.setattr(updating, "_PAUSE_MILLISECONDS", 10)
    threads, drivers = set(threading.enumerate()), []

    def make():
        drivers.append(Driver())
        return drivers[-1]

    yield make
    for driver in drivers:
        driver.session.close()
        driver.close()
    assert {thread for thread in threading.enumerate() if thread.name.startswith("labelprop")} <= threads
    records = caplog.get_records("setup") + caplog.get_records("call")
    assert [record.exc_text for record in records if record.levelno >= logging.ERROR] == []
    warnings = [record.message for record in qtlog.records if record.type != QtMsgType.QtDebugMsg]
    assert [message for message in warnings if "This plugin does not support" not in message] == []


@pytest.fixture
def driver(new_driver):
    return new_driver()


@pytest.fixture
def clip(tmp_path):
    return write_images(tmp_path / "clip", sliding_box()[0])


@pytest.fixture
def truth():
    return sliding_box()[1]


@pytest.fixture
def blank(driver, clip):
    """The clip, with the classes wall and box, and a brush of 6 pixels that paints box."""
    driver.open(clip)
    driver.add_classes("wall", "box")
    driver.session.choose(size=6)
    return driver


@pytest.fixture
def keyed(blank, truth, tmp_path):
    """The same, with the true masks of its first and last frames as keyframes."""
    blank.import_masks(write_images(tmp_path / "masks", truth), every=12)
    return blank


@pytest.fixture
def propagated(keyed):
    keyed.press("Ctrl+B")
    return keyed


@pytest.fixture
def doubtful(keyed, truth, monkeypatch):
    """Propagated to the truth, but with DOUBTFUL_PATCH in doubt: most on frame 7, and less with distance from it."""

    def results(footage, annotation, sections, only, **_):
        for index in only:
            ids = np.stack([truth[index], WALL + BOX - truth[index]]).astype(np.uint16)
            levels = np.zeros(ids.shape, np.uint8)
            levels[0] = 255
            levels[:, *DOUBTFUL_PATCH] = np.reshape([135 + 8 * abs(index - 7), 65], (2, 1, 1))
            yield FrameResult(index, ids, levels)

    monkeypatch.setattr("labelprop_core.propagation.propagate_sections", results)
    keyed.press("Ctrl+B")
    return keyed
