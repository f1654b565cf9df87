"""The annotator's document: classes, paint and results, with undo, in one SQLite file."""

from .background import Delivery
from .correction import Correction
from .database import SUFFIX
from .document import Change
from .errors import NotSaved, ProjectInUse, ProjectMissing, SourceChanged, SourceMissing
from .location import find_project
from .project import Project
from .records import Comment, Reply
from .run import Run
from .snapshot import STATES, Snapshot
from .tracks import Track

__all__ = [
    "STATES",
    "SUFFIX",
    "Change",
    "Comment",
    "Correction",
    "Delivery",
    "NotSaved",
    "Project",
    "ProjectInUse",
    "ProjectMissing",
    "Reply",
    "Run",
    "Snapshot",
    "SourceChanged",
    "SourceMissing",
    "Track",
    "find_project",
]
