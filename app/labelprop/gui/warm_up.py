"""Compiling a method's kernels in a child process, where that can neither stall the window nor delay Cancel."""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import labelprop_core
from labelprop_core.methods import DEFAULT_METHOD, missing_models
from labelprop_core.runtime.control import Control
from labelprop_core.runtime.folders import data_folder

_one_at_a_time = Lock()


def _record(method: str) -> tuple[Path, str]:
    """Where it is noted that a method is compiled, and what the note says for this very code."""
    files = sorted(Path(labelprop_core.__file__).parent.rglob("*.py"))
    stamp = repr([sys.version, *((str(path), path.stat().st_mtime_ns) for path in files)])
    return data_folder() / "compiled" / method, hashlib.sha256(stamp.encode()).hexdigest()


def warm_up(method: str, control: Control) -> None:
    """Return once numba's cache on disk has what the method needs. Call it on a worker."""
    method = DEFAULT_METHOD if missing_models(method) else method  # the child must start no download
    note, stamp = _record(method)
    while not _one_at_a_time.acquire(timeout=0.1):
        _waiting(control)
    try:
        if not note.exists() or note.read_text() != stamp:
            _run_child(method, control)
            with suppress(OSError):
                note.parent.mkdir(parents=True, exist_ok=True)
                note.write_text(stamp)
    finally:
        _one_at_a_time.release()
    control.notice("")


def get_ready(method: str, control: Control) -> None:
    """Also load what a touch-up needs, so that the first one is as quick as the rest."""
    warm_up(method, control)
    from labelprop_core.paint import touchup

    control.check()
    touchup.warm_up()


def _waiting(control: Control) -> None:
    from labelprop_core.runtime.jit import COMPILING

    control.notice(COMPILING)
    control.check()


def _run_child(method: str, control: Control) -> None:
    """A child that fails costs nothing but time: the job then compiles for itself, and reports its own errors."""
    command, quiet = [sys.executable, "-P", "-m", __name__, method], subprocess.DEVNULL
    with (
        TemporaryDirectory() as cache,
        subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | {"LABELPROP_CACHE": cache}) as child,
    ):
        try:
            while child.poll() is None:
                _waiting(control)
                control.cancel.wait(0.1)
        finally:
            child.kill()


def _exercise(method: str) -> None:
    import numpy as np

    from labelprop_core.labels.arrays import UNTOUCHED
    from labelprop_core.labels.enlarge import enlarge
    from labelprop_core.paint import touchup
    from labelprop_core.paint.clean_up import CleanUp, cleaned
    from labelprop_core.paint.scribbles import fill_from_scribbles
    from labelprop_core.propagation import propagate
    from labelprop_core.scenes import street_scene

    scene = street_scene(frames=8, size=(64, 96))
    strokes = {index: np.full((64, 96), UNTOUCHED, np.uint16) for index in (4, 6)}
    for index, lines in strokes.items():
        lines[4::8] = scene.truth[index][4::8]
    for keyframes in ({0: scene.truth[0], 3: scene.truth[3]}, {}):
        for result in propagate(scene.frames, keyframes, strokes=strokes, method=method):
            enlarge(result, (96, 144))
    assert scene.objects
    objects = {index: scene.objects[index] for index in (0, 4)}
    list(propagate(scene.frames, {0: scene.truth[0]}, strokes=strokes, objects=objects, method=method))
    # Large enough to be filled at a smaller size, and enlarged.
    filled = fill_from_scribbles(np.tile(scene.frames[4], (5, 4, 1)), np.tile(strokes[4], (5, 4)))
    cleaned(filled, None, filled == UNTOUCHED, CleanUp())
    touchup.warm_up()


if __name__ == "__main__":
    _exercise(sys.argv[1])
