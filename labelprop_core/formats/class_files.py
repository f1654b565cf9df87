"""Reading class lists: labelmap.txt, label_colors.txt, plain names, CSV, JSON and YOLO's YAML."""

import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from ..runtime.errors import LabelPropError
from .class_list import FIELDS, ClassList, class_list
from .table import PRESETS
from .text import as_text, parse_json, read_list_file, simplified, table_rows

Entries = Iterator[tuple[str, dict[str, Any]]]

_GAP = r"[\s,;]+"
_RGB = rf"\d+{_GAP}\d+{_GAP}\d+"
# A line's form, what marks a line as an attempt at it, and its pattern. A file has the form that most lines attempt.
_LINE_FORMS = [
    ("name:R,G,B::", r".*:.*:|.*:[\s\d,;]+$", r"(?P<name>[^:]+):(?P<colour>[\d\s,;]*)(?::[^:]*){0,2}"),
    ("R G B name", rf"[+-]?\d+{_GAP}\d", rf"(?P<colour>{_RGB}){_GAP}(?P<name>(?!\d+{_GAP})[^\t]+)"),
    ("name R G B", rf"\D.*{_GAP}{_RGB}$", rf"(?P<name>[^\t]+?){_GAP}(?P<colour>{_RGB})"),
    ("id name", r"\d+[\s,;:]", rf"(?P<id>\d+)[\s,;:]+(?P<name>(?!.*{_RGB})[^\t]+)"),
    ("name", r"", rf"(?P<name>(?!.*{_RGB})[^\t]+)"),
]
_LISTS_IN_JSON = ("classes", "categories", "labels", "names")


def read_classes(file_or_preset: str | PathLike[str]) -> ClassList:
    """The classes of a file, or of one of `PRESETS`."""
    path = Path(file_or_preset)
    if not path.is_file():
        if (preset := simplified(str(file_or_preset))) not in PRESETS:
            raise LabelPropError(f"{path} is neither a file nor a preset. The presets are {', '.join(PRESETS)}.")
        return read_preset(preset)
    return parse_classes(read_list_file(path), str(path))


def read_preset(name: str) -> ClassList:
    from importlib.resources import files

    return parse_classes((files("labelprop_resources") / "presets" / f"{name}.csv").read_bytes(), f"{name}.csv")


def parse_classes(data: bytes, what: str) -> ClassList:
    """`what` is the file's name, whose ending says what kind of list it is."""
    suffix = PurePath(what).suffix.lower()
    if suffix == ".json":
        return classes_in(parse_json(data, what), what)
    text = as_text(data, what)
    if suffix in (".yaml", ".yml"):
        import yaml

        try:
            # The base loader leaves every name as text: a class can be called "no" or "on".
            return classes_in(yaml.load(text, yaml.BaseLoader), what)
        except (yaml.YAMLError, RecursionError) as error:
            raise LabelPropError(f"{what} is not valid YAML: {error}") from error
    rows = table_rows(text, what, FIELDS, ["name"])
    # In a text file, a lone word such as "label" is a class and not a header.
    if rows is not None and (suffix != ".txt" or any(len(row) > 1 for _, row in rows)):
        return class_list(rows, what)
    if suffix in (".csv", ".tsv"):
        raise LabelPropError(f"{what} has no header row. It needs a column called name, and may have id and colour.")
    return class_list(_lines(text, what), what)


def _lines(text: str, what: str) -> Entries:
    lines = [(number, line.replace('"', "").strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line.strip(",;") and not line.startswith("#")]
    for form, attempt, pattern in _LINE_FORMS:
        attempts = [bool(re.match(attempt, line)) for _, line in lines]
        if 2 * sum(attempts) > len(lines):
            for number, line in lines[attempts.index(True) :]:  # what comes before is a title
                if not (match := re.fullmatch(pattern, line)):
                    raise LabelPropError(f"{what}, line {number}: {line[:60]!r} does not have the form {form!r}")
                yield f"{what}, line {number}", match.groupdict()
            return


def classes_in(content: Any, what: str) -> ClassList:
    """The class list in parsed JSON or YAML."""
    if isinstance(content, dict):
        lists = {simplified(key): value for key, value in content.items() if isinstance(value, list | dict)}
        content = next((lists[key] for key in _LISTS_IN_JSON if key in lists), content)
    if isinstance(content, dict):
        items = [_pair(key, value) for key, value in content.items()]
    elif isinstance(content, list):
        items = [_fields(item) if isinstance(item, dict) else {"name": item} for item in content]
    else:
        raise LabelPropError(f"{what} holds no list of classes")
    entries = [(f"{what}, entry {number}", item) for number, item in enumerate(items, 1)]
    for place, item in entries:
        if isinstance(item.get("name"), list | dict):
            raise LabelPropError(f"{place}: a name must be text")
    return class_list(entries, what)


def _fields(item: dict[str, Any]) -> dict[str, Any]:
    """Where two keys mean one field, the plainer key wins: "id" over "value"."""
    given = {simplified(key): value for key, value in item.items()}
    return {field: given[key] for key, field in reversed(FIELDS.items()) if key in given}


def _pair(key: str, value: Any) -> dict[str, Any]:
    known = {"id" if key.lstrip("-").isdecimal() else "name": key}
    if isinstance(value, dict):
        return known | _fields(value)
    return known | {"name" if "id" in known else "id" if isinstance(value, int | float) else "colour": value}
