"""The table of painting tools. `base.py` says what a tool is."""

from dataclasses import dataclass

from .base import Tool
from .brushes import Brush, Eraser, TakeBack
from .clicks import Fill, Picker, Relabel
from .neural import ClickToSelect, SegmentBrush
from .outlines import Lasso, Polygon
from .regions import SuperpixelBrush
from .reshaping import Reshape
from .scribbles import Scribbles


@dataclass(frozen=True)
class ToolEntry:
    title: str
    key: str
    icon: str
    tool: type[Tool]


TOOLS = {
    "brush": ToolEntry("Brush", "B", "brush", Brush),
    "eraser": ToolEntry("Eraser", "E", "eraser", Eraser),
    "polygon": ToolEntry("Polygon", "P", "vector-polygon", Polygon),
    "lasso": ToolEntry("Lasso", "L", "lasso", Lasso),
    "fill": ToolEntry("Fill", "F", "format-color-fill", Fill),
    "superpixels": ToolEntry("Superpixel brush", "S", "hexagon-multiple-outline", SuperpixelBrush),
    "scribbles": ToolEntry("Fill from scribbles", "G", "gesture", Scribbles),
    "select": ToolEntry("Click to select", "C", "auto-fix", ClickToSelect),
    "segments": ToolEntry("Segments", "M", "puzzle-outline", SegmentBrush),
    "relabel": ToolEntry("Relabel a region", "R", "swap-horizontal", Relabel),
    "reshape": ToolEntry("Drag an outline", "Shift+P", "vector-polyline-edit", Reshape),
    "picker": ToolEntry("Pick a class", "I", "eyedropper", Picker),
    "take_back": ToolEntry("Take strokes back", "T", "backup-restore", TakeBack),
}
