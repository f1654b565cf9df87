"""What an earlier run has left in a clip's folder."""

import errno
import json
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from xml.etree.ElementTree import ParseError, fromstring

from ..formats.bundle import ARCHIVE_DAMAGE, MANIFEST
from ..formats.output import checksum_of, read_ledger
from ..media.pictures import UnreadableImage, open_image
from ..runtime.control import Control

_NOTICES = ".labelprop-notices.json"


@dataclass(frozen=True)
class EarlierExport:
    """The names of the files that are no longer as they were written."""

    damaged: list[str]  # missing, or unreadable
    edited: list[str]  # changed but readable, so perhaps somebody's work
    is_whole: bool

    @classmethod
    def in_folder(cls, folder: Path, control: Control) -> Self:
        ledger, damaged, edited = read_ledger(folder), [], []
        for name, checksum in ledger.items():
            control.check()
            file = folder / name
            if not file.resolve().is_relative_to(folder.resolve()):
                edited.append(name)  # it has become a link, and what it points to is not ours to replace
            elif not file.is_file():
                damaged.append(name)
            elif checksum_of(file) != checksum:
                (edited if _is_readable(file) else damaged).append(name)
        return cls(sorted(damaged), sorted(edited), bool(ledger) and not damaged)


def _is_readable(file: Path) -> bool:
    """Whether a changed file is still a whole file of its kind."""
    try:
        match file.suffix:
            case ".png" | ".jpg":
                with open_image(file, file) as image:
                    image.verify()  # only this reads a PNG file's checksums, and its end
                with open_image(file, file) as image:
                    image.load()
            case ".json":
                json.loads(file.read_bytes())
            case ".xml":
                fromstring(file.read_bytes())
            case ".zip" | ".npz":
                with zipfile.ZipFile(file) as archive:
                    return archive.testzip() is None
            case ".mp4":
                return False  # the preview holds nobody's work
            case _:
                return bool(file.read_bytes().strip(b"\0"))  # text that was cut short cannot be told from an edit
    except OSError as error:
        if error.errno in (None, errno.EINVAL):  # a damaged archive sends the reader to a place outside it
            return False
        raise
    except (UnreadableImage, ValueError, ParseError, *ARCHIVE_DAMAGE):
        return False
    return True


def was_edited(folder: Path, name: str) -> bool:
    """Whether this file was written by an earlier run, and has other content now."""
    written = read_ledger(folder).get(name)
    return written is not None and (folder / name).is_file() and checksum_of(folder / name) != written


def read_manifest(folder: Path) -> dict[str, Any]:
    """Empty if there is none to read."""
    with suppress(OSError, ValueError, TypeError, RecursionError):
        return dict(json.loads((folder / MANIFEST).read_bytes()))
    return {}


def write_notices(folder: Path, digest: str, notices: list[str]) -> None:
    """Keep the notices of the export that has this digest, for the reports of later runs."""
    if notices:
        (folder / _NOTICES).write_text(json.dumps({digest: notices}), "utf-8")
    else:
        (folder / _NOTICES).unlink(missing_ok=True)


def read_notices(folder: Path, digest: str) -> list[str]:
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        return list(json.loads((folder / _NOTICES).read_bytes())[digest])
    return []
