"""Clips with a true mask for every frame: a folder with `frames/`, `labels/` and `clip.json`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

from labelprop_core.labels.arrays import VOID, Labels, as_labels
from labelprop_core.media import Source, open_source


@dataclass(frozen=True, eq=False)
class Clip:
    folder: Path
    group: str
    gap: int  # the usual number of frames from one keyframe to the next
    background: int | None  # a class that is left out of the mean IoU
    source: Source

    @classmethod
    def open(cls, folder: Path) -> Self:
        about = json.loads((folder / "clip.json").read_text("utf-8"))
        return cls(
            folder, about.get("group", ""), about["gap"], about.get("background"), open_source(folder / "frames")
        )

    @property
    def name(self) -> str:
        return self.folder.name

    def truth(self, index: int) -> Labels:
        """Void here means that the pixel is not scored."""
        with Image.open(self.folder / "labels" / f"{self.source.name(index)}.png") as mask:
            return as_labels(np.asarray(mask), self.source.size, f"The mask of frame {index} of {self.name}")


def find_clips(folder: Path) -> list[Clip]:
    return [Clip.open(path.parent) for path in sorted(folder.glob("*/clip.json"))]


def as_keyframe(truth: Labels) -> Labels:
    """Fill the unscored pixels from the nearest scored ones, as an annotator who covers the frame would."""
    rows, columns = distance_transform_edt(truth == VOID, return_distances=False, return_indices=True)
    return np.ascontiguousarray(truth[rows, columns])
