"""`labelprop demo`"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Without a display it does the same job, writes the masks and a preview, and says where they are."


def run(arguments: Namespace) -> int:
    from ..demo import run_demo

    return run_demo()
