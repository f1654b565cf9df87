"""What one of our own exports says about each of its masks."""

import posixpath
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from ..runtime.errors import LabelPropError
from .bundle import LEDGER, MANIFEST, Bundle
from .found import Annotation, document_errors
from .labelling import FrameState, Origin
from .manifest import GENERATOR, classes_in_manifest

_DOCUMENTS = (".json", ".xml")


@dataclass(frozen=True, slots=True)
class ExportedFrame:
    name: str
    file: str
    state: FrameState
    reviewed: bool
    expected_error: float | None
    checksum: int | None


class OwnExport:
    """Files are named as in the bundle. `classes` have the ids that probabilities and strokes hold."""

    def __init__(self, bundle: Bundle, manifest: PurePosixPath, content: dict[str, Any]) -> None:
        self._bundle, self.folder = bundle, manifest.parent
        with document_errors(bundle.describe(manifest), "as a manifest"):
            self.format_name = str(content["format"])
            self.classes = classes_in_manifest(content, bundle.describe(manifest))
            labeller = content.get("labeller") or {}
            facts = content.get("method"), labeller.get("name"), labeller.get("identity")
            self.origin = Origin(*(None if fact is None else str(fact) for fact in facts))
            frames = [*map(_frame, content["frames"])]
        sharing = Counter(frame.file for frame in frames)
        self._by_file = {frame.file: frame for frame in frames if sharing[frame.file] == 1}
        self._by_name = {frame.name: frame for frame in frames}
        self._files = sharing.keys()
        self._ledger: dict[str, object] = {}
        self._changes: dict[str, bool] = {}
        with suppress(LabelPropError, TypeError, ValueError):
            self._ledger = dict(bundle.json(self.folder / LEDGER)) if bundle.has(self.folder / LEDGER) else {}

    def _name_of(self, file: PurePosixPath) -> str:
        """The name that the manifest and the ledger have for it."""
        if self.folder.name == "..":
            return f"{self._bundle.folders_of(file)[-1 - len(file.parent.parts)]}/{file}"
        return posixpath.relpath(file, self.folder)

    def wrote(self, file: PurePosixPath) -> bool:
        return self._name_of(file) in self._files or self._name_of(file) in self._ledger

    def frame_of(self, annotation: Annotation, name: str) -> ExportedFrame | None:
        """`name` is that of the source's frame. None for a mask that was added to the export."""
        if annotation.file.suffix not in _DOCUMENTS or self.format_name == "labelme":
            return self._by_file.get(self._name_of(annotation.file))
        return self._by_name.get(str(annotation.frame)) or self._by_name.get(name)

    def has_own_file(self, frame: ExportedFrame) -> bool:
        return frame.file in self._by_file and (self.format_name == "labelme" or not frame.file.endswith(_DOCUMENTS))

    def was_changed(self, file: PurePosixPath) -> bool | None:
        """Whether its bytes are no longer those that were written. None if there is no record of them."""
        if (name := self._name_of(file)) not in self._ledger or not self._bundle.has(file):
            return None
        if name not in self._changes:
            checksum = 0
            with self._bundle.open(file) as opened:
                while piece := opened.read(1 << 20):
                    checksum = zlib.crc32(piece, checksum)
            self._changes[name] = checksum != self._ledger[name]
        return self._changes[name]


def find_own_export(bundle: Bundle, mask: PurePosixPath) -> OwnExport | None:
    """The export that a mask is part of. A file that holds all of an export's frames stands for the export."""
    if nearest := bundle.nearest(mask, MANIFEST):
        return _export_of(bundle, nearest)
    if bundle.path.suffix in _DOCUMENTS and bundle.path.is_file():
        for manifest in filter(bundle.has, (PurePosixPath(MANIFEST), PurePosixPath("..", MANIFEST))):
            with suppress(LabelPropError):  # it was not handed over, so it may be anything
                if (export := _export_of(bundle, manifest)) and export.format_name != "labelme":
                    return export if export.wrote(mask) else None
    return None


def _export_of(bundle: Bundle, manifest: PurePosixPath) -> OwnExport | None:
    content = bundle.json(manifest)
    is_ours = isinstance(content, dict) and content.get("generator") == GENERATOR
    return OwnExport(bundle, manifest, content) if is_ours else None


def _frame(row: dict[str, Any]) -> ExportedFrame:
    error = None if row.get("expected_error") is None else float(row["expected_error"])
    if error is not None and not 0 <= error <= 1:
        raise ValueError(f"an expected error is from 0 to 1, not {error}")
    checksum = None if row.get("checksum") is None else int(row["checksum"])
    return ExportedFrame(
        str(row["name"]), str(row["file"]), FrameState(row["state"]), row.get("reviewed") is True, error, checksum
    )
