"""DAVIS and YouTube-VOS: an `Annotations` folder, with a folder for each sequence.

A value is a class, unless something says that it is an object and gives its class.
"""

from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from ...labels.arrays import VOID
from ...labels.objects import MAX_OBJECT
from ...media.pictures import open_image
from ..bundle import Bundle
from ..found import Found, document_errors, found_images
from ..legend import Legend, is_background
from ..manifest import read_manifest
from .packed import by_folder, found_packed, grey_numbers, one_sequence, with_ground
from .shapes import ids_by_name, legend_of_names

META = "meta.json"
_Objects = tuple[Legend, dict[int, int]]  # the classes, and each value's class id


def find(bundle: Bundle, given: Legend) -> Found | None:
    files = bundle.images_under("Annotations")
    inside = files or [
        f for f in bundle.with_suffix(".png") if not f.parent.parts and "Annotations" in bundle.folders_of(f)
    ]
    if not inside:
        return None
    inside = one_sequence(bundle, by_folder(inside))
    if manifest := read_manifest(bundle, inside):
        objects = (
            (manifest.classes, {value: class_id for class_id, value in manifest.numbers}) if manifest.numbers else None
        )
    else:
        objects = _categories(bundle, inside[0]) or _one_class(bundle, inside[0], given)
    if not objects:
        return found_images(bundle, inside) if files else None
    (legend, ground), ids = with_ground(objects[0], given, add=True), objects[1]
    meanings = {value: (class_id, value) for value, class_id in ids.items()} | {0: (ground, 0), 255: (VOID, 0)}
    found = found_packed(bundle, inside, grey_numbers, meanings.get, legend, manifest, ground=0)
    return replace(found, annotations=[replace(each, counts_from=None) for each in found.annotations])


def _categories(bundle: Bundle, file: PurePosixPath) -> _Objects | None:
    """YouTube-VOS gives each object's category in a file of its own."""
    meta = bundle.nearest(file, META)
    content = bundle.json(meta) if meta else None
    if not meta or not isinstance(content, dict) or not isinstance(videos := content.get("videos"), dict):
        return None
    with document_errors(bundle.describe(meta), "as YouTube-VOS's list of objects"):
        objects = videos.get(bundle.folders_of(file)[-1], {}).get("objects", {})
        if not objects or not all("category" in each for each in objects.values()):
            return None
        names = {int(value): str(each["category"]) for value, each in objects.items()}
    legend = legend_of_names(names.values(), bundle.describe(meta))
    ids = ids_by_name(legend, names.values())
    return legend, {value: ids[name] for value, name in names.items() if 0 < value <= MAX_OBJECT}


def _one_class(bundle: Bundle, file: PurePosixPath, given: Legend) -> _Objects | None:
    """With a list of one class that has objects, and perhaps a background, every value is an object of that class."""
    legend = bundle.legend_near(file) or given
    things = [each for each in legend if not is_background(each)]
    if len(things) != 1 or not things[0].has_objects:
        return None
    with bundle.open(file) as opened, open_image(opened, bundle.describe(file)) as image:
        if set(np.unique(np.asarray(image.convert("L"))).tolist()) == {0, 255}:  # DAVIS 2016: white on black
            return None
    return legend, dict.fromkeys(range(1, 255), things[0].id)
