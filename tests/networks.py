"""Small ONNX networks whose right answer is known: each pixel gets the class with the nearest colour."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
# The mean colours of `sliding_clip`.
NAMES, COLOURS = ["sky", "ground", "square"], np.array([(45, 45, 195), (45, 45, 45), (205, 45, 45)])


def write_network(
    path,
    *,
    scale=1 / 255,
    mean=MEAN,
    std=STD,
    bgr=False,
    size=("height", "width"),
    channels_last=False,
    gives="logits",
    stride=1,
    dtype=TensorProto.FLOAT,
    metadata=None,
    colours=COLOURS,
    settings=None,
):
    """It is right only if pictures are prepared as its arguments say. `settings` go into the file beside it."""
    centres = ((colours[:, ::-1] if bgr else colours) * scale - mean) / std
    sharpness = 20 / np.square(centres[0] - centres[1]).sum()
    constants = {"weights": 2 * centres[..., None, None], "biases": -np.square(centres).sum(1)}
    steps = [("Cast", [], {"to": TensorProto.FLOAT})]
    steps += [("Transpose", [], {"perm": [0, 3, 1, 2]})] * channels_last
    steps += [("AveragePool", [], {"kernel_shape": [stride] * 2, "strides": [stride] * 2})]
    steps += [("Conv", ["weights", "biases"], {})]
    steps += [("Softmax", [], {"axis": 1})] * (gives == "probabilities")
    if gives in ("ids", "flat ids"):
        steps += [("ArgMax", [], {"axis": 1, "keepdims": int(gives == "ids")})]
    steps += [("Transpose", [], {"perm": [0, 2, 3, 1]})] * (channels_last and gives != "flat ids")
    steps += [("GlobalAveragePool", [], {}), ("Flatten", [], {})] * (gives == "one class")
    nodes = [helper.make_node(op, [f"t{i}", *more], [f"t{i + 1}"], **kw) for i, (op, more, kw) in enumerate(steps)]
    graph = helper.make_graph(
        nodes,
        "nearest colour",
        [helper.make_tensor_value_info("t0", dtype, [1, *size, 3] if channels_last else ["batch", 3, *size])],
        [helper.make_empty_tensor_value_info(f"t{len(steps)}")],
        [numpy_helper.from_array((sharpness * value).astype(np.float32), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, metadata or {})
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
    if settings is not None:
        path.with_suffix(".json").write_text(json.dumps(settings))
    return path


def write_labeller(path, names=NAMES, **arguments):
    return write_network(path, settings={"classes": names, "mean": MEAN, "std": STD}, **arguments)
