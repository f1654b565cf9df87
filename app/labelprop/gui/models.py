"""Getting the annotator's consent before a neural model is downloaded."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QApplication, QFileDialog

from labelprop_core import neural

from .session import Session


def with_model(session: Session, spec: neural.ModelSpec, then: Callable[[], object]) -> None:
    """Call `then` once the model is on this machine. Otherwise say what it takes to get it."""

    def download() -> None:
        title = f"Downloading {spec.title}"
        session.jobs.start("download", lambda control: neural.load_model(spec, control), lambda _: then(), title=title)

    def choose_folder() -> None:
        if folder := QFileDialog.getExistingDirectory(QApplication.activeWindow(), f"The folder of {spec.title}"):
            neural.choose_folder(spec, Path(folder))
            then()

    if not neural.is_installed():
        session.tell(neural.INSTALL_HINT)
    elif neural.is_available(spec):
        then()
    elif not session.jobs.busy("download"):
        session.tell(
            f"This needs the model {spec.title}: one download of {spec.download_bytes / 1e6:.0f} MB from Hugging Face.",
            {"Download": download, "I have it in a folder…": choose_folder},
        )
