import csv
import glob
import json
import multiprocessing
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from labelprop.cli import main
from labelprop_core import Cancelled, FrameResult, LabelPropError, open_source
from labelprop_core.batch import cluster, local
from labelprop_core.batch.clip import run_clip
from labelprop_core.batch.job import open_job
from labelprop_core.batch.running import run_batch
from labelprop_core.batch.settings import ClipJob
from labelprop_core.formats import ExportOptions, read_keyframes
from labelprop_core.runtime.control import Control
from tests.labelled import files_in, sliding_clip
from tests.videos import write_images


def make_job(folder, name, count=5, **settings):
    frames, truth = sliding_clip(count)
    keys = write_images(folder / f"{name} keys", {0: truth[0], count - 1: truth[-1]})
    return ClipJob(write_images(folder / name, frames), keys, folder / "out" / name, **settings)


def copy_first_anchor(task):
    return (FrameResult.certain(index, task.anchors[0].labels) for index in task.frames)


def assert_is_labelled(job):
    source = open_source(job.source)
    with read_keyframes(job.out, source) as masks:
        assert (np.minimum(list(masks.values()), 255) == sliding_clip(len(source))[1]).mean() > 0.85
    assert not list(job.out.glob(".labelprop-partial*"))


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def is_under_way(job):
    return bool(glob.glob(".labelprop-partial*/new/labels", root_dir=job.out))  # noqa: PTH207 - folders come and go


def test_work_stops_with_the_last_chosen_frame(tmp_path):
    spans = []

    def method(task):
        spans.append(task.frames)
        return copy_first_anchor(task)

    job = make_job(tmp_path, "a", 9, method=method, cuts=(), options=ExportOptions(frames=range(3)))
    write_images(job.keyframes, {4: sliding_clip(9)[1][4]})
    with open_job(job, Control()) as opened:
        opened.run(Control())
    assert spans == [range(1, 4)]
    assert sorted(file.stem for file in job.out.glob("labels/*")) == ["00000", "00001", "00002"]


def test_a_bad_clip_stops_no_other_and_the_report_ranks_the_worst_first(tmp_path, capsys):
    sound, _ = make_job(tmp_path, "a"), make_job(tmp_path, "b")
    rows = ["source,keyframes,cuts,name", "a,a keys,,", 'b,b keys,"2,3",=half void', "absent.mp4,a keys,,"]
    (tmp_path / "clips.csv").write_text("\n".join(rows))
    assert main(["batch", str(tmp_path / "clips.csv"), "--out", str(tmp_path / "out"), "--workers", "2"]) == 1
    assert_is_labelled(sound)
    report = list(csv.DictReader((tmp_path / "out/report.csv").read_text().splitlines()))
    assert [(row["name"], row["status"]) for row in report] == [
        ("absent", "failed"),
        ("'=half void", "done"),
        ("a", "done"),
    ]
    assert "absent.mp4" in report[0]["message"]
    assert report[1]["worst_frame"] == "00002"
    assert float(report[1]["expected_error"]) > 0.33 > float(report[2]["expected_error"])
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()[1:]] == ["absent", "=half", "a"]


def test_a_clip_is_redone_only_when_something_it_depends_on_changes(tmp_path):
    job = make_job(tmp_path, "a")
    first, files = run_clip(job), files_in(job.out)
    assert run_clip(job) == replace(first, status="kept")
    assert files_in(job.out) == files
    frames, truth = sliding_clip(5)
    for change in (
        lambda: (job.out / "labels/00002.png").unlink(),
        lambda: write_images(job.keyframes, {0: truth[1]}),
        lambda: write_images(job.source, {2: frames[3]}),
    ):
        change()
        assert run_clip(job).status == "done"
    assert run_clip(replace(job, cuts=())).status == "done"


@pytest.mark.parametrize("name", ["labels/00002.png", "manifest.json", "classes.json", "probabilities/00001.npz"])
@pytest.mark.parametrize("length", [0, 60, -9])
def test_a_truncated_file_is_written_again(tmp_path, name, length):
    job = make_job(tmp_path, "a", method=copy_first_anchor, cuts=(), options=ExportOptions(probabilities=True))
    run_clip(job)
    whole = (job.out / name).read_bytes()
    (job.out / name).write_bytes(whole[:length])
    outcome = run_clip(job)
    assert (outcome.status, name in outcome.message) == ("done", True)
    assert (job.out / name).read_bytes() == whole


def test_an_edited_mask_is_never_replaced(tmp_path):
    job = make_job(tmp_path, "a", method=copy_first_anchor, cuts=())
    run_clip(job)
    mask = write_images(job.out / "labels", {2: sliding_clip(5)[1][2]}) / "00002.png"
    edited, outcome = mask.read_bytes(), run_clip(job)
    assert (outcome.status, "labels/00002.png" in outcome.message) == ("kept", True)
    (job.out / "labels/00001.png").write_bytes(b"")
    with pytest.raises(LabelPropError, match=r"00002\.png was changed"):
        run_clip(job)
    assert mask.read_bytes() == edited


def test_a_kept_clip_has_its_notices(tmp_path):
    job = make_job(tmp_path, "a", method=copy_first_anchor, cuts=(2, 3))
    first = run_clip(job)
    assert "void" in first.message
    assert run_clip(job) == replace(first, status="kept")
    assert run_clip(replace(job, cuts=())).message == run_clip(replace(job, cuts=())).message == ""


def test_an_edited_report_is_kept_beside_the_new_one(tmp_path):
    out, notices = tmp_path / "out", []
    run_batch([], out, Control())
    fresh = (out / "report.csv").read_text()
    for name in ("report-edited.csv", "report-edited-2.csv"):
        (out / "report.csv").write_text(f"my notes for {name}")
        run_batch([], out, Control(on_notice=notices.append))
        assert (out / name).read_text() == f"my notes for {name}"
        assert (out / "report.csv").read_text() == fresh
        assert name in notices[-1]


def test_a_batch_does_not_replace_the_export_of_one_clip(tmp_path):
    job = make_job(tmp_path, "a", method=copy_first_anchor, cuts=())
    run_clip(job)
    files = files_in(job.out)
    with pytest.raises(LabelPropError, match="holds the export of one clip"):
        run_batch([], job.out, Control())
    assert files_in(job.out) == files


@pytest.mark.parametrize("mishap", ["killed", "cancelled"])
def test_an_interrupted_clip_leaves_no_export_and_the_next_run_resumes(tmp_path, monkeypatch, mishap):
    monkeypatch.setattr(local, "_POLL_SECONDS", 0.002)
    jobs, control = [make_job(tmp_path, "short"), make_job(tmp_path, "long", 60)], Control()
    assert run_clip(jobs[0]).status == "done"
    with ThreadPoolExecutor() as pool:
        batch = pool.submit(run_batch, jobs[1:], tmp_path / "out", control)
        wait_until(lambda: is_under_way(jobs[1]))
        if mishap == "killed":
            (process,) = multiprocessing.active_children()
            process.kill()
            assert [(outcome.status, "process ended" in outcome.message) for outcome in batch.result()] == [
                ("failed", True)
            ]
        else:
            control.cancel.set()
            assert isinstance(batch.exception(), Cancelled)
    assert not multiprocessing.active_children()
    assert not (jobs[1].out / "labels").exists()
    assert [run_clip(job).status for job in jobs] == ["kept", "done"]
    assert_is_labelled(jobs[1])


@pytest.fixture
def dask(tmp_path):
    """A scheduler on this machine, a client of it, and a way to start workers."""
    distributed = pytest.importorskip("distributed")
    about = tmp_path / "scheduler.json"
    with ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, "--scheduler-file", about, "--host", "127.0.0.1"]
            process = stack.enter_context(subprocess.Popen([*command, "--no-dashboard"], stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0")
        wait_until(lambda: about.exists() and about.read_text().endswith("}"))
        address = json.loads(about.read_text())["address"]
        yield SimpleNamespace(
            scheduler=scheduler,
            address=address,
            client=lambda: distributed.Client(address, set_as_default=False),
            start_worker=lambda name: start("worker", "--no-nanny", "--nthreads", "1", "--name", name),
        )


def test_a_dask_cluster_finishes_although_a_worker_is_killed(tmp_path, dask):
    jobs = [make_job(tmp_path, name, 40) for name in "abc"]
    workers = {name: dask.start_worker(name) for name in ("one", "two")}
    with dask.client() as client, ThreadPoolExecutor() as pool:
        client.wait_for_workers(2, 300)
        batch = pool.submit(run_batch, jobs, tmp_path / "out", Control(), scheduler=dask.address)
        wait_until(lambda: any(map(is_under_way, jobs)))
        busy = next(address for address, tasks in client.processing().items() if tasks)
        workers[client.scheduler_info()["workers"][busy]["name"]].kill()
        outcomes = batch.result()
        assert len(client.nthreads()) == 1
    assert sorted((outcome.name, outcome.status != "failed") for outcome in outcomes) == [(n, True) for n in "abc"]
    for job in jobs:
        assert_is_labelled(job)


def test_cancelling_stops_the_clip_on_its_dask_worker(tmp_path, dask):
    job, control = make_job(tmp_path, "a", 40), Control()
    write_images(job.source, dict.fromkeys(range(40, 2000), sliding_clip(40)[0][-1]))
    dask.start_worker("one")
    with ThreadPoolExecutor() as pool:
        batch = pool.submit(run_batch, [job], tmp_path / "out", control, scheduler=dask.address)
        wait_until(lambda: is_under_way(job))
        control.cancel.set()
        assert isinstance(batch.exception(), Cancelled)
    wait_until(lambda: not is_under_way(job))
    assert not (job.out / "labels").exists()


def test_no_workers_and_a_lost_scheduler_are_named_in_plain_words(tmp_path, dask):
    make_job(tmp_path, "a")
    (tmp_path / "clips.csv").write_text("source,keyframes\na,a keys")
    words = ["batch", tmp_path / "clips.csv", "--out", tmp_path / "out", "--scheduler", dask.address]
    with subprocess.Popen([sys.executable, "-m", "labelprop", *words], stderr=subprocess.PIPE, text=True) as batch:
        first = batch.stderr.readline()
        dask.scheduler.kill()
        rest = batch.stderr.read()
    assert "has no workers" in first
    assert (batch.returncode, "Traceback" in rest) == (1, False)
    assert f"a,failed,,,0,The Dask scheduler at {dask.address} was lost" in (tmp_path / "out/report.csv").read_text()


def test_a_scheduler_that_does_not_answer_is_named(tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(LabelPropError, match=f"No Dask scheduler answers at {address}"):
            run_batch([make_job(tmp_path, "a")], tmp_path / "out", Control(), scheduler=address)
    assert not (tmp_path / "out").exists()
