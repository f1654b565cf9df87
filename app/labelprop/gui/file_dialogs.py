"""Asking for files and folders, each time beside the one that was chosen last."""

from pathlib import Path

from PySide6.QtWidgets import QApplication, QFileDialog

from labelprop_core.project import SUFFIX

from .settings import Settings

PROJECTS = f"Projects (*{SUFFIX})"


def ask_for_file(settings: Settings, title: str, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(QApplication.activeWindow(), title, _start(settings), kinds)
    return _chosen(settings, name)


def ask_for_files(settings: Settings, title: str, kinds: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(QApplication.activeWindow(), title, _start(settings), kinds)
    return [path for name in names if (path := _chosen(settings, name))]


def ask_for_new_file(settings: Settings, title: str, kinds: str, proposed: str) -> Path | None:
    name, _ = QFileDialog.getSaveFileName(
        QApplication.activeWindow(), title, str(Path(_start(settings), proposed)), kinds
    )
    return _chosen(settings, name)


def ask_for_folder(settings: Settings, title: str) -> Path | None:
    return _chosen(settings, QFileDialog.getExistingDirectory(QApplication.activeWindow(), title, _start(settings)))


def _start(settings: Settings) -> str:
    return settings.text("folder", str(Path.cwd()))


def _chosen(settings: Settings, name: str) -> Path | None:
    if not name:
        return None
    settings.setValue("folder", str(Path(name).parent))
    return Path(name)
