"""`labelprop propagate`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from labelprop_core.methods import DEFAULT_METHOD, METHODS

from .progress import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path)
    parser.add_argument("--keyframes", type=Path, required=True)
    parser.add_argument("--strokes", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD)
    parser.add_argument("--cuts")
    parser.add_argument("--confidence", action="store_true")


def run(arguments: Namespace) -> int:
    import numpy as np
    from PIL import Image

    from labelprop_core import open_source, propagate

    with open_source(arguments.source) as source, progress_bar("Propagating") as control:
        numbers = {source.name(index): index for index in range(len(source))}

        def read(folder: Path) -> dict[int, np.ndarray]:
            return {numbers[path.stem]: np.asarray(Image.open(path)) for path in folder.glob("*.png")}

        extra = {"strokes": read(arguments.strokes)} if arguments.strokes else {}
        if arguments.cuts and arguments.cuts != "auto":
            extra["cuts"] = [] if arguments.cuts == "none" else [int(cut) for cut in arguments.cuts.split(",")]
        for result in propagate(source, read(arguments.keyframes), method=arguments.method, control=control, **extra):
            for kind, plane in (("labels", result.labels.astype(np.uint8)), ("confidence", result.levels[0])):
                (arguments.out / kind).mkdir(parents=True, exist_ok=True)
                Image.fromarray(plane).save(arguments.out / kind / f"{source.name(result.index)}.png", compress_level=1)
    return 0
