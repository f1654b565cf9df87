"""Running many clips, and reporting on them."""

from collections.abc import Sequence
from contextlib import closing
from itertools import count
from pathlib import Path

from ..formats.output import Output, read_ledger
from ..labellers import load_labeller
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .cluster import run_on_cluster
from .local import run_locally
from .report import REPORT, Outcome, ranked, report_csv
from .resuming import was_edited
from .settings import ClipJob


def run_batch(
    jobs: Sequence[ClipJob], out: Path, control: Control, *, workers: int | None = None, scheduler: str | None = None
) -> list[Outcome]:
    """Run every job that has no up-to-date export, and write the report into `out`."""
    if read_ledger(out).keys() - {REPORT}:
        raise LabelPropError(f"{out} holds the export of one clip, which a batch would replace. Choose another folder.")
    if len(labellers := {job.labeller for job in jobs}) == 1 and (shared := labellers.pop()):
        load_labeller(shared, control)  # a fault that every clip would have is reported once
    outcomes: list[Outcome] = []
    with Output(out) as output:
        _set_edited_report_aside(out, control)
        output.begin([REPORT])
        running = run_on_cluster(jobs, scheduler, control) if scheduler else run_locally(jobs, workers, control)
        with closing(running):
            for outcome in running:
                outcomes.append(outcome)
                control.notice(f"{outcome.name}: {outcome.status}. {outcome.message}".strip())
                control.advance_to(len(outcomes) / len(jobs))
        outcomes = ranked(outcomes)
        output.write(REPORT, report_csv(outcomes))
        _set_edited_report_aside(out, control)  # it may have been edited while the clips ran
        output.commit()
    return outcomes


def _set_edited_report_aside(out: Path, control: Control) -> None:
    report = out / REPORT
    names = (report.with_stem(f"{report.stem}-edited{f'-{number}' if number > 1 else ''}") for number in count(1))
    try:
        if was_edited(out, REPORT):
            aside = report.rename(next(name for name in names if not name.exists()))
            control.notice(f"{report} had been edited, so it is kept as {aside.name}.")
    except OSError as error:
        raise LabelPropError(f"{report} cannot be replaced: {error.strerror}. Close it in other programs.") from error
