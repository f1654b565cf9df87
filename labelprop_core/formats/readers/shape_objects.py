"""Which of a document's shapes are objects."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from ...labels.arrays import VOID
from ...labels.objects import MAX_OBJECT
from ..found import Numbering
from ..legend import Legend, is_background
from ..text import simplified


class Shape(NamedTuple):
    frame: Hashable
    class_id: int
    track: object = None  # its track id or group id
    is_crowd: bool = False


def object_keys(
    shapes: Sequence[Shape], own: Legend, given: Legend, *, shapes_are_things: bool, ids_are_tracks: bool = True
) -> tuple[Mapping[Hashable, list[int]] | None, Numbering]:
    """By frame, each shape's key, which is 0 if it is no object. None unless the document tells of objects.

    With `shapes_are_things`, the format means a shape for a whole thing, and otherwise only ids make objects. Without
    `ids_are_tracks`, ids hold through the source only if one of them is on several frames.
    """
    tracks = [_track_of(shape.track) for shape in shapes]
    countable, uncountable = _stated(own, given)
    able = [place for place, each in enumerate(shapes) if not each.is_crowd and each.class_id not in uncountable]
    tracked = {shapes[place].class_id for place in able if tracks[place] is not None}
    if shapes_are_things:
        repeats = Counter((shapes[place].frame, shapes[place].class_id) for place in able)
        is_stated = any(each.has_objects for each in own)
        chosen = able if tracked or is_stated or max(repeats.values(), default=0) > 1 else []
    else:
        chosen = [place for place in able if tracked and shapes[place].class_id in tracked | countable]
    keys, spare = [0] * len(shapes), dict[Hashable, int]()
    for place in chosen:
        if isinstance(track := tracks[place], int) and 0 < track <= MAX_OBJECT:
            keys[place] = track
        else:
            keys[place] = spare.setdefault((place,) if track is None else track, MAX_OBJECT + 1 + len(spare))
    frames = {shapes[place].frame for place in chosen}
    sightings = {(shapes[place].frame, shapes[place].class_id, keys[place]) for place in chosen}
    recur = len({sighting[1:] for sighting in sightings}) < len(sightings)
    all_have_ids = all(tracks[place] is not None for place in chosen)
    is_linked = len(frames) <= 1 or (all_have_ids and (ids_are_tracks or recur))
    by_frame = defaultdict(list)
    for shape, key in zip(shapes, keys, strict=True):
        by_frame[shape.frame].append(key)
    return by_frame if chosen else None, Numbering.BY_TRACK if is_linked else Numbering.BY_FRAME


def _track_of(value: object) -> int | str | None:
    """Tools write 3, 3.0 or "3", and nothing or -1 for no id."""
    text = "" if value is None else str(value).strip().removesuffix(".0")
    return None if text in ("", "-1") else int(text) if text.isdecimal() and len(text) < 19 else text


def _stated(own: Legend, given: Legend) -> tuple[set[int], set[int]]:
    """The ids in `own` of the classes that a list gives objects, and of those that it gives none. `own` comes first."""
    with_objects = {simplified(each.name) for each in given if each.has_objects}
    without = {simplified(each.name) for each in given if each.id in given.without_objects and not each.has_objects}
    countable = {each.id for each in own if each.has_objects or simplified(each.name) in with_objects}
    uncountable = {c.id for c in own if not c.has_objects and (is_background(c) or simplified(c.name) in without)}
    return countable, uncountable | own.without_objects | {VOID}
