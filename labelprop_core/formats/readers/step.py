"""KITTI-STEP and MOTChallenge-STEP: RGB images in a folder called `panoptic_maps`."""

from dataclasses import replace

from ...labels.arrays import VOID
from ...runtime.errors import LabelPropError
from ..bundle import Bundle
from ..cityscapes_labels import by_name, is_cityscapes
from ..class_files import read_preset
from ..found import Found
from ..legend import Legend, person_among
from ..manifest import read_manifest
from .packed import by_folder, colour_numbers, found_packed, one_sequence

_TRACKED = ("person", "car")
_MOT_CHALLENGE = ["sidewalk", "building", "vegetation", "sky", "person", "rider", "bicycle"]


def find(bundle: Bundle, given: Legend) -> Found | None:
    if not (files := [file for file in bundle.with_suffix(".png") if "panoptic_maps" in bundle.folders_of(file)]):
        return None
    files = one_sequence(bundle, by_folder(files))
    manifest = read_manifest(bundle, files)
    legend = (manifest and manifest.classes) or bundle.legend_near(files[0]) or _usual_legend(given)
    ids = {255: VOID} | legend.by_value

    def meaning(number: int) -> tuple[int, int]:
        blue, green, red = number.to_bytes(3)
        if red not in ids:
            raise LabelPropError(f"The panoptic maps in {bundle.path} hold the class {red}, which is not listed")
        return ids[red], 256 * green + blue

    return found_packed(bundle, files, colour_numbers, meaning, legend, manifest, ground=255)


def _usual_legend(given: Legend) -> Legend:
    """Cityscapes' train ids, unless the given list is plainly another."""
    if given and (not is_cityscapes(given) or list(by_name(given)) == _MOT_CHALLENGE):
        return given
    person = person_among(given)
    names = {"person": person.name} if person else {}
    return Legend(
        replace(each, name=names.get(each.name, each.name), has_objects=each.name in _TRACKED)
        for each in read_preset("cityscapes19")
    )
