"""Getting a neural model ready, with the annotator's consent to any download and a reason for every wait."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from labelprop_core import neural
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import LabelPropError

from .file_dialogs import ask_for_folder
from .session import Notice, Session


def has_extra(session: Session) -> bool:
    """Whether the neural extra is installed. If not, it says how to get it."""
    if not (installed := neural.is_installed()):
        session.told.emit(Notice(neural.INSTALL_HINT, stays=True))
    return installed


def load(spec: neural.ModelSpec, control: Control) -> None:
    """For a worker. The first call takes seconds, most of them to import torch."""
    loading = f"Loading {spec.title}"

    def downloaded(fraction: float) -> None:
        control.advance_to(fraction)
        if fraction == 1:
            control.notice(loading)

    control.notice(loading)
    neural.load_model(spec, replace(control, on_progress=downloaded))
    control.notice("")


def with_model(session: Session, spec: neural.ModelSpec, then: Callable[[], object]) -> None:
    """Call `then` once the model is on this machine. Otherwise say what it takes to get it."""
    lane = f"download of {spec.family}"

    def download() -> None:
        session.jobs.start(lane, partial(load, spec), lambda _: then(), title=f"Getting {spec.title}", refused=refused)

    def refused(problem: LabelPropError) -> None:
        session.warn(str(problem), {"Try again": download, "Choose the folder…": choose_folder})

    def choose_folder() -> None:
        if folder := ask_for_folder(session.settings, f"The folder of {spec.title}"):
            neural.choose_folder(spec, folder)
            then()

    if not has_extra(session):
        return
    if session.jobs.busy(lane):
        session.tell(f"{spec.title} is on its way. The status bar shows how far it has got.")
    elif neural.is_available(spec):
        then()
    else:
        session.tell(
            f"This needs the model {spec.title}: one download of {spec.download_bytes / 1e6:.0f} MB from Hugging Face.",
            {"Download": download, "I have it in a folder…": choose_folder},
        )
