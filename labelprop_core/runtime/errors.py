"""The two ways in which a job ends early."""

import sys


class LabelPropError(Exception):
    """Something that the user can put right. The message names the file or frame, and the cause."""


class Cancelled(Exception):
    """The job was asked to stop."""


def how_to_install(extra: str) -> str:
    """It names this very Python, since a bare `pip` may belong to another."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f'In LabelProp\'s folder, run: {python} -m pip install -e ".[{extra}]"'
