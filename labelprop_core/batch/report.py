"""How each clip of a batch went, worst first."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from io import StringIO
from typing import Literal

REPORT = "report.csv"
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Literal["done", "kept", "failed"]  # kept: an earlier run's export is up to date
    message: str = ""
    frames: int = 0
    expected_error: float | None = None  # the mean share of wrong pixels, over the frames that are not keyframes
    worst_frame: str = ""


def ranked(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Failures, and then the clips that need review most."""
    return sorted(
        outcomes, key=lambda outcome: (outcome.status != "failed", -(outcome.expected_error or 0), outcome.name)
    )


def report_csv(outcomes: Iterable[Outcome]) -> bytes:
    def as_text(cell: str) -> str:
        """A spreadsheet would run a name that looks like a formula."""
        return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell

    text = StringIO()
    table = csv.writer(text)
    table.writerow(["name", "status", "expected_error", "worst_frame", "frames", "message"])
    table.writerows(
        [as_text(o.name), o.status, o.expected_error, as_text(o.worst_frame), o.frames, as_text(o.message)]
        for o in outcomes
    )
    return text.getvalue().encode(errors="replace")
