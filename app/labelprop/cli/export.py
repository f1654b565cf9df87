"""`labelprop export`"""

from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from labelprop_core.runtime.errors import LabelPropError

from .options import add_export_options, export_options
from .progress import progress_bar

if TYPE_CHECKING:
    from labelprop_core.project import Project
    from labelprop_core.runtime.control import Control


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "project",
        type=Path,
        metavar="SOURCE | PROJECT",
        help="the video or folder that you labelled, or its project file; it may be open in a window",
    )
    parser.add_argument("--only", choices=["keyframes", "reviewed"], help="write only these frames")
    parser.add_argument("--allow-stale", action="store_true", help="write frames that edits have made stale")
    add_export_options(parser)


def _open(path: Path, control: "Control") -> "Project":
    from labelprop_core.media import open_source
    from labelprop_core.project import SUFFIX, Project, find_project

    if path.suffix.lower() == SUFFIX:
        return Project.open(path, read_only=True, control=control)
    with ExitStack() as on_failure:
        source = on_failure.enter_context(open_source(path, control))
        if not (found := find_project(source)):
            raise LabelPropError(f"{path} has no project. Label it in the window first, or use `labelprop propagate`.")
        project = Project.open(found, source, read_only=True, control=control)
        on_failure.pop_all()
    return project


def run(arguments: Namespace) -> int:
    from labelprop_core.formats import StaleFrames, export

    options = replace(export_options(arguments), only=arguments.only or "all", allow_stale=arguments.allow_stale)
    with (
        progress_bar("Exporting") as control,
        _open(arguments.project, control.part(0, 0)) as project,
    ):
        snapshot = project.snapshot()
        try:
            export(snapshot, arguments.out, arguments.format, options, control)
        except StaleFrames as error:
            raise LabelPropError(
                f"{arguments.project}: {error} To export them as they are, add --allow-stale."
            ) from error
        if snapshot.mostly_void and not options.void_as_background:
            control.notice("The keyframes are mostly void. If void is the background, add --void-as-background.")
    return 0
