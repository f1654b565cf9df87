"""What an ONNX file does not say about its network: the classes, and how pictures are prepared for it.

Later sources go before earlier ones: mmdeploy's file, Hugging Face's two, Ultralytics' metadata, and then our own file.
"""

import ast
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from ..labels.arrays import MAX_CLASS_ID, Size
from ..labels.classes import MAX_CLASSES, Colour, LabelClass, default_colour
from ..runtime.errors import LabelPropError

MAX_SIDE = 4096
_MAX_FILE_BYTES = 16 << 20
_OTHER_TASKS = ("detect", "segment", "classify", "pose", "obb")  # Ultralytics' "segment" finds instances
_OWN_KEYS = ("classes", "width", "height", "resize", "scale", "mean", "std", "channels")

PerChannel: TypeAlias = tuple[float, ...]  # three numbers


@dataclass(frozen=True)
class Normalisation:
    """The network takes (pixel * scale - mean) / std, where a pixel is from 0 to 255."""

    scale: float = 1 / 255
    mean: PerChannel = (0, 0, 0)
    std: PerChannel = (1, 1, 1)


@dataclass(frozen=True)
class NetworkSettings:
    classes: tuple[LabelClass, ...] | None = None  # in the order of the network's outputs
    normalisation: Normalisation | None = None
    channels: Literal["rgb", "bgr"] = "rgb"
    size: Size | None = None  # for a network that takes any
    size_is_required: bool = False  # whether a network that takes another size is the wrong one
    shortest_side: int | None = None  # in place of `size`
    letterbox: bool = False  # whether the picture keeps its shape, and is padded


def own_file(model: Path) -> Path:
    return model.with_suffix(".json")


def read_settings(model: Path, metadata: Mapping[str, str]) -> NetworkSettings:
    """From the files beside the model, and from the metadata inside it."""
    # Hugging Face keeps exported networks in a folder below their settings.
    folders = [model.absolute().parent.parent] * (model.absolute().parent.name == "onnx") + [model.parent]
    readers: dict[str, Callable[[NetworkSettings, Any], NetworkSettings]] = {
        "pipeline.json": _from_mmdeploy,
        "config.json": _from_config,
        "preprocessor_config.json": _from_preprocessor,
    }
    settings = NetworkSettings()
    if "names" in metadata and "imgsz" in metadata:  # it is complete, and the files beside it may be another model's
        with _errors(f"The metadata of {model}"):
            settings = _from_ultralytics(metadata)
    else:
        for file in (folder / name for folder in folders for name in readers):
            if file.is_file():
                with _errors(file):
                    settings = readers[file.name](settings, _parsed(file))
    if (file := own_file(model)).is_file() and file.name not in readers:
        with _errors(file):
            settings = _from_own_file(settings, _parsed(file))
    return settings


@contextmanager
def _errors(what: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LabelPropError(f"{what} cannot be read: {error.strerror}") from error
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, SyntaxError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise LabelPropError(f"{what} cannot be used: {cause}") from error


def _parsed(file: Path) -> dict[str, Any]:
    if file.stat().st_size > _MAX_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {_MAX_FILE_BYTES >> 20} MB")
    if not isinstance(content := json.loads(file.read_bytes()), dict):
        raise ValueError("it must hold a JSON object")
    return content


def _from_mmdeploy(settings: NetworkSettings, content: Any) -> NetworkSettings:
    for task in content.get("pipeline", {}).get("tasks", ()):
        for step in task.get("transforms", ()):
            if step.get("type") == "Normalize":
                channels: Literal["rgb", "bgr"] = "rgb" if step.get("to_rgb", True) else "bgr"
                settings = replace(settings, normalisation=_normalised(1, step["mean"], step["std"]), channels=channels)
        if isinstance(params := task.get("params"), dict) and (count := params.get("num_classes")):
            settings = replace(settings, classes=unnamed_classes(_whole(count, "num_classes", MAX_CLASSES)))
    return settings


def _from_config(settings: NetworkSettings, content: Any) -> NetworkSettings:
    return replace(settings, classes=_classes(content["id2label"])) if content.get("id2label") else settings


def _from_preprocessor(settings: NetworkSettings, content: Any) -> NetworkSettings:
    scale = content.get("rescale_factor", 1 / 255) if content.get("do_rescale", True) else 1
    mean, std = 0, 1
    if content.get("do_normalize", "image_mean" in content):
        mean, std = content["image_mean"], content["image_std"]
    settings = replace(settings, normalisation=_normalised(scale, mean, std))
    settings = replace(settings, channels="bgr") if content.get("do_flip_channel_order") else settings
    # Every pixel needs a label, so the whole frame is fitted into the crop.
    size = content.get("crop_size") if content.get("do_center_crop") else None
    size = size or (content.get("size") if content.get("do_resize", True) else None)
    if isinstance(size, dict) and "shortest_edge" in size:
        return replace(settings, shortest_side=_whole(size["shortest_edge"], "shortest_edge", MAX_SIDE))
    if size:
        return replace(settings, size=_size((size["height"], size["width"]) if isinstance(size, dict) else size))
    return settings


def _from_ultralytics(metadata: Mapping[str, str]) -> NetworkSettings:
    if (task := metadata.get("task")) in _OTHER_TASKS:
        raise ValueError(f"the network's task is {task!r}, and a labeller's is semantic segmentation")
    if max(len(metadata["names"]), len(metadata["imgsz"])) > 200 * MAX_CLASSES:
        raise ValueError("it is too long")
    names, size = (ast.literal_eval(metadata[key]) for key in ("names", "imgsz"))
    return NetworkSettings(_classes(names), Normalisation(), size=_size(size), letterbox=True)


def _from_own_file(settings: NetworkSettings, content: Any) -> NetworkSettings:
    given = {key.strip().lower(): value for key, value in content.items() if value is not None}
    if unknown := sorted(given.keys() - set(_OWN_KEYS)):
        raise ValueError(f"it has the key {unknown[0]!r}. The keys are {', '.join(_OWN_KEYS)}.")
    if "classes" in given:
        settings = replace(settings, classes=_classes(given["classes"]))
    if given.keys() & {"width", "height"}:
        size = _size((given["height"], given["width"]))
        settings = replace(settings, size=size, size_is_required=True, shortest_side=None)
    if "resize" in given:
        settings = replace(settings, letterbox=_choice(given, "resize", "stretch", "letterbox"))
    if "channels" in given:
        settings = replace(settings, channels="bgr" if _choice(given, "channels", "rgb", "bgr") else "rgb")
    if given.keys() & {"scale", "mean", "std"}:
        plain = _normalised(1 / 255, given.get("mean", 0), given.get("std", 1))
        scale = given.get("scale", 1 if max(*plain.mean, *plain.std) > 1 else plain.scale)  # as in mean 123.675
        settings = replace(settings, normalisation=_normalised(scale, plain.mean, plain.std))
    return settings


def _choice(given: Mapping[str, Any], key: str, first: str, second: str) -> bool:
    """Whether it is the second."""
    if (word := str(given[key]).strip().lower()) not in (first, second):
        raise ValueError(f"{key} is {first} or {second}, not {given[key]!r}")
    return word == second


def _normalised(scale: Any, mean: Any, std: Any) -> Normalisation:
    means, deviations = (np.array(each, float).ravel() for each in (mean, std))
    if not {len(means), len(deviations)} <= {1, 3}:
        raise ValueError("a mean or a std is one number, or three")
    if not ((abs(means) < 1e6).all() and all(1e-6 < each < 1e6 for each in (float(scale), *deviations))):
        raise ValueError("the scale and the std must be above 0, and no number may be huge")
    return Normalisation(float(scale), *(tuple(np.resize(each, 3).tolist()) for each in (means, deviations)))


def _whole(value: Any, what: str, most: int, least: int = 1) -> int:
    if not least <= float(value) <= most or float(value) % 1:
        raise ValueError(f"{what} is a whole number from {least} to {most:,}, not {value!r}")
    return int(float(value))


def _size(value: Any) -> Size:
    height, width = value if isinstance(value, list | tuple) else (value, value)
    return _whole(height, "the height", MAX_SIDE), _whole(width, "the width", MAX_SIDE)


def unnamed_classes(count: int) -> tuple[LabelClass, ...]:
    return _classes([f"class {place}" for place in range(count)])


def _classes(listed: Any) -> tuple[LabelClass, ...]:
    """From a list, or from a mapping by output. An entry is a name, or an object with a name."""
    if isinstance(listed, dict):
        by_place = {int(place): entry for place, entry in listed.items()}
        listed = [by_place[place] for place in range(len(by_place))]
    if not isinstance(listed, list) or not 0 < len(listed) <= MAX_CLASSES:
        raise ValueError(f"the classes must be a list of 1 to {MAX_CLASSES:,} names")
    if len(listed) == 1:  # the network tells one thing from the rest
        listed = ["background", *listed]
    classes: dict[str, LabelClass] = {}
    for place, entry in enumerate(listed):
        fields = {key.lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {"name": entry}
        if not isinstance(fields["name"], str | int) or not (name := " ".join(str(fields["name"]).split())):
            raise ValueError(f"class {place} has no name")
        class_id = _whole(fields.get("id", place), "an id", MAX_CLASS_ID, 0)
        name = f"class {class_id}" if name in (f"LABEL_{place}", f"class{place}") else name  # the makers' stand-ins
        while name.casefold() in classes:  # ADE20K's list has some names twice
            name = f"{name} {class_id}"
        colour = _colour(fields.get("colour") or fields.get("color")) or default_colour(class_id)
        classes[name.casefold()] = LabelClass(class_id, name, colour, fields.get("has_objects") is True)
    if len({each.id for each in classes.values()}) < len(classes):
        raise ValueError("two classes have one id")
    return tuple(classes.values())


def _colour(value: str | Sequence[int] | None) -> Colour | None:
    if value is None:
        return None
    parts = bytes.fromhex(value[-6:]) if isinstance(value, str) and re.fullmatch("#?[0-9a-fA-F]{6}", value) else value
    if isinstance(parts, str) or len(parts) != 3:
        raise ValueError(f"{value!r} is not a colour. Write #rrggbb, or three numbers from 0 to 255.")
    red, green, blue = (_whole(part, "a part of a colour", 255, 0) for part in parts)
    return red, green, blue
