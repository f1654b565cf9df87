"""Generated clips with exact truth, for the demo, the tests and fitting."""

from .crowded import crowd_scene, parked_cars_scene
from .render import Scene
from .street import street_scene

__all__ = ["Scene", "crowd_scene", "parked_cars_scene", "street_scene"]
