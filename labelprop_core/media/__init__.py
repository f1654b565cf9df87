"""Frames from videos, folders of images and arrays."""

from .memory import ArraySource
from .source import Source

__all__ = ["ArraySource", "Source"]
