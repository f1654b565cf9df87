"""Finding a project's source, and making sure that it is the one that was labelled."""

from pathlib import Path

from ..media import Source
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .errors import SourceChanged, SourceMissing
from .records import SourceRecord


def open_recorded_source(record: SourceRecord, project_path: Path, control: Control | None) -> Source:
    """The source where it was, or at the same place relative to the project. One that matches is preferred."""
    from ..media import open_source

    places = [(project_path.parent / place).resolve() for place in (record.path, record.relative_path) if place]
    other: Source | None = None
    reason = f"The source of {project_path.name} is no longer at {record.path or 'hand'}. Choose where it is now."
    for place in filter(Path.exists, dict.fromkeys(places)):
        try:
            source = open_source(place, control)
        except LabelPropError as error:
            reason = f"The source of {project_path.name} cannot be opened. {error}"
            continue
        if other:
            other.close()
        if source.fingerprint == record.fingerprint:
            return source
        other = source
    if other is None:
        raise SourceMissing(reason, project_path)
    return other


def check_source(record: SourceRecord, source: Source, project_path: Path, accept_change: bool) -> None:
    name = source.path or "The source"
    if (len(source), tuple(source.size)) != (record.frames, record.size):
        raise SourceChanged(
            f"{name} has {len(source)} frames of {source.size[1]}x{source.size[0]}, but {project_path.name} labels "
            f"{record.frames} frames of {record.size[1]}x{record.size[0]}, so the labels would not fit.",
            project_path,
            fits=False,
        )
    if source.fingerprint != record.fingerprint and not accept_change:
        raise SourceChanged(
            f"{name} is not what was labelled in {project_path.name}: its content has changed.", project_path, fits=True
        )
