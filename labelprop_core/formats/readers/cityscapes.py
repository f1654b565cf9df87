"""Cityscapes: files called `NAME_gtFine_KIND.png`, with its official ids or with those of CVAT's export."""

import re
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np

from ...labels.arrays import VOID, Size
from ...labels.classes import LabelClass
from ...labels.objects import MAX_OBJECT
from ...runtime.errors import LabelPropError
from ..bundle import USUAL_MASKS, Bundle
from ..cityscapes_labels import (
    FIRST_FREE_ID,
    INSTANCES_A_CLASS,
    UNLABELLED,
    added_classes,
    by_name,
    is_cityscapes,
    trained_classes,
)
from ..class_files import read_preset
from ..codes import CodedMask
from ..found import Annotation, Found, Numbering, ObjectKeys, found_images
from ..legend import Legend
from ..text import simplified
from .packed import grey_numbers

_MASK_NAME = re.compile(r"(.+)_gt(?:Fine|Coarse)_(\w+)", re.IGNORECASE)
_KINDS = ("labelids", "instanceids", "labeltrainids", "color")  # the fullest first


def find(bundle: Bundle, given: Legend) -> Found | None:
    frames: dict[str, dict[str, PurePosixPath]] = {}
    for file in bundle.images:
        if match := _MASK_NAME.fullmatch(file.stem):
            frames.setdefault(str(file.parent / match[1]), {})[match[2].lower()] = file
    if not frames:
        return None
    kind = next((kind for kind in _KINDS if all(kind in files for files in frames.values())), None)
    if kind is None:
        raise LabelPropError(
            f"{bundle.path}: every frame needs the same one of labelIds, instanceIds, labelTrainIds or color"
        )
    files = [files[kind] for files in frames.values()]
    folders = {file.parent for file in files}
    others = (file for file in bundle.images if file.parent in folders and file.suffix.lower() in USUAL_MASKS)
    files += [file for file in others if not _MASK_NAME.fullmatch(file.stem) and not file.stem.endswith("_leftImg8bit")]
    found = found_images(bundle, files, "label_colors.txt")
    assert found
    annotations = [*map(_without_instances, found.annotations)] if kind == "instanceids" else found.annotations
    if not _is_from_cvat(found.legend or given):  # CVAT numbers every shape, be it a car or a patch of road
        instances = {each[kind]: each["instanceids"] for each in frames.values() if "instanceids" in each}
        annotations = [
            replace(each, load_objects=partial(_instances, bundle, instances[each.file]))
            if each.file in instances
            else each
            for each in annotations
        ]
    numbering = Numbering.BY_FRAME if len(annotations) > 1 else Numbering.BY_TRACK
    return Found(annotations, _legend(kind, found.legend, given), numbering=numbering)


def _instances(bundle: Bundle, file: PurePosixPath, size: Size) -> ObjectKeys:
    ids = grey_numbers(bundle, file, size)
    return np.where(ids >= INSTANCES_A_CLASS, ids.astype(np.int32) + MAX_OBJECT, 0)


def _without_instances(annotation: Annotation) -> Annotation:
    def load(size: Size, as_strokes: bool) -> CodedMask:
        mask = annotation.load(size, as_strokes)
        codes = mask.codes.tolist()
        return mask.recoded([c // INSTANCES_A_CLASS if INSTANCES_A_CLASS <= c < VOID else c for c in codes])

    return replace(annotation, load=load)


def _legend(kind: str, own: Legend | None, given: Legend) -> Legend | None:
    listed = own or given
    if _is_from_cvat(listed) and kind != "labeltrainids":
        return listed.with_values(listed.by_line)
    if own and not is_cityscapes(own):  # an export of ours, whose train ids are the places in the list
        return own.with_values(dict(enumerate(each.id for each in own))) if kind == "labeltrainids" else own
    if not own and given and not is_cityscapes(given):
        return None
    return _official(kind, given, own or [])


def _is_from_cvat(listed: Legend) -> bool:
    """CVAT's values are the lines of its list of colours, which always has a line for what no shape covers."""
    has_ground = listed.by_line.get(0) == VOID or any(each.name == "background" for each in listed)
    return bool(listed.by_line) and listed.has_colours and has_ground


def _official(kind: str, given: Legend, listed: list[LabelClass]) -> Legend:
    """Labels that Cityscapes leaves out of training are void, unless the given list has them or there is none."""
    trained = trained_classes(listed)
    if kind == "labeltrainids":
        return trained.with_values(trained.by_value | {255: VOID})
    every = [UNLABELLED, *read_preset("cityscapes"), *added_classes(listed, FIRST_FREE_ID)]
    wanted = by_name([*trained, *given] if given else every)
    legend = Legend(label_class for label_class in every if simplified(label_class.name) in wanted)
    legend.by_value = {label_class.id: VOID for label_class in every} | {255: VOID} | legend.by_value
    # Where labels share a colour, Cityscapes' own tools take it for the first of them.
    legend.by_colour = {c.colour: {legend.by_value[c.id]} for c in reversed(every)}
    return legend
