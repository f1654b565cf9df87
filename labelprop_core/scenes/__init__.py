"""Generated clips with exact truth, for the demo, the tests and fitting."""

from .render import Scene
from .street import street_scene

__all__ = ["Scene", "street_scene"]
