import numpy as np
import pytest

from labelprop_core.labels.objects import object_areas
from labelprop_core.scenes import crowd_scene, parked_cars_scene, street_scene


@pytest.mark.parametrize("make", [street_scene, crowd_scene, parked_cars_scene])
def test_objects_cover_exactly_their_classes_and_have_one_each(make):
    scene = make(frames=3, size=(90, 160))
    things = [each.id for each in scene.classes if each.has_objects]
    pairs = set()
    for labels, objects in zip(scene.truth, scene.objects, strict=True):
        assert ((objects > 0) == np.isin(labels, things)).all()
        pairs |= object_areas(labels, objects).keys()
    assert len(pairs) == len(dict(pairs)) >= 3
