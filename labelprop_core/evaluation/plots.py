"""Charts of the experiments, and the side-by-side picture."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from ..labels.classes import LabelClass, colour_table
from .comparison import Trial, thumbnail
from .tables import by_gap, class_names
from .truth import Truth

if TYPE_CHECKING:
    from .training import Training

_MOST_CLASSES_DRAWN = 40


def plot_trials(
    trials: Sequence[Trial], truth: Truth, classes: Sequence[LabelClass], folder: Path, with_pictures: bool = True
) -> None:
    """Each chart has a panel for every gap, and every gap gets a side-by-side picture."""
    groups = by_gap(trials)
    _accuracy_by_frame(groups, folder / "frames.png")
    _iou_by_class(groups, class_names(classes), folder / "classes.png")
    if trials[0].scores.reliability:
        _calibration(groups, folder / "calibration.png")
    for gap, group in groups.items():
        name = "side-by-side.png" if gap is None else f"side-by-side-{gap}.png"
        _side_by_side(group, truth, classes, with_pictures, folder / name)


def plot_trainings(trainings: Sequence["Training"], folder: Path) -> None:
    lines: dict[str, dict[int, float]] = {}
    for row in trainings:
        name = "true" if row.labels == "true" else f"{row.labels} ({row.method})"
        lines.setdefault(name, {})[row.gap] = row.class_accuracy
    with _chart(folder / "training.png", (7, 4.5), 1, 1) as (axes,):
        for name, points in lines.items():
            axes.plot(*zip(*sorted(points.items()), strict=True), "o-", label=name)
        axes.set(xlabel="Frames between keyframes", ylabel="Class-average test accuracy (%)")
        axes.legend(title="Training labels")


@contextmanager
def _chart(path: Path, inches: tuple[float, float], rows: int, columns: int, **sharing: Any) -> Iterator[list[Any]]:
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a class name in a script that the font lacks
        figure = Figure(inches, layout="constrained")
        yield list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
        figure.savefig(path, dpi=110)


def _gap_title(gap: int | None) -> str:
    return "" if gap is None else f"Gap of {gap}"


def _accuracy_by_frame(groups: Mapping[int | None, list[Trial]], path: Path) -> None:
    with _chart(path, (9, 3.2 * len(groups)), len(groups), 1, sharex=True) as panels:
        for axes, (gap, trials) in zip(panels, groups.items(), strict=True):
            for trial in trials:
                axes.plot(list(trial.by_frame), list(trial.by_frame.values()), ".-", label=trial.name)
            axes.set(title=_gap_title(gap), ylabel="Global accuracy (%)")
        panels[-1].set_xlabel("Frame")
        panels[0].legend(loc="upper left", bbox_to_anchor=(1, 1))


def _iou_by_class(groups: Mapping[int | None, list[Trial]], names: Mapping[int, str], path: Path) -> None:
    """The weakest classes come first, and a long list is cut short."""
    with _chart(path, (11, 3.8 * len(groups)), len(groups), 1) as panels:
        for axes, (gap, trials) in zip(panels, groups.items(), strict=True):
            ids = sorted(trials[0].scores.iou, key=trials[0].scores.iou.__getitem__)[:_MOST_CLASSES_DRAWN]
            width = 0.8 / len(trials)
            for position, trial in enumerate(trials):
                places = np.arange(len(ids)) - 0.4 + position * width
                axes.bar(places, [trial.scores.iou[i] for i in ids], width, align="edge", label=trial.name)
            axes.set_xticks(range(len(ids)), [names[i][:24] for i in ids], rotation=40, ha="right")
            axes.set(title=_gap_title(gap), ylabel="IoU (%)", ylim=(0, 100))
        panels[0].legend(loc="upper left", bbox_to_anchor=(1, 1))


def _calibration(groups: Mapping[int | None, list[Trial]], path: Path) -> None:
    with _chart(path, (4.5 * len(groups), 4.5), 1, len(groups), sharey=True) as panels:
        for axes, (gap, trials) in zip(panels, groups.items(), strict=True):
            axes.plot((0, 100), (0, 100), ":", color="grey")
            for trial in trials:
                axes.plot(*np.transpose(trial.scores.reliability), ".-", label=trial.name)
            axes.set(title=_gap_title(gap), xlabel="Confidence (%)")
        panels[0].set_ylabel("Accuracy (%)")
        panels[0].legend()


def _side_by_side(
    trials: Sequence[Trial], truth: Truth, classes: Sequence[LabelClass], with_pictures: bool, path: Path
) -> None:
    colours, frames = colour_table(classes), list(trials[0].samples)
    rows = [("picture", [thumbnail(truth.source[index]) for index in frames])] if with_pictures else []
    rows.append(("truth", [colours[thumbnail(truth.masks[index])] for index in frames]))
    rows += [(trial.name, [colours[labels] for labels in trial.samples.values()]) for trial in trials]
    shape = float(np.clip(truth.source.size[0] / truth.source.size[1], 0.3, 2))
    with _chart(path, (4 * len(frames) + 0.4, 4 * shape * len(rows) + 0.4), len(rows), len(frames)) as panels:
        for axes, image in zip(panels, (image for _, images in rows for image in images), strict=True):
            axes.imshow(image, interpolation="nearest")
            axes.set(xticks=[], yticks=[])
        for axes, (name, _) in zip(panels[:: len(frames)], rows, strict=True):
            axes.set_ylabel(name, size="large")
        for axes, index in zip(panels, frames, strict=False):
            axes.set_title(f"Frame {truth.source.name(index)}")
