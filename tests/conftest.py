"""Settings of the whole test run: no real display, none of the user's folders, and repeatable examples."""

import os

import pytest
from hypothesis import settings

from labelprop.display import missing_libraries

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["PYTEST_QT_API"] = "pyside6"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

QT_PROBLEM = missing_libraries("offscreen")
collect_ignore = ["gui"] if QT_PROBLEM else []


def pytest_addoption(pluginmanager):
    # pytest-qt imports Qt as soon as it is configured, which would end the whole run.
    if QT_PROBLEM:
        pluginmanager.set_blocked("pytest-qt")


def pytest_terminal_summary(terminalreporter):
    if QT_PROBLEM:
        terminalreporter.write_line(f"The window's tests were skipped. {QT_PROBLEM}", yellow=True)


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("LABELPROP_CACHE", "LABELPROP_DATA"):
            patch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
        yield
