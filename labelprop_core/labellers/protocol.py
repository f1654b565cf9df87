"""What a labeller is."""

from collections.abc import Sequence
from typing import Protocol

from ..features.models import ModelSpec
from ..labels.classes import LabelClass
from ..labels.result import FrameResult
from ..motion import Footage
from ..runtime.control import Control


class Labeller(Protocol):
    """A model that makes drafts from pictures alone. Several threads may call it at once."""

    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str:
        """It differs whenever the drafts would."""

    @property
    def classes(self) -> Sequence[LabelClass]: ...

    @property
    def models(self) -> tuple[ModelSpec, ...]:
        """The pretrained models that it needs."""

    def draft(self, footage: Footage, index: int, control: Control) -> FrameResult:
        """A frame's draft at the source's size, with the ids of `classes`."""
