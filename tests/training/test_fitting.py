import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the training extra")

from labelprop_core.features.network import Network, load_networks, weights_path
from labelprop_core.features.perceptron import Perceptron
from labelprop_core.methods.fused.pipeline import fuse
from labelprop_core.methods.fused.stage_classifiers import classifiers_from
from labelprop_core.methods.strokes.passes import follow_strokes
from labelprop_core.methods.strokes.task import StrokeTask
from labelprop_core.runtime import cache
from labelprop_training.__main__ import main
from labelprop_training.annotator import scribbles
from labelprop_training.examples import Example
from labelprop_training.optimising import extended
from tests.scenes import errors, errors_of_copying, rolling_ball


def test_networks_that_are_fitted_on_generated_scenes_beat_copying_on_another_kind(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", cache.LIMIT_BYTES)
    main(
        [
            "--scenes",
            "8",
            "--steps",
            "1500",
            "--rounds",
            "1",
            "--out",
            str(tmp_path),
            "--only",
            "fused",
            "touch_up",
            "strokes",
        ]
    )
    fused, strokes = (classifiers_from(load_networks(tmp_path / f"{name}.npz")) for name in ("fused", "strokes"))

    frames, truth = rolling_ball(range(30, 130, 8))
    task = Example(frames, truth, one_keyframe=True).task()
    copying = errors_of_copying({0: truth[0]}, truth)
    assert errors({result.index: result for result in fuse(task, fused)}, truth) < 0.2 * copying
    scribbled = StrokeTask(task.footage, range(13), {0: scribbles(truth[0], np.random.default_rng(0))}, task.control)
    assert errors({result.index: result for result in follow_strokes(scribbled, strokes)}, truth) < copying
    (fitted,), (shipped,) = (
        load_networks(path).values() for path in (tmp_path / "touch_up.npz", weights_path("touch_up"))
    )
    assert fitted.inputs == shipped.inputs


def test_a_network_with_more_inputs_and_units_starts_as_the_same_function():
    random = np.random.default_rng(0)
    small = Network(("a", "b"), Perceptron.untrained((2, 4, 3), random))
    wide, (a, b, c) = extended(small, ("b", "c", "a"), (6, 3)), random.standard_normal((3, 9), np.float32)
    np.testing.assert_allclose(
        wide.perceptron.logits(np.array([b, c, a])), small.perceptron.logits(np.array([a, b])), atol=1e-6
    )
