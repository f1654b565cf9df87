"""Scores against true masks, and the papers' experiments. `training` and `plots` are heavy, and imported by name."""

from .comparison import Trial, compare_methods, score_masks
from .metrics import Scores, Tally
from .panoptic import PanopticScores, PanopticTally
from .truth import Truth

__all__ = ["PanopticScores", "PanopticTally", "Scores", "Tally", "Trial", "Truth", "compare_methods", "score_masks"]
