"""Feeds damaged files to every reader, under a cap on memory and time. It needs Linux.

    python -m tests.benchmarks.fuzz --cases 200 [--seed 0] [--only coco] [--keep DIR]

A case changes one file of a sound sample. It passes if the files are read, or refused with a `LabelPropError`. The
same seed gives the same changes.
"""

import argparse
import io
import json
import multiprocessing
import os
import random
import re
import resource
import shutil
import sqlite3
import sys
import tempfile
import traceback
import warnings
import zipfile
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

from labelprop_core import LabelPropError
from tests.benchmarks.fuzz_samples import samples

SECONDS, BYTES = 5, 2 << 30  # a case
NUMBERS = [0, -1, 1, 2, 255, 256, 65534, 65535, 65536, 10**6, 2**31, -(2**31), 2**63, 10**30, 0.5, 1e308]
VALUES = [*NUMBERS, float("nan"), None, True, "", " ", "x", "²", "\0", "\ud800", "../x", "9" * 5000, "a" * 300]
VALUES += [[], {}, [[]], [None], [1, 2], ["a"], {"a": 1}, [{}]]
WORDS = [str(each).encode(errors="replace") for each in VALUES] + [
    b'"',
    b"\n",
    b"[" * 3000,
    b"1 " * 200,
    b"*a",
    b"\xff",
]


def changed_bytes(data, chance):
    at, length = chance.randrange(len(data) + 1), chance.choice([1, 1, 2, 4, 30])
    at = min(at, chance.randrange(200)) if chance.random() < 0.3 else at  # headers decide most
    filling = chance.choice([chance.randbytes(length), b"\xff" * length, b"\0" * length])
    return chance.choice([data[:at], data[:at] + data[at + length :], *[data[:at] + filling + data[at + length :]] * 3])


def changed_text(data, chance):
    if not (words := [*re.finditer(rb"[\w.#-]+|[^\w\s]|\n", data)]):
        return chance.choice(WORDS)
    word = chance.choice(words)
    return data[: word.start()] + chance.choice([*WORDS, chance.choice(words)[0]]) + data[word.end() :]


def changed_value(value, chance, depth=0):
    if not (value and isinstance(value, list | dict)) or chance.random() < (0.2 if depth else 0.02):
        return chance.choice(VALUES)
    key = chance.choice([*value] if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del value[key]
    else:
        value[key] = changed_value(value[key], chance, depth + 1)
    return value


def changed_array(data, chance):
    array = np.load(io.BytesIO(data))
    if array.dtype.kind == "U":
        array = np.array(json.dumps(changed_value(json.loads(str(array)), chance)))
    else:
        other = array.astype(chance.choice(["?", "i1", "u1", ">u2", "i8", "u8", "f2", "f8", "c8", "U3"]))
        spoilt = array.astype(chance.choice(["f8", "i8"]))
        spoilt.flat[0] = chance.choice(NUMBERS[:11] if spoilt.dtype.kind == "i" else [np.nan, np.inf, -1e308, 2])
        array = chance.choice([other, other, spoilt, array.T, array[None], array[:0], array[:1], array[0], array.max()])
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def changed_archive(data, chance):
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        chosen = chance.choice([name for name in old.namelist() if not name.endswith("/")])
        for name in old.namelist():
            new.writestr(name, changed(name, old.read(name), chance) if name == chosen else old.read(name))
    return buffer.getvalue()


def changed_database(data, chance):
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as database:
        database.deserialize(data[:18] + b"\1\1" + data[20:])  # one in memory has no write-ahead log
        tables = [name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        table = chance.choice([name for name in tables if database.execute(f"SELECT 1 FROM {name}").fetchall()])
        rows = database.execute(f"SELECT * FROM {table}")
        names, row = [each[0] for each in rows.description], chance.choice(rows.fetchall())
        column, value = chance.choice([*zip(names, row, strict=True)])
        if isinstance(value, bytes):
            value = changed_bytes(value, chance)
        elif isinstance(value, str) and value[:1] in ("[", "{"):
            value = json.dumps(changed_value(json.loads(value), chance))
        else:
            value = chance.choice([*NUMBERS[:12], None, "x", b"x", 0.5])
        with suppress(sqlite3.Error):
            database.execute(f'UPDATE {table} SET "{column}" = ? WHERE "{names[0]}" = ?', (value, row[0]))
        return database.serialize()


def changed(name, data, chance):
    suffix = Path(name).suffix
    if chance.random() < 0.2 or suffix in (".png", ".jpg", ".onnx"):
        return changed_bytes(data, chance)
    if suffix == ".json" and chance.random() < 0.9:
        return json.dumps(changed_value(json.loads(data), chance)).encode()
    if suffix == ".npy":
        is_header = chance.random() < 0.3
        return changed_text(data[:128], chance) + data[128:] if is_header else changed_array(data, chance)
    if suffix in (".zip", ".npz", ".labeller"):
        return changed_archive(data, chance)
    return changed_database(data, chance) if suffix == ".labelprop" else changed_text(data, chance)


def serve(connection, targets):
    limit = psutil.Process().memory_info().vms + BYTES
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    warnings.simplefilter("error")  # a warning is no clear message
    warnings.filterwarnings("ignore", ".*created on Python 2")  # but NumPy's advice on such arrays is
    while True:
        name, folder = connection.recv()
        try:
            targets[name](folder)
            connection.send(("read", ""))
        except LabelPropError:
            connection.send(("refused", ""))
        except Exception as error:
            ours = [each for each in traceback.extract_tb(error.__traceback__) if "labelprop_core" in each.filename]
            place = f"{Path(ours[-1].filename).name}:{ours[-1].lineno}" if ours else "the caller"
            connection.send((f"{type(error).__name__} in {place}", ascii(str(error))[:120]))


class Worker:
    """A process that reads the cases, and is replaced when it hangs or dies."""

    def __init__(self, targets):
        self._targets, self._process = targets, None

    def outcome(self, name, folder, seconds=SECONDS):
        if not self._process:
            self._pipe, theirs = multiprocessing.Pipe()
            self._process = multiprocessing.get_context("fork").Process(target=serve, args=(theirs, self._targets))
            with theirs:
                self._process.start()
        self._pipe.send((name, folder))
        with suppress(EOFError):
            if self._pipe.poll(seconds):
                return self._pipe.recv()
            self.close()
            return f"hang in {name}", ""
        self.close()
        return f"crash in {name}", ""

    def close(self):
        if self._process:
            self._process.kill()
            self._process.join()
            self._process = None


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=200, help="for each sample")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="a pattern for the samples' names")
    parser.add_argument("--keep", type=Path, help="copy the first case of each fault into this folder")
    arguments, counts = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(LABELPROP_CACHE=f"{scratch}/cache", LABELPROP_DATA=f"{scratch}/data")
        targets = {name: read for name, read in samples(Path(scratch)) if re.search(arguments.only, name)}
        with closing(Worker(targets)) as worker:
            for name in targets:
                folder = Path(scratch, name)
                assert (sound := worker.outcome(name, folder, 120))[0] == "read", (name, sound)
                originals = {file: file.read_bytes() for file in sorted(folder.rglob("*")) if file.is_file()}
                weights = [1 if file.suffix == ".png" else 5 for file in originals]
                for case in range(arguments.cases):
                    chance = random.Random(f"{arguments.seed} {name} {case}")
                    (file,) = chance.choices([*originals], weights)
                    with warnings.catch_warnings(action="ignore"):
                        file.write_bytes(changed(file.name, originals[file], chance))
                    kind, message = worker.outcome(name, folder)
                    if kind not in ("read", "refused", *counts):
                        print(f"{name} {case}, {file.name}: {kind}: {message}", flush=True)
                        if arguments.keep:
                            shutil.copytree(folder, arguments.keep / f"{name}-{case}", dirs_exist_ok=True)
                    counts[kind] += 1
                    file.write_bytes(originals[file])
    read, refused = counts.pop("read", 0), counts.pop("refused", 0)
    print(f"{len(targets)} samples: {read} read, {refused} refused, {counts.total()} faults of {len(counts)} kinds")
    return int(bool(counts))


if __name__ == "__main__":
    sys.exit(main())
