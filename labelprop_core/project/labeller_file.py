"""Finding a project's labeller, and making sure that it is the one that was chosen."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..labels.classes import LabelClass
from ..runtime.errors import LabelPropError
from . import codec
from .records import ClassRecord, LabellerRecord

if TYPE_CHECKING:
    from ..labellers import Labeller

_REMEDY = "Put it back, choose the labeller again, or remove it from the project."


def load(path: Path) -> "Labeller":
    """The labeller in a file. It is read again only if the file has changed."""
    try:
        status = path.stat()
    except OSError as error:
        raise LabelPropError(f"Cannot read the labeller {path}: {error.strerror}") from error
    return _loaded(path, status.st_size, status.st_mtime_ns)


@lru_cache(1)
def _loaded(path: Path, *_version: int) -> "Labeller":
    from ..labellers import load_labeller

    return load_labeller(path)


def load_recorded(record: LabellerRecord, class_list: ClassRecord, project_path: Path) -> "Labeller":
    """It gives the project's present ids, however its classes were renamed, merged or deleted since."""
    from ..labellers import for_classes

    problem = f"The labeller {record.name} is no longer at {record.path}."
    for place in record.places(project_path):
        try:
            labeller = load(place)
        except LabelPropError as error:
            problem = f"{str(error).rstrip('.')}."
            continue
        if labeller.identity == record.identity:
            then, names = zip(*record.classes, strict=True)
            ids = codec.merged(np.array(then, np.uint16), class_list.merges[record.merges_seen :]).tolist()
            return for_classes(labeller, [LabelClass(*each, (0, 0, 0)) for each in zip(ids, names, strict=True)])
        problem = f"The labeller {place} has changed since it was chosen."
    raise LabelPropError(f"{problem} {_REMEDY}")
