"""What the window says to the annotator, and asks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Notice:
    """A sentence for the annotator, with buttons for what to do about it."""

    text: str
    offers: Mapping[str, Callable[[], object]] = field(default_factory=dict)
    is_problem: bool = False
    stays: bool = False  # until it is dismissed, as the annotator may have been looking elsewhere


@dataclass(frozen=True)
class ObjectRequest:
    """A command that waits for the annotator to click a second object."""

    prompt: str
    then: Callable[[int], object]
