"""`labelprop [SOURCE | PROJECT]`"""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterable
from difflib import get_close_matches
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


def check_first_word(word: str, commands: Iterable[str]) -> None:
    """Comes before parsing, which would blame a mistyped command's options."""
    if not word.startswith("-") and not Path(word).exists():
        close = get_close_matches(word.lower(), commands, n=1)
        advice = f"Did you mean `labelprop {close[0]}`?" if close else "`labelprop --help` lists commands."
        raise LabelPropError(f"{word} is not a file, a folder or a command. {advice}")


def run(arguments: Namespace) -> int:
    from ..display import open_window

    return open_window(arguments.path)
