"""A project of format 1, which knew its source by samples alone, and ordered or turned some otherwise."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ..labels.arrays import areas_of
from ..media import Source
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from . import codec
from .database import explained
from .layout import Layout
from .records import NO_LONGER_VALID, Blob, Contents, Moves, Role, SourceRecord
from .store import Store


def frame_order(source: Source) -> list[int]:
    """The source's frames in the order that format 1 gave them."""
    return sorted(range(len(source)), key=source.format_1_index)


def is_labelled_source(record: SourceRecord, source: Source, project_path: Path) -> bool:
    """Samples can miss a difference. So if the labelled source is still in its place, all of it is compared."""
    from ..media import open_source

    if record.fingerprint != source.format_1_fingerprint:
        return False
    places = record.places(project_path)
    if not (source.path and source.path.resolve() in places):
        for place in places:
            with suppress(LabelPropError), open_source(place) as original:
                if original.format_1_fingerprint == record.fingerprint:
                    return original.fingerprint == source.fingerprint
    return True


def labelled_frames(record: SourceRecord, source: Source, project_path: Path) -> Moves | None:
    """Where the labelled frames are in the source, which may be a folder that has grown at its ends since."""
    from ..media.fingerprint import sample_file
    from ..media.folder import FolderSource

    order = frame_order(source)
    if len(source) == record.frames:
        return dict(enumerate(order)) if is_labelled_source(record, source, project_path) else None
    if len(source) < record.frames or not isinstance(source, FolderSource):
        return None
    # What `FolderSource.format_1_fingerprint` gives for each stretch of that many files.
    pieces, length = max(2, 1024 // record.frames), hashlib.sha256().digest_size
    samples = memoryview(b"".join(sample_file(source.files[index], pieces, 1 << 12) for index in order))
    starts = [
        start
        for start in range(len(source) - record.frames + 1)
        if hashlib.sha256(samples[start * length : (start + record.frames) * length]).hexdigest() == record.fingerprint
    ]
    return dict(enumerate(order[starts[0] : starts[0] + record.frames])) if len(starts) == 1 else None


def with_present_bases(contents: Contents, store: Store) -> Contents:
    """The migrated records, in which just those results are fresh that were so in format 1."""
    with explained(store.path):  # nothing has read the bases before
        return _with_present_bases(contents, store)


def _with_present_bases(contents: Contents, store: Store) -> Contents:
    new = contents.copy()
    for index, paint in contents.paint.items():
        if paint.accepted and paint.role is not Role.KEYFRAME:  # its areas counted the accepted labels too
            strokes = codec.unpack_labels(store.read(paint.strokes), contents.source.size)
            new.paint[index] = replace(paint, areas=areas_of(strokes))
    layout = Layout(new)
    followers: dict[int | None, list[int]] = {}  # by the propagated frame that their group went on from
    for index, result in contents.results.items():
        new.results[index] = replace(result, basis=NO_LONGER_VALID)
        if index not in layout.keyframe_set and (fields := json.loads(result.basis)):
            (*stamps, start), span = fields, layout.span_around(index)
            present = (0 if key is None else new.paint[key].stamp for key in (span.before, span.after))
            same_keyframes = all(stamp in (None, now) for stamp, now in zip(stamps, present, strict=True))
            if same_keyframes and (start is None or start in span.frames):
                followers.setdefault(start, []).append(index)
    fresh = followers.pop(None, [])
    while fresh:
        index = fresh.pop()
        new.results[index] = replace(new.results[index], basis=layout.basis(index))
        fresh += followers.pop(index, [])
    for index, review in contents.reviews.items():  # paint that has made a frame stale is newer than its review
        is_fresh = index in new.results and new.results[index].basis != NO_LONGER_VALID
        seen = layout.stamps(index) if is_fresh else ()
        new.reviews[index] = replace(review, is_keyframe=index in layout.keyframe_set, seen=seen)
    return new


def turned(contents: Contents, source: Source, store: Store, control: Control) -> Contents:
    """The records, already renumbered, with their pixels turned and mirrored as the source's frames are now."""

    def layer(blob: Blob, index: int) -> Blob:
        labels = codec.unpack_labels(store.read(blob), source.size)
        return store.new_blob(codec.pack_labels(source.from_format_1(labels, index)))

    new, probe = contents.copy(), np.arange(12, dtype=np.uint16).reshape(3, 4)
    for index in sorted(contents.paint.keys() | contents.results.keys()):
        control.check()
        if np.array_equal(source.from_format_1(probe, index), probe):
            continue
        if paint := contents.paint.get(index):
            new.paint[index] = replace(
                paint,
                strokes=layer(paint.strokes, index),
                accepted=paint.accepted and layer(paint.accepted, index),
                scribbles=paint.scribbles and layer(paint.scribbles, index),
            )
        if result := contents.results.get(index):
            turn = partial(source.from_format_1, index=index)
            data = codec.transformed_result(store.read(result.pixels), source.size, turn)
            new.results[index] = replace(result, pixels=store.new_blob(data))
    return new
