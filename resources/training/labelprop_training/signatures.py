"""What each named feature comes to on one fixed scene, so that a test notices a value under the wrong name."""

import json
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from threading import Lock

import cv2
import numpy as np
from numpy.typing import NDArray

from labelprop_core.features.encoder import FeatureMap
from labelprop_core.features.network import Features
from labelprop_core.features.patches import PatchFeatures
from labelprop_core.labels.arrays import UNTOUCHED, Picture, Size
from labelprop_core.media import ArraySource
from labelprop_core.methods.fused.pipeline import fuse
from labelprop_core.methods.fused.stage_classifiers import (
    FeatureBatch,
    Probabilities,
    StageClassifiers,
    shipped_classifiers,
)
from labelprop_core.methods.protocol import Anchor, Task
from labelprop_core.methods.strokes.passes import follow_strokes
from labelprop_core.methods.strokes.task import StrokeTask
from labelprop_core.motion import Footage
from labelprop_core.paint.stroke_classifier import feature_table
from labelprop_core.paint.stroke_evidence import stroke_evidence
from labelprop_core.paint.touchup import views_of
from labelprop_core.runtime.control import Control
from labelprop_core.scenes import street_scene

from . import annotator

PATH = Path(__file__).with_name("signatures.json")

# By network and feature: the mean, the spread, and how it varies with time, row and column.
Signatures = dict[str, dict[str, list[float]]]


class _ColourEncoder:
    """Stands in for DINOv2, which needs a download."""

    identity, patch = "colours", 1

    def encode(self, picture: Picture, grid: Size) -> FeatureMap:
        small = cv2.resize(picture, grid[::-1], interpolation=cv2.INTER_AREA)
        return np.cos(small @ np.random.default_rng(0).normal(0, 0.02, (3, 32)) + np.arange(32)).astype(np.float32)


class _Moments:
    def __init__(self) -> None:
        self._sums: dict[str, tuple[tuple[str, ...], NDArray[np.float64]]] = {}
        self._lock = Lock()

    def add(self, network: str, names: tuple[str, ...], features: Features, places: NDArray[np.float64]) -> None:
        sums = np.column_stack(
            [np.full(len(names), features.shape[1]), features.sum(1), np.square(features).sum(1), features @ places.T]
        )
        with self._lock:
            self._sums[network] = names, sums + self._sums.get(network, (names, 0))[1]

    def watching(self, weights: str) -> StageClassifiers:
        classifiers = shipped_classifiers(weights)

        def classify(batch: FeatureBatch) -> Probabilities:
            rows, columns = np.divmod(batch.pixels, batch.size[1])
            places = np.array([np.full(len(rows), batch.index / 10), rows / batch.size[0], columns / batch.size[1]])
            self.add(f"{weights}.{batch.stage}", batch.evidence.names, batch.features, places)
            return classifiers[batch.stage](batch)

        return dict.fromkeys(classifiers, classify)

    def signatures(self) -> Signatures:
        return {
            network: dict(zip(names, (sums[:, 1:] / sums[:, :1]).round(4).tolist(), strict=True))
            for network, (names, sums) in sorted(self._sums.items())
        }


def measure() -> Signatures:
    """With the shipped weights, on a drive that comes to a halt, so that every label source has its turn."""
    scene, moments, control = street_scene(9, (108, 192), pace=3), _Moments(), Control()
    frames, truth = [*scene.frames, *scene.frames[-1:] * 2], [*scene.truth, *scene.truth[-1:] * 2]
    footage, random = Footage(ArraySource(frames)), np.random.default_rng(0)
    patches = PatchFeatures(footage, control, encoder=_ColourEncoder())
    first, last = Anchor(0, truth[0]), Anchor(10, truth[10])
    for weights, each in (("fused", None), ("deep", patches)):
        classifiers = moments.watching(weights)
        deque(fuse(Task(footage, range(1, 10), [first, last], control), classifiers, each), 0)
        base = {
            result.index: result for result in fuse(Task(footage, range(5, 10), [last], control), classifiers, each)
        }

    first = Anchor(0, np.where(truth[0] == 7, np.uint16(1), truth[0]))
    base = {
        each.index: each for each in fuse(Task(footage, range(1, 11), [first], control), shipped_classifiers("fused"))
    }
    strokes: Mapping[int, NDArray[np.uint16]] = {
        index: annotator.scribbles(truth[index], random, 1) for index in (2, 7, 9)
    }
    classifiers = moments.watching("strokes")
    deque(
        follow_strokes(
            StrokeTask(footage, range(1, 11), strokes, control, keyframes={0: first.labels}, base=base.__getitem__),
            classifiers,
            patches,
        ),
        0,
    )
    deque(follow_strokes(StrokeTask(footage, range(1, 5), {2: strokes[2]}, control), classifiers, patches), 0)
    deque(follow_strokes(StrokeTask(footage, range(7, 9), {7: strokes[7]}, control), classifiers), 0)

    for class_id in np.setdiff1d(strokes[7], UNTOUCHED).tolist():
        stroke, view = strokes[7] == class_id, next(views_of(frames[7], strokes[7] == class_id))
        rivals = view.cover(~stroke & (strokes[7] != UNTOUCHED))
        evidence = stroke_evidence(view, view.result(base[7]), class_id, view.cover(stroke), rivals, class_id == 7)
        places = np.vstack(
            [np.full((1, rivals.size), class_id / 10), np.indices(view.size).reshape(2, -1) / max(view.size)]
        )
        moments.add("touch_up", tuple(evidence), feature_table(evidence, np.arange(rivals.size)), places)
    return moments.signatures()


def record() -> None:
    lines = (f"{json.dumps(network)}: {json.dumps(features)}" for network, features in measure().items())
    PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
