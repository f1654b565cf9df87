"""One clip, from files of paint and drafts to an export."""

import hashlib
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from ..formats.exporting import Export
from ..formats.labelling import FrameState, Origin
from ..formats.stroke_files import FrameStrokes
from ..formats.work import Work
from ..labels.result import FrameResult
from ..media import open_source
from ..propagation import propagate
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from ..runtime.parallel import parallel_map
from .evidence import Evidence, read_evidence
from .settings import ClipJob


@dataclass(frozen=True)
class OpenClipJob:
    """A job whose files have been checked."""

    job: ClipJob
    evidence: Evidence

    def digest(self) -> str:
        """Changes with everything that the export depends on."""
        job, source = self.job, self.evidence.source
        settings = source.fingerprint, job.method, job.cuts, job.format_name, job.options, job.match_objects
        digest = hashlib.sha256(repr((settings, [source.name(index) for index in range(len(source))])).encode())
        for piece in self.evidence.contents():
            digest.update(piece)
        return digest.hexdigest()

    @cached_property
    def _kept(self) -> frozenset[int]:
        """The inferred frames of an export to which nothing was added. They keep their labels and their states."""
        work = self.evidence.work
        if not work or not self.evidence.is_only_an_export or self._matches_objects:
            return frozenset()
        return frozenset(index for index in work.drafts if work.states[index] is not FrameState.STALE)

    @property
    def _matches_objects(self) -> bool:
        return bool(self.evidence.objects) and (self.job.match_objects or not self.evidence.objects_are_linked)

    def run(self, control: Control, digest: str | None = None) -> None:
        """Propagate, writing each frame as it becomes ready."""
        job, evidence, source = self.job, self.evidence, self.evidence.source
        if not (chosen := job.options.frames_among(len(source))):
            raise LabelPropError(f"{job.source} has frames 0 to {len(source) - 1}, and none of them was chosen")
        with_objects = bool(evidence.object_classes)
        if job.match_objects and not evidence.objects:
            control.notice("The masks have no objects, so there are none to match.")
        with Export(
            job.out,
            source,
            evidence.classes,
            job.format_name,
            job.options,
            control,
            evidence.places,
            with_objects=with_objects,
        ) as export:
            split = 1 - export.finishing_share / 3
            results = self._results(chosen, export.needs_probabilities, control.part(0, split))
            with (
                closing(results),
                closing(parallel_map(lambda result: self._write(export, result), results)) as written,
            ):
                deque(written, maxlen=0)
            export.finish(control.part(split, 1), digest, self._origin(chosen))

    def _results(self, chosen: range, needs_confidence: bool, control: Control) -> Generator[FrameResult, None, None]:
        """The chosen frames. Work stops with the last of them."""
        evidence, work = self.evidence, self.evidence.work
        if work and self._kept:
            ready = {index for index in self._kept if work.knows_confidence(index) or not needs_confidence}
            if all(index in ready or index in work.keyframes for index in chosen):
                for done, index in enumerate(chosen, 1):
                    yield self._as_exported(work, index)
                    control.advance_to(done / len(chosen))
                return
        results = propagate(
            evidence.source,
            evidence.keyframes,
            strokes=evidence.strokes,
            selections=evidence.selections,
            drafts=evidence.drafts,
            labeller=evidence.labeller,
            objects=evidence.objects or None,
            object_classes=evidence.object_classes,
            match_objects=self._matches_objects,
            method=self.job.method,
            cuts=self.job.cuts,
            only=chosen,
            control=control,
        )
        for result in islice(results, len(chosen)):
            yield self._as_exported(work, result.index, result) if work and result.index in self._kept else result

    def _as_exported(self, work: Work, index: int, inferred: FrameResult | None = None) -> FrameResult:
        """Where the export has no confidence, that of the labels is what `inferred` gives them."""
        if index in work.keyframes:
            return FrameResult.certain(index, work.keyframes[index], work.objects.get(index))
        draft = work.drafts[index]
        if inferred is None or work.knows_confidence(index):
            return draft
        return replace(draft, levels=(inferred.levels * (inferred.ids == draft.labels)).sum(0, np.uint8)[None])

    def _write(self, export: Export, result: FrameResult) -> None:
        index, evidence, work = result.index, self.evidence, self.evidence.work
        state = self._state(result)
        if work and index in self._kept and not export.needs_probabilities:
            export.write(index, result.labels, state, False, result.objects, work.expected_error(index))
        else:
            reviewed = work and index in work.reviewed and index not in evidence.strokes  # painting reopens a frame
            export.write(index, result, state, bool(reviewed))
        if state is FrameState.TOUCHED_UP:
            numbers = evidence.objects.get(index)
            if numbers is not None and result.objects is not None:  # matching may have given them others
                numbers = result.objects * (numbers > 0)
            export.write_strokes(index, FrameStrokes(evidence.strokes[index], numbers, evidence.selections.get(index)))

    def _state(self, result: FrameResult) -> FrameState:
        index, evidence, work = result.index, self.evidence, self.evidence.work
        if index in evidence.strokes and index not in evidence.keyframes:
            return FrameState.TOUCHED_UP
        if work and (index in work.keyframes or index in self._kept):
            return work.states[index]
        if not result.levels[0].any():
            return FrameState.UNLABELLED
        was_drafted = work and work.states.get(index) is FrameState.DRAFTED
        is_drafted = evidence.labeller or index in (evidence.new_drafts or ()) or was_drafted
        has_paint = evidence.keyframes or evidence.strokes
        return FrameState.PROPAGATED if has_paint and not is_drafted else FrameState.DRAFTED

    def _origin(self, chosen: range) -> Origin:
        work, labeller, method = self.evidence.work, self.evidence.labeller, self.job.method
        earlier = work.origin if work and work.drafts else Origin()
        if work and self._kept and all(index in self._kept or index in work.keyframes for index in chosen):
            return earlier
        origin = replace(earlier, method=method if isinstance(method, str) else None)
        return replace(origin, labeller_name=labeller.name, labeller_identity=labeller.identity) if labeller else origin


@contextmanager
def open_job(job: ClipJob, control: Control) -> Iterator[OpenClipJob]:
    """Every input is checked before anything is written."""
    if not (job.keyframes or job.strokes or job.drafts or job.labeller):
        raise LabelPropError("There is nothing to label from. Give --keyframes, --strokes, --drafts or --labeller.")
    with ExitStack() as stack:
        source = stack.enter_context(open_source(job.source, control))
        yield OpenClipJob(job, read_evidence(job, source, stack, control))
