"""What detectors write for COCO's and YouTube-VIS's scoring: a JSON list of masks with scores. It is read as drafts.

The list names neither pictures nor classes. A data set's file beside it may.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from ...labels.classes import default_classes
from ...runtime.errors import LabelPropError
from ..bundle import Bundle
from ..class_documents import legend_in
from ..found import Found, document_errors, stem_of
from ..legend import Legend, is_unnamed, whole_number
from .coco import Frame, class_of, found_frames, track_of
from .packed import one_sequence, with_ground
from .shape_objects import Shape
from .shapes import by_score

_TITLE = "as a list of results"
_BEYOND_ALL = 10**18  # counted from here, a number is no place, and can only be a frame's name
_Detections = dict[str | int, list[Any]]  # by frame name or place


def find(bundle: Bundle, given: Legend) -> Found | None:
    if not bundle.as_drafts or not (files := [file for file in bundle.documents if _is_results(bundle.json(file))]):
        return None
    file = one_sequence(bundle, {str(file): file for file in files})
    what, entries = bundle.describe(file), bundle.json(file)
    index: Any = next(filter(_is_index, map(bundle.json, bundle.documents)), {})
    with document_errors(what, _TITLE):
        legend, ground = with_ground(_classes(bundle, file, entries, index, given), given, add=True)
        detections = _of_video(bundle, entries, index) if "video_id" in entries[0] else _of_images(entries, index)
        frames = []
        for name, own in detections.items():
            kept, levels = by_score(own, [entry.get("score", 1) for entry in own])
            shapes = [Shape(name, class_of(entry, legend), track_of(entry)) for entry in kept]
            masks = [entry["segmentation"] for entry in kept]
            frames.append(Frame(file, name, f"{what} (frame {name})", None, ground, masks, shapes, levels))
    found = found_frames(frames, legend, given, _TITLE)
    if index or entries[0].keys() & {"video_id", "file_name"}:
        return found
    if bundle.source_is_video and "0" not in detections and isinstance(entries[0]["image_id"], int):
        raise LabelPropError(
            f"{what} does not say whether its image ids count from 0 or from 1. Give each result a file_name, or give "
            "a folder that also holds the file with the images and categories."
        )
    counts_from = 0 if "0" in detections else _BEYOND_ALL
    return replace(found, annotations=[replace(each, counts_from=counts_from) for each in found.annotations])


def _is_results(content: Any) -> bool:
    keys = content[0].keys() if isinstance(content, list) and content and isinstance(content[0], dict) else set()
    return "category_id" in keys and bool({"segmentation", "segmentations"} & keys)


def _is_index(content: Any) -> bool:
    return isinstance(content, dict) and "categories" in content and bool({"images", "videos"} & content.keys())


def _classes(bundle: Bundle, file: PurePosixPath, entries: list[Any], index: Any, given: Legend) -> Legend:
    what = bundle.describe(file)
    if index:
        return legend_in({"categories": index["categories"]}, what)
    if listed := bundle.legend_near(file) or (None if all(map(is_unnamed, given)) else given):
        return listed
    return Legend(default_classes({abs(whole_number(entry["category_id"], what)) for entry in entries}))


def _of_images(entries: list[Any], index: Any) -> _Detections:
    names = {image["id"]: image["file_name"] for image in index.get("images", ())}
    detections: _Detections = defaultdict(list)
    for entry in entries:
        name = names[entry["image_id"]] if names else entry.get("file_name")
        detections[stem_of(name) if name else str(entry["image_id"])].append(entry)
    return detections


def _of_video(bundle: Bundle, tracks: list[Any], index: Any) -> _Detections:
    names = {video["id"]: video["file_names"] for video in index.get("videos", ())}
    videos = {_video_name(each, names): each for each in dict.fromkeys(track["video_id"] for track in tracks)}
    video = one_sequence(bundle, videos)
    detections: _Detections = defaultdict(list)
    for number, track in enumerate((track for track in tracks if track["video_id"] == video), 1):
        for place, mask in enumerate(track["segmentations"]):
            own = detections[stem_of(names[video][place]) if names else place]
            own += [track | {"segmentation": mask, "track_id": number}] if mask else []
    return detections


def _video_name(video: object, names: dict[object, list[str]]) -> str:
    return (PurePosixPath(names[video][0].replace("\\", "/")).parent.name if names else "") or str(video)
