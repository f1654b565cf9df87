import multiprocessing
import shutil
import time
from contextlib import closing
from dataclasses import replace
from itertools import islice
from random import Random

from labelprop_core.project import Project
from tests.core.project.random_edits import FRAMES, edit_for_ever
from tests.core.project.support import blank_source, everything, halves, new_project


def victim(path, seed, pipe):
    for _ in edit_for_ever(path, seed):
        pipe.send_bytes(b"saved")


def kill_while_editing(context, path, seed):
    """The number of edits that were acknowledged."""
    random = Random(seed)
    listener, pipe = context.Pipe(duplex=False)
    process = context.Process(target=victim, args=(path, seed, pipe), daemon=True)
    process.start()
    pipe.close()
    # Every fifth kill comes as the project is being closed and opened.
    acknowledged = random.randint(1, 40) if seed % 5 else 20
    with listener:
        for _ in range(acknowledged):
            listener.recv_bytes()
        time.sleep(random.uniform(0, 0.004))
        process.kill()
        process.join()
        try:
            while listener.recv_bytes():
                acknowledged += 1
        except (EOFError, OSError):
            return acknowledged


def comparable(project):
    """Objects' ids are random, so a replay has others."""
    shown = everything(project.snapshot())
    records, *rest = shown["objects"]
    return shown | {"objects": ({number: replace(record, id=0) for number, record in records.items()}, *rest)}


def kill_again_and_again(tmp_path, kills):
    # A fork server has the imports done already; where there is none, each victim starts afresh.
    context = multiprocessing.get_context(multiprocessing.get_all_start_methods()[-1])
    context.set_forkserver_preload([__name__, "labelprop_core.review", "numpy.ma", "pytest"])
    path, twin = tmp_path / "killed.labelprop", tmp_path / "twin.labelprop"
    with new_project(path, FRAMES) as project:
        project.set_keyframe(0, halves())
    for seed in range(kills):
        shutil.copy(path, twin)
        acknowledged = kill_while_editing(context, path, seed)
        with closing(edit_for_ever(twin, seed)) as replay:
            # The edit under way at the kill is there whole, or not at all.
            expected = [comparable(each) for each in islice(replay, acknowledged - 1, acknowledged + 1)]
        with Project.open(path, blank_source(FRAMES)) as reopened:
            assert comparable(reopened) in expected, seed


def test_every_acknowledged_edit_survives_a_hundred_kills(tmp_path):
    kill_again_and_again(tmp_path, 100)
