"""The strokes that an export carries for its touched-up frames, whatever its format."""

from pathlib import PurePosixPath
from typing import NamedTuple

from ..labels.arrays import Mask, Size, Strokes, as_labels
from ..labels.objects import ObjectMap, as_objects
from .array_files import open_arrays
from .bundle import Bundle
from .encoding import npz

STROKE_FOLDER = "labelprop-strokes"


class FrameStrokes(NamedTuple):
    """Each is (height, width)."""

    labels: Strokes
    objects: ObjectMap | None = None
    selections: Mask | None = None  # the pixels that are exact outlines


def stroke_file(frame_name: str) -> str:
    return f"{STROKE_FOLDER}/{frame_name}.npz"


def encode_strokes(strokes: FrameStrokes) -> bytes:
    return npz(**{name: plane for name, plane in strokes._asdict().items() if plane is not None})


def decode_strokes(bundle: Bundle, file: PurePosixPath, size: Size) -> FrameStrokes:
    what = bundle.describe(file)
    with open_arrays(bundle, file) as arrays:
        return FrameStrokes(
            as_labels(arrays["labels"], size, what),
            as_objects(arrays["objects"], size, what) if "objects" in arrays.headers else None,
            as_objects(arrays["selections"], size, what) > 0 if "selections" in arrays.headers else None,
        )
