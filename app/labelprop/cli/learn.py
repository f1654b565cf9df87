"""`labelprop learn`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .progress import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "work",
        type=Path,
        nargs="+",
        metavar="PROJECT | SOURCE",
        help="projects, or the videos that they label; with masks, one video or folder of pictures",
    )
    parser.add_argument("--keyframes", type=Path, metavar="DIR", help="the source's masks, in any format")
    parser.add_argument("--strokes", type=Path, metavar="DIR", help="its partly painted frames")
    parser.add_argument("--classes", metavar="FILE|PRESET", help="the classes to learn, with their names and colours")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the labeller to write: NAME.labeller")
    parser.epilog = "Only paint and reviewed frames are learnt from. Use the file with `propagate --labeller`."


def run(arguments: Namespace) -> int:
    from labelprop_core.batch.learning import learn

    with progress_bar("Learning") as control:
        labeller = learn(
            *arguments.work,
            keyframes=arguments.keyframes,
            strokes=arguments.strokes,
            classes=arguments.classes,
            out=arguments.out,
            control=control,
        )
    print(f"{arguments.out}: {len(labeller.classes)} classes")
    if (accuracy := labeller.accuracy) is None:
        print("There are too few frames to leave any out, so its accuracy is unknown.")
        return 0
    print(
        f"On {accuracy.frames:,} frame{'s' * (accuracy.frames != 1)} left out: "
        f"{accuracy.pixels:.1%} of the pixels right, mean IoU {100 * accuracy.mean_iou:.1f}"
    )
    scored = {each.name: accuracy.by_class[each.id] for each in labeller.classes if each.id in accuracy.by_class}
    for name, iou in scored.items():
        print(f"  {name:{max(map(len, scored))}}  {100 * iou:5.1f}")
    return 0
