"""Frame-exact random access to video files."""

from .source import VideoSource

__all__ = ["VideoSource"]
