from .control import Control
from .media import Source


def find_cuts(source: Source, control: Control | None = None, frames: range | None = None) -> list[int]:
    return []
