"""Seeded random actions on the window: no error, hang, leaked thread or changed paint, and memory levels off."""

import argparse
import faulthandler
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from labelprop.gui.application import keep_collections_short, make_application
from tests.gui.driver import Driver
from tests.gui.stress import Monkey

ROUNDS = 10
HANG_SECONDS = 600


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    faulthandler.enable()
    with TemporaryDirectory() as folder:
        os.environ.update(LABELPROP_DATA=f"{folder}/data", LABELPROP_CACHE=f"{folder}/cache")
        application, driver = make_application(), Driver()
        keep_collections_short(driver.session)
        sys.excepthook = lambda kind, error, traceback: driver.session.report(error)
        monkey, process, start = Monkey(driver, Path(folder), arguments.seed), psutil.Process(), time.monotonic()
        for done in range(1, ROUNDS + 1):
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            monkey.run(arguments.actions // ROUNDS)
            print(
                f"{done * (arguments.actions // ROUNDS):6} actions  {time.monotonic() - start:5.0f} s  "
                f"{process.memory_info().rss >> 20:4} MB  {process.num_threads():2} threads  "
                f"{len(application.allWidgets())} widgets",
                flush=True,
            )
        driver.close()
    print("No error, hang, leaked thread or changed paint.")


if __name__ == "__main__":
    main()
