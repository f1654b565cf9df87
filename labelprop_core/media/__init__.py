"""Frames from videos, folders of images and arrays."""

from .memory import ArraySource
from .opening import open_source
from .source import Source

__all__ = ["ArraySource", "Source", "open_source"]
