"""What an export holds."""

from dataclasses import dataclass
from typing import Literal

from ..runtime.errors import LabelPropError


@dataclass(frozen=True)
class ExportOptions:
    frames: range | None = None  # its step is the stride; frames past the source's end are left out
    only: Literal["all", "keyframes", "reviewed"] = "all"
    images: bool | None = None  # None: as the format's entry says
    confidence: bool = False
    probabilities: bool = False
    min_confidence: float = 0.0  # less confident pixels become void
    void_as_background: bool = False
    allow_stale: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise LabelPropError(f"The least confidence is a probability from 0 to 1, not {self.min_confidence:g}")

    def frames_among(self, count: int) -> range:
        wanted = range(count) if self.frames is None else self.frames
        return range(count)[wanted.start : wanted.stop : wanted.step]
