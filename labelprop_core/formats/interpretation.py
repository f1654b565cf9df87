"""Deciding which class each code in a set of masks means. A code that has no sure meaning is refused."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import count

from ..labels.arrays import MAX_CLASS_ID, VOID
from ..labels.classes import LabelClass, default_classes, default_colour
from ..media.wording import some_of
from ..runtime.errors import LabelPropError
from .codes import BYTE_255, CLEAR, COLOUR, VOID_255, WHITE, CodedMask, code_of, colour_of, is_grey, number_of
from .found import Annotation
from .legend import BLACK, Legend, check_count, is_background, is_unnamed
from .palettes import BINARY_BACKGROUND
from .text import simplified

_BINARY_CLASSES = (LabelClass(0, "background", BINARY_BACKGROUND), LabelClass(1, "object", default_colour(1)))
_OBJECT_NAMES = ("object", "foreground", "fg")


@dataclass(frozen=True)
class Survey:
    """What one pass over the masks found."""

    what: str
    first_seen: Mapping[int, Annotation]  # by code
    lossy: bool
    drawn: bool  # whether the masks were drawn from shapes, so that their codes are class ids
    load: Callable[[Annotation], CodedMask]


def interpret(
    survey: Survey, own: Legend | None, given: Legend, *, add_unknown: bool, as_strokes: bool
) -> tuple[dict[int, int], Legend]:
    """Each code's class id or VOID, and the legend that has all those classes.

    `own` is the legend that came with the masks. Its classes are matched to the `given` ones by name.
    """
    listed, incoming = own or given, [*(own or ())]
    read_as = _read_as(survey, listed, as_strokes)
    binary = None if as_strokes or survey.drawn else _binary_meanings(survey, read_as, listed)
    if survey.drawn:
        meanings = {code: code for code in read_as}
    elif binary:
        meanings, extra = binary
        incoming += extra
    else:
        meanings = _listed_meanings(read_as, listed, as_strokes)
        taken = {label_class.id for label_class in listed} | listed.shared_values.keys()
        for code in read_as.keys() - meanings.keys():
            if read_as[code] == 255 and (as_strokes or not add_unknown):  # an 8-bit mask that was widened
                meanings[code] = VOID
            elif add_unknown and read_as[code] <= MAX_CLASS_ID and read_as[code] not in taken:
                meanings[code] = read_as[code]
        incoming += default_classes(set(meanings.values()) - taken)
    if unknown := read_as.keys() - meanings.keys():
        raise _unknown_codes(survey, unknown, read_as, listed)
    used = {meaning: survey.first_seen[code] for code, meaning in meanings.items()}
    added, renumbered = _merged(incoming, given, used, add_unknown)
    check_count(len(given) + len(added), survey.what)
    legend = given.extended(added)
    if not given:
        legend.take_void_from(listed)
    return {code: renumbered.get(meaning, meaning) for code, meaning in meanings.items()}, legend


def _read_as(survey: Survey, listed: Legend, as_strokes: bool) -> dict[int, int]:
    """The code to look up for each code. Editors save grey masks as RGB, and colour masks that are all grey as grey."""
    read_as = {code: code for code in survey.first_seen if code != CLEAR}
    colours = {code: colour_of(code) for code in read_as if code & COLOUR}
    all_known = listed.has_colours and all(colour in listed.by_colour for colour in colours.values())
    if all(map(is_grey, colours.values())) and not all_known and not survey.lossy:
        read_as |= {code: BYTE_255 if grey == 255 else grey for code, (grey, _, _) in colours.items()}
    greys = {code: (number_of(code),) * 3 for code in read_as.keys() - colours.keys() - {VOID, VOID_255}}
    unlisted = {level for level, _, _ in greys.values()} - listed.by_value.keys()
    if unlisted and listed.has_colours and not as_strokes and listed.by_colour.keys() >= {*greys.values()}:
        read_as |= {code: code_of(colour) for code, colour in greys.items()}
    return read_as


def _listed_meanings(read_as: Mapping[int, int], listed: Legend, as_strokes: bool) -> dict[int, int]:
    values = {code for code in read_as.values() if code < VOID}
    by_line = not values <= listed.by_value.keys() and values <= listed.by_line.keys()  # the masks count void's line
    by_value = {VOID: VOID, VOID_255: VOID} | (listed.by_line if by_line else listed.by_value)
    is_named_255 = any(each.id == by_value.get(255) and not is_unnamed(each) for each in listed)
    by_value[BYTE_255] = by_value[255] if is_named_255 and not as_strokes else VOID
    meanings: dict[int, int] = {}
    for code, key in read_as.items():
        if key & COLOUR:
            ids = listed.by_colour.get(colour_of(key), {VOID} if as_strokes and key == WHITE else set())
            meanings |= {code: min(ids)} if len(ids) == 1 else {}
        elif key in by_value and number_of(key) not in listed.shared_values:
            meanings[code] = by_value[key]
    return meanings


def _binary_meanings(
    survey: Survey, read_as: Mapping[int, int], listed: Legend
) -> tuple[dict[int, int], list[LabelClass]] | None:
    """For masks that are white on black or on nothing: the meanings, and the classes that the legend lacks."""
    keys = set(read_as.values())
    whites = keys & {255, BYTE_255} or keys & {VOID}
    if len(keys) == 1 and CLEAR in survey.first_seen and _is_black_ground(min(keys), listed):
        whites = keys  # only the alpha channel draws the object
    on_nothing = keys == whites and CLEAR in survey.first_seen
    if (
        not whites
        or listed.by_value.keys() & {255, VOID} & {*map(number_of, whites)}
        or not (on_nothing or keys - whites == {0})
    ):
        return None
    ground = next(filter(is_background, listed), None) or next((c for c in listed if c.id == 0), None)
    others, extra = [each for each in listed if each is not ground], []
    if ground and is_background(ground):
        others = [each for each in others if simplified(each.name) in _OBJECT_NAMES] or others
    if len(listed) == 1 and not is_background(listed[0]) and (listed.by_line or listed.by_value.get(0, VOID) == VOID):
        ids = VOID, listed[0].id
    elif ground and len(others) == 1:
        ids = ground.id, others[0].id
    elif ground and not is_background(ground) and not on_nothing:
        return None  # class 0 of several, and void
    elif others and (0 in listed.by_value or listed.by_line):
        annotation = next(survey.first_seen[code] for code, key in read_as.items() if key in whites)
        raise LabelPropError(
            f"{annotation.what} is black and white, and the class list has {len(others)} classes that white may mean. "
            "Give that class the id 255, or list 255 as void."
        )
    else:
        taken = {each.id for each in listed}
        thing = replace(_BINARY_CLASSES[1], id=next(number for number in count(1) if number not in taken))
        extra = [thing] if ground else [_BINARY_CLASSES[0], thing]
        ids = ground.id if ground else 0, thing.id
    meanings = {code: ids[key in whites] for code, key in read_as.items()}
    return meanings | ({CLEAR: ids[0]} if on_nothing else {}), extra


def _is_black_ground(key: int, listed: Legend) -> bool:
    """Whether this is black, and would be read as the background or as void."""
    ids = listed.by_colour[BLACK] if key == code_of(BLACK) else {listed.by_value.get(0)} if key == 0 else set()
    return VOID in ids or any(each.id in ids and is_background(each) for each in listed)


def merged_classes(incoming: Iterable[LabelClass], given: Legend, what: str) -> tuple[Legend, dict[int, int]]:
    """The given classes with the incoming ones that they lack, and the id among those of each incoming class."""
    added, renumbered = _merged([*incoming], given, {}, add_unknown=True)
    check_count(len(given) + len(added), what)
    return given.extended(added), renumbered


def _merged(
    incoming: list[LabelClass], given: Legend, used: Mapping[int, Annotation], add_unknown: bool
) -> tuple[list[LabelClass], dict[int, int]]:
    """The classes to add to the given ones, and the id among all those of each incoming class."""
    taken = {label_class.id for label_class in given}
    by_name = {simplified(c.name): c.id for c in given} | {c.name: c.id for c in given}
    reserved = taken | {label_class.id for label_class in incoming} | {255}
    free = (class_id for class_id in count(1) if class_id not in reserved)
    added, renumbered = [], {}
    for new in incoming:
        known = by_name.get(new.name, by_name.get(simplified(new.name)))
        if known is None and new.id in taken and is_unnamed(new):
            known = new.id
        if known is not None:
            renumbered[new.id] = known
        elif add_unknown:
            added.append(replace(new, id=next(free)) if new.id in taken else new)
            renumbered[new.id] = added[-1].id
        elif new.id in used:
            raise LabelPropError(f"{used[new.id].what} holds the class {new.name!r}, which is not in the class list")
    return added, renumbered


def _unknown_codes(survey: Survey, unknown: set[int], read_as: Mapping[int, int], listed: Legend) -> LabelPropError:
    annotation = next(annotation for code, annotation in survey.first_seen.items() if code in unknown)
    mask = survey.load(annotation)
    counts = {read_as[code]: pixels for code, pixels in mask.pixel_counts().items() if code in unknown}
    kind = "colour" if any(key & COLOUR for key in counts) else "value"
    names = {label_class.id: label_class.name for label_class in listed}
    for key in counts:
        sharing = listed.by_colour.get(colour_of(key)) if key & COLOUR else listed.shared_values.get(number_of(key))
        if sharing:
            owners = " and ".join(sorted(repr(names.get(class_id, "void")) for class_id in sharing))
            return LabelPropError(f"{annotation.what} holds the {kind} {_shown(key)}, which {owners} share")
    if mask.lossy:
        advice = "JPEG and lossy WebP blur the edges between classes, so save the masks as PNG."
    elif listed.has_colours or kind == "value":
        advice = "Add them to the class list, or save the mask without soft edges."
    else:
        advice = "Colour masks need a class list with their colours."
    items = [f"{_shown(key)} in {counts[key]:,} px" for key in sorted(counts, key=lambda key: -counts[key])]
    return LabelPropError(
        f"{annotation.what} holds {len(counts):,} unknown {kind}{'s' * (len(counts) > 1)} in "
        f"{sum(counts.values()):,} pixels: {some_of(items)}. {advice}"
    )


def _shown(code: int) -> object:
    return colour_of(code) if code & COLOUR else number_of(code)
