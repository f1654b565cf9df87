"""How far a project has got. It reads the project's file alone, and needs no video."""

import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ...labels.arrays import VOID, Picture, areas_of
from ...media import Source
from ...runtime.control import Control
from ...runtime.errors import LabelPropError
from .. import database, format_1
from ..activity import Effort, effort_by_author
from ..layout import Layout
from ..records import Contents, Part, SourceRecord
from ..snapshot import STATES, Snapshot
from ..store import Store

_Counts = dict[tuple[object, ...], dict[int, int]]  # a frame's pixels by class, by what the frame's labels are made of


@dataclass(frozen=True)
class Status:
    """A part by frames counts only its own frames, and the comments and objects on them."""

    path: Path
    source: str | None
    part: Part | None
    frames: int
    states: dict[str, int]  # frames by state
    reviewed: int
    expected_error: float | None  # the mean share of wrong pixels on the frames that have labels, from 0 to 1
    open_comments: int
    objects: int
    pixels: dict[str, int]  # by class name, over all frames
    void_pixels: int  # on the frames that have labels
    authors: dict[str, Effort]  # work without a name is under the empty one


class _AbsentSource(Source):
    """The shape of a source, without its pictures."""

    def __init__(self, record: SourceRecord) -> None:
        self._record, self.size = record, record.size

    def __len__(self) -> int:
        return self._record.frames

    def __getitem__(self, index: int) -> Picture:
        raise LabelPropError("The pictures are not at hand")

    @property
    def fingerprint(self) -> str:
        return self._record.fingerprint


class _UncopiedStore(Store):
    """A read-only store that reads blobs from the file itself. A window may delete them meanwhile."""

    def _copy_one_moment(self, file: sqlite3.Connection) -> Contents:
        self._database.close()
        self._database = database.connect_to_read(self.path)
        return self._read_records(file)


def status(path: str | PathLike[str], control: Control | None = None) -> Status:
    """The state of the project in this file, which may be open elsewhere. Nothing changes."""
    path, counts = Path(path).resolve(), _Counts()
    while True:
        written = path.stat().st_mtime_ns if path.is_file() else None
        try:
            with closing(_UncopiedStore(path, read_only=True)) as store:
                return _status(store, counts, control or Control())
        except LabelPropError:
            # If a window has saved since, a later moment is taken. Only the frames that changed are read again.
            if not path.is_file() or path.stat().st_mtime_ns == written:
                raise


def _pixels(now: Snapshot, frames: list[int], counts: _Counts, control: Control) -> Counter[int]:
    totals, contents = Counter[int](), now.contents
    for done, index in enumerate(frames):
        control.advance_to(done / len(frames))
        paint, result = contents.paint.get(index), contents.results.get(index)
        inferred = result and (result.pixels.id, result.objects and result.objects.entries)
        key = paint and paint.stamp, now.is_keyframe(index), inferred, contents.class_list.merges
        if key not in counts:
            counts[key] = areas_of(now.labels(index))
        totals.update(counts[key])
    return totals


def _status(store: Store, counts: _Counts, control: Control) -> Status:
    contents = store.contents
    if contents.source.format_1:
        contents = format_1.with_present_bases(contents, store)
    now = Snapshot(_AbsentSource(contents.source), store, contents, Layout(contents))
    first, last = (contents.part and contents.part.frames) or (0, contents.source.frames - 1)
    frames = range(first, min(last + 1, contents.source.frames))
    states = np.bincount(now.states()[frames.start : frames.stop], minlength=len(STATES))
    errors = now.error_curve()[frames.start : frames.stop]
    pixels = _pixels(now, [i for i in frames if i in contents.paint or i in contents.results], counts, control)
    return Status(
        store.path,
        contents.source.path,
        contents.part,
        len(frames),
        {state.value: int(count) for state, count in zip(STATES, states, strict=True)},
        sum(index in frames for index in contents.reviews),
        float(np.nanmean(errors)) if np.isfinite(errors).any() else None,
        sum(comment.frame <= last and comment.frames[-1] >= first for comment in now.open_comments),
        sum(bool(np.any((track.frames >= first) & (track.frames <= last))) for track in now.tracks.values()),
        {each.name: pixels[each.id] for each in now.classes},
        pixels[VOID],
        effort_by_author(contents),
    )
