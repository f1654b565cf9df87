"""Finding, downloading and loading pretrained models."""

import json
import os
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from ..runtime.control import Control
from ..runtime.errors import LabelPropError, how_to_install
from ..runtime.folders import data_folder
from .devices import torch_device
from .download import download

if TYPE_CHECKING:
    from ..labels.arrays import Picture, Size

INSTALL_HINT = f"This needs the neural extra. {how_to_install('neural')}"
_FILES = ("config.json", "model.safetensors")
_loading = Lock()


@dataclass(frozen=True)
class ModelSpec:
    name: str  # on Hugging Face
    revision: str  # the commit that is downloaded
    title: str
    architecture: str  # the class in transformers
    family: str  # what `model_type` in its configuration starts with
    download_bytes: int
    needs_torch: bool


SAM = ModelSpec(
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "SAM 2.1 tiny",
    "Sam2Model",
    "sam2",
    156_000_000,
    True,
)
DINO = ModelSpec(
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "DINOv2 small",
    "Dinov2Model",
    "dinov2",
    88_000_000,
    False,
)


def is_installed() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def _choice_file(spec: ModelSpec) -> Path:
    return data_folder() / "models" / spec.family


def _check_folder(spec: ModelSpec, folder: Path) -> None:
    if not all((folder / name).is_file() for name in _FILES):
        raise LabelPropError(f"{folder} must hold {' and '.join(_FILES)} of {spec.name}")
    try:
        kind = str(json.loads((folder / _FILES[0]).read_bytes())["model_type"])
    except (ValueError, LookupError, TypeError) as error:
        raise LabelPropError(f"{folder / _FILES[0]} is not a model's configuration") from error
    if not kind.startswith(spec.family):
        raise LabelPropError(f"{folder} holds a {kind} model, not {spec.title}")


def choose_folder(spec: ModelSpec, folder: str | PathLike[str] | None) -> None:
    """From now on, in every run, load the model from this folder; or with None, by name again."""
    choice = _choice_file(spec)
    if folder is None:
        choice.unlink(missing_ok=True)
        return
    _check_folder(spec, Path(folder))
    choice.parent.mkdir(parents=True, exist_ok=True)
    choice.write_bytes(os.fsencode(Path(folder).resolve()))


def chosen_folder(spec: ModelSpec) -> Path | None:
    """The folder that the user chose, while it exists."""
    choice = _choice_file(spec)
    return chosen if choice.is_file() and (chosen := Path(os.fsdecode(choice.read_bytes()))).is_dir() else None


def _local_folder(spec: ModelSpec) -> Path | None:
    """The chosen folder while it exists, or else an earlier download. This uses no network."""
    if chosen := chosen_folder(spec):
        return chosen
    # The cache's layout is documented, and the client's own look-up takes long enough to import to stall the window.
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{spec.name.replace('/', '--')}", "snapshots", spec.revision)
    return folder if all((folder / name).is_file() for name in _FILES) else None


def is_available(spec: ModelSpec) -> bool:
    """Whether the model can be loaded without a download."""
    return (not spec.needs_torch or is_installed()) and _local_folder(spec) is not None


def _download(spec: ModelSpec, control: Control) -> Path:
    control.notice(f"Downloading {spec.title} ({spec.download_bytes / 1e6:.0f} MB). This happens once.")
    try:
        return download(spec.name, spec.revision, _FILES, spec.download_bytes, control)
    except ConnectionError as error:
        raise LabelPropError(
            f"Cannot download {spec.title}. Connect to the internet and try again. Or copy {' and '.join(_FILES)} from "
            f"https://huggingface.co/{spec.name} into a folder, and choose that folder. ({error})"
        ) from error


def fetch(spec: ModelSpec, control: Control) -> Path:
    """The folder that holds the model's files, which are downloaded if need be."""
    folder = _local_folder(spec) or _download(spec, control)
    _check_folder(spec, folder)
    return folder


def load_model(spec: ModelSpec, control: Control | None = None) -> Any:
    """The torch module, in evaluation mode and on the best device, which is its `.device`. It is loaded once."""
    if not is_installed():
        raise LabelPropError(INSTALL_HINT)
    folder = fetch(spec, control or Control())
    with _loading:
        return _load(spec, folder)


@cache
def _load(spec: ModelSpec, folder: Path) -> Any:
    import torch
    import transformers
    from safetensors import SafetensorError

    # SAM 2's checkpoint also holds the video tracker, which transformers would list on standard error as unused.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = getattr(transformers, spec.architecture).from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise LabelPropError(f"Cannot load {spec.title} from {folder}: {error}") from error
    if report["missing_keys"]:
        raise LabelPropError(f"The weights in {folder} are not those of {spec.title}")
    return model.requires_grad_(False).eval().to(torch_device())


def normalised(picture: "Picture", size: "Size", device: Any) -> Any:
    """A picture as a torch model takes it: a (1, 3, height, width) tensor with ImageNet's mean and spread."""
    import torch

    from .pixels import IMAGENET_MEAN, IMAGENET_SPREAD, resized

    pixels = (resized(picture, size) - IMAGENET_MEAN) / IMAGENET_SPREAD
    return torch.from_numpy(pixels).permute(2, 0, 1)[None].contiguous().to(device)
