"""Learning a labeller in the background."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from labelprop_core import neural
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.folders import data_folder

from ..models import Models, load
from ..notices import Notice
from ..session import Session
from ..words import counted

if TYPE_CHECKING:
    from labelprop_core.labellers.learnt import LearntLabeller

SUFFIX = ".labeller"
_LANE = "learning"
_WEAKEST = 3  # classes that the summary names


@dataclass(frozen=True)
class TrainingData:
    """Projects, or one source with its masks and perhaps their class list."""

    work: tuple[Path, ...]
    masks: Path | None = None
    classes: str | None = None


def _accuracy_of(labeller: "LearntLabeller") -> str:
    if not (accuracy := labeller.accuracy):
        return "There were too few frames to leave any out, so its accuracy is unknown."
    names = {each.id: each.name for each in labeller.classes}
    weakest = sorted(accuracy.by_class.items(), key=lambda entry: entry[1])[:_WEAKEST]
    return (
        f"On {counted(accuracy.frames, 'frame')} left out, {accuracy.pixels:.1%} of the pixels are right and "
        f"mean IoU is {100 * accuracy.mean_iou:.1f}. "
        f"Lowest IoU: {', '.join(f'{names[class_id]} {100 * iou:.0f}%' for class_id, iou in weakest)}."
    )


class Learning:
    """It reads projects from their files, beside the downloads, so it goes on while others are opened and closed."""

    def __init__(self, session: Session, models: Models, use: Callable[[Path], None]) -> None:
        self._session, self._models, self._use = session, models, use

    @property
    def is_at_work(self) -> bool:
        return self._models.jobs.busy(_LANE)

    def proposed_file(self) -> Path:
        """A new one, since projects that use a labeller refuse it once it has changed."""
        data_folder().mkdir(parents=True, exist_ok=True)
        stem = self._session.source_path.stem if self._session.is_open else "learnt"
        path, number = data_folder() / f"{stem}{SUFFIX}", 1
        while path.exists():
            number += 1
            path = path.with_name(f"{stem}-{number}{SUFFIX}")
        return path

    def learn(self, data: TrainingData, out: Path) -> None:
        if self.is_at_work:
            self._session.tell("A labeller is being learnt already. The status bar shows how far it has got.")
        else:
            self._models.require(neural.DINO, "Learning a labeller", partial(self._start, data, out))

    def _start(self, data: TrainingData, out: Path) -> None:
        session = self._session
        remarks: list[str] = []
        if session.is_open:
            session.wait_for_strokes()

        def work(control: Control) -> "LearntLabeller":
            from labelprop_core.batch.learning import learn

            load(neural.DINO, Control(control.cancel))
            quiet = replace(control, on_notice=remarks.append)
            return learn(*data.work, keyframes=data.masks, classes=data.classes, out=out, control=quiet)

        def done(labeller: "LearntLabeller") -> None:
            session.settings.set_last_labeller(out)
            text = " ".join([f"Learnt {out.name}, which new videos will offer.", _accuracy_of(labeller), *remarks])
            offers = {"Use it here": partial(self._use, out)} if session.can_edit else {}
            session.told.emit(Notice(text, offers, stays=True))

        self._models.jobs.start(_LANE, work, done, title=f"Learning {out.name}")
