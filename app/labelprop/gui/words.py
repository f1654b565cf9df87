"""Small phrases that messages share."""

import re
from pathlib import Path

from labelprop_core.project.records import Part

_CLASSES_NAMED = 4


def source_title(path: Path) -> str:
    """A source's name with its folder's, as many sources are called `frames` or `video.mp4`."""
    return f"{path.name} ({path.parent.name})"


def project_title(source: Path, project: Path) -> str:
    """The source's title, with whatever tells this project from the source's first."""
    if unnamed := re.fullmatch(r".*-[0-9a-f]{16}(?:-(\d+))?", project.stem):
        return source_title(source) + (f", project {unnamed[1]}" if unnamed[1] else "")
    return f"{source_title(source)}, {project.stem}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def frame_range(frames: range) -> str:
    return f"frame {frames[0]}" if len(frames) == 1 else f"frames {frames[0]} to {frames[-1]}"


def share_of(part: Part) -> str:
    """What a part of a split project is for."""
    if part.frames:
        return frame_range(range(part.frames[0], part.frames[1] + 1))
    more = len(part.classes) - _CLASSES_NAMED
    return ", ".join(part.classes[:_CLASSES_NAMED]) + f" and {more:,} more" * (more > 0)
