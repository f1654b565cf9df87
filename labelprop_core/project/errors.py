"""The errors for which the window offers a way out."""

from pathlib import Path

from ..runtime.errors import LabelPropError


class NotSaved(LabelPropError):
    """The edit was made, but is only in memory. The next edit tries again; `Project.save_as` saves it elsewhere."""


class ProjectInUse(LabelPropError):
    """Another window has the project open."""


class LinkProblem(LabelPropError):
    """A project and its source cannot be brought together."""

    def __init__(self, message: str, project_path: Path) -> None:
        super().__init__(message)
        self.project_path = project_path


class ProjectMissing(LinkProblem):
    """The file in which a source was last labelled is gone. Open it from its new place, or start a new project."""


class SourceMissing(LinkProblem):
    """The source is no longer where it was. Open the project with the source at its new place."""


class SourceChanged(LinkProblem):
    """The source holds none of the pictures that were painted. `fits`: their size and number are the same."""

    def __init__(self, message: str, project_path: Path, fits: bool) -> None:
        super().__init__(message, project_path)
        self.fits = fits
