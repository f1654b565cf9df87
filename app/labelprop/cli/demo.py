"""`labelprop demo`"""

import sys
from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Without a display it does the same job, writes the masks and a preview, and says where they are."


def run(arguments: Namespace) -> int:
    from ..demo import propagate_and_write
    from ..display import why_no_window
    from .progress import progress_bar
    from .window import open_window

    reason = why_no_window()
    if reason is None:
        return open_window(None, demo=True)
    print(f"{reason}\nRunning the demo without the window.", file=sys.stderr)
    with progress_bar("Propagating") as control:
        masks, preview = propagate_and_write(control)
    print(f"Masks:   {masks}\nPreview: {preview}")
    return 0
