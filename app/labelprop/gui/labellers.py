"""A project's labeller and drafts, for workers. Nothing here downloads a model."""

from contextlib import suppress
from typing import TYPE_CHECKING

from labelprop_core import neural
from labelprop_core.labels.result import FrameResult
from labelprop_core.motion import Footage
from labelprop_core.project import Snapshot
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import LabelPropError

from .models import load

if TYPE_CHECKING:
    from labelprop_core.labellers import Labeller


def ready_labeller(snapshot: Snapshot, control: Control) -> "Labeller | None":
    """The project's labeller, with its pretrained models loaded."""
    if labeller := snapshot.labeller():
        for model in labeller.models:
            if not neural.is_available(model):
                raise LabelPropError(
                    f"{labeller.name} needs {model.title}, which is not on this computer. "
                    "Choose the labeller again to download it, or stop using it."
                )
            load(model, control)
    return labeller


def draft_of(snapshot: Snapshot, footage: Footage, index: int, control: Control) -> FrameResult | None:
    """The frame's own draft, or else the labeller's. Tools go on without one whose labeller cannot be used."""
    if draft := snapshot.draft(index):
        return draft.without_objects()
    with suppress(LabelPropError):  # drafting the clip reports it
        if labeller := ready_labeller(snapshot, control):
            return labeller.draft(footage, index, control)
    return None
