"""`labelprop propagate`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from labelprop_core.runtime.errors import LabelPropError

from .options import add_job_options, job_from
from .progress import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE", help="a video or a folder of images")
    parser.add_argument(
        "--keyframes",
        type=Path,
        metavar="DIR",
        help="masks named after their frames, or a folder, zip, JSON or XML file in an exchange format; in an "
        "export of LabelProp's, each frame keeps its state",
    )
    parser.add_argument(
        "--strokes",
        type=Path,
        metavar="DIR",
        help='masks in which 255, or transparent, is "not touched"; they need no keyframes',
    )
    parser.add_argument(
        "--drafts", type=Path, metavar="DIR", help="labels that may be wrong: masks, a model's results or score arrays"
    )
    add_job_options(parser)
    parser.epilog = "Any one of --keyframes, --strokes, --drafts and --labeller is enough."


def run(arguments: Namespace) -> int:
    from labelprop_core.batch.job import open_job

    if arguments.source.suffix.lower() == ".labelprop":
        raise LabelPropError(f"{arguments.source} is a project, not a source. `labelprop export` writes its labels.")
    job = job_from(arguments, arguments.source, arguments.keyframes, arguments.strokes, arguments.drafts)
    with progress_bar("Propagating") as control, open_job(job, control.part(0, 0)) as opened:
        opened.run(control)
    return 0
