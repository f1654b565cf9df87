"""Showing names and comments in a terminal, as text."""

import unicodedata
from collections.abc import Sequence

_CONTROLS = ("Cc", "Cs", "Zl", "Zp")
_DIRECTION_CHANGES = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def printable(text: str, lines: bool = False) -> str:
    """With the characters that a terminal would act on spelt out. With `lines`, line feeds stay."""

    def acts(char: str) -> bool:
        return unicodedata.category(char) in _CONTROLS or unicodedata.bidirectional(char) in _DIRECTION_CHANGES

    return "".join(ascii(char)[1:-1] if acts(char) and not (lines and char == "\n") else char for char in text)


def print_table(rows: Sequence[Sequence[object]], text_columns: int = 1) -> None:
    """The first `text_columns` are aligned left, and the others right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        aligned = (f"{cell:{'<' if place < text_columns else '>'}{widths[place]}}" for place, cell in enumerate(row))
        print("  ".join(aligned).rstrip())
