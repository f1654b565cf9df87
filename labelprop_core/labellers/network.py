"""The user's own semantic segmentation network, in an ONNX file."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..features.devices import onnx_provider, onnx_session
from ..features.models import ModelSpec
from ..labels.arrays import VOID, Array, Picture, Size
from ..labels.classes import MAX_CLASSES, LabelClass
from ..labels.drafts import draft_from_probabilities
from ..labels.enlarge import enlarge
from ..labels.result import FrameResult
from ..motion import Footage
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .network_input import InputDescription, NetworkInput
from .network_scores import Scores, as_probabilities
from .network_settings import own_file, read_settings, unnamed_classes

_OUTPUT_NAMES = ("logits", "out", "output", "output0")
_VOID_NAMES = ("void", "ignore", "ignored", "unlabelled", "unlabeled")
_TRIAL_SIZE = (192, 256)


def load_network(path: Path) -> "NetworkLabeller":
    """The network is tried on one picture, so that whatever is wrong with it shows before any work starts."""
    if not path.is_file():
        raise LabelPropError(f"{path}: there is no such file")
    try:
        session = onnx_session(str(path), onnx_provider())
        metadata = session.get_modelmeta().custom_metadata_map
        inputs = [InputDescription(each.name, each.type, each.shape) for each in session.get_inputs()]
        outputs = [each.name for each in session.get_outputs()]
    except Exception as error:  # ONNX Runtime's errors share no other base
        raise LabelPropError(f"{path} is not an ONNX model that can be run: {_cause(error)}") from error
    return NetworkLabeller(path, session, inputs, outputs, metadata)


class NetworkLabeller:
    models: tuple[ModelSpec, ...] = ()

    def __init__(
        self, path: Path, session: Any, inputs: list[InputDescription], outputs: list[str], metadata: dict[str, str]
    ) -> None:
        settings = read_settings(path, metadata)
        self.name, self._path, self._session = path.name, path, session
        self._input = NetworkInput.of(path, inputs, settings)
        self._output = next((name for name in _OUTPUT_NAMES if name in outputs), outputs[0] if outputs else "")
        stated = len(settings.classes or ())
        trial = np.random.default_rng(0).integers(0, 256, (*_TRIAL_SIZE, 3), np.uint8)
        output = self._run(trial)
        self._class_axis = self._find_class_axis(output.shape, self._input.size_for(_TRIAL_SIZE), stated)
        count = output.shape[self._class_axis]
        self._gives_ids = count == 1 and (output.dtype.kind != "f" or (stated > 2 and not (output % 1).any()))
        if self._gives_ids and not stated:
            raise LabelPropError(f"{path} gives class ids, and nothing names them. List them in {own_file(path).name}.")
        if not self._gives_ids and (count > MAX_CLASSES or stated not in (0, max(count, 2))):
            wanted = f"its settings name {stated:,}" if stated else f"the limit is {MAX_CLASSES:,}"
            raise LabelPropError(f"{path} gives scores for {count:,} class{'es' * (count > 1)}, but {wanted}")
        listed = settings.classes or unnamed_classes(max(count, 2))
        self._ids = [VOID if each.name.casefold() in _VOID_NAMES else each.id for each in listed]
        self.classes: Sequence[LabelClass] = [each for each in listed if each.name.casefold() not in _VOID_NAMES]
        if not self.classes:
            raise LabelPropError(f"{path} has no classes but void")
        self._draft_of(0, output, _TRIAL_SIZE, _TRIAL_SIZE)
        self.identity = _digest(path, repr((settings, self._output)))

    def _run(self, picture: Picture) -> Array:
        """The output with three axes, of which the first or the last is that of the classes."""
        from onnxruntime import RunOptions

        options = RunOptions()
        options.log_severity_level = 4  # the error below says it once
        tensor = self._input.tensor(picture)
        try:
            (output,) = self._session.run([self._output], {self._input.name: tensor}, options)
        except Exception as error:
            shape = "x".join(map(str, tensor.shape))
            raise LabelPropError(f"{self._path} fails on an input of {shape}: {_cause(error)}") from error
        if not isinstance(output, np.ndarray) or output.dtype.kind not in "biuf" or not output.size:
            raise self._no_segmentation("no array of numbers")
        if output.ndim not in (2, 3) and (output.ndim != 4 or len(output) != 1):
            raise self._no_segmentation(f"the shape {output.shape}")
        return output.reshape((1, *output.shape)[-3:])

    def _no_segmentation(self, found: str) -> LabelPropError:
        return LabelPropError(
            f"{self._path} is no semantic segmentation network: it must give class scores or ids for the picture's "
            f"pixels, and gives {found}"
        )

    def _find_class_axis(self, shape: tuple[int, ...], size: Size, stated: int) -> int:
        """The end that leaves a picture of the input's proportions. If both do, the number of classes decides."""
        fits = {}
        for axis, (height, width) in ((0, shape[1:]), (2, shape[:2])):
            if (
                min(height, width) > 1
                and abs(height / size[0] - width / size[1]) <= 1 / size[0] + 0.2 * width / size[1]
            ):
                fits[axis] = shape[axis] in (1, stated), (axis == 2) == self._input.channels_last
        if not fits:
            raise self._no_segmentation(f"the shape {shape}")
        return max(fits, key=fits.__getitem__)

    def draft(self, footage: Footage, index: int, control: Control) -> FrameResult:
        """It is cached, as every stroke reads the drafts around it again."""

        def compute() -> list[Array]:
            control.check()
            small = self._draft_of(index, self._run(footage.source[index]), footage.source.size, footage.size)
            return [small.ids, small.levels]

        ids, levels = footage.cached_several(f"network-{self.identity}-{index}", compute)
        return enlarge(FrameResult(index, ids, levels), footage.source.size)

    def _draft_of(self, index: int, output: Array, frame: Size, largest: Size) -> FrameResult:
        """At the output's own size, or at `largest` if that is less."""
        scores: Scores = self._input.without_padding(np.moveaxis(output, self._class_axis, 0), frame)
        size = min(scores.shape[1], largest[0]), min(scores.shape[2], largest[1])
        if not self._gives_ids:
            if max(len(scores), 2) != len(self._ids):
                raise self._no_segmentation("a number of classes that varies with the picture")
            return draft_from_probabilities(index, as_probabilities(scores, str(self._path)), self._ids, size)
        places = np.nan_to_num(scores[0], nan=-1).clip(-1, VOID).astype(np.int32)
        is_void = (places < 0) | ((places == 255) & (len(self._ids) <= 255))
        if (highest := places[~is_void].max(initial=0)) >= len(self._ids):
            raise LabelPropError(f"{self._path} gives the class id {highest}, but its settings name {len(self._ids)}")
        labels = np.array([*self._ids, VOID], np.uint16)[np.where(is_void, -1, places)]
        return FrameResult.certain(index, cv2.resize(labels, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT))


def _cause(error: Exception) -> str:
    """ONNX Runtime's message in one line, without its codes."""
    return " ".join(str(error).split()).split(" : ")[-1].rpartition(" failed:")[2].strip()[-300:]


def _digest(path: Path, settings: str) -> str:
    """Large networks keep their weights in a file beside them, such as `model.onnx.data`."""
    digest = hashlib.sha256(settings.encode())
    try:
        parts = (path.with_name(name) for name in (f"{path.name}.data", f"{path.name}_data", f"{path.stem}.data"))
        for file in (path, *filter(Path.is_file, parts)):
            with file.open("rb") as opened:
                digest.update(hashlib.file_digest(opened, "sha256").digest())
    except OSError as error:
        raise LabelPropError(f"{path} cannot be read: {error.strerror}") from error
    return digest.hexdigest()[:32]
