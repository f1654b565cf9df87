"""CVAT for images 1.1. CVAT keeps only the first mask of a track, so an object is a group id on every frame."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from ...labels.arrays import Labels, runs_of
from ...labels.objects import ObjectMap
from ...runtime.control import Control
from ...runtime.spool import Spool
from ..images import image_suffix
from ..readers.cvat_xml import OWN_GENERATOR
from .base import Writer
from .segments import Segment, segments_of

_FILE = "annotations.xml"
_NOT_IN_XML = "[\x00-\x1f\ud800-\udfff\ufffe\uffff]"


class CvatXmlWriter(Writer):
    entries = (_FILE,)

    def prepare(self) -> None:
        self._elements = self.resources.enter_context(Spool(memory_bytes=1 << 20))
        self._names = self.names_without(_NOT_IN_XML)

    def write(self, index: int, labels: Labels, objects: ObjectMap | None) -> str:
        name = PurePosixPath(self.image_stem(index)).name + image_suffix(self.source, index)
        image = Element("image", id=str(index), name=name, width=str(labels.shape[1]), height=str(labels.shape[0]))
        image.extend(self._mask(each) for each in segments_of(labels, objects))
        self._elements[index] = [np.frombuffer(_encoded(image), np.uint8)]
        return _FILE

    def _mask(self, segment: Segment) -> Element:
        patch, (left, top) = segment.patch, segment.corner
        runs = [0] * bool(patch[0, 0]) + runs_of(patch.ravel())[1].tolist()
        fields = {"label": self._names[segment.class_id], "source": "semi-auto", "occluded": 0, "z_order": 0}
        fields |= {"rle": ", ".join(map(str, runs)), "left": left, "top": top}
        fields |= {"width": patch.shape[1], "height": patch.shape[0]}
        mask = Element("mask", {key: str(value) for key, value in fields.items()})
        if segment.number:
            mask.set("group_id", str(segment.number))
        elif self.is_crowd(segment):
            SubElement(mask, "attribute", name="is_crowd").text = "true"
        return mask

    def object_value(self, number: int) -> int:
        return number

    def image_stem(self, index: int) -> str:
        return f"images/{self.source.name(index) if self.source.has_own_names else f'frame_{index:06}'}"

    def _meta(self) -> Element:
        meta = Element("meta")
        _add(meta, generator=OWN_GENERATOR)
        task = SubElement(meta, "task")
        _add(task, name=self.clip_name, size=len(self.source), mode="annotation", overlap=0)
        _add(task, start_frame=0, stop_frame=len(self.source) - 1, frame_filter="")
        labels = SubElement(task, "labels")
        for each in self.classes:
            label = SubElement(labels, "label")
            _add(label, name=self._names[each.id], color=f"#{bytes(each.colour).hex()}", type="any")
            attributes = SubElement(label, "attributes")
            if each.id in self.object_classes:
                crowd = SubElement(attributes, "attribute")
                _add(
                    crowd, name="is_crowd", mutable=False, input_type="checkbox", default_value="false", values="false"
                )
            _add(label, labelprop_id=each.id, **self.object_mark(each))
        return meta

    def finish(self, images: Mapping[int, str], control: Control) -> None:
        with self.output.open(_FILE) as file:
            file.write(b'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n')
            file.write(_encoded(self._meta()))
            file.writelines(self._elements[index][0].tobytes() for index in images)
            file.write(b"</annotations>\n")


def _add(parent: Element, **texts: object) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = str(text)


def _encoded(element: Element) -> bytes:
    indent(element, level=1)
    return f"  {tostring(element, 'unicode')}\n".encode(errors="replace")
