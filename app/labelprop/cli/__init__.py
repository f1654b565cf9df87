"""The `labelprop` command. A command is a module with `add_arguments(parser)` and `run(arguments) -> int`."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from labelprop_core.runtime.errors import Cancelled, LabelPropError
from labelprop_core.runtime.process import tune_process

from .printing import printable

# Only the chosen command's module is imported.
COMMANDS = {
    "demo": "open the window on a generated clip, ready to propagate",
    "propagate": "label every frame of a source from paint, drafts or a labeller",
    "learn": "learn a labeller from projects or from masks",
    "export": "write a project's labels in an exchange format",
    "evaluate": "score labels against true masks",
    "batch": "propagate the clips that a manifest lists",
    "split": "divide a project between annotators, by frames or by classes",
    "merge": "take the work of parts or copies into a project",
    "status": "report how far projects have got",
}
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    tune_process()
    words = list(sys.argv[1:] if argv is None else argv)
    if words and words[0] in COMMANDS:
        name = words.pop(0)
        parser = argparse.ArgumentParser(f"labelprop {name}", description=f"{COMMANDS[name].capitalize()}.")
    else:
        name = "window"
        parser = argparse.ArgumentParser(
            "labelprop",
            usage="labelprop [SOURCE | PROJECT]\n       labelprop COMMAND ...",
            description="Paint a few keyframes; label every pixel of the video.",
            epilog="commands:\n" + "\n".join(f"  {command:11}{summary}" for command, summary in COMMANDS.items()),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the console cannot show must not end a job
    command = import_module(f".{name}", __name__)
    command.add_arguments(parser)
    try:
        if name == "window" and words:
            command.check_first_word(words[0], COMMANDS)
        return command.run(parser.parse_args(words))
    except (LabelPropError, OSError) as error:
        print(f"labelprop: {printable(str(error), lines=True)}", file=sys.stderr)
        return 1
    except MemoryError:
        print("labelprop: there is not enough memory for this job", file=sys.stderr)
        return 1
    except (KeyboardInterrupt, Cancelled):
        print("labelprop: interrupted", file=sys.stderr)
        return _INTERRUPTED
