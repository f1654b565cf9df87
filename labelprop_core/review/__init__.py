"""Where the annotator's time is best spent."""

from .doubt import Region, doubtful_regions, entropy, expected_error_by_class
from .planning import review_order, suggest_keyframe

__all__ = ["Region", "doubtful_regions", "entropy", "expected_error_by_class", "review_order", "suggest_keyframe"]
