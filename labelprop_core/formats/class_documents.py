"""Class lists that are JSON or YAML: plain ones, YOLO's data file and X-AnyLabeling's maps."""

from collections.abc import Iterable
from itertools import count
from typing import Any

from ..labels.arrays import VOID
from ..runtime.errors import LabelPropError
from .legend import FIELDS, Legend, build_legend, whole_number
from .text import as_text, simplified

_LIST_KEYS = ("classes", "categories", "labels", "names")
_MOST_ALIASES = 8
_IGNORED_IN_YOLO = ("ignore_label", "255", "null", "~", "", "none")


def parse_yaml(data: bytes, what: str) -> Any:
    import yaml

    text = as_text(data, what)
    try:
        # Aliases of aliases grow a few lines into billions of entries.
        if "*" in text and sum(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)) > _MOST_ALIASES:
            raise LabelPropError(f"{what} has more than the limit of {_MOST_ALIASES} aliases. Write their values out.")
        # The base loader leaves every name as text: a class can be called "no" or "on".
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise LabelPropError(f"{what} is not valid YAML: {error}") from error


def unused_name(class_id: int) -> str:
    """What an export calls a number that YOLO needs a name for, and that no class has."""
    return f"unused {class_id}"


def legend_in(content: Any, what: str) -> Legend:
    """The class list in parsed JSON or YAML."""
    if not isinstance(content, dict):
        return _legend(_items(content, what), what)
    lists = {simplified(key): value for key, value in content.items() if isinstance(value, list | dict)}
    if content.get("type") in ("grayscale", "rgb") and isinstance(content.get("colors"), dict):
        return _x_anylabeling(content["colors"], content["type"], what)
    key = next((key for key in _LIST_KEYS if key in lists), None)
    if key == "names" and (not what.lower().endswith(".json") or "labelmapping" in lists):
        return _yolo(lists[key], lists.get("labelmapping", {}), what)
    items = _items(lists[key] if key else content, what)
    return _coco(items, what) if key == "categories" else _legend(items, what)


def _yolo(names: Any, mapping: Any, what: str) -> Legend:
    """`mapping` takes mask values to class ids, and values that it leaves out are ids already."""
    items = [{"id": number} | item for number, item in enumerate(_items(names, what))]
    legend = _legend([item for item in items if item.get("name") != unused_name(item["id"])], what)
    if len(items) == 1 and legend[0].id == 0:  # one name makes the task binary: 1 is that class
        legend.by_value = {0: VOID, 1: 0}
    place = f"{what}, label_mapping"
    if not isinstance(mapping, dict):
        raise LabelPropError(f"{place} must give a class id for each mask value")
    mapped = {}
    for value, target in mapping.items():
        if str(target).lower() in _IGNORED_IN_YOLO:
            mapped[whole_number(value, place)] = VOID
        elif (class_id := whole_number(target, place)) in legend.by_value:
            mapped[whole_number(value, place)] = legend.by_value[class_id]
        else:
            raise LabelPropError(f"{place}: {value} becomes {class_id}, which has no name")
    return legend.with_values(legend.by_value | mapped)


def _x_anylabeling(colours: dict[str, Any], kind: str, what: str) -> Legend:
    """Each name has a colour or a grey level, which two names may share. What no shape covers is black."""
    if kind == "rgb":
        return _legend([{"name": name, "colour": colour} for name, colour in colours.items()], what)
    levels = [whole_number(level, f"{what}, {name!r}") for name, level in colours.items()]
    spare = (number for number in count(1) if number not in levels)
    ids = [next(spare) if level in levels[:place] else level for place, level in enumerate(levels)]
    legend = _legend([{"name": name, "id": number} for name, number in zip(colours, ids, strict=True)], what)
    for level, number in zip(levels, ids, strict=True):
        if number != level:
            legend.shared_values.setdefault(level, {level}).add(number)
            del legend.by_value[number]
    legend.by_value.setdefault(0, VOID)
    return legend


def _coco(items: list[dict[str, Any]], what: str) -> Legend:
    # Roboflow lists the project as category 0, often under the name of one of its classes.
    parents = [item.get("parent") for item in items]
    items = [i for i in items if not (i.get("id") == 0 and i.get("parent") == "none" and i.get("name") in parents)]
    if not any(item.get("own_id") is not None for item in items):
        return _legend(items, what)
    # An export of ours gives the class's id beside a category's, where the two differ.
    classes = [item if item.get("own_id") is None else item | {"id": item["own_id"]} for item in items]
    legend = _legend(classes, what)
    ids = [[whole_number(item["id"], what) for item in each] for each in (items, classes)]
    return legend.with_values(dict(zip(*ids, strict=True)))


def _items(content: Any, what: str) -> list[dict[str, Any]]:
    if isinstance(content, dict):
        return [_pair(key, value) for key, value in content.items()]
    if isinstance(content, list):
        return [_fields(item) if isinstance(item, dict) else {"name": item} for item in content]
    raise LabelPropError(f"{what} holds no list of classes")


def _legend(items: Iterable[dict[str, Any]], what: str) -> Legend:
    entries = [(f"{what}, entry {number}", item) for number, item in enumerate(items, 1)]
    for place, item in entries:
        if isinstance(item.get("name"), list | dict):
            raise LabelPropError(f"{place}: a name must be text")
    return build_legend(entries, what)


def _fields(item: dict[str, Any]) -> dict[str, Any]:
    """Where two keys mean one field, the plainer key wins: "id" over "value"."""
    given = {simplified(key): value for key, value in item.items()}
    fields = {field: given[key] for key, field in reversed(FIELDS.items()) if key in given}
    return fields | {"parent": given.get("supercategory"), "own_id": given.get("labelpropid")}


def _pair(key: str, value: Any) -> dict[str, Any]:
    known = {"id" if key.lstrip("-").isdecimal() else "name": key}
    if isinstance(value, dict):
        return known | _fields(value)
    is_number = isinstance(value, int | float) or (isinstance(value, str) and value.isdecimal() and len(value) < 6)
    return known | {"name" if "id" in known else "id" if is_number else "colour": value}
