"""Small clips of balls whose identities are known, and ways to score objects."""

import numpy as np

from labelprop_core import FrameResult
from labelprop_core.labels.arrays import areas_of
from labelprop_core.labels.sections import PaintIndex
from labelprop_core.media import ArraySource
from labelprop_core.motion import Footage
from labelprop_core.propagation import Annotation, identify
from labelprop_core.scenes import Scene
from tests.scenes import BALL, GROUND, SIZE, WALL, texture

RED, YELLOW, BLUE = (200, 80, 60), (220, 200, 60), (60, 70, 210)


def balls(*paths, pillar=range(0), radius=13):
    """Each path is a colour, a row and each frame's column. Later balls hide earlier ones, and the pillar hides all."""
    rows, columns = np.indices(SIZE)
    hidden = np.isin(columns, pillar)
    scene = Scene([], [], [], [])
    for frame in range(len(paths[0][2])):
        picture, objects = texture(SIZE, (80, 120, 100)), np.zeros(SIZE, np.uint16)
        for number, (colour, row, places) in enumerate(paths, 1):
            ball = np.hypot(rows - row, columns - places[frame]) < radius
            picture[ball] = np.roll(texture(SIZE, colour, number), places[frame], 1)[ball]
            objects[ball] = number
        picture[hidden], objects[hidden] = texture(SIZE, (130, 130, 130), 9)[hidden], 0
        scene.frames.append(picture)
        scene.truth.append(np.select([hidden, objects > 0], [WALL, BALL], GROUND).astype(np.uint16))
        scene.objects.append(objects)
    return scene


def annotation_of(scene, keys, strokes=None, objects=None, object_classes=None, **options):
    keyframes, strokes = {key: scene.truth[key] for key in keys}, strokes or {}
    objects = {key: scene.objects[key] for key in keys} | (objects or {})
    areas = {index: areas_of(paint) for index, paint in (keyframes | strokes).items()}
    return Annotation(
        PaintIndex(len(scene.frames), keyframes, areas),
        keyframes,
        strokes,
        objects=objects,
        object_classes=object_classes or [each.id for each in scene.classes if each.has_objects] or [BALL],
        painted_objects=set(np.unique(list(objects.values())).tolist()) - {0},
        **options,
    )


def footage_of(scene):
    return Footage(ArraySource(scene.frames))


def identified(scene, keys, **paint):
    """The identity pass alone, on the true classes."""
    results = {index: FrameResult.certain(index, labels) for index, labels in enumerate(scene.truth)}
    found = identify(footage_of(scene), annotation_of(scene, keys, **paint), range(len(results)), results.get)
    return {result.index: result for result in found}


def share_right(results, scene, number=None, found_as=None):
    """The share of one object's true pixels, or of all objects', that have its number, or else `found_as`."""
    truth = np.array([scene.objects[index] for index in results])
    guess = np.array([result.objects for result in results.values()])
    own = truth > 0 if number is None else truth == number
    return (guess[own] == (truth[own] if found_as is None else found_as)).mean()


def numbers_in(results):
    return set(np.unique([result.objects for result in results.values()]).tolist()) - {0}
