"""Scores against true masks, and the papers' experiments."""

from .metrics import Scores, Tally

__all__ = ["Scores", "Tally"]
