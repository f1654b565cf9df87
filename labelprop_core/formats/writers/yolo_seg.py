"""YOLO's layout for instance segmentation: a text file a frame, with a polygon for each object."""

from collections.abc import Mapping

from ...labels.arrays import Labels
from ...labels.objects import ObjectMap
from ...media.wording import describe_frames
from ...runtime.control import Control
from .base import Writer
from .polygons import polygon_of
from .segments import segments_of


class YoloSegWriter(Writer):
    entries = ("labels", "data.yaml", "classes.json")

    def prepare(self) -> None:
        self._things = self.things("YOLO's polygon format")
        self.values = {each.id: place for place, each in enumerate(self._things)}
        self._with_crowds: set[int] = set()

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        lines = []
        for each in segments_of(labels, objects):
            if self.is_crowd(each):
                self._with_crowds.add(index)
            elif each.class_id in self.values:
                shares = (polygon_of(each.patch) + each.corner) / labels.shape[::-1]
                lines.append(" ".join([str(self.values[each.class_id]), *map("{:.6f}".format, shares.ravel())]))
        self.write_lines(name := f"labels/train/{self.source.name(index)}.txt", lines)
        return name

    def image_stem(self, index: int) -> str:
        return f"images/train/{self.source.name(index)}"

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        import yaml

        names = {self.values[each.id]: each.name for each in self._things}
        about = {"train": "images/train", "val": "images/train", "names": names}
        self.output.write("data.yaml", yaml.safe_dump(about, allow_unicode=True, sort_keys=False).encode())
        self.write_class_list()
        self.notice("Polygons may differ from the masks in the pixels on either side of an outline.")
        if self._with_crowds:
            self.notice(f"YOLO has no crowds, so those of {describe_frames(self._with_crowds)} are left out.")
