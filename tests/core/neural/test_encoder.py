import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from labelprop_core import LabelPropError, neural
from labelprop_core.features import devices, dinov2, models
from labelprop_core.neural import DINO, load_encoder
from labelprop_core.runtime.control import Control
from labelprop_core.scenes import street_scene
from tests.models import CHANNELS, cosines, float_encoder, transformers_features, without_models, write_small_dinov2


@pytest.fixture(scope="module")
def picture():
    return street_scene(frames=1, size=(240, 320)).frames[0]


@pytest.fixture
def small(monkeypatch, tmp_path):
    without_models(monkeypatch, tmp_path)
    neural.choose_folder(DINO, folder := write_small_dinov2(tmp_path / "mes modèles"))
    return folder


@pytest.mark.skipif(not neural.is_installed(), reason="needs the neural extra")
@pytest.mark.parametrize("grid", [(17, 23), (3, 40)])
def test_the_features_are_those_of_transformers(picture, grid):
    folder = models.fetch(DINO, Control())
    expected = transformers_features(folder, picture, grid)
    np.testing.assert_allclose(float_encoder(folder).encode(picture, grid), expected, atol=5e-3)
    likeness = cosines(load_encoder().encode(picture, grid), expected)
    assert likeness.mean() > 0.985
    assert np.percentile(likeness, 1) > 0.93


@pytest.mark.parametrize("grid", [(1, 1), (6, 9), (20, 2)])
def test_int8_follows_float_on_any_grid(small, picture, grid):
    features = load_encoder().encode(picture, grid)
    assert (features.shape, features.dtype) == ((*grid, CHANNELS), np.float32)
    assert cosines(features, float_encoder(small).encode(picture, grid)).min() > 0.99


def test_a_pair_of_products_cannot_saturate_16_bits(small):
    import onnx

    constants = onnx.load_from_string(dinov2._build(small, quantised=True)).graph.initializer
    weights = [onnx.numpy_helper.to_array(each) for each in constants if each.data_type == onnx.TensorProto.INT8]
    assert 2 * 255 * max(np.abs(each.astype(int)).max() for each in weights) < 2**15


def test_threads_get_the_same_features(small, picture):
    encoder, grids = load_encoder(), [(8, 11), (5, 5)] * 3
    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(lambda grid: encoder.encode(picture, grid), grids))
    assert all(np.array_equal(each, encoder.encode(picture, grid)) for each, grid in zip(together, grids, strict=True))


def test_a_later_process_loads_the_kept_graph_without_the_heavy_libraries(small):
    identity = load_encoder().identity
    script = (
        "import sys, os, pathlib; from labelprop_core.features import dinov2, encoder;"
        "dinov2.graph_folder = lambda: pathlib.Path(sys.argv[1]);"
        "print(encoder.load_encoder().identity, os.environ['ORT_DISABLE_TELEMETRY'],"
        "*{'onnx', 'torch', 'safetensors', 'huggingface_hub'} & set(sys.modules))"
    )
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    said = subprocess.check_output([sys.executable, "-c", script, dinov2.graph_folder()], text=True, env=environment)
    assert said.split() == [identity, "1"]


def test_other_weights_get_another_identity(small, picture, tmp_path):
    first = load_encoder()
    neural.choose_folder(DINO, write_small_dinov2(tmp_path / "other", seed=1))
    assert load_encoder().identity != first.identity
    assert cosines(load_encoder().encode(picture, (4, 4)), first.encode(picture, (4, 4))).mean() < 0.5


def test_a_damaged_graph_is_built_again(small, picture):
    before = load_encoder().encode(picture, (4, 4))
    (graph,) = dinov2.graph_folder().iterdir()
    whole = graph.read_bytes()
    graph.write_bytes(whole[:1000])
    del dinov2._loaded[graph]
    assert np.array_equal(load_encoder().encode(picture, (4, 4)), before)
    assert graph.read_bytes() == whole


def test_a_graph_that_cannot_be_kept_still_works(small, picture):
    dinov2.graph_folder().write_text("a file in the folder's place")
    assert load_encoder().encode(picture, (2, 3)).shape == (2, 3, CHANNELS)


def test_a_gpu_gets_float_and_one_that_cannot_start_leaves_int8_on_the_cpu(small, monkeypatch):
    monkeypatch.setattr(
        devices._onnxruntime(), "get_available_providers", lambda: ["CUDAExecutionProvider", devices.CPU_PROVIDER]
    )
    monkeypatch.setattr(dinov2, "onnx_session", lambda model, _: devices.onnx_session(model, devices.CPU_PROVIDER))
    assert "int8" in load_encoder().identity
    assert sorted(path.name.split("-")[1] for path in dinov2.graph_folder().iterdir()) == ["float", "int8"]


def test_damaged_or_incomplete_weights_are_named(small):
    weights = load_file(small / "model.safetensors")
    del weights["layernorm.bias"]
    save_file(weights, small / "model.safetensors")
    with pytest.raises(LabelPropError, match=r"not those of DINOv2.*layernorm\.bias"):
        load_encoder()
    (small / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(LabelPropError, match="Cannot load DINOv2"):
        load_encoder()
