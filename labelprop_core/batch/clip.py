"""What a worker does with one clip of a batch, wherever it runs."""

from collections.abc import Callable
from statistics import fmean
from threading import Event

from ..formats.labelling import KEYFRAME_STATES
from ..media.wording import some_of
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .job import open_job
from .report import Outcome
from .resuming import EarlierExport, read_manifest, read_notices, write_notices
from .settings import ClipJob


def run_clip(job: ClipJob, cancel: Event | None = None) -> Outcome:
    """Export the clip, unless that has been done. Its folder records what it was made from: there is no other state."""
    notices: list[str] = []
    control = Control(cancel or Event(), on_notice=notices.append)
    with open_job(job, control) as opened:
        digest, earlier = opened.digest(), EarlierExport.in_folder(job.out, control)
        up_to_date = earlier.is_whole and read_manifest(job.out).get("inputs") == digest
        if up_to_date:
            notices = [*read_notices(job.out, digest), *notices]
            if earlier.edited:
                notices.append(f"Changed after the export, and left so: {some_of(earlier.edited)}.")
        else:
            for name in earlier.damaged:  # an export replaces only files that are as it wrote them
                (job.out / name).unlink(missing_ok=True)
            opened.run(control, digest)
            write_notices(job.out, digest, notices)
            if earlier.damaged:
                notices.append(f"Done again, as these were missing or damaged: {some_of(earlier.damaged)}.")
    frames = read_manifest(job.out)["frames"]
    errors = {frame["name"]: frame.get("expected_error") for frame in frames if frame["state"] not in KEYFRAME_STATES}
    known = {name: error for name, error in errors.items() if error is not None}  # an imported export may not say
    return Outcome(
        job.out.name,
        "kept" if up_to_date else "done",
        " ".join(dict.fromkeys(notices)),
        len(frames),
        round(fmean(known.values() or [0]), 6) if known or not errors else None,
        max(known, key=known.__getitem__, default=""),
    )


def outcome_of(work: Callable[[], Outcome], job: ClipJob) -> Outcome:
    try:
        return work()
    except Exception as error:  # whatever ends one clip, the others carry on
        expected = isinstance(error, LabelPropError | OSError)
        return Outcome(job.out.name, "failed", str(error) if expected else f"{type(error).__name__}: {error}")
