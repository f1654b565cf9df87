"""Opening the project that a command is given."""

from contextlib import ExitStack
from pathlib import Path

from ..media import open_source
from ..project import SUFFIX, Project, find_project
from ..runtime.control import Control
from ..runtime.errors import LabelPropError


def open_for_reading(path: Path, control: Control, advice: str) -> Project:
    """By its file, or by the source that was labelled. `advice` ends the message for a source without a project."""
    if path.suffix.lower() == SUFFIX:
        return Project.open(path, read_only=True, control=control)
    with ExitStack() as on_failure:
        source = on_failure.enter_context(open_source(path, control))
        if not (found := find_project(source)):
            raise LabelPropError(f"{path} has no project. {advice}")
        project = Project.open(found, source, read_only=True, control=control)
        on_failure.pop_all()
    return project
