"""Small phrases that messages share."""

from pathlib import Path


def source_title(path: Path) -> str:
    """A source's name with its folder's, as many sources are called `frames` or `video.mp4`."""
    return f"{path.name} ({path.parent.name})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def frame_range(frames: range) -> str:
    return f"frame {frames[0]}" if len(frames) == 1 else f"frames {frames[0]} to {frames[-1]}"
