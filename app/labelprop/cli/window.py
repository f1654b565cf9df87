"""`labelprop [SOURCE | PROJECT]`"""

from argparse import Action, ArgumentParser, Namespace
from pathlib import Path

from labelprop_core.errors import LabelPropError


class _PrintVersion(Action):
    def __call__(self, parser: ArgumentParser, *_: object) -> None:
        from importlib.metadata import version

        print(f"labelprop {version('labelprop')}")
        parser.exit()


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        metavar="SOURCE | PROJECT",
        help="a video, a folder of images or a project to open",
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version and exit")


def run(arguments: Namespace) -> int:
    if arguments.path and not arguments.path.exists():
        raise LabelPropError(
            f"{arguments.path} is not a file, a folder or a command. `labelprop --help` lists commands."
        )
    from ..display import open_window

    return open_window(arguments.path)
