"""Optical flow, tracks to keyframes, and their cache."""

from .footage import Footage

__all__ = ["Footage"]
