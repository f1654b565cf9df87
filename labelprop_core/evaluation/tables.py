"""The experiments' figures as rows, and rows as text."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from io import StringIO
from typing import TYPE_CHECKING, Any, TypeAlias

from ..labels.arrays import VOID
from ..labels.classes import LabelClass
from .comparison import Trial

if TYPE_CHECKING:
    from .training import Training

Row: TypeAlias = Mapping[str, Any]

_PANOPTIC = {"stq": "STQ", "aq": "AQ", "pq": "PQ", "pq_things": "PQ things", "pq_stuff": "PQ stuff"}  # with headings


def class_names(classes: Iterable[LabelClass]) -> dict[int, str]:
    return {label_class.id: label_class.name for label_class in classes} | {VOID: "void"}


def trial_report(trials: Sequence[Trial], names: Mapping[int, str], style: str) -> str:
    """As a "table", as "csv" with a column for each class, or as "json", which adds the accuracy of every frame."""
    if style == "json":
        return _json([_summary(trial) | _details(trial, names) for trial in trials])
    ids = sorted({class_id for trial in trials for class_id in trial.scores.iou})
    if style == "csv":
        return _csv([_summary(t) | {f"iou {i} {names[i]}": t.scores.iou.get(i) for i in ids} for t in trials])
    tables = [[_summary(trial) for trial in trials]]
    for gap, group in by_gap(trials).items():
        heading = "IoU" if gap is None else f"IoU at gap {gap}"
        tables.append([{heading: names[i]} | {trial.name: trial.scores.iou.get(i) for trial in group} for i in ids])
    return "\n".join(map(_table, tables))


def frame_report(trials: Sequence[Trial]) -> str:
    """The accuracy of every frame, as CSV."""
    rows = [(trial, *pair) for trial in trials for pair in trial.by_frame.items()]
    return _csv([{"name": t.name, "gap": t.gap, "frame": frame, "global_accuracy": value} for t, frame, value in rows])


def training_report(trainings: Sequence["Training"], style: str) -> str:
    return {"table": _table, "csv": _csv, "json": _json}[style]([asdict(training) for training in trainings])


def by_gap(trials: Sequence[Trial]) -> dict[int | None, list[Trial]]:
    return {trial.gap: [other for other in trials if other.gap == trial.gap] for trial in trials}


def _summary(trial: Trial) -> dict[str, Any]:
    figures = "global_accuracy", "class_accuracy", "mean_iou", "calibration_error", "errors_caught"
    row = {"name": trial.name, "gap": trial.gap} | {figure: getattr(trial.scores, figure) for figure in figures}
    return row | {figure: getattr(trial.panoptic, figure) for figure in _PANOPTIC if trial.panoptic}


def _details(trial: Trial, names: Mapping[int, str]) -> dict[str, Any]:
    scores = trial.scores
    return {
        "classes": [
            {"id": i, "name": names[i], "iou": iou, "recall": scores.recall[i]}
            | ({"pq": trial.panoptic.pq_by_class.get(i)} if trial.panoptic else {})
            for i, iou in scores.iou.items()
        ],
        "frames": [{"frame": frame, "global_accuracy": value} for frame, value in trial.by_frame.items()],
        "reliability": [{"confidence": said, "accuracy": right} for said, right in scores.reliability],
    }


def _json(rows: Sequence[Row]) -> str:
    return json.dumps(rows, indent=2, ensure_ascii=False) + "\n"


def _csv(rows: Sequence[Row]) -> str:
    text = StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _table(rows: Sequence[Row]) -> str:
    """Aligned text that is also a Markdown table. Columns with no values are left out."""
    columns = []
    for key in rows[0]:
        values = [row[key] for row in rows]
        if any(value is not None for value in values):
            cells = [_PANOPTIC.get(key) or key.replace("_", " ").replace("iou", "IoU"), *map(_cell, values)]
            width = max(map(len, cells))
            align = str.ljust if isinstance(values[0], str) else str.rjust
            columns.append([align(cell, width) for cell in (cells[0], "-" * width, *cells[1:])])
    return "".join(f"| {' | '.join(line)} |\n" for line in zip(*columns, strict=True))


def _cell(value: object) -> str:
    return f"{value:z.1f}" if isinstance(value, float) else "-" if value is None else str(value)
