"""The states of sweeps, kept in the cache, so that the next group of frames goes on from the last."""

import hashlib
from collections.abc import Sequence

from ...labels.arrays import Array
from ...runtime.cache import ArrayCache
from ...runtime.code_version import code_version
from ..protocol import Task

INTERVAL = 16  # frames


class Checkpoints:
    """`recipe` holds whatever else the sweeps depend on, such as the weights."""

    def __init__(self, task: Task, recipe: bytes) -> None:
        digest = hashlib.sha256(recipe)
        digest.update(f"{task.footage.source.fingerprint}{task.footage.grey}{code_version(__package__)}".encode())
        for index, labels in (*((anchor.index, anchor.labels) for anchor in task.anchors), *task.references.items()):
            digest.update(f"{index}:".encode() + labels.tobytes())
        self._key, self._cache = digest.hexdigest()[:32], ArrayCache()

    def save(self, keyframe: int, index: int, state: Sequence[Array]) -> None:
        self._cache.put(f"{self._key}-{keyframe}-{index}", state)

    def latest(self, keyframe: int, frames: range) -> tuple[int, Sequence[Array]] | None:
        """The last of these frames that has a state, and that state."""
        states = ((index, self._cache.find(f"{self._key}-{keyframe}-{index}")) for index in reversed(frames))
        return next(((index, state) for index, state in states if state), None)
