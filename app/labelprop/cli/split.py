"""`labelprop split`"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from .options import positive
from .printing import print_table
from .progress import progress_bar
from .projects import add_project_argument, project_file


def _frames(text: str) -> list[int]:
    words = text.replace(",", " ").replace(";", " ").split()
    if not words or not all(word.isdecimal() for word in words):
        raise ArgumentTypeError(f"{text!r} is not a list of frame numbers, such as 120,480")
    return list(map(int, words))


def add_arguments(parser: ArgumentParser) -> None:
    add_project_argument(parser)
    how = parser.add_mutually_exclusive_group()
    how.add_argument(
        "--parts",
        type=positive,
        metavar="N",
        help="so many ranges of frames, which meet at cuts or keyframes where those are near (default: 2)",
    )
    how.add_argument(
        "--at", type=_frames, nargs="+", metavar="FRAMES", help="the frames at which parts begin, such as 120,480"
    )
    how.add_argument(
        "--classes",
        nargs="+",
        action="extend",
        metavar="NAMES",
        help="a part for each list of names, such as car,bus road,sky, and one for the other classes",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the current folder", default=Path())


def run(arguments: Namespace) -> int:
    from labelprop_core.project import Project
    from labelprop_core.project.team import parts_by_classes, parts_by_frames, split

    with (
        progress_bar("Splitting") as control,
        Project.open(project_file(arguments.project), read_only=True, control=control.part(0, 0)) as project,
    ):
        now = project.snapshot()
        if arguments.classes:
            whole = {each.name.casefold() for each in now.classes}  # a name may hold a comma
            groups = [[text] if text.casefold() in whole else text.split(",") for text in arguments.classes]
            parts = parts_by_classes(now, [filter(str.strip, group) for group in groups])
        else:
            seams = arguments.at and [index for frames in arguments.at for index in frames]
            parts = parts_by_frames(now, arguments.parts or 2, seams)
        paths = split(project, parts, arguments.out, control)
    shares = ("frames {} to {}".format(*part.frames) if part.frames else ", ".join(part.classes) for part in parts)
    print_table(list(zip(paths, shares, strict=True)), text_columns=2)
    return 0
