"""Finding a project's source, and making sure that every label lies on the picture that it was made for."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..media import Source
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from . import following, format_1, matching
from .errors import SourceChanged, SourceMissing
from .records import NO_LONGER_VALID, Contents, FoundCuts, FrameRecord, SourceRecord
from .store import Store

_NAMES_LISTED = 3


def open_recorded_source(record: SourceRecord, project_path: Path, control: Control) -> Source:
    """The source where it was, or at the same place relative to the project. One that matches is preferred."""
    from ..media import open_source

    other: Source | None = None
    reason = f"The source of {project_path.name} is no longer at {record.path or 'hand'}. Choose where it is now."
    for place in record.places(project_path):
        try:
            source = open_source(place, control)
        except LabelPropError as error:
            reason = f"The source of {project_path.name} cannot be opened. {error}"
            continue
        if other:
            other.close()
        if record.fingerprint == (source.format_1_fingerprint if record.format_1 else source.fingerprint):
            return source
        other = source
    if other is None:
        raise SourceMissing(reason, project_path)
    return other


def linked(store: Store, source: Source, accept_change: bool, control: Control) -> Contents:
    """The store's records as they apply to this source. Raises `SourceChanged` if it shows something else."""
    old = store.contents
    if old.source.format_1:
        new = _from_format_1(store, source, accept_change, control)
    elif old.source.fingerprint != source.fingerprint:
        new = _following_pictures(old, source, store.path, accept_change, control)
    else:
        new = old.copy()
    if accept_change:
        new.update(following.paint_on_successors(new))
    new.source = SourceRecord.of(source, store.path)
    return new


def record_frames(contents: Contents, source: Source, control: Control) -> None:
    """Record all of a folder's frames. A video's must be decoded, so only its first and those with labels or cuts."""
    if source.has_own_names:
        contents.frames = _frame_records(source, range(len(source)), Control(control.cancel))
    else:
        wanted = {0, *contents.paint, *contents.results, *contents.cut_edits.added, *contents.cut_edits.removed}
        wanted.update(contents.reviews, contents.drafts)
        contents.frames |= _frame_records(source, sorted(wanted - contents.frames.keys()), control)


def _frame_records(source: Source, frames: Sequence[int], control: Control) -> dict[int, FrameRecord]:
    records = {}
    for done, index in enumerate(frames):
        control.advance_to(done / len(frames))
        records[index] = FrameRecord.of(source, index)
    return records


def _from_format_1(store: Store, source: Source, accept_change: bool, control: Control) -> Contents:
    old = format_1.with_present_bases(store.contents, store)
    moves = format_1.labelled_frames(old.source, source, store.path)
    same = moves is not None
    if moves is None or old.source.size != tuple(source.size):
        _check_accepted(old.source, source, store.path, accept_change)
        moves = dict(enumerate(format_1.frame_order(source)))
    new = format_1.turned(following.renumbered(old, moves), source, store, control)
    if not same:
        new.found_cuts, new.reviews = FoundCuts(), {}  # nobody has reviewed the labels on these pictures
        new.results = {index: replace(result, basis=NO_LONGER_VALID) for index, result in new.results.items()}
    elif list(moves.values()) == list(range(len(source))):
        new.found_cuts = old.found_cuts
    return new


def _following_pictures(old: Contents, source: Source, path: Path, accept_change: bool, control: Control) -> Contents:
    if old.source.size != tuple(source.size):
        _check_accepted(old.source, source, path, accept_change=False)
    frames = _frame_records(source, range(len(source)), control)
    moves = matching.same_pictures(old.frames, frames, old.paint)
    painted = {old.frames[index].digest for index in old.paint} | {entry.frame.digest for entry in old.detached}
    # Two clips may well share a few black frames or a title, which nobody paints.
    shares_paint = not painted.isdisjoint(frame.digest for frame in frames.values())
    if not shares_paint and 2 * len(moves) < min(len(old.frames), len(frames)):
        _check_accepted(old.source, source, path, accept_change)
    successors = matching.successors(old.frames, old.source.frames, frames, moves)
    return following.followed(old, frames, moves, successors, keep_results=accept_change)


def _check_accepted(record: SourceRecord, source: Source, path: Path, accept_change: bool) -> None:
    """For a source that does not show the labelled pictures."""
    problem, size = f"{source.path or 'The source'} is not what was labelled in {path.name}", source.size
    advice = ""
    if record.format_1:
        advice = (
            " This project is from an earlier release, which knew frames only by their numbers. If you deleted, added"
            " or reordered frames, undo that and open the project once; after that, labels follow their pictures."
        )
    if (len(source), tuple(size)) != (record.frames, record.size):
        raise SourceChanged(
            f"{problem}: it has {len(source)} frames of {size[1]}x{size[0]}, "
            f"and the labels are for {record.frames} frames of {record.size[1]}x{record.size[0]}.{advice}",
            path,
            fits=False,
        )
    if not accept_change:
        raise SourceChanged(f"{problem}: its content has changed.{advice}", path, fits=True)


def describe_changes(old: Contents, new: Contents) -> list[str]:
    """Sentences for the annotator about what `linked` did."""
    sentences = []
    changed = old.source.frames != new.source.frames or (
        not old.source.format_1 and old.source.fingerprint != new.source.fingerprint
    )
    if changed:
        count = f", from {old.source.frames} frames to {new.source.frames}" * (old.source.frames != new.source.frames)
        sentences.append(f"The source has changed{count}. Labels have stayed with their pictures.")
    lost = [entry for entry in new.detached if entry.paint or entry.review]
    if lost and (changed or following.paint_on_successors(new)):
        names = _listed(entry.frame.name for entry in lost)
        subject = "1 painted picture" if len(lost) == 1 else f"{len(lost)} painted pictures"
        sentences.append(
            f"The source no longer holds {subject}{names}. That paint is kept, and returns when its picture does."
        )
    return sentences


def _listed(names: Iterable[str]) -> str:
    known = [name for name in names if name]
    more = " and others" if len(known) > _NAMES_LISTED else ""
    return f" ({', '.join(known[:_NAMES_LISTED])}{more})" if known else ""
