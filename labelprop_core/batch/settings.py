"""What is to be done with one clip."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..formats.options import ExportOptions
from ..formats.table import DEFAULT_FORMAT
from ..methods import DEFAULT_METHOD
from ..runtime.errors import LabelPropError


@dataclass(frozen=True)
class ClipJob:
    source: Path
    keyframes: Path | None
    out: Path
    strokes: Path | None = None
    classes: str | None = None  # a file or a preset
    method: str = DEFAULT_METHOD
    cuts: Literal["auto"] | tuple[int, ...] = "auto"
    format_name: str = DEFAULT_FORMAT
    options: ExportOptions = field(default_factory=ExportOptions)
    match_objects: bool = False  # whether each painted frame numbers its objects on its own
    drafts: Path | None = None
    labeller: Path | None = None


def parse_cuts(text: str) -> Literal["auto"] | tuple[int, ...]:
    """From "auto", "none", or the first frames of new shots, such as "120,480"."""
    word = text.strip().lower()
    if word in ("auto", "none"):
        return "auto" if word == "auto" else ()
    numbers = re.split(r"[\s,;]+", word.strip(",;"))
    if not all(number.isdecimal() and len(number) < 10 for number in numbers):
        raise LabelPropError(f"Cuts are auto, none, or frame numbers such as 120,480, not {text!r}")
    return tuple(map(int, numbers))
