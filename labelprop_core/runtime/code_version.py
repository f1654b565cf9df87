"""A digest of a module's code, so that what it computed or compiled goes stale when it changes."""

import hashlib
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_RELATIVE_IMPORT = re.compile(rb"^ *from (\.+)([\w.]*) import \(?([\w, ]*)", re.MULTILINE)


@cache
def code_version(module_name: str) -> str:
    """Eight hex digits that change with the module's file, and with any file that it imports from its own package."""
    waiting, files = [Path(str(sys.modules[module_name].__file__))], {}
    while waiting:
        if (path := waiting.pop()) not in files:
            files[path], imported = _read(path)
            waiting += imported
    return hashlib.sha256(b"".join(sorted(files.values()))).hexdigest()[:8]


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the files that it imports."""
    code = path.read_bytes()
    return hashlib.sha256(code).digest(), [file for file in _named_files(path, code) if file.is_file()]


def _named_files(path: Path, code: bytes) -> Iterator[Path]:
    for dots, module, names in _RELATIVE_IMPORT.findall(code):
        place = path.parents[len(dots) - 1].joinpath(*module.decode().split("."))
        yield from (place.with_suffix(".py"), place / "__init__.py")
        yield from (place / f"{name.strip()}.py" for name in names.decode().split(","))
