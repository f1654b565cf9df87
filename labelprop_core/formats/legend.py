"""A legend: a list of classes, and the values and colours that stand for each in masks."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from ..labels.arrays import MAX_CLASS_ID, VOID
from ..labels.classes import MAX_CLASSES, Colour, LabelClass, default_colour
from ..runtime.errors import LabelPropError
from .text import simplified

# An entry of a class list: its place in the file, for messages, and its fields under the names in FIELDS.
Entry: TypeAlias = tuple[str, Mapping[str, Any]]

BLACK = (0, 0, 0)
_ID_HEADINGS = ("id", "index", "idx", "classid", "labelid", "classindex", "categoryid", "value", "pixelvalue")
FIELDS = {
    **dict.fromkeys(_ID_HEADINGS, "id"),
    **dict.fromkeys(("name", "class", "label", "classname", "labelname", "category"), "name"),
    **dict.fromkeys(("colour", "color", "rgb", "hex", "colorrgb", "colourrgb", "hexcolor", "hexcolour"), "colour"),
    "r": "red",
    "red": "red",
    "g": "green",
    "green": "green",
    "b": "blue",
    "blue": "blue",
    "isclass": "is_class",
    **dict.fromkeys(("hasobjects", "isthing", "hasinstances"), "has_objects"),
}
_VOID_NAMES = {"void", "ignore", "ignored", "unlabelled", "unlabeled"}
_WHOLE_NUMBER = r"[+-]?\d{1,9}(?:[.,]0{1,2})?"


class Legend(list[LabelClass]):
    """Classes, with the class id or VOID that each mask value and each colour means."""

    def __init__(self, classes: Iterable[LabelClass] = ()) -> None:
        super().__init__(classes)
        self.by_value = {label_class.id: label_class.id for label_class in self}
        self.by_line: dict[int, int] = {}  # only for a list without ids; here void's line counts too
        self.shared_values: dict[int, set[int]] = {}  # values that the list gives to several classes
        self.without_objects: set[int] = set()  # the classes of which the list says outright that they have none
        self.by_colour: dict[Colour, set[int]] = {}
        for label_class in self:
            self.by_colour.setdefault(label_class.colour, set()).add(label_class.id)
        self.by_colour.setdefault(BLACK, {VOID})
        self.has_colours = any(label_class.colour != default_colour(label_class.id) for label_class in self)

    @classmethod
    def of(cls, classes: Iterable[LabelClass]) -> "Legend":
        """The same legend, or the plain one for bare classes: a class's value is its id."""
        return classes if isinstance(classes, Legend) else cls(classes)

    def extended(self, added: Iterable[LabelClass] = ()) -> "Legend":
        """A copy with more classes, whose values are their ids."""
        new = Legend(added)
        copy = Legend([*self, *new])
        copy.by_value, copy.by_line, copy.shared_values = self.by_value | new.by_value, self.by_line, self.shared_values
        copy.by_colour |= {c: ids for c, ids in self.by_colour.items() if all(c != each.colour for each in new)}
        copy.has_colours |= self.has_colours
        copy.without_objects = self.without_objects
        return copy

    def with_values(self, by_value: Mapping[int, int]) -> "Legend":
        """A copy for masks that hold these values."""
        copy = self.extended()
        copy.by_value = dict(by_value)
        return copy

    def give_objects(self, class_ids: Collection[int]) -> None:
        """Mark these classes as having objects."""
        self[:] = [replace(each, has_objects=True) if each.id in class_ids else each for each in self]

    def take_void_from(self, other: "Legend") -> None:
        self.by_value = {value: VOID for value, meaning in other.by_value.items() if meaning == VOID} | self.by_value
        self.by_colour |= {colour: ids for colour, ids in other.by_colour.items() if ids == {VOID} and colour != BLACK}


def means_void(name: str) -> bool:
    return simplified(name) in _VOID_NAMES


def is_background(label_class: LabelClass) -> bool:
    return simplified(label_class.name) in ("background", "bg")


def is_unnamed(label_class: LabelClass) -> bool:
    """Whether it came from masks without a class list, so that only its id means anything."""
    return label_class.name == f"class {label_class.id}"


def background_among(classes: Iterable[LabelClass]) -> LabelClass | None:
    """The class called background, or else an unnamed class 0."""
    candidates = [c for c in classes if is_background(c) or (c.id == 0 and is_unnamed(c))]
    return min(candidates, key=lambda c: (is_unnamed(c), c.name != "background"), default=None)


def person_among(classes: Iterable[LabelClass]) -> LabelClass | None:
    """The class called person, or else pedestrian. Data sets use either word."""
    candidates = [each for each in classes if simplified(each.name) in ("person", "pedestrian")]
    return min(candidates, key=lambda each: simplified(each.name) != "person", default=None)


def check_count(count: int, what: object) -> None:
    if count > MAX_CLASSES:
        raise LabelPropError(f"{what} holds {count:,} classes, and the limit is {MAX_CLASSES:,}")


def build_legend(entries: Iterable[Entry], what: object, *, ignore_case: bool = False) -> Legend:
    """Without ids, classes count from 0 and void takes no number. `ignore_case` makes "Car" a repeat of "car"."""
    rows = [(place, {key: value for key, value in row.items() if value not in ("", None)}) for place, row in entries]
    numbered = any("id" in row for _, row in rows)
    classes: list[LabelClass] = []
    seen: dict[object, str] = {}
    lines, void_values, void_colours, has_colours = [], [], [], False
    without_objects = set()
    for place, row in rows:
        name, colour = " ".join(str(row.get("name", "")).split()), _colour(row, place)
        if not name or (numbered and "id" not in row):
            raise LabelPropError(f"{place} has no {'id' if name else 'name'}")
        class_id = whole_number(row["id"], place) if numbered else len(classes)
        has_colours |= bool(colour)
        if not row.get("is_class", not means_void(name)):
            lines += [VOID] if name != "__ignore__" else []  # LabelMe gives that line the number -1
            void_values.append(class_id)
            void_colours += [colour] if colour else []
            continue
        if not 0 <= class_id <= MAX_CLASS_ID:
            raise LabelPropError(f"{place}: the id {class_id} is not between 0 and {MAX_CLASS_ID}")
        for key, label in ((class_id, f"id {class_id}"), (name.casefold() if ignore_case else name, f"name {name!r}")):
            if key in seen:
                raise LabelPropError(f"{place}: the {label} is already used at {seen[key]}")
            seen[key] = place.removeprefix(f"{what}, ")
        if (has_objects := yes_or_no(row["has_objects"], place) if "has_objects" in row else None) is False:
            without_objects.add(class_id)
        classes.append(LabelClass(class_id, name, colour or default_colour(class_id), bool(has_objects)))
        lines.append(class_id)
    if not classes:
        raise LabelPropError(f"{what} lists no classes")
    check_count(len(classes), what)
    legend = Legend(classes)
    legend.by_value = dict.fromkeys(void_values, VOID) | legend.by_value
    legend.by_line = {} if numbered else dict(enumerate(lines))
    legend.by_colour |= {colour: {VOID} for colour in void_colours}
    legend.has_colours, legend.without_objects = has_colours, without_objects
    return legend


def whole_number(value: object, place: str) -> int:
    if not re.fullmatch(_WHOLE_NUMBER, text := str(value).strip()):
        raise LabelPropError(f"{place}: {value!r} is not a whole number")
    return int(re.split("[.,]", text)[0])


def yes_or_no(value: object, place: str) -> bool:
    word = str(value).strip().lower()
    if word in ("yes", "y", "true", "x") or re.fullmatch("1([.,]0+)?", word):
        return True
    if word in ("no", "n", "false", "-") or re.fullmatch("0([.,]0+)?", word):
        return False
    raise LabelPropError(f"{place}: {value!r} is neither yes nor no")


def _colour(row: Mapping[str, Any], place: str) -> Colour | None:
    value = row.get("colour") or [row[part] for part in ("red", "green", "blue") if part in row]
    if value == []:
        return None
    if isinstance(value, list | tuple):
        parts = [whole_number(part, place) for part in value]
    elif match := re.fullmatch(r"(?:#|0x)?([0-9a-f]{6})", str(value).strip(), re.IGNORECASE):
        parts = list(bytes.fromhex(match[1]))
    else:
        words = re.split(r"[\s,;]+", str(value).lower().removeprefix("rgb").strip(" ()[]"))
        parts = [whole_number(word, place) for word in words] if len(words) == 3 else []
    if len(parts) != 3 or not all(0 <= part <= 255 for part in parts):
        raise LabelPropError(f"{place}: {value!r} is not a colour. Write #rrggbb, or three numbers from 0 to 255.")
    return parts[0], parts[1], parts[2]
