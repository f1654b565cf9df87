"""`labelprop status`"""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from labelprop_core.runtime.errors import LabelPropError

from .printing import print_table, printable
from .projects import add_project_argument, project_file

if TYPE_CHECKING:
    from labelprop_core.project.team import Status


def add_arguments(parser: ArgumentParser) -> None:
    add_project_argument(parser, "projects", nargs="+")
    parser.add_argument("--json", action="store_true", help="write a list with an object for each project")


def _as_json(report: "Status") -> dict[str, Any]:
    authors = {name: effort._asdict() for name, effort in report.authors.items()}
    return {**asdict(report), "path": str(report.path), "authors": authors}


def _print_tables(reports: dict[str, "Status"]) -> None:
    every = reports.values()
    states = [state for state in next(iter(every)).states if any(report.states[state] for report in every)]
    rows: list[list[object]] = [
        ["project", "frames", *states, "reviewed", "expected error", "open comments", "objects"]
    ]
    for name, report in reports.items():
        error = "-" if report.expected_error is None else f"{report.expected_error:.2%}"
        counts = report.frames, *(report.states[state] for state in states), report.reviewed
        rows.append([name, *counts, error, report.open_comments, report.objects])
    print_table(rows)
    pixels = [
        (name, label, f"{area:,}", f"{area / max(sum(report.pixels.values()) + report.void_pixels, 1):.1%}")
        for name, report in reports.items()
        for label, area in report.pixels.items()
    ]
    authors = [
        (name, author or "(no name)", f"{effort.actions:,}", timedelta(seconds=round(effort.seconds)))
        for name, report in reports.items()
        for author, effort in report.authors.items()
    ]
    first = int(len(reports) == 1)  # one project needs no column of its name
    for header, body in ((("class", "pixels", "share"), pixels), (("author", "actions", "working time"), authors)):
        if body:
            print()
            print_table([row[first:] for row in (("project", *header), *body)], text_columns=2 - first)


def run(arguments: Namespace) -> int:
    from labelprop_core.project.team import status

    reports, failed = {}, False
    for path in arguments.projects:
        try:
            reports[str(path)] = status(project_file(path))
        except (LabelPropError, OSError) as error:  # one bad file must not hide the others
            print(f"labelprop: {printable(str(error))}", file=sys.stderr)
            failed = True
    if arguments.json:
        print(json.dumps(list(map(_as_json, reports.values())), indent=2))
    elif reports:
        _print_tables(reports)
    return int(failed)
