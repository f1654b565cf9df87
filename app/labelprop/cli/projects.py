"""Naming a project on the command line: by its file, or by the video that it labels."""

from argparse import ArgumentParser
from pathlib import Path

from labelprop_core.runtime.errors import LabelPropError


def add_project_argument(parser: ArgumentParser, name: str = "project", nargs: str | None = None) -> None:
    described = "a project file, or the video or folder that you labelled"
    parser.add_argument(name, type=Path, nargs=nargs, metavar="PROJECT", help=described)


def project_file(path: Path) -> Path:
    from labelprop_core.media import open_source
    from labelprop_core.project import SUFFIX, find_project

    if path.suffix.lower() == SUFFIX:
        return path
    with open_source(path) as source:
        if not (found := find_project(source)):
            raise LabelPropError(f"{path} has no project. Label it in the window first.")
    return found
