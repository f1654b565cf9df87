"""`manifest.json`: what an export holds, and where each frame's labels came from."""

import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ..labels.arrays import VOID, Labels, runs_of
from ..labels.objects import ObjectMap
from ..media import Source
from ..runtime.errors import LabelPropError
from .bundle import MANIFEST, Bundle
from .found import document_errors
from .labelling import FrameState, Origin
from .legend import Legend, build_legend
from .options import ExportOptions
from .writers.base import Writer

GENERATOR = "LabelProp"


@dataclass(frozen=True, slots=True)
class WrittenFrame:
    index: int
    state: FrameState
    reviewed: bool
    expected_error: float | None
    file: str
    checksum: int | None


@dataclass(frozen=True)
class Manifest:
    """What an export of ours says about its masks."""

    classes: Legend  # under their true ids
    names: dict[str, str]  # each frame's NAME, by its mask's stem
    numbers: dict[tuple[int, int], int]  # each object's number, by its class id and its value in the masks


def write_manifest(
    writer: Writer,
    format_name: str,
    options: ExportOptions,
    origin: Origin,
    inputs: str | None,
    frames: Iterable[WrittenFrame],
) -> None:
    source = writer.source

    def in_files(class_id: int) -> dict[str, object]:
        return {"mask_value": writer.values.get(class_id), "mask_colour": writer.colours.get(class_id)}

    def rows() -> Iterator[dict[str, object]]:
        for frame in frames:
            seconds = source.timestamp(frame.index)
            error = None if frame.expected_error is None else round(frame.expected_error, 6)
            yield {
                "index": frame.index,
                "name": source.name(frame.index),
                "timestamp": None if seconds is None else round(seconds, 6),
                "state": frame.state,
                "reviewed": frame.reviewed,
                "file": frame.file,
            } | _known(expected_error=error, checksum=frame.checksum)

    labeller = _known(name=origin.labeller_name, identity=origin.labeller_identity)
    head = {
        "generator": GENERATOR,
        "format": format_name,
        "source": source.path.name if source.path else None,
        "source_digests": _source_digests(source),
        "width": source.size[1],
        "height": source.size[0],
        "min_confidence": options.min_confidence,
        "void_as_background": options.void_as_background,
        "void": in_files(VOID),
    } | _known(method=origin.method, labeller=labeller or None, inputs=inputs)
    classes = (
        {"id": c.id, "name": c.name, "colour": c.colour} | in_files(c.id) | writer.object_mark(c)
        for c in writer.classes
    )
    objects = (
        {"number": t.number, "class": t.class_id, "first": t.first, "last": t.last}
        | {"mask_value": writer.object_value(t.number)}
        for t in writer.objects.tracks
    )
    lists = {"classes": classes, **({"objects": objects} if writer.with_objects else {}), "frames": rows()}
    writer.output.write_json(MANIFEST, head, {key: map(json.dumps, items) for key, items in lists.items()})


def _known(**fields: object) -> dict[str, object]:
    return {key: value for key, value in fields.items() if value is not None}


def outline_checksum(labels: Labels, objects: ObjectMap | None) -> int:
    """Changes when a frame's regions do, and not when its classes or objects are only numbered otherwise."""
    values, lengths = runs_of((labels if objects is None else objects.astype(np.uint32) << 16 | labels).ravel())
    _, firsts, places = np.unique(values, return_index=True, return_inverse=True)
    return zlib.crc32(np.stack([firsts[places], lengths]).astype("<u4").tobytes())


def _source_digests(source: Source) -> list[str]:
    """Of its content and of its place: a source is the same if it has moved, or if it was changed where it is."""
    place = [hashlib.sha256(os.fsencode(source.path.resolve())).hexdigest()[:32]] if source.path else []
    return [source.fingerprint[:32], *place]


def check_same_source(folder: Path, source: Source) -> None:
    """Refuse a folder that holds the export of another source."""
    try:
        earlier = json.loads((folder / MANIFEST).read_bytes())
        if earlier["generator"] != GENERATOR:
            return
        name = earlier["source"]
        if "source_digests" in earlier:
            is_same = not set(earlier["source_digests"]).isdisjoint(_source_digests(source))
        else:  # the first release wrote only the name
            is_same = (name, earlier["height"], earlier["width"]) == (source.path and source.path.name, *source.size)
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return  # the ledger says whether the files there may be replaced
    if not is_same:
        called = f" ({name})" if name else ""
        raise LabelPropError(f"{folder} holds the export of another source{called}. Choose another folder.")


def classes_in_manifest(content: dict[str, Any], what: str) -> Legend:
    """Under their true ids. An export may have none."""
    rows = [{key: each[key] for key in ("id", "name", "colour")} | {"is_class": True} for each in content["classes"]]
    checked = build_legend([(what, row) for row in rows], what) if rows else ()
    return Legend(
        replace(label_class, name=str(each["name"]), has_objects=bool(each.get("has_objects")))
        for label_class, each in zip(checked, content["classes"], strict=True)
    )


def read_manifest(bundle: Bundle, masks: Sequence[PurePosixPath]) -> Manifest | None:
    """None unless these masks are an export of ours."""
    file = bundle.nearest(masks[0], MANIFEST) if masks else None
    content = bundle.json(file) if file else None
    if not file or not isinstance(content, dict) or content.get("generator") != GENERATOR:
        return None
    with document_errors(bundle.describe(file), "as a manifest"):
        names = {file.parent / frame["file"]: str(frame["name"]) for frame in content["frames"]}
        if names.keys().isdisjoint(masks):
            return None
        classes = classes_in_manifest(content, bundle.describe(file))
        entries = {VOID: content["void"]} | {c.id: e for c, e in zip(classes, content["classes"], strict=True)}
        classes.by_value = {int(e["mask_value"]): i for i, e in entries.items() if e["mask_value"] is not None}
        classes.by_colour |= {tuple(e["mask_colour"]): {i} for i, e in entries.items() if e["mask_colour"]}
        classes.has_colours = True
        valued = [each for each in content.get("objects", ()) if each["mask_value"] is not None]
        numbers = {(int(each["class"]), int(each["mask_value"])): int(each["number"]) for each in valued}
        if not {class_id for class_id, _ in numbers} <= entries.keys():
            raise ValueError("an object has a class that is not listed")
        return Manifest(classes, {path.stem: name for path, name in names.items()}, numbers)
