"""Cityscapes. Its label ids and train ids are fixed, so classes find theirs by name."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

import cv2

from ..labels.arrays import VOID, Labels
from ..labels.classes import LabelClass
from ..media.wording import some_of
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .bundle import Bundle
from .class_files import read_preset
from .class_list import BLACK, ClassList
from .encoding import plain_png
from .found import Found, found_images
from .text import simplified
from .writer import Writer, lookup_table

_UNLABELLED = LabelClass(0, "unlabeled", BLACK)
_FIRST_FREE_ID = 34
_FRAME_NAME = re.compile(r"(([^_.]+)_\d{6}_\d{6})(_leftImg8bit)?")
_MASK_NAME = re.compile(r"(.+)_gt(?:Fine|Coarse)_(\w+)", re.IGNORECASE)
_KINDS = ("labelids", "labeltrainids", "color")  # the fullest first


def _by_name(classes: Iterable[LabelClass]) -> dict[str, LabelClass]:
    return {simplified(label_class.name): label_class for label_class in classes}


def _official() -> dict[str, LabelClass]:
    return _by_name([_UNLABELLED, *read_preset("cityscapes")]) | {"background": _UNLABELLED}


def _foreign(classes: list[LabelClass]) -> list[LabelClass]:
    official = _official()
    return [label_class for label_class in classes if simplified(label_class.name) not in official]


def _is_cityscapes(classes: list[LabelClass]) -> bool:
    return 2 * len(_foreign(classes)) < len(classes)


def _added(classes: list[LabelClass], first_id: int) -> list[LabelClass]:
    """The classes that Cityscapes lacks, numbered on from its own."""
    return [replace(label_class, id=value) for value, label_class in enumerate(_foreign(classes), first_id)]


def _trained(classes: list[LabelClass]) -> ClassList:
    trained = read_preset("cityscapes19")
    return ClassList([*trained, *_added(classes, len(trained))])


class CityscapesWriter(Writer):
    entries = ("gtFine", "classes.json")
    image_suffix = ".png"

    def prepare(self) -> None:
        names = {label_class.id: simplified(label_class.name) for label_class in self.classes}
        if _is_cityscapes(self.classes) and len(set(names.values())) == len(names):
            train_ids = self._use_official_ids(names)
        else:
            self.use_ids_as_values()
            self.use_distinct_colours(void=BLACK)
            train_ids = {class_id: place for place, class_id in enumerate(names)}
            self.notice("These are not Cityscapes' classes, so the masks hold their own ids. classes.json lists them.")
        self._label_ids, self._train_ids = lookup_table(self.values), lookup_table(train_ids | {VOID: 255})
        frames = (_FRAME_NAME.fullmatch(self.source.name(index)) for index in range(len(self.source)))
        self._keeps_names = len({frame[1] for frame in frames if frame}) == len(self.source)

    def _use_official_ids(self, names: Mapping[int, str]) -> dict[int, int]:
        """Set the values and colours, and return the train ids."""
        added, trained = _added(self.classes, _FIRST_FREE_ID), _by_name(_trained(self.classes))
        if added and added[-1].id > 254:
            raise LabelPropError(f"Cityscapes has room for {255 - _FIRST_FREE_ID} more classes, not {len(added)}.")
        official = _official()
        self.use_distinct_colours(BLACK, [each.colour for each in official.values()], _foreign(self.classes))
        self.colours |= {class_id: official[name].colour for class_id, name in names.items() if name in official}
        numbered = official | _by_name(added)
        self.values = {class_id: numbered[name].id for class_id, name in names.items()}
        self.values[VOID] = _UNLABELLED.id
        if added:
            listed = some_of([f"{label_class.name} ({label_class.id})" for label_class in added])
            self.notice(f"Cityscapes lacks these classes, so they got label ids after its own: {listed}.")
        return {class_id: trained[name].id if name in trained else 255 for class_id, name in names.items()}

    def _stem(self, index: int) -> str:
        if self._keeps_names and (frame := _FRAME_NAME.fullmatch(self.source.name(index))):
            return f"train/{frame[2]}/{frame[1]}"
        return f"train/{self.clip_name}/{self.clip_name}_000000_{index:06}"

    def write(self, index: int, labels: Labels) -> str:
        stem = f"gtFine/{self._stem(index)}_gtFine"
        self.output.write(f"{stem}_color.png", plain_png(self.as_colours(labels)))
        self.output.write(f"{stem}_labelTrainIds.png", plain_png(cv2.LUT(labels, self._train_ids)))
        return self.output.write(f"{stem}_labelIds.png", plain_png(cv2.LUT(labels, self._label_ids)))

    def image_stem(self, index: int) -> str:
        return f"leftImg8bit/{self._stem(index)}_leftImg8bit"

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        self.write_class_list()


def find(bundle: Bundle, given: ClassList) -> Found | None:
    frames: dict[str, dict[str, PurePosixPath]] = {}
    for file in bundle.images:
        if match := _MASK_NAME.fullmatch(file.stem):
            frames.setdefault(str(file.parent / match[1]), {})[match[2].lower()] = file
    if not frames:
        return None
    kind = next((kind for kind in _KINDS if all(kind in files for files in frames.values())), None)
    if kind is None:
        raise LabelPropError(f"{bundle.path}: every frame needs the same one of labelIds, labelTrainIds or color")
    files = [files[kind] for files in frames.values()]
    folders = {file.parent for file in files}
    files += [
        file
        for file in bundle.images
        if file.parent in folders and not _MASK_NAME.fullmatch(file.stem) and not file.stem.endswith("_leftImg8bit")
    ]
    found = found_images(bundle, files, by_colour=kind == "color")
    assert found
    if found.classes and not _is_cityscapes(found.classes):
        return Found(found.annotations, _in_order(found.classes) if kind == "labeltrainids" else found.classes)
    if given and not _is_cityscapes(given):
        return Found(found.annotations, None)
    return Found(found.annotations, _official_classes(kind, given, found.classes or []))


def _in_order(classes: ClassList) -> ClassList:
    """Custom classes, whose train ids are their places in the list."""
    classes.by_value = {place: label_class.id for place, label_class in enumerate(classes)}
    return classes


def _official_classes(kind: str, given: ClassList, listed: list[LabelClass]) -> ClassList:
    """Labels that Cityscapes leaves out of training are void, unless the given list has them or there is none."""
    trained = _trained(listed)
    if kind == "labeltrainids":
        return trained
    every = [_UNLABELLED, *read_preset("cityscapes"), *_added(listed, _FIRST_FREE_ID)]
    wanted = _by_name([*trained, *given] if given else every)
    classes = ClassList(label_class for label_class in every if simplified(label_class.name) in wanted)
    classes.by_value = {label_class.id: VOID for label_class in every} | classes.by_value
    # Where labels share a colour, Cityscapes' own tools take it for the first of them.
    classes.by_colour = {c.colour: {classes.by_value[c.id]} for c in reversed(every)}
    return classes
