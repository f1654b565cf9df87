"""Getting pretrained models ready, with the annotator's consent to any download and a reason for every wait."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from labelprop_core import neural
from labelprop_core.methods import DEFAULT_METHOD, METHODS, RECOMMENDED_METHOD, missing_models
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import LabelPropError

from .file_dialogs import ask_for_folder
from .jobs import Jobs
from .notices import Notice
from .session import Session

_OFFERED = "offered_recommended_method"  # a key of the settings


def load(spec: neural.ModelSpec, control: Control) -> None:
    """For a worker. The first call may take seconds, to download the model or to import torch."""
    loading = f"Loading {spec.title}"

    def downloaded(fraction: float) -> None:
        control.advance_to(fraction)
        if fraction == 1:
            control.notice(loading)

    control.notice(loading)
    neural.load_model(spec, replace(control, on_progress=downloaded))
    control.notice("")


def _lane(spec: neural.ModelSpec) -> str:
    return f"download of {spec.family}"


def _what_it_takes(spec: neural.ModelSpec) -> str:
    return f"needs the model {spec.title}: one download of {spec.download_bytes / 1e6:.0f} MB from Hugging Face."


class Models(QObject):
    """Its jobs, such as downloads, are apart from the session's, and go on while projects are opened and closed."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._window = session, window
        self._wanted_method = session.choices.method
        self._waiting: dict[str, list[Callable[[], object]]] = {}  # what follows each download, by its lane
        self.jobs = Jobs(self)
        self.jobs.failed.connect(session.report)

    def start_with_recommended_method(self) -> None:
        """Use it if its models are here. Otherwise offer them, unless that was answered in an earlier run."""
        settings, missing = self._session.settings, missing_models(RECOMMENDED_METHOD)
        if not missing:
            self.choose_method(RECOMMENDED_METHOD)
        elif not settings.contains(_OFFERED):
            self._wanted_method = RECOMMENDED_METHOD
            question = self._ask(
                missing[0],
                "Download a model for more accurate labels?",
                f"The method {RECOMMENDED_METHOD} {_what_it_takes(missing[0])} Your pictures stay on this computer."
                f"\n\nWithout it, LabelProp uses the method {DEFAULT_METHOD}. "
                f"You can choose {RECOMMENDED_METHOD} in the Method list at any time.",
                partial(self._method_arrived, RECOMMENDED_METHOD),
            )
            question.finished.connect(lambda _: settings.setValue(_OFFERED, True))

    def choose_method(self, name: str) -> None:
        """A method whose models are missing takes over when they have come."""
        self._wanted_method = name
        missing = missing_models(name)
        self._session.choose(method=self._session.choices.method if missing else name)
        if missing:
            self.require(missing[0], f"The method {name}", partial(self._method_arrived, name))

    def require(self, spec: neural.ModelSpec, feature: str, then: Callable[[], object]) -> None:
        """Call `then` once the model is on this computer. `feature` is what needs it, as the start of a sentence."""
        if spec.needs_torch and not neural.is_installed():
            self._session.told.emit(Notice(neural.INSTALL_HINT, stays=True))
        elif self.jobs.busy(_lane(spec)):
            self._waiting[_lane(spec)].append(then)
            self._session.tell(f"{spec.title} is on its way. The status bar shows how far it has got.")
        elif neural.is_available(spec):
            then()
        else:
            self._ask(spec, "Download a model?", f"{feature} {_what_it_takes(spec)}", then)

    def require_all(self, specs: Sequence[neural.ModelSpec], feature: str, then: Callable[[], object]) -> None:
        if specs:
            self.require(specs[0], feature, partial(self.require_all, specs[1:], feature, then))
        else:
            then()

    def close(self) -> None:
        """A download that the annotator wanted, and that closing cuts short, is offered again in the next run."""
        if any(self.jobs.busy(_lane(spec)) for spec in METHODS[RECOMMENDED_METHOD].models):
            self._session.settings.remove(_OFFERED)
        self.jobs.shut_down()

    def _method_arrived(self, name: str) -> None:
        if name == self._wanted_method:
            self.choose_method(name)
        if name == self._session.choices.method:
            self._session.tell(f"The model is ready, and the method is now {name}.")

    def _ask(self, spec: neural.ModelSpec, heading: str, details: str, then: Callable[[], object]) -> QMessageBox:
        box = QMessageBox(QMessageBox.Icon.Question, "LabelProp", heading, parent=self._window)
        box.setInformativeText(details)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        download = box.addButton("Download", QMessageBox.ButtonRole.AcceptRole)
        folder = box.addButton("I have it in a folder…", QMessageBox.ButtonRole.ActionRole)
        box.setEscapeButton(box.addButton("Not now", QMessageBox.ButtonRole.RejectRole))
        box.setDefaultButton(download)

        def answered(_: int) -> None:
            if box.clickedButton() is download:
                self._get(spec, then)
            elif box.clickedButton() is folder:
                self._choose_folder(spec, then)

        box.finished.connect(answered)
        box.open()
        return box

    def _get(self, spec: neural.ModelSpec, then: Callable[[], object], from_folder: bool = False) -> None:
        def refused(problem: LabelPropError) -> None:
            if from_folder:
                neural.choose_folder(spec, None)  # or every later run would fail on it too
            self._offer_remedies(spec, then, problem)

        def arrived(_: None) -> None:
            for call in waiting:
                call()

        waiting = self._waiting[_lane(spec)] = [then]
        self.jobs.start(_lane(spec), partial(load, spec), arrived, title=f"Getting {spec.title}", refused=refused)

    def _choose_folder(self, spec: neural.ModelSpec, then: Callable[[], object]) -> None:
        if folder := ask_for_folder(self._session.settings, f"The folder of {spec.title}"):
            try:
                neural.choose_folder(spec, folder)
            except LabelPropError as problem:
                self._offer_remedies(spec, then, problem)
            else:
                self._get(spec, then, from_folder=True)

    def _offer_remedies(self, spec: neural.ModelSpec, then: Callable[[], object], problem: LabelPropError) -> None:
        remedies = {
            "Download": partial(self._get, spec, then),
            "Choose a folder…": partial(self._choose_folder, spec, then),
        }
        self._session.warn(str(problem), remedies)
