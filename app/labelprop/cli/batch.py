"""`labelprop batch`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .options import add_job_options, job_from, positive
from .progress import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "manifest",
        type=Path,
        metavar="MANIFEST",
        help="CSV or JSON with each clip's source; perhaps keyframes, strokes, drafts, labeller, name, classes, "
        "method, cuts and match_objects",
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=positive, metavar="N", help="clips at a time (default: one for two cores)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, which must see the same files")
    add_job_options(parser)
    parser.epilog = "Each clip goes to DIR/NAME. Run the same command again to resume: finished clips are kept."


def run(arguments: Namespace) -> int:
    from labelprop_core.batch.listing import read_jobs
    from labelprop_core.batch.running import run_batch

    jobs = read_jobs(arguments.manifest, job_from(arguments, source=Path(), keyframes=Path()))
    with progress_bar("Clips") as control:
        outcomes = run_batch(jobs, arguments.out, control, workers=arguments.workers, scheduler=arguments.scheduler)
    width = max(len("clip"), *(len(outcome.name) for outcome in outcomes))
    print(f"{'clip':{width}}  expected error  worst frame")
    for outcome in outcomes:
        if outcome.status == "failed":
            print(f"{outcome.name:{width}}  failed: {outcome.message}")
        else:
            error = "unknown" if outcome.expected_error is None else f"{outcome.expected_error:.2%}"
            print(f"{outcome.name:{width}}  {error:>14}  {outcome.worst_frame}")
    return int(any(outcome.status == "failed" for outcome in outcomes))
