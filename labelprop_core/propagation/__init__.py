"""Paint in, every frame's result out."""

from .annotation import Annotation
from .api import propagate
from .matching import match_objects
from .revision import Edit
from .with_objects import first_look, identify, propagate_sections, revise

__all__ = ["Annotation", "Edit", "first_look", "identify", "match_objects", "propagate", "propagate_sections", "revise"]
