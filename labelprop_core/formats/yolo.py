"""YOLO's layout for semantic segmentation."""

from collections.abc import Mapping

from ..labels.arrays import Labels
from ..runtime.control import Control
from .bundle import Bundle
from .class_list import ClassList
from .encoding import plain_png
from .found import Found, found_images
from .writer import Writer


class YoloWriter(Writer):
    entries = ("masks", "data.yaml")

    def prepare(self) -> None:
        self.use_ids_as_values()

    def write(self, index: int, labels: Labels) -> str:
        return self.output.write(f"masks/train/{self.source.name(index)}.png", plain_png(self.as_values(labels)))

    def image_stem(self, index: int) -> str:
        return f"images/train/{self.source.name(index)}"

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        import yaml

        # YOLO needs a name for every number up to the highest.
        unused = {class_id: f"unused {class_id}" for class_id in range(self.classes[-1].id if self.classes else 0)}
        names = unused | {label_class.id: label_class.name for label_class in self.classes}
        about = {"train": "images/train", "val": "images/train", "masks_dir": "masks", "names": names}
        self.output.write("data.yaml", yaml.safe_dump(about, allow_unicode=True, sort_keys=False).encode())


def find(bundle: Bundle, given: ClassList) -> Found | None:
    lists = [file.name for file in bundle.files if file.suffix.lower() in (".yaml", ".yml")]
    return found_images(bundle, [file for file in bundle.images if "masks" in file.parent.parts], *lists)
