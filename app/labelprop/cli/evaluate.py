"""`labelprop evaluate`"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from labelprop_core.methods import DEFAULT_METHOD, METHODS

from .options import positive
from .progress import progress_bar

if TYPE_CHECKING:
    from labelprop_core.evaluation import Trial, Truth
    from labelprop_core.labels.classes import LabelClass
    from labelprop_core.media import Source
    from labelprop_core.runtime.control import Control

_COMPARED = [DEFAULT_METHOD, "flow", "patch", "regions", "guided"]
_STYLES = {"table": "txt", "json": "json", "csv": "csv"}
_VOID_CHOICES = {"auto": None, "ignore": False, "score": True}


def add_arguments(parser: ArgumentParser) -> None:
    experiments = parser.add_subparsers(title="experiments", metavar="EXPERIMENT", required=True)

    def experiment(name: str, work: object, summary: str) -> ArgumentParser:
        own = experiments.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        own.set_defaults(experiment=name, work=work)
        own.add_argument("--truth", type=Path, required=True, metavar="DIR", help="true masks, in any format")
        own.add_argument("--classes", metavar="FILE|PRESET", help="the classes' names and colours")
        own.add_argument(
            "--void",
            choices=_VOID_CHOICES,
            default="auto",
            help="whether void in the truth is scored as a class; auto: only if the masks are mostly void",
        )
        own.add_argument("--format", choices=_STYLES, default="table", help="of what is printed; default: table")
        own.add_argument("--out", type=Path, metavar="DIR", help="also write every format, and plots, here")
        return own

    methods = experiment("methods", _methods, "compare methods at several keyframe gaps")
    methods.add_argument("--single", action="store_true", help="give one keyframe, and score GAP frames after it")
    masks = experiment("masks", _masks, "score one set of masks against another")
    masks.add_argument("masks", type=Path, metavar="MASKS", help="the masks to score, such as propagate's --out")
    masks.add_argument("--source", type=Path, help="their footage; needed unless both sets are folders of images")
    masks.add_argument("--keyframes", type=Path, metavar="DIR", help="leave out the frames that have a mask here")
    training = experiment("training", _training, "train a classifier on true and on propagated labels")
    training.add_argument("--test", type=Path, required=True, metavar="SOURCE", help="other footage, to test on")
    training.add_argument("--test-truth", type=Path, required=True, metavar="DIR", help="its true masks")
    training.add_argument("--forests", type=positive, default=10, metavar="N", help="to average over; default: 10")
    for own, usual in ((methods, _COMPARED), (training, [DEFAULT_METHOD])):
        own.add_argument("source", type=Path, metavar="SOURCE", help="a video or a folder of images")
        own.add_argument(
            "--methods",
            nargs="+",
            type=str.lower,
            choices=METHODS,
            default=usual,
            metavar="NAME",
            help=f"from {', '.join(METHODS)}; default: {' '.join(usual)}",
        )
        own.add_argument(
            "--gaps", nargs="+", type=positive, default=[25], metavar="GAP", help="between keyframes; default: 25"
        )


def run(arguments: Namespace) -> int:
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)  # so that a bad place fails before the work
    with ExitStack() as stack, progress_bar("Evaluating") as control:
        report = arguments.work(arguments, stack, control)
    sys.stdout.write(report(arguments.format))
    if arguments.out:
        for style, suffix in _STYLES.items():
            (arguments.out / f"{arguments.experiment}.{suffix}").write_text(report(style), "utf-8")
    return 0


def _methods(arguments: Namespace, stack: ExitStack, control: "Control") -> Callable[[str], str]:
    from labelprop_core import open_source
    from labelprop_core.evaluation import compare_methods

    truth, classes = _truth(
        arguments, stack.enter_context(open_source(arguments.source, control.part(0, 0))), stack, control
    )
    methods, gaps = _distinct(arguments)
    trials = compare_methods(truth, methods, gaps, single=arguments.single, control=control)
    return _present(trials, truth, classes, arguments)


def _masks(arguments: Namespace, stack: ExitStack, control: "Control") -> Callable[[str], str]:
    from labelprop_core import open_source
    from labelprop_core.evaluation import score_masks
    from labelprop_core.evaluation.folders import MaskedFrames, exported_confidence
    from labelprop_core.formats import read_keyframes

    quiet = control.part(0, 0)
    source = (
        open_source(arguments.source, quiet) if arguments.source else MaskedFrames([arguments.truth, arguments.masks])
    )
    truth, classes = _truth(arguments, stack.enter_context(source), stack, control)
    guesses = stack.enter_context(read_keyframes(arguments.masks, source, classes, quiet))
    skip = (
        stack.enter_context(read_keyframes(arguments.keyframes, source, classes, quiet)) if arguments.keyframes else ()
    )
    if truth.objects and truth.objects_are_linked and not guesses.objects_are_linked:
        control.notice(
            f"{guesses.object_conflict or 'The objects are numbered on each frame alone.'} So there is no STQ."
        )
    confidence = exported_confidence(arguments.masks, source)
    trial = score_masks(
        truth,
        guesses,
        confidence=confidence,
        objects=guesses.objects,
        objects_are_linked=guesses.objects_are_linked,
        skip=skip,
        control=control,
    )
    return _present([trial], truth, list(guesses.classes), arguments)


def _training(arguments: Namespace, stack: ExitStack, control: "Control") -> Callable[[str], str]:
    from labelprop_core import open_source
    from labelprop_core.evaluation import Truth
    from labelprop_core.evaluation.tables import training_report
    from labelprop_core.evaluation.training import training_study
    from labelprop_core.formats import read_keyframes

    source, other = (
        stack.enter_context(open_source(path, control.part(0, 0))) for path in (arguments.source, arguments.test)
    )
    train, classes = _truth(arguments, source, stack, control)
    masks = stack.enter_context(read_keyframes(arguments.test_truth, other, classes, control.part(0, 0)))
    test = Truth(other, masks, train.scores_void)
    rows = training_study(train, test, *_distinct(arguments), forests=arguments.forests, control=control)
    if arguments.out:
        from labelprop_core.evaluation.plots import plot_trainings

        plot_trainings(rows, arguments.out)
    return lambda style: training_report(rows, style)


def _distinct(arguments: Namespace) -> tuple[list[str], list[int]]:
    return list(dict.fromkeys(arguments.methods)), sorted(set(arguments.gaps))


def _truth(
    arguments: Namespace, source: "Source", stack: ExitStack, control: "Control"
) -> tuple["Truth", Sequence["LabelClass"]]:
    from labelprop_core.evaluation import Truth
    from labelprop_core.formats import read_classes, read_keyframes

    given = read_classes(arguments.classes) if arguments.classes else None
    masks = stack.enter_context(read_keyframes(arguments.truth, source, given, control.part(0, 0)))
    countable = [each.id for each in masks.classes if each.has_objects]
    objects = {} if arguments.experiment == "training" else masks.objects  # its classifier knows only classes
    truth = Truth(source, masks, _VOID_CHOICES[arguments.void], objects, countable, masks.objects_are_linked)
    if objects and not masks.objects_are_linked:
        control.notice(
            f"{masks.object_conflict or 'The true objects are numbered on each frame alone.'} So there is no STQ."
        )
    if arguments.void == "auto" and truth.scores_void:
        control.notice("The true masks are mostly void, so void is scored as a class. --void ignore leaves it out.")
    return truth, masks.classes


def _present(
    trials: Sequence["Trial"], truth: "Truth", classes: Sequence["LabelClass"], arguments: Namespace
) -> Callable[[str], str]:
    from labelprop_core.evaluation.tables import class_names, frame_report, trial_report

    if arguments.out:
        from labelprop_core.evaluation.plots import plot_trials

        (arguments.out / "frames.csv").write_text(frame_report(trials), "utf-8")
        plot_trials(trials, truth, classes, arguments.out, with_pictures=arguments.source is not None)
    return lambda style: trial_report(trials, class_names(classes), style)
