"""Choosing the kind of source that a path holds."""

from os import PathLike
from pathlib import Path

from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .folder import FolderSource
from .source import Source


def open_source(path: str | PathLike[str], control: Control | None = None) -> Source:
    """Open a video file or a folder of images. Damage that the source works around is reported as notices."""
    path, control = Path(path), control or Control()
    try:
        if path.is_dir():
            return FolderSource(path, control)
        if not path.is_file():
            raise LabelPropError(f"{path}: there is no such file or folder")
        from .video import VideoSource  # PyAV takes a while to import

        return VideoSource(path, control)
    except OSError as error:
        raise LabelPropError(f"{path} cannot be read: {error.strerror or error}") from error
