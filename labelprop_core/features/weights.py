"""Where the fitted weights are."""

from importlib.resources import files
from pathlib import Path


def weights_path(name: str) -> Path:
    return Path(str(files("labelprop_resources"))) / "weights" / f"{name}.npz"
