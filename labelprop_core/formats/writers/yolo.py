"""YOLO's layout for semantic segmentation."""

from collections.abc import Mapping

from ...labels.arrays import Labels
from ...labels.objects import ObjectMap
from ...runtime.control import Control
from ..class_documents import unused_name
from ..encoding import plain_png
from .base import Writer


class YoloWriter(Writer):
    entries = ("masks", "data.yaml")

    def prepare(self) -> None:
        self.use_ids_as_values()

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        return self.output.write(f"masks/train/{self.source.name(index)}.png", plain_png(self.as_values(labels)))

    def image_stem(self, index: int) -> str:
        return f"images/train/{self.source.name(index)}"

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        import yaml

        # YOLO needs a name for every number up to the highest. With only one name, it takes 0 for the background.
        unused = {class_id: unused_name(class_id) for class_id in range(max(2, *(c.id for c in self.classes), 0))}
        names = unused | {label_class.id: label_class.name for label_class in self.classes}
        about = {"train": "images/train", "val": "images/train", "masks_dir": "masks", "names": names}
        self.output.write("data.yaml", yaml.safe_dump(about, allow_unicode=True, sort_keys=False).encode())
