"""Cityscapes. Its label ids and train ids are fixed, so classes find theirs by name."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from ..arrays import VOID, Labels
from ..classes import LabelClass
from ..control import Control
from ..errors import LabelPropError
from .bundle import Bundle
from .class_files import read_preset
from .class_list import BLACK, ClassList
from .encoding import plain_png
from .found import Found, found_images
from .text import simplified
from .writer import Writer, lookup_table

_UNLABELLED = LabelClass(0, "unlabeled", BLACK)
_FRAME_NAME = re.compile(r"(([^_.]+)_\d{6}_\d{6})(_leftImg8bit)?")
_MASK_NAME = re.compile(r"(.+)_gt(?:Fine|Coarse)_(\w+)", re.IGNORECASE)
_KINDS = ("labelids", "labeltrainids", "color")  # the fullest first


def _by_name(classes: list[LabelClass]) -> dict[str, LabelClass]:
    return {simplified(label_class.name): label_class for label_class in classes}


class CityscapesWriter(Writer):
    title = "Cityscapes"
    entries = ("gtFine", "classes.json")
    image_suffix = ".png"

    def prepare(self) -> None:
        official, trained = _by_name([_UNLABELLED, *read_preset("cityscapes")]), _by_name(read_preset("cityscapes19"))
        official["background"] = _UNLABELLED
        names = {label_class.id: simplified(label_class.name) for label_class in self.classes}
        foreign = [label_class.name for label_class in self.classes if names[label_class.id] not in official]
        if foreign or len(set(names.values())) < len(names):
            self.use_ids_as_values()
            self.use_distinct_colours(void=BLACK)
            train_ids = {class_id: place for place, class_id in enumerate(names)}
            self.notice("These are not Cityscapes' classes, so the masks hold their own ids. classes.json lists them.")
        else:
            self.values = {class_id: official[name].id for class_id, name in names.items()} | {VOID: _UNLABELLED.id}
            self.colours = {class_id: official[name].colour for class_id, name in names.items()} | {VOID: BLACK}
            train_ids = {class_id: trained[name].id if name in trained else 255 for class_id, name in names.items()}
        self._label_ids, self._train_ids = lookup_table(self.values), lookup_table(train_ids | {VOID: 255})
        frames = (_FRAME_NAME.fullmatch(self.source.name(index)) for index in range(len(self.source)))
        self._keeps_names = len({frame[1] for frame in frames if frame}) == len(self.source)

    def _stem(self, index: int) -> str:
        if self._keeps_names and (frame := _FRAME_NAME.fullmatch(self.source.name(index))):
            return f"train/{frame[2]}/{frame[1]}"
        return f"train/{self.clip_name}/{self.clip_name}_000000_{index:06}"

    def write(self, index: int, labels: Labels) -> str:
        stem = f"gtFine/{self._stem(index)}_gtFine"
        self.output.write(f"{stem}_color.png", plain_png(self.as_colours(labels)))
        self.output.write(f"{stem}_labelTrainIds.png", plain_png(self._train_ids.take(labels)))
        return self.output.write(f"{stem}_labelIds.png", plain_png(self._label_ids.take(labels)))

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
    return Found(found.annotations, _official_classes(kind, given) if not given or _is_cityscapes(given) else None)


def _is_cityscapes(classes: ClassList) -> bool:
    return 2 * len(_by_name(classes).keys() & _by_name(read_preset("cityscapes")).keys()) > len(classes)


def _in_order(classes: ClassList) -> ClassList:
    """Custom classes, whose train ids are their places in the list."""
    classes.by_value = {place: label_class.id for place, label_class in enumerate(classes)}
    return classes


def _official_classes(kind: str, given: ClassList) -> ClassList:
    """Labels that Cityscapes leaves out of training are void, unless the given list has them or there is none."""
    trained = read_preset("cityscapes19")
    if kind == "labeltrainids":
        return trained
    every = [_UNLABELLED, *read_preset("cityscapes")]
    wanted = _by_name([*trained, *given] if given else every)
    classes = ClassList(label_class for label_class in every if simplified(label_class.name) in wanted)
    classes.by_value = {label_class.id: VOID for label_class in every} | classes.by_value
    # Where labels share a colour, Cityscapes' own tools take it for the first of them.
    classes.by_colour = {c.colour: {classes.by_value[c.id]} for c in reversed(every)}
    return classes
