"""`labelprop export`"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from labelprop_core.runtime.errors import LabelPropError

from .options import add_export_options, export_options
from .progress import progress_bar

_WITHOUT_PROJECT = "Label it in the window first, or use `labelprop propagate`."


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


def run(arguments: Namespace) -> int:
    from labelprop_core.batch.projects import open_for_reading
    from labelprop_core.formats import StaleFrames, export

    options = replace(export_options(arguments), only=arguments.only or "all", allow_stale=arguments.allow_stale)
    with (
        progress_bar("Exporting") as control,
        open_for_reading(arguments.project, control.part(0, 0), _WITHOUT_PROJECT) as project,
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
