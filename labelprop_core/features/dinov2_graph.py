"""DINOv2 (Oquab et al., 2023) as an ONNX graph, built from the publisher's weights.

Inputs: `patches`, uint8 (patches, pixels of a patch x 3) in reading order; `to_rows` and `to_columns`, float32 (rows
or columns, 37), which resample the square table of position embeddings to the grid.
Output: `features`, float32 (1, 1 + patches, channels), the class token first.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from .pixels import IMAGENET_MEAN, IMAGENET_SPREAD

Tensor: TypeAlias = NDArray[np.float32]

LAYERS = 12  # the last three matter most where a thing looks otherwise than on the painted frames
_HEAD_CHANNELS = 64
_EPSILON = 1e-6
# x86 CPUs without VNNI add pairs of 8-bit products in 16 bits. With 7-bit weights that sum cannot saturate.
_WEIGHT_LIMIT = 64
_FUSED = "com.microsoft"  # ONNX Runtime's own operators


def build_graph(weights: Mapping[str, Tensor], quantised: bool) -> bytes:
    """The serialised model. `weights` has the names of the published checkpoint."""
    graph = _Graph(weights, quantised)
    side = round((weights["embeddings.position_embeddings"].shape[1] - 1) ** 0.5)
    state = graph.embeddings(side)
    for layer in range(LAYERS):
        state = graph.add("Add", state, graph.attention(state, f"encoder.layer.{layer}"))
        state = graph.add("Add", state, graph.perceptron(state, f"encoder.layer.{layer}"))
    graph.layer_norm(state, "layernorm")
    graph.nodes[-1].output[0] = "features"
    describe = helper.make_tensor_value_info
    inputs = [
        describe("patches", TensorProto.UINT8, ["patches", None]),
        describe("to_rows", TensorProto.FLOAT, ["rows", side]),
        describe("to_columns", TensorProto.FLOAT, ["columns", side]),
    ]
    outputs = [describe("features", TensorProto.FLOAT, [1, "tokens", None])]
    return helper.make_model(
        helper.make_graph(graph.nodes, "dinov2", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    ).SerializeToString()


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Mapping[str, Tensor], quantised: bool) -> None:
        self._weights, self._quantised = weights, quantised
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(helper.make_node(operator, names, [result := f"node{len(self.nodes)}"], **attributes))
        return result

    def _constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, name := f"constant{len(self.constants)}"))
        return name

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def embeddings(self, side: int) -> str:
        kernel, bias = self._pair("embeddings.patch_embeddings.projection")
        channels = len(bias)
        kernel = kernel.transpose(0, 2, 3, 1) / IMAGENET_SPREAD  # the projection normalises the colours too
        bias = bias - (kernel * IMAGENET_MEAN).sum((1, 2, 3))
        patches = self.add("MatMul", self.add("Cast", "patches", to=TensorProto.FLOAT), kernel.reshape(channels, -1).T)
        table = self._weights["embeddings.position_embeddings"][0]
        # Resampling keeps a constant, so the table can carry the bias.
        positions = self.add("MatMul", "to_rows", (table[1:] + bias).reshape(side, -1))
        positions = self.add("MatMul", "to_columns", self.add("Reshape", positions, np.array([-1, side, channels])))
        tokens = self.add("Add", patches, self.add("Reshape", positions, np.array([1, -1, channels])))
        return self.add("Concat", self._weights["embeddings.cls_token"] + table[0], tokens, axis=1)

    def layer_norm(self, state: str, name: str) -> str:
        return self.add("LayerNormalization", state, *self._pair(name), epsilon=_EPSILON)

    def attention(self, state: str, layer: str) -> str:
        names = [f"{layer}.attention.attention.{part}" for part in ("query", "key", "value")]
        heads = len(self._weights[f"{layer}.norm1.weight"]) // _HEAD_CHANNELS
        parts = self._norm_then_linear(state, f"{layer}.norm1", names)
        attended = self.add("MultiHeadAttention", *parts, num_heads=heads, domain=_FUSED)
        return self._scaled_linear(attended, f"{layer}.attention.output.dense", f"{layer}.layer_scale1")

    def perceptron(self, state: str, layer: str) -> str:
        hidden = self.add("Gelu", *self._norm_then_linear(state, f"{layer}.norm2", [f"{layer}.mlp.fc1"]), domain=_FUSED)
        return self._scaled_linear(hidden, f"{layer}.mlp.fc2", f"{layer}.layer_scale2")

    def _norm_then_linear(self, state: str, norm: str, names: list[str]) -> list[str]:
        """The norm's offset and the root of its gain move into the weights, so that rounding loses less of both."""
        gain, offset = self._pair(norm)
        moved = np.sqrt(np.maximum(np.abs(gain), np.float32(1e-4)))
        normed = self.add("LayerNormalization", state, gain / moved, epsilon=_EPSILON)
        pairs = map(self._pair, names)
        return [self._linear(normed, (weight * moved).T, bias + (weight * offset).sum(1)) for weight, bias in pairs]

    def _scaled_linear(self, state: str, name: str, layer_scale: str) -> str:
        weight, bias = self._pair(name)
        gain = self._weights[f"{layer_scale}.lambda1"]
        return self._linear(state, weight.T * gain, bias * gain)

    def _linear(self, state: str, weight: Tensor, bias: Tensor) -> str:
        """`weight` is (inputs, outputs)."""
        if not self._quantised:
            return self.add("Add", self.add("MatMul", state, weight), bias)
        steps = np.maximum(np.abs(weight).max(0), np.float32(1e-12)) / _WEIGHT_LIMIT
        rounded = np.rint(weight / steps).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", state, rounded, steps, "", bias, domain=_FUSED)
