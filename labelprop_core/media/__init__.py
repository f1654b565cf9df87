"""Frames from videos, folders of images and arrays."""

from .fingerprint import SourceOverwritten
from .memory import ArraySource
from .opening import open_source
from .source import Source

__all__ = ["ArraySource", "Source", "SourceOverwritten", "open_source"]
