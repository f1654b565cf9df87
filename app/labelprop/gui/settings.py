"""What the window remembers between runs."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from labelprop_core.runtime.folders import data_folder

from .words import project_title

_MAX_RECENT = 12


@dataclass(frozen=True)
class Recent:
    project: str
    source: str
    frame: int

    @property
    def title(self) -> str:
        return project_title(Path(self.source), Path(self.project))


class Settings(QSettings):
    def __init__(self) -> None:
        super().__init__(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)

    def text(self, key: str, default: str = "") -> str:
        return str(self.value(key, default))

    def state(self, key: str) -> QByteArray:
        value = self.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def table(self, key: str) -> dict[str, str]:
        return dict(json.loads(self.text(key, "{}")))

    def set_table(self, key: str, table: dict[str, str]) -> None:
        self.setValue(key, json.dumps(table))

    def last_labeller(self) -> Path | None:
        """The one that was used or learnt last, if it is still there."""
        path = Path(self.text("labeller"))
        with suppress(OSError):  # its drive may be out of reach
            return path if path.is_file() else None
        return None

    def set_last_labeller(self, path: Path | None) -> None:
        self.setValue("labeller", str(path or ""))

    def recent(self) -> list[Recent]:
        entries = [Recent(**entry) for entry in json.loads(self.text("recent", "[]"))]
        return [entry for entry in entries if Path(entry.project).exists()]

    def remember(self, latest: Recent) -> None:
        entries = [latest, *(entry for entry in self.recent() if entry.project != latest.project)]
        self.setValue("recent", json.dumps([asdict(entry) for entry in entries[:_MAX_RECENT]]))
