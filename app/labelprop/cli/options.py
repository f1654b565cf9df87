"""Options that several commands share."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from labelprop_core.formats.options import ExportOptions
from labelprop_core.formats.table import DEFAULT_FORMAT, FORMATS, PRESETS
from labelprop_core.methods import DEFAULT_METHOD, METHODS
from labelprop_core.runtime.errors import LabelPropError

if TYPE_CHECKING:
    from labelprop_core.batch.settings import ClipJob


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_export_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--out", type=Path, required=True, metavar="DIR", help="an earlier export there is replaced")
    group.add_argument(
        "--format",
        type=str.lower,
        choices=FORMATS,
        default=DEFAULT_FORMAT,
        metavar="NAME",
        help=f"{', '.join(FORMATS)} (default: {DEFAULT_FORMAT})",
    )
    group.add_argument("--confidence", action="store_true", help="add confidence/NAME.png, where 255 is certain")
    group.add_argument("--probabilities", action="store_true", help="add probabilities/NAME.npz")
    group.add_argument(
        "--images", action=BooleanOptionalAction, help="add the frames (default: if the format's layout has them)"
    )
    group.add_argument("--range", type=int, nargs=2, metavar=("FIRST", "LAST"), help="frame numbers, from 0")
    group.add_argument("--stride", type=positive, default=1, metavar="N", help="write every Nth frame")
    group.add_argument(
        "--min-confidence", type=float, default=0.0, metavar="P", help="make pixels void below this, from 0 to 1"
    )
    group.add_argument("--void-as-background", action="store_true", help="write void as the class background")


def export_options(arguments: Namespace) -> ExportOptions:
    first, last = arguments.range or (0, sys.maxsize - 1)
    if not 0 <= first <= last < sys.maxsize:
        raise LabelPropError(f"--range {first} {last} holds no frames. Frames count from 0, and FIRST comes first.")
    return ExportOptions(
        frames=range(first, last + 1, arguments.stride),
        images=arguments.images,
        confidence=arguments.confidence,
        probabilities=arguments.probabilities,
        min_confidence=arguments.min_confidence,
        void_as_background=arguments.void_as_background,
    )


def add_job_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--labeller", type=Path, metavar="FILE", help="draft every frame with a .labeller or your own .onnx network"
    )
    parser.add_argument("--classes", metavar="FILE|PRESET", help=f"a class list, or one of {', '.join(PRESETS)}")
    parser.add_argument(
        "--method",
        type=str.lower,
        choices=METHODS,
        default=DEFAULT_METHOD,
        metavar="NAME",
        help=" ".join(
            [f"default: {DEFAULT_METHOD}.", *(f"{name}: {entry.summary}." for name, entry in METHODS.items())]
        ),
    )
    parser.add_argument(
        "--cuts",
        default="auto",
        metavar="auto|none|FRAMES",
        help="the first frames of new shots, such as 120,480; labels never cross them (default: auto)",
    )
    parser.add_argument(
        "--match-objects",
        action="store_true",
        help="each painted frame numbers its objects on its own: work out which are the same",
    )
    add_export_options(parser)


def job_from(
    arguments: Namespace, source: Path, keyframes: Path | None, strokes: Path | None = None, drafts: Path | None = None
) -> "ClipJob":
    from labelprop_core.batch.settings import ClipJob, parse_cuts

    return ClipJob(
        source,
        keyframes,
        arguments.out,
        strokes,
        arguments.classes,
        arguments.method,
        parse_cuts(arguments.cuts),
        arguments.format,
        export_options(arguments),
        arguments.match_objects,
        drafts,
        arguments.labeller,
    )
