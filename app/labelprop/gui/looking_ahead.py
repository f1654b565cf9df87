"""Preparing for the next propagation while nothing else needs the cores."""

from bisect import bisect_left, bisect_right
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer

from labelprop_core.features.models import DINO
from labelprop_core.media import Source
from labelprop_core.methods import DEFAULT_METHOD, METHODS, missing_models
from labelprop_core.motion import Footage
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.errors import LabelPropError

from .session import Session
from .tools.toolbox import Toolbox
from .warm_up import get_ready, warm_up

_FRAMES_AHEAD = 60  # frames on each side of the one in view
_IDLE_MILLISECONDS = 1500


def find_cuts(source: Source, frames: range | None, control: Control) -> list[int]:
    from labelprop_core.motion import shots

    return shots.find_cuts(source, control, frames)


def _compute_motion(footage: Footage, frames: range, keyframes: list[int], control: Control) -> None:
    warm_up(DEFAULT_METHOD, Control(control.cancel))
    from labelprop_core.motion.ahead import work_ahead

    work_ahead(footage, frames, keyframes, control)


def _compute_features(footage: Footage, frames: range, keyframes: list[int], control: Control) -> None:
    from labelprop_core.features.patches import PatchFeatures

    PatchFeatures(footage, control).prepare(frames, keyframes)


class _Plan(NamedTuple):
    frames: range
    keyframes: list[int]
    with_features: bool


def _prepare(footage: Footage, plan: _Plan, control: Control) -> None:
    _compute_motion(footage, plan.frames, plan.keyframes, control)
    if plan.with_features:
        _compute_features(footage, plan.frames, plan.keyframes, control)


def _keep_quiet(problem: LabelPropError) -> None:
    """A frame that cannot be read is told of when the annotator gets there, or propagates over it."""


class LookingAhead(QObject):
    """What it finds is cached as it goes, so stopping it loses next to nothing."""

    def __init__(self, session: Session, toolbox: Toolbox) -> None:
        super().__init__(session)
        self._session, self._toolbox = session, toolbox
        self._prepared: _Plan | None = None
        self._preparing: _Plan | None = None
        self._idle = QTimer(self, singleShot=True, interval=_IDLE_MILLISECONDS)
        self._idle.timeout.connect(self._work)
        session.opened.connect(self._on_opened)
        session.moved.connect(self._make_way)  # the frame to show comes from the same decoder
        session.paint_changed.connect(self._find_cuts_for_drafts)
        for signal in (session.edited, session.chosen, session.jobs.titled_changed, toolbox.gestured):
            signal.connect(self._make_way_if_needed)

    def _on_opened(self) -> None:
        self._prepared = None
        if self._session.is_open:
            self._session.jobs.start("warm-up", partial(get_ready, self._session.choices.method))
            self._find_cuts_for_drafts()

    def _find_cuts_for_drafts(self) -> None:
        """Drafting keeps the cores busy unasked, and must not wait for idle ones to learn where shots end."""
        if self._session.can_edit and self._session.snapshot.layout.drafted:
            self._find_cuts()

    def _find_cuts(self) -> None:
        session = self._session
        if not session.snapshot.cuts_searched and not session.jobs.busy("cuts"):
            search = partial(find_cuts, session.project.source, None)
            session.jobs.start("cuts", search, session.project.set_found_cuts, refused=_keep_quiet)

    def _cores_are_needed(self) -> bool:
        """A touch-up claims them as its stroke begins, so that they are free by the time that it ends."""
        session = self._session
        touching_up = self._toolbox.tool.is_under_way and session.project.takes_touch_ups(session.index)
        return touching_up or session.playing or session.jobs.foremost() is not None

    def _make_way(self) -> None:
        session = self._session
        session.jobs.cancel("motion")
        if not (session.is_open and session.snapshot.layout.drafted):
            session.jobs.cancel("cuts")
        self._idle.start()

    def _make_way_if_needed(self) -> None:
        if self._session.is_open and self._cores_are_needed():
            self._make_way()
        else:
            self._idle.start()

    def _work(self) -> None:
        session, jobs = self._session, self._session.jobs
        if not session.can_edit or self._cores_are_needed():
            return
        self._find_cuts()
        frames = self._likely_frames()
        keyframes, method = [index for index in session.snapshot.keyframes if index in frames], session.choices.method
        wanted = _Plan(frames, keyframes, DINO in METHODS[method].models and not missing_models(method))
        if wanted != (self._preparing if jobs.busy("motion") else self._prepared):
            jobs.cancel("motion")
            self._preparing = wanted
            work = partial(_prepare, session.footage, wanted)
            jobs.start("motion", work, lambda _: setattr(self, "_prepared", wanted), refused=_keep_quiet)

    def _likely_frames(self) -> range:
        """The frames from the keyframe before this one to the keyframe after it, as far as is worth guessing."""
        index, keyframes = self._session.index, self._session.snapshot.keyframes
        first = max(0, index - _FRAMES_AHEAD, *keyframes[: bisect_left(keyframes, index)][-1:])
        last = min(self._session.length - 1, index + _FRAMES_AHEAD, *keyframes[bisect_right(keyframes, index) :][:1])
        return range(first, last + 1)
