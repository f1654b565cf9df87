"""Text files as people and spreadsheets save them."""

import csv
import json
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..runtime.errors import LabelPropError

MAX_LIST_BYTES = 16 << 20
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20  # lines that are not blank
_MAX_HEADER_LENGTH = 4000


class Header(NamedTuple):
    line: int  # from 1
    headings: list[str]
    delimiter: str


def simplified(name: str) -> str:
    """A name without its case, spacing and punctuation, for comparing."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(letter for letter in folded if unicodedata.category(letter)[0] in "LNM") or folded


def read_at_most(file: IO[bytes], limit: int, what: object) -> bytes:
    data = file.read(limit + 1)
    if len(data) > limit:
        raise LabelPropError(f"{what} is larger than the limit of {limit >> 20} MB")
    return data


def read_list_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return read_at_most(file, MAX_LIST_BYTES, path)
    except OSError as error:
        raise LabelPropError(f"{path} cannot be read: {error.strerror}") from error


def as_text(data: bytes, what: object) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise LabelPropError(f"{what} is not UTF-8 text. Save it as UTF-8.") from error


def parse_json(data: bytes, what: object) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise LabelPropError(f"{what} is not valid JSON: {error}") from error


def table_rows(
    text: str, what: object, columns: Mapping[str, str], required: Collection[str]
) -> list[tuple[str, dict[str, str]]] | None:
    """The rows under the header that has the required columns, each with its place for messages.

    `columns` maps simplified headings to the names to use; other headings are kept. None if there is no such header.
    """
    if not (header := table_header(text, columns, required)):
        return None
    header_line, headings, delimiter = header
    names = [columns.get(simplified(heading), heading) for heading in headings]
    if twice := [name for name in columns.values() if names.count(name) > 1]:
        raise LabelPropError(f"{what}, line {header_line}: two columns give the {twice[0]}")
    rows = []
    for line, cells in _rows(text, delimiter, what):
        if line > header_line and [columns.get(simplified(cell), cell) for cell in cells] != names:
            if any(cells[len(names) :]):
                raise LabelPropError(
                    f"{what}, line {line} has more cells than the header. Put text that has {delimiter!r} in quotes."
                )
            rows.append((f"{what}, line {line}", dict(zip(names, cells, strict=False))))
    return rows


def table_header(text: str, columns: Mapping[str, str], required: Collection[str]) -> Header | None:
    """Of the first lines that have the required columns, the one that names most columns. A title may name one."""
    lines = ((number, line) for number, line in enumerate(StringIO(text, newline=""), 1) if line.strip())
    headers = []
    for number, line in islice(lines, _HEADER_WITHIN):
        sample = line[:_MAX_HEADER_LENGTH]
        try:
            delimiter = csv.Sniffer().sniff(sample.replace('"', ""), _DELIMITERS).delimiter
        except csv.Error:  # a table of one column
            delimiter = ","
        for _, headings in _rows(sample, delimiter, "A header"):
            known = {columns[key] for key in map(simplified, headings) if key in columns}
            if known >= set(required):
                headers.append((-len(known), Header(number, headings, delimiter)))
    return min(headers)[1] if headers else None


def _rows(text: str, delimiter: str, what: object) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not cells[0].startswith("# "):
                yield reader.line_num, cells
    except csv.Error as error:
        raise LabelPropError(f"{what}, line {reader.line_num}: {error}") from error
