"""Cityscapes' label ids and train ids. They are fixed, so classes find theirs by name."""

from collections.abc import Iterable
from dataclasses import replace

from ..labels.classes import LabelClass
from .class_files import read_preset
from .legend import BLACK, Legend
from .text import simplified

UNLABELLED = LabelClass(0, "unlabeled", BLACK)
FIRST_FREE_ID = 34
INSTANCES_A_CLASS = 1000  # an instance id is its label id times this, plus a count from 0


def by_name(classes: Iterable[LabelClass]) -> dict[str, LabelClass]:
    return {simplified(label_class.name): label_class for label_class in classes}


def official_classes() -> dict[str, LabelClass]:
    """By simplified name, with their label ids."""
    return by_name([UNLABELLED, *read_preset("cityscapes")]) | {"background": UNLABELLED}


def foreign_classes(classes: list[LabelClass]) -> list[LabelClass]:
    official = official_classes()
    return [label_class for label_class in classes if simplified(label_class.name) not in official]


def is_cityscapes(classes: list[LabelClass]) -> bool:
    """Whether most of the classes have Cityscapes' names."""
    return 2 * len(foreign_classes(classes)) < len(classes)


def added_classes(classes: list[LabelClass], first_id: int) -> list[LabelClass]:
    """The classes that Cityscapes lacks, numbered on from its own."""
    return [replace(label_class, id=value) for value, label_class in enumerate(foreign_classes(classes), first_id)]


def trained_classes(classes: list[LabelClass]) -> Legend:
    """Cityscapes' classes with their train ids, followed by those of `classes` that it lacks."""
    trained = read_preset("cityscapes19")
    return Legend([*trained, *added_classes(classes, len(trained))])
