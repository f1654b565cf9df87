"""YouTube-VIS: a JSON file with `videos`, whose annotations are tracks with a mask for every frame."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from ..bundle import Bundle
from ..class_documents import legend_in
from ..found import Found, document_errors, stem_of
from ..legend import Legend
from .coco import OWN_INFO, Frame, class_of, found_frames
from .packed import one_sequence, with_ground
from .shape_objects import Shape
from .shapes import by_score

_TITLE = "YouTube-VIS"


def find(bundle: Bundle, given: Legend) -> Found | None:
    videos = {}
    for file in bundle.documents:
        content = bundle.json(file)
        if isinstance(content, dict) and {"videos", "annotations"} <= content.keys() and "images" not in content:
            with document_errors(bundle.describe(file), _TITLE):
                for video in content["videos"] if content["annotations"] is not None else ():
                    folder = PurePosixPath(video["file_names"][0].replace("\\", "/")).parent.name
                    name = folder if folder and folder not in videos else f"video {video['id']} of {file}"
                    videos[name] = file, content, video
    if not videos:
        return None
    file, content, video = one_sequence(bundle, videos)
    what = bundle.describe(file)
    with document_errors(what, _TITLE):
        is_scored = bundle.as_drafts and any("score" in track for track in content["annotations"])
        legend, ground = with_ground(legend_in({"categories": content["categories"]}, what), given, add=is_scored)
        return found_frames([*_frames(file, what, content, video, legend, ground, is_scored)], legend, given, _TITLE)


def _frames(
    file: PurePosixPath, what: str, content: Any, video: Any, legend: Legend, ground: int, is_scored: bool
) -> Iterator[Frame]:
    """A frame without masks has not been labelled yet, except in an export of ours."""
    tracks = [track for track in content["annotations"] if track["video_id"] == video["id"]]
    names, size = video["file_names"], (video["height"], video["width"])
    for track in tracks:
        if len(track["segmentations"]) != len(names):
            raise ValueError(f"track {track['id']} has {len(track['segmentations'])} masks for {len(names)} frames")
    for place, name in enumerate(names):
        shown = [track for track in tracks if track["segmentations"][place]]
        if shown or content.get("info") == OWN_INFO:
            shown, levels = by_score(shown, [each.get("score", 1) for each in shown]) if is_scored else (shown, None)
            shapes = [Shape(place, class_of(each, legend), each["id"], bool(each.get("iscrowd"))) for each in shown]
            segmentations = [track["segmentations"][place] for track in shown]
            yield Frame(file, stem_of(name), f"{what} ({name})", size, ground, segmentations, shapes, levels)
