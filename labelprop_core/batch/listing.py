"""The manifest of a batch: a table or a JSON list with one clip a row."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..formats.legend import yes_or_no
from ..formats.table import PRESETS
from ..formats.text import as_text, parse_json, read_list_file, simplified, table_rows
from ..methods import METHODS
from ..runtime.errors import LabelPropError
from .report import REPORT
from .settings import ClipJob, parse_cuts

_INPUTS = ("keyframes", "strokes", "drafts", "labeller")
_COLUMNS = {name: name for name in ("name", "source", *_INPUTS, "classes", "method", "cuts", "matchobjects")}
_COLUMNS["labeler"] = "labeller"
_REQUIRED = ("source",)
_UNSAFE_IN_NAMES = re.compile(r'[\\/:*?"<>|\x00-\x1f]|^\.|[. ]$')

Rows = list[tuple[str, dict[str, str]]]


def read_jobs(manifest: Path, defaults: ClipJob) -> list[ClipJob]:
    """One job a clip. Each writes to its own folder in `defaults.out`, and paths start at the manifest's folder."""
    data = read_list_file(manifest)
    if manifest.suffix.lower() == ".json":
        rows: Rows | None = _json_rows(parse_json(data, manifest), manifest)
    else:
        rows = table_rows(as_text(data, manifest), manifest, _COLUMNS, _REQUIRED)
    if rows is None:
        raise LabelPropError(f"{manifest} has no header row with a column called source")
    if not rows:
        raise LabelPropError(f"{manifest} lists no clips")
    jobs = [_job(row, place, manifest.absolute().parent, defaults) for place, row in rows]
    used = {REPORT: "the report"}
    for number, (default_name, (place, row)) in enumerate(zip(_default_names(jobs), rows, strict=True)):
        name = row.get("name") or default_name
        if _UNSAFE_IN_NAMES.search(name):
            raise LabelPropError(f"{place}: {name!r} cannot be a folder's name")
        if (other := used.setdefault(name.casefold(), place)) != place:
            raise LabelPropError(
                f"{place}: the name {name!r} is taken by {other}. Give another in a column called name."
            )
        jobs[number] = replace(jobs[number], out=defaults.out.absolute() / name)
    return jobs


def _json_rows(content: object, manifest: Path) -> Rows:
    if isinstance(content, dict):
        content = {simplified(key): value for key, value in content.items()}.get("clips")
    if not isinstance(content, list) or not all(isinstance(clip, dict) for clip in content):
        raise LabelPropError(f"{manifest} must hold a list of clips, each with a source")

    def text(value: object) -> str:
        if isinstance(value, list):
            return ",".join(str(each).removesuffix(".0") for each in value) or "none"
        return str(value).strip()

    def row(clip: dict[str, object]) -> dict[str, str]:
        return {_COLUMNS.get(simplified(key), key): text(value) for key, value in clip.items() if value is not None}

    return [(f"{manifest}, clip {number}", row(clip)) for number, clip in enumerate(content, 1)]


def _job(row: Mapping[str, str], place: str, folder: Path, defaults: ClipJob) -> ClipJob:
    def located(text: str) -> Path:
        return Path(os.path.normpath(folder / os.path.expanduser(text.replace("\\", "/"))))  # noqa: PTH111 - never raises

    if not row.get("source"):
        raise LabelPropError(f"{place} has no source")
    if not (defaults.labeller or any(map(row.get, _INPUTS))):
        raise LabelPropError(f"{place} has no keyframes, strokes or drafts, and there is no labeller")
    if any("\0" in cell for cell in row.values()):
        raise LabelPropError(f"{place} holds a null character")
    method = row.get("method", "").lower() or defaults.method
    if method not in METHODS:
        raise LabelPropError(f"{place}: there is no method called {method!r}. Choose from {', '.join(METHODS)}.")
    try:
        cuts = parse_cuts(row["cuts"]) if row.get("cuts") else defaults.cuts
    except LabelPropError as error:
        raise LabelPropError(f"{place}: {error}") from error
    classes = row.get("classes") or defaults.classes
    if classes and simplified(classes) not in PRESETS:
        classes = str(located(classes) if row.get("classes") else Path(classes).absolute())
    return replace(
        defaults,
        source=located(row["source"]),
        keyframes=located(row["keyframes"]) if row.get("keyframes") else None,
        strokes=located(row["strokes"]) if row.get("strokes") else None,
        drafts=located(row["drafts"]) if row.get("drafts") else None,
        labeller=located(row["labeller"])
        if row.get("labeller")
        else defaults.labeller and defaults.labeller.absolute(),
        classes=classes,
        method=method,
        cuts=cuts,
        match_objects=yes_or_no(row["matchobjects"], place) if row.get("matchobjects") else defaults.match_objects,
    )


def _default_names(jobs: list[ClipJob]) -> list[str]:
    """Each source's stem, with as many of the folders above it as it takes to tell the clips apart."""
    stems = (job.source.name if os.path.isdir(job.source) else job.source.stem for job in jobs)  # noqa: PTH112 - never raises
    paths = [(*job.source.parent.parts[1:], stem) for job, stem in zip(jobs, stems, strict=True)]
    sharing = Counter(path[-depth:] for path in set(paths) for depth in range(1, len(path) + 1))
    endings = (next((path[-n:] for n in range(1, len(path)) if sharing[path[-n:]] == 1), path) for path in paths)
    return [_UNSAFE_IN_NAMES.sub("_", "-".join(ending)) for ending in endings]
