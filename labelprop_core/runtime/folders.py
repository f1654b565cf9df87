"""Where LabelProp keeps its own files."""

import os
from pathlib import Path

import platformdirs


def data_folder() -> Path:
    """For projects and settings."""
    return Path(os.environ.get("LABELPROP_DATA") or platformdirs.user_data_path("labelprop")).resolve()


def cache_folder() -> Path:
    """For what can be computed again."""
    return Path(os.environ.get("LABELPROP_CACHE") or platformdirs.user_cache_path("labelprop") / "motion")
