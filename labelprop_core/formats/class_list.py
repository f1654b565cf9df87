"""A list of classes, and what stands for each in masks."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ..labels.arrays import MAX_CLASS_ID, VOID
from ..labels.classes import MAX_CLASSES, Colour, LabelClass, default_colour
from ..runtime.errors import LabelPropError
from .text import simplified

BLACK = (0, 0, 0)
FIELDS = {
    **dict.fromkeys(("id", "index", "classid", "labelid", "classindex", "categoryid", "value"), "id"),
    **dict.fromkeys(("name", "class", "label", "classname", "labelname", "category"), "name"),
    **dict.fromkeys(("colour", "color", "rgb", "hex", "colorrgb", "colourrgb", "hexcolor", "hexcolour"), "colour"),
    "r": "red",
    "red": "red",
    "g": "green",
    "green": "green",
    "b": "blue",
    "blue": "blue",
}
_VOID_NAMES = {"void", "ignore", "ignored", "unlabelled", "unlabeled"}
_WHOLE_NUMBER = r"[+-]?\d{1,9}(?:[.,]0{1,2})?"


class ClassList(list[LabelClass]):
    """Classes, with the class id or VOID that each mask value and each colour means."""

    def __init__(self, classes: Iterable[LabelClass] = ()) -> None:
        super().__init__(classes)
        self.by_value = {label_class.id: label_class.id for label_class in self}
        self.by_colour: dict[Colour, set[int]] = {}
        for label_class in self:
            self.by_colour.setdefault(label_class.colour, set()).add(label_class.id)
        self.by_colour.setdefault(BLACK, {VOID})
        if isinstance(classes, ClassList):
            self.take_void_from(classes)

    def take_void_from(self, other: "ClassList") -> None:
        self.by_value = {value: VOID for value, meaning in other.by_value.items() if meaning == VOID} | self.by_value
        self.by_colour |= {colour: ids for colour, ids in other.by_colour.items() if ids == {VOID} and colour != BLACK}

    @property
    def has_own_colours(self) -> bool:
        return any(label_class.colour != default_colour(label_class.id) for label_class in self)


def means_void(name: str) -> bool:
    return simplified(name) in _VOID_NAMES


def is_background(label_class: LabelClass) -> bool:
    return simplified(label_class.name) == "background"


def is_unnamed(label_class: LabelClass) -> bool:
    """Whether it came from masks without a class list, so that only its id means anything."""
    return label_class.name == f"class {label_class.id}"


def check_count(count: int, what: object) -> None:
    if count > MAX_CLASSES:
        raise LabelPropError(f"{what} holds {count:,} classes, and the limit is {MAX_CLASSES:,}")


def class_list(entries: Iterable[tuple[str, Mapping[str, Any]]], what: object) -> ClassList:
    """Build a list from (place in the file, fields). Without ids, classes count from 0 and void takes no number."""
    rows = [(place, {key: value for key, value in row.items() if value not in ("", None)}) for place, row in entries]
    numbered = any("id" in row for _, row in rows)
    classes: list[LabelClass] = []
    seen: dict[object, str] = {}
    void_values, void_colours = [], []
    for place, row in rows:
        name, colour = " ".join(str(row.get("name", "")).split()), _colour(row, place)
        if not name or (numbered and "id" not in row):
            raise LabelPropError(f"{place} has no {'id' if name else 'name'}")
        class_id = _whole_number(row["id"], place) if numbered else len(classes)
        if means_void(name):
            void_values.append(class_id)
            void_colours += [colour] if colour else []
            continue
        if not 0 <= class_id <= MAX_CLASS_ID:
            raise LabelPropError(f"{place}: the id {class_id} is not between 0 and {MAX_CLASS_ID}")
        for key, description in ((class_id, f"id {class_id}"), (name.casefold(), f"name {name!r}")):
            if key in seen:
                raise LabelPropError(f"{place}: the {description} is already used at {seen[key]}")
            seen[key] = place.removeprefix(f"{what}, ")
        classes.append(LabelClass(class_id, name, colour or default_colour(class_id)))
    if not classes:
        raise LabelPropError(f"{what} lists no classes")
    check_count(len(classes), what)
    made = ClassList(classes)
    made.by_value = dict.fromkeys(void_values, VOID) | made.by_value
    made.by_colour |= {colour: {VOID} for colour in void_colours}
    return made


def _whole_number(value: object, place: str) -> int:
    if not re.fullmatch(_WHOLE_NUMBER, text := str(value).strip()):
        raise LabelPropError(f"{place}: {value!r} is not a whole number")
    return int(re.split("[.,]", text)[0])


def _colour(row: Mapping[str, Any], place: str) -> Colour | None:
    value = row.get("colour") or [row[part] for part in ("red", "green", "blue") if part in row]
    if value == []:
        return None
    if isinstance(value, list | tuple):
        parts = [_whole_number(part, place) for part in value]
    elif match := re.fullmatch(r"(?:#|0x)?([0-9a-f]{6})", str(value).strip(), re.IGNORECASE):
        parts = list(bytes.fromhex(match[1]))
    else:
        words = re.split(r"[\s,;]+", str(value).lower().removeprefix("rgb").strip(" ()[]"))
        parts = [_whole_number(word, place) for word in words] if len(words) == 3 else []
    if len(parts) != 3 or not all(0 <= part <= 255 for part in parts):
        raise LabelPropError(f"{place}: {value!r} is not a colour. Write #rrggbb, or three numbers from 0 to 255.")
    return parts[0], parts[1], parts[2]
