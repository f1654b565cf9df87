"""`labelprop merge`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from labelprop_core.methods import DEFAULT_METHOD, METHODS
from labelprop_core.runtime.errors import LabelPropError

from .printing import print_table, printable
from .progress import progress_bar
from .projects import add_project_argument, project_file

if TYPE_CHECKING:
    from labelprop_core.project import Project
    from labelprop_core.project.team import Merge, Version


def add_arguments(parser: ArgumentParser) -> None:
    add_project_argument(parser)
    parser.add_argument("parts", type=Path, nargs="+", metavar="PART", help="a part or a copy; it stays as it is")
    parser.add_argument(
        "--take",
        type=str.lower,
        choices=["ours", "theirs"],
        help="the side that wins every conflict: ours is PROJECT, and theirs the PART (default: list them, and stop)",
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")
    parser.add_argument("--no-propagate", action="store_true", help="leave stale the frames where the parts meet")
    parser.add_argument("--no-join", action="store_true", help="keep apart all objects that each side painted anew")
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=METHODS,
        default=DEFAULT_METHOD,
        metavar="NAME",
        help=f"for propagating again: {', '.join(METHODS)} (default: {DEFAULT_METHOD})",
    )


def _side(version: "Version") -> str:
    return f"{version.text} (by {version.author})" if version.author else version.text


def _print_conflicts(merge: "Merge") -> None:
    rows = [
        (c.part.name, "" if c.frame is None else c.frame, c.summary, _side(c.ours), _side(c.theirs), side or "")
        for c, side in merge.choices.items()
    ]
    print_table([("part", "frame", "conflict", "ours", "theirs", "" if merge.unresolved else "taken"), *rows], 6)


def _propagate_stale(project: "Project", method: str) -> None:
    from labelprop_core.motion import Footage

    run = project.refresh_stale()
    try:
        with progress_bar("Propagating") as control:
            for delivery in run.deliveries(Footage(project.source), method, control) if run.frames else ():
                project.deliver(delivery)
    finally:
        project.finish(run)
    if run.frames:
        print(f"Frames propagated again: {len(run.frames):,}.")


def run(arguments: Namespace) -> int:
    from labelprop_core.project import Project
    from labelprop_core.project.team import UnresolvedConflicts, plan_merge

    with Project.open(project_file(arguments.project), read_only=arguments.dry_run) as project:
        with progress_bar("Comparing") as control:
            joins = not arguments.no_join
            merge = plan_merge(project, arguments.parts, take=arguments.take, join_objects=joins, control=control)
        with merge:
            if merge.conflicts:
                _print_conflicts(merge)
            if merge.unresolved:
                advice = "Add --take ours or --take theirs, or merge in the window to choose one by one."
                raise LabelPropError(f"{UnresolvedConflicts(merge.unresolved)} {advice}")
            if not arguments.dry_run:
                merge.apply()
            counts = ", ".join(f"{kind} {count:,}" for kind, count in merge.changes.items())
            verb = "Would change" if arguments.dry_run else "Changed"
            for line in (*project.notices, *merge.notes, f"{verb}: {counts}." if counts else "Nothing new to merge."):
                print(printable(line))
        if not (arguments.dry_run or arguments.no_propagate):
            _propagate_stale(project, arguments.method)
    return 0
