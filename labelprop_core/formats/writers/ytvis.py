"""YouTube-VIS: one JSON file, in which each track lists its mask on every frame."""

import json
from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from threading import Lock

from ...labels.arrays import Labels
from ...labels.objects import MAX_OBJECT, ObjectMap
from ...runtime.control import Control
from ..readers.coco import OWN_INFO
from .coco import CocoStyleWriter
from .segments import Segment, segments_of

_FILE = "annotations.json"
_IMAGES = "JPEGImages"


class YouTubeVisWriter(CocoStyleWriter):
    entries = (_FILE,)
    image_suffix = ".jpg"
    finishing_share = 0.5

    def prepare(self) -> None:
        super().prepare()
        self._things = self.things("YouTube-VIS")
        self.values = {each.id: self.values[each.id] for each in self._things}
        self._frames_of: dict[tuple[int, int], set[int]] = defaultdict(set)  # by class id and number
        self._lock = Lock()

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        for each in segments_of(labels, objects):
            if each.class_id in self.values:
                self.spool[index, each.class_id, each.number] = [each.counts]
                with self._lock:
                    self._frames_of[each.class_id, each.number].add(index)
        return _FILE

    def image_stem(self, index: int) -> str:
        return f"{_IMAGES}/{self.clip_name}/{self.source.name(index)}"

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        height, width = size = self.source.size
        spare_ids = count(MAX_OBJECT + 1 if self.with_objects else 1)

        def track(done: int, class_id: int, number: int) -> str:
            control.advance_to(done / len(self._frames_of))
            shown = {
                index: Segment(class_id, number, self.spool[index, class_id, number][0], size)
                for index in self._frames_of[class_id, number]
            }
            segments = [shown.get(index) for index in images]
            return json.dumps(
                {
                    "id": number or next(spare_ids),
                    "video_id": 1,
                    "category_id": self.values[class_id],
                    "iscrowd": int(self.with_objects and not number),
                    "height": height,
                    "width": width,
                    "length": 1,
                    # TrackEval refuses the compressed form in ground truth.
                    "segmentations": [each and {"size": size, "counts": each.counts.tolist()} for each in segments],
                    "areas": [each and each.area for each in segments],
                    "bboxes": [each and each.box for each in segments],
                }
            )

        names = [image.removeprefix(f"{_IMAGES}/") for image in images.values()]
        video = {"id": 1, "width": width, "height": height, "length": len(names), "file_names": names}
        lists = {
            "categories": self.categories(self._things, with_isthing=True),
            "videos": [json.dumps(video)],
            "annotations": (track(done, *key) for done, key in enumerate(sorted(self._frames_of))),
        }
        self.output.write_json(_FILE, {"info": OWN_INFO, "licenses": []}, lists)
