"""DINOv2 on ONNX Runtime. Its graph is built on first use and kept, so that later processes only load it."""

import hashlib
import uuid
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import cv2
import numpy as np
import platformdirs
from numpy.typing import NDArray

from ..labels.arrays import Picture, Size
from ..runtime.control import Control
from ..runtime.errors import LabelPropError
from .devices import CPU_PROVIDER, onnx_provider, onnx_session
from .encoder import FeatureMap
from .models import DINO, chosen_folder, fetch
from .pixels import resized

_BUILDER_FILES = ("dinov2_graph.py", "pixels.py")
_loaded: dict[Path, "Dinov2"] = {}
_loading = Lock()


class Dinov2:
    """An `Encoder`: the last layer's patch tokens."""

    patch = 14

    def __init__(self, session: Any, identity: str) -> None:
        self.identity, self._session = identity, session
        self.provider: str = session.get_providers()[0]
        self._table_side: int = session.get_inputs()[1].shape[1]
        self._turn = nullcontext() if self.provider == CPU_PROVIDER else Lock()  # DirectML takes one call at a time

    def encode(self, picture: Picture, grid: Size) -> FeatureMap:
        rows, columns = grid
        pixels = resized(picture, (rows * self.patch, columns * self.patch))
        inputs = {
            "patches": pixels.reshape(rows, self.patch, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1),
            "to_rows": _bicubic_weights(self._table_side, rows),
            "to_columns": _bicubic_weights(self._table_side, columns),
        }
        with self._turn:
            (tokens,) = self._session.run(None, inputs)
        return tokens[0, 1:].reshape(rows, columns, -1)


def _bicubic_weights(before: int, after: int) -> NDArray[np.float32]:
    """The (after, before) matrix that resamples one axis."""
    return np.asarray(cv2.resize(np.eye(before, dtype=np.float32), (before, after), interpolation=cv2.INTER_CUBIC))


def graph_folder() -> Path:
    return platformdirs.user_cache_path("labelprop") / "graphs"


def load_dinov2(control: Control) -> Dinov2:
    """Float on a GPU. On the CPU int8, also where a GPU's provider is installed and cannot start."""
    provider = onnx_provider()
    encoder = _load(provider, control)
    return encoder if encoder.provider == provider else _load(CPU_PROVIDER, control)


def _load(provider: str, control: Control) -> Dinov2:
    quantised = provider == CPU_PROVIDER
    digest = hashlib.sha256(_builder_code() + _weights_stamp().encode()).hexdigest()
    path = graph_folder() / f"dinov2-{'int8' if quantised else 'float'}-{digest[:16]}.onnx"
    # A missing or damaged graph is built again. ONNX Runtime's errors share no base class.
    with _loading, suppress(Exception):
        if path not in _loaded:
            _loaded[path] = Dinov2(onnx_session(str(path), provider), path.stem)
        return _loaded[path]
    folder = fetch(DINO, control)  # outside the lock, so that whoever waits for a download can cancel
    with _loading:
        if path not in _loaded:
            graph = _build(folder, quantised)
            _loaded[path] = Dinov2(onnx_session(graph, provider), path.stem)
            _keep(graph, path)
        return _loaded[path]


@cache
def _builder_code() -> bytes:
    return b"".join(Path(__file__).with_name(name).read_bytes() for name in _BUILDER_FILES)


def _weights_stamp() -> str:
    """It changes with the weights, and takes less time than reading them."""
    if folder := chosen_folder(DINO):
        status = (fetch(DINO, Control()) / "model.safetensors").stat()
        return ascii((str(folder), status.st_size, status.st_mtime_ns))
    return DINO.revision


def _build(folder: Path, quantised: bool) -> bytes:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from .dinov2_graph import build_graph

    try:
        weights = load_file(folder / "model.safetensors")
        return build_graph({name: np.asarray(array, np.float32) for name, array in weights.items()}, quantised)
    except KeyError as error:
        raise LabelPropError(f"The weights in {folder} are not those of {DINO.title}: they lack {error}") from error
    except (OSError, TypeError, ValueError, SafetensorError) as error:
        raise LabelPropError(f"Cannot load {DINO.title} from {folder}: {error}") from error


def _keep(graph: bytes, path: Path) -> None:
    """A full or read-only disk costs the next process a second, and nothing else."""
    partial = path.with_name(uuid.uuid4().hex)
    with suppress(OSError):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(graph)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
