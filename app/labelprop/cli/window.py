"""`labelprop [SOURCE | PROJECT]`"""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from labelprop_core.runtime.errors import LabelPropError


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
    return open_window(arguments.path)


def open_window(path: Path | None, *, demo: bool = False) -> int:
    """Show a source, a project, the demo or the empty window until it is closed, and return the exit status."""
    from ..display import why_no_window

    if reason := why_no_window():
        raise LabelPropError(reason)
    from ..gui.application import run

    return run(path, demo)
