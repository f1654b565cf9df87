"""Paint in, every frame's result out."""

from .annotation import Annotation
from .api import propagate
from .preview import first_look
from .revision import Edit, revise
from .sections import propagate_sections

__all__ = ["Annotation", "Edit", "first_look", "propagate", "propagate_sections", "revise"]
