"""Where the annotator's time is best spent."""

from .changes import changed_pixels
from .doubt import Region, RegionMask, doubtful_regions, entropy, expected_error_by_class, still_doubtful
from .planning import review_order, suggest_keyframe

__all__ = [
    "Region",
    "RegionMask",
    "changed_pixels",
    "doubtful_regions",
    "entropy",
    "expected_error_by_class",
    "review_order",
    "still_doubtful",
    "suggest_keyframe",
]
