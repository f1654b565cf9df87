"""A labeller that was learnt from finished work, and its file."""

import hashlib
import json
import uuid
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from tokenize import TokenError
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..features.encoder import load_encoder
from ..features.models import DINO, ModelSpec
from ..features.perceptron import Perceptron, softmax
from ..features.topk import TopK, empty_topk, result_from_topk, store_topk
from ..labels.arrays import MAX_CLASS_ID
from ..labels.classes import LabelClass
from ..labels.enlarge import enlarge
from ..labels.result import FrameResult
from ..motion import Footage
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .patch_scores import CELLS, Landmarks, encoded
from .pixel_inputs import CONTRASTS, PixelInputs, logits_of, small_colours

SUFFIX = ".labeller"
HIDDEN = 64, 48
_FORMAT = 1
_MOST_BYTES = 64 << 20  # unpacked
_ARRAYS = "landmarks", "common", "coefficients", "parameters"
_CHUNK = 4000  # pixels


@dataclass(frozen=True)
class Accuracy:
    """On frames that were left out of the learning. The shares run from 0 to 1."""

    frames: int
    pixels: float
    mean_iou: float
    by_class: dict[int, float]  # IoU, of the classes that those frames show


@dataclass(frozen=True, eq=False)
class LearntLabeller:
    """A `Labeller`: pretrained features give each class a score, and a small network then decides each pixel."""

    name: str
    classes: Sequence[LabelClass]
    ids: Sequence[int]  # of the classes that it has seen, in the order of its scores
    landmarks: Landmarks
    coefficients: NDArray[np.float32]
    network: Perceptron
    temperature: float  # by which the logits are divided
    accuracy: Accuracy | None
    models: ClassVar[tuple[ModelSpec, ...]] = (DINO,)

    @cached_property
    def identity(self) -> str:
        digest = hashlib.sha256(f"{list(self.ids)}{self.temperature}".encode())
        for array in self._arrays():
            digest.update(array.tobytes())
        return digest.hexdigest()[:24]

    def _arrays(self) -> list[NDArray[np.generic]]:
        return [self.landmarks.patches, self.landmarks.common, self.coefficients, self.network.parameters]

    def draft(self, footage: Footage, index: int, control: Control) -> FrameResult:
        def compute() -> list[NDArray[np.generic]]:
            picture = footage.exposed_picture(index)
            features = encoded(load_encoder(control), picture)
            if features.shape[2] != len(self.landmarks.common):
                raise LabelPropError(f"{self.name} was learnt with other weights of {DINO.title} than are installed")
            inputs = PixelInputs(small_colours(picture), self.landmarks.scores(features, self.coefficients))
            result = result_from_topk(index, self._classify(inputs), np.array(self.ids, np.uint16))
            return [result.ids, result.levels]

        planes = footage.cached_several(f"draft-{self.identity}-{index}", compute)
        return enlarge(FrameResult(index, *planes), footage.source.size)

    def _classify(self, inputs: PixelInputs) -> TopK:
        topk, classes = empty_topk(inputs.size), np.arange(len(self.ids), dtype=np.int32)[:, None]
        count = inputs.size[0] * inputs.size[1]
        for pixels in np.array_split(np.arange(count), count // _CHUNK + 1):
            logits = logits_of(self.network, inputs.of(pixels)) / np.float32(self.temperature)
            store_topk(pixels, classes, softmax(logits), topk)
        return topk

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file whole, or not at all."""
        about = {
            "format": _FORMAT,
            "classes": [asdict(each) for each in self.classes],
            "ids": list(self.ids),
            "temperature": self.temperature,
            "accuracy": self.accuracy and asdict(self.accuracy),
        }
        arrays = dict(zip(_ARRAYS, self._arrays(), strict=True))
        partial = Path(path).with_name(f".{uuid.uuid4().hex}")
        try:
            with partial.open("wb") as file:
                np.savez_compressed(file, allow_pickle=False, about=np.array(json.dumps(about)), **arrays)
            partial.replace(path)
        except OSError as error:
            raise LabelPropError(f"Cannot write {path}: {error.strerror}") from error
        finally:
            partial.unlink(missing_ok=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
                if sum(member.file_size for member in saved.zip.infolist()) > _MOST_BYTES:
                    raise ValueError("too large")
                about = json.loads(str(saved["about"]))
                if about["format"] > _FORMAT:
                    raise LabelPropError(f"{path.name} was made by a later LabelProp. Update this one to use it.")
                patches, common, coefficients, parameters = (saved[name] for name in _ARRAYS)
            ids, accuracy = list(map(int, about["ids"])), about["accuracy"]
            if accuracy:
                accuracy = Accuracy(**accuracy | {"by_class": {int(i): iou for i, iou in accuracy["by_class"].items()}})
            labeller = cls(
                path.name,
                [_read_class(**each) for each in about["classes"]],
                ids,
                Landmarks(patches, common),
                coefficients,
                Perceptron(widths_for(len(ids)), parameters),
                float(about["temperature"]),
                accuracy,
            )
            labeller._check()
        except OSError as error:
            raise LabelPropError(f"Cannot read the labeller {path}: {error.strerror or error}") from error
        except _DAMAGE as error:
            raise LabelPropError(f"{path.name} is damaged, or is not a labeller or an .onnx file") from error
        return labeller

    def _check(self) -> None:
        count, channels = self.landmarks.patches.shape
        size = Perceptron.untrained(self.network.widths, np.random.default_rng(0)).parameters.shape
        expected = [(channels,), (count, CELLS * CELLS * len(self.ids)), size]
        floats = self._arrays()[1:]
        if not (
            [array.shape for array in floats] == expected
            and all(array.dtype == np.float32 and np.isfinite(array).all() for array in floats)
            and self.landmarks.patches.dtype == np.int8
            and count
            and self.ids
            and set(self.ids) <= {each.id for each in self.classes if 0 <= each.id <= MAX_CLASS_ID}
            and 0.01 < self.temperature < 100
        ):
            raise ValueError("its parts do not fit together")


_DAMAGE = (
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    EOFError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.error,
    zlib.error,
)


def widths_for(classes: int) -> tuple[int, ...]:
    """The layers of the pixel network."""
    return 2 * classes + CONTRASTS, *HIDDEN, classes


def _read_class(id: int, name: str, colour: Sequence[int], has_objects: bool) -> LabelClass:
    red, green, blue = bytes(colour)
    return LabelClass(int(id), str(name), (red, green, blue), bool(has_objects))
