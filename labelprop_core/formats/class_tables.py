"""Class lists that are text: tables with a header, and the lists of one class a line that tools write."""

import re
from itertools import pairwise
from typing import NamedTuple

from ..labels.arrays import VOID
from ..labels.classes import MAX_CLASSES
from ..runtime.errors import LabelPropError
from .legend import FIELDS, Entry, Legend, build_legend, means_void
from .text import simplified, table_header, table_rows


class _LineLayout(NamedTuple):
    form: str  # for messages
    mark: str  # a line that starts so has this layout and no other, even if it is mistyped
    pattern: str


_GAP = r"[\s,;]+"
_RGB = rf"\d+{_GAP}\d+{_GAP}\d+"
_COLOUR = rf"(?:[(\[]?{_RGB}[)\]]?|#[0-9a-fA-F]{{6}})"
_CVAT = _LineLayout(
    "name:R,G,B::", r".*::$|[^:]+:\s*(?::|\d[\d.]*[\s,;]+\d)", r"(?P<name>[^:]+):(?P<colour>[\d\s,;]*)(?::[^:]*){0,2}"
)
_CAMVID = _LineLayout(
    "R G B name", rf"[+-]?\d+{_GAP}\d+{_GAP}", rf"(?P<colour>{_RGB}){_GAP}(?P<name>(?!\d+{_GAP})[^\t]+)"
)
_RUGD = _LineLayout(
    "id name R G B",
    rf"\d+[\s,;:]+[^\d\s,;:].*[\s,;]{_COLOUR}$",
    rf"(?P<id>\d+)[\s,;:]+(?P<name>[^\t]+?){_GAP}(?P<colour>{_COLOUR})",
)
_NAME_AND_COLOUR = _LineLayout("name R G B", rf".*[\s,;]{_COLOUR}$", rf"(?P<name>[^\t]+?):?{_GAP}(?P<colour>{_COLOUR})")
_NUMBERED = _LineLayout("id name", r"-?\d+[\s,;:]", rf"(?P<id>-?\d+)[\s,;:]+(?P<name>(?!.*{_RGB})[^\t]+)")
_NAMES = _LineLayout("name", "", rf"(?P<name>(?!.*{_RGB})[^\t]+)")
_MAX_LINE_LENGTH = 500


def legend_in_table(text: str, what: str, least_columns: int) -> Legend | None:
    """The classes under a header with a column of names, or None if there is no such header."""
    header = table_header(text, FIELDS, ["name"])
    if not header or len(header.headings) < least_columns:
        return None
    rows = table_rows(text, what, FIELDS, ["name"]) or []
    legend = build_legend(rows, what, ignore_case=True)
    first = header.headings[0]
    if simplified(first) == "idx":  # ADE20K counts from 1, and leaves 0 for what is not labelled
        legend.by_value.setdefault(0, VOID)
    if legend.by_line and _may_be_ids([row.get(first, "") for _, row in rows]):
        raise LabelPropError(
            f"{what}, line {header.line}: the column {first!r} may hold the ids. Call it id if so, or else remove it."
        )
    return legend


def _may_be_ids(cells: list[str]) -> bool:
    """Whether these are ascending numbers other than the ones that the classes get without them."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 6]
    ascending = len(numbers) == len(cells) and all(low < high for low, high in pairwise(numbers))
    return ascending and numbers != list(range(len(numbers)))


def legend_in_lines(text: str, what: str) -> Legend:
    """The first line with a layout's mark decides the layout, and the lines before it are a title."""
    numbered = [(number, line.replace('"', "").strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = {number: line for number, line in numbered if line.strip(",;") and not line.startswith("#")}
    if too_long := [number for number, line in lines.items() if len(line) > _MAX_LINE_LENGTH]:
        raise LabelPropError(f"{what}, line {too_long[0]} is longer than the limit of {_MAX_LINE_LENGTH} characters")
    layout, title_lines = _layout_of(list(lines.values()))
    entries: list[Entry] = []
    for number, line in list(lines.items())[title_lines:]:
        if not (match := re.fullmatch(layout.pattern, line)):
            raise LabelPropError(f"{what}, line {number}: {line[:60]!r} does not have the form {layout.form!r}")
        entries.append((f"{what}, line {number}", match.groupdict()))
    if layout in (_CVAT, _CAMVID) and sum(not means_void(row["name"]) for _, row in entries) > MAX_CLASSES:
        # CVAT adds this line to the task's own labels.
        entries = [(at, {**row, "is_class": False} if row["name"] == "background" else row) for at, row in entries]
    return build_legend(entries, what)


def _layout_of(lines: list[str]) -> tuple[_LineLayout, int]:
    """The layout, and the number of lines in the title."""
    for place, line in enumerate(lines):
        for layout in (_CVAT, _CAMVID, _RUGD, _NAME_AND_COLOUR):
            if re.match(layout.mark, line):
                return layout, place
        # One number is no mark: a name may start with it, as "3 seater sofa" does.
        if 2 * place < len(lines) and all(re.match(_NUMBERED.mark, each) for each in lines[place : place + 2]):
            return _NUMBERED, place
    return _NAMES, 0
