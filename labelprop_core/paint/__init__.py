"""What each painting tool selects, as a `Region`.

Points are (row, column) and may be fractional: pixel (r, c) covers r to r + 1 and c to c + 1.
"""

from .fills import connected_region, flood_fill
from .region import Point, Region, paintable
from .segments import Segments, Superpixels
from .shapes import brush, polygon

__all__ = [
    "Point",
    "Region",
    "Segments",
    "Superpixels",
    "brush",
    "connected_region",
    "flood_fill",
    "paintable",
    "polygon",
]
