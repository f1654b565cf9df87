"""The objects that an export has met."""

from dataclasses import dataclass
from threading import Lock

from ..labels.arrays import Labels
from ..labels.objects import ObjectMap, object_areas
from ..runtime.errors import LabelPropError


@dataclass(slots=True)
class Track:
    number: int
    class_id: int
    first: int  # the first and last exported frames that show it
    last: int


class ExportedObjects:
    """Any thread may add frames, in any order."""

    def __init__(self) -> None:
        self._tracks: dict[int, Track] = {}
        self._lock = Lock()

    def add(self, index: int, labels: Labels, objects: ObjectMap) -> None:
        pairs = object_areas(labels, objects)
        with self._lock:
            for number, class_id in pairs:
                track = self._tracks.setdefault(number, Track(number, class_id, index, index))
                if track.class_id != class_id:
                    raise LabelPropError(
                        f"Object {number} has the class {class_id} in frame {index}, and also the class "
                        f"{track.class_id}. An object has one class."
                    )
                track.first, track.last = min(track.first, index), max(track.last, index)

    @property
    def tracks(self) -> list[Track]:
        """In the order of their numbers."""
        return [self._tracks[number] for number in sorted(self._tracks)]
