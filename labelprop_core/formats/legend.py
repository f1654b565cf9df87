"""Deciding which class each code in a set of masks means. Nothing is guessed: an unknown code is refused."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from ..labels.arrays import MAX_CLASS_ID, VOID, Array, Size
from ..labels.classes import LabelClass, default_classes, default_colour
from ..media.wording import some_of
from ..runtime.errors import LabelPropError
from .class_list import ClassList, check_count, is_background, is_unnamed
from .codes import CLEAR, COLOUR, CodedMask, colour_of
from .found import Annotation
from .text import simplified

_WHITE = COLOUR | 0xFFFFFF
_SOFT_LEVELS = 8  # this many values that lie only along edges are a sign of anti-aliasing


@dataclass(frozen=True)
class Survey:
    """What one pass over the masks found."""

    what: str
    size: Size
    first_seen: Mapping[int, Annotation]  # by code
    lossy: bool
    load: Callable[[Annotation], CodedMask]


def interpret(
    survey: Survey, own: ClassList | None, given: ClassList, *, add_unknown: bool, as_strokes: bool
) -> tuple[dict[int, int], ClassList]:
    """Each code's class id or VOID, and the list that has all those classes.

    `own` is the list that came with the masks. Its classes are matched to the `given` ones by name.
    """
    listed = own or given
    values = _as_values(survey, listed)
    if not own and not as_strokes and (binary := _binary_list(set(values.values()), given)):
        own = listed = binary
    meanings: dict[int, int] = {}
    new_ids = set()
    for code in survey.first_seen.keys() - {CLEAR}:
        if code not in values:
            ids = listed.by_colour.get(colour_of(code), {VOID} if as_strokes and code == _WHITE else set())
            meanings |= {code: min(ids)} if len(ids) == 1 else {}
        elif (value := values[code]) in listed.by_value:
            meanings[code] = listed.by_value[value]
        elif value == VOID or (value == 255 and (as_strokes or not add_unknown)):
            meanings[code] = VOID
        elif add_unknown and value <= MAX_CLASS_ID and all(value != label_class.id for label_class in listed):
            meanings[code] = value
            new_ids.add(value)
    if unknown := survey.first_seen.keys() - {CLEAR, *meanings}:
        raise _unknown_codes(survey, unknown, values, listed)
    if len(new_ids) >= _SOFT_LEVELS:
        _refuse_soft_edges(survey, values)
    used = {meaning: survey.first_seen[code] for code, meaning in meanings.items()}
    classes, renumbered = _merged([*(own or ()), *default_classes(new_ids)], given, used, add_unknown)
    check_count(len(classes), survey.what)
    classes.take_void_from(given or listed)
    return {code: renumbered.get(meaning, meaning) for code, meaning in meanings.items()}, classes


def _as_values(survey: Survey, listed: ClassList) -> dict[int, int]:
    """The mask value of each code that is one. Grey masks that were saved as RGB hold values, not colours."""
    values = {code: code for code in survey.first_seen if code < COLOUR}
    colours = {code: colour_of(code) for code in survey.first_seen if code & COLOUR}
    all_grey = all(red == green == blue for red, green, blue in colours.values())
    all_known = listed.has_own_colours and all(colour in listed.by_colour for colour in colours.values())
    if all_grey and not all_known and not survey.lossy:
        values |= {code: VOID if grey == 255 else grey for code, (grey, _, _) in colours.items()}
    return values


def _binary_list(values: set[int], given: ClassList) -> ClassList | None:
    """Masks that hold only 0 and 255 are background and one object, unless the given classes say otherwise."""
    if values not in ({0, 255}, {0, VOID}):
        return None
    if 0 not in given.by_value:
        classes = [LabelClass(0, "background", (64, 64, 64)), LabelClass(1, "object", default_colour(1))]
    elif len(given) == 2 and is_background(min(given, key=lambda label_class: label_class.id)):
        classes = sorted(given, key=lambda label_class: label_class.id)
    else:
        return None
    binary = ClassList(classes)
    binary.by_value = {0: classes[0].id, max(values): classes[1].id}
    return binary


def _merged(
    incoming: list[LabelClass], given: ClassList, used: Mapping[int, Annotation], add_unknown: bool
) -> tuple[ClassList, dict[int, int]]:
    """The given classes with the new ones added, and the id there of each incoming class."""
    classes = {label_class.id: label_class for label_class in given}
    by_name = {simplified(c.name): c.id for c in given} | {c.name: c.id for c in given}
    free = (class_id for class_id in count(1) if class_id not in classes and all(class_id != c.id for c in incoming))
    renumbered = {}
    for new in incoming:
        same_id = classes.get(new.id)
        known = by_name.get(new.name, by_name.get(simplified(new.name)))
        if known is None and same_id and is_unnamed(new):
            known = new.id
        if known is not None:
            renumbered[new.id] = known
        elif add_unknown:
            renumbered[new.id] = class_id = next(free) if same_id else new.id
            classes[class_id] = replace(new, id=class_id)
        elif new.id in used:
            raise LabelPropError(f"{used[new.id].what} holds the class {new.name!r}, which is not in the class list")
    return ClassList(classes.values()), renumbered


def _unknown_codes(survey: Survey, unknown: set[int], values: Mapping[int, int], listed: ClassList) -> LabelPropError:
    annotation = next(annotation for code, annotation in survey.first_seen.items() if code in unknown)
    mask = survey.load(annotation)
    counts = {code: pixels for code, pixels in mask.pixel_counts().items() if code in unknown}
    kind = "value" if counts.keys() <= values.keys() else "colour"
    names = {label_class.id: label_class.name for label_class in listed}
    for code in counts.keys() - values.keys():
        if sharing := listed.by_colour.get(colour_of(code)):
            owners = " and ".join(sorted(repr(names[class_id]) for class_id in sharing))
            return LabelPropError(f"{annotation.what} holds the colour {colour_of(code)}, which {owners} share")
    if mask.lossy:
        advice = "JPEG blurs the edges between classes, so masks must be PNG."
    elif listed.has_own_colours or kind == "value":
        advice = "Add them to the class list, or save the mask without soft edges."
    else:
        advice = "Colour masks need a class list with their colours."
    return LabelPropError(f"{annotation.what} holds {_listed(counts, values, f'unknown {kind}')}. {advice}")


def _listed(counts: Mapping[int, int], values: Mapping[int, int], noun: str) -> str:
    commonest = sorted(counts, key=lambda code: -counts[code])
    items = [f"{values.get(code, colour_of(code))} in {counts[code]:,} px" for code in commonest]
    return f"{len(counts):,} {noun}{'s' * (len(counts) > 1)} in {sum(counts.values()):,} pixels: {some_of(items)}"


def _refuse_soft_edges(survey: Survey, values: Mapping[int, int]) -> None:
    """Without a class list, every grey level of an anti-aliased edge would become a class."""
    ((annotation, _),) = Counter(survey.first_seen.values()).most_common(1)
    mask = survey.load(annotation)
    grey = np.array([values.get(code, VOID) for code in mask.codes.tolist()], np.uint16)
    soft = _values_between_regions(mask.painted_with(grey, survey.size), grey)
    if counts := {code: pixels for code, pixels in mask.pixel_counts().items() if values.get(code) in soft}:
        raise LabelPropError(
            f"{annotation.what} has soft edges, with {_listed(counts, values, 'unknown value')}. "
            "Save it without anti-aliasing, or give a class list."
        )


def _values_between_regions(grey: Array, present: Array) -> set[int]:
    """The values that fill no area of their own, if they are many and lie between a darker and a lighter region."""
    import cv2

    block, reach = np.ones((5, 5), np.uint8), np.ones((15, 15), np.uint8)
    is_solid = np.zeros(VOID + 1, bool)
    is_solid[grey[cv2.erode(grey, block) == cv2.dilate(grey, block)]] = True
    thin = set(present[~is_solid[present]].tolist())
    if len(thin) < max(_SOFT_LEVELS, 2 * int(is_solid.sum())):
        return set()
    solid = is_solid[grey]
    darker, lighter = cv2.erode(np.where(solid, grey, VOID), reach), cv2.dilate(np.where(solid, grey, 0), reach)
    return thin if ((darker < grey) & (grey < lighter))[~solid].mean() > 0.8 else set()
