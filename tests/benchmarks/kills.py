"""The kill test, many more times than the test suite runs it."""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.core.project.test_kills import kill_again_and_again


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    kills = parser.parse_args().kills
    with TemporaryDirectory() as folder:
        os.environ.update(LABELPROP_DATA=f"{folder}/data", LABELPROP_CACHE=f"{folder}/cache")
        kill_again_and_again(Path(folder), kills)
    print(f"Every acknowledged edit survived {kills} kills.")


if __name__ == "__main__":
    main()
