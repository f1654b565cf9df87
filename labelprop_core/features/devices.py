"""Where pretrained models run: on a GPU if their runtime has one, and otherwise on the CPU."""

import os
from typing import Any

CPU_PROVIDER = "CPUExecutionProvider"
# Core ML is left out: it lacks the fused operators, and would hand most of a float graph back to the CPU.
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")


def _onnxruntime() -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # its builds report to their maker unless told not to
    import onnxruntime

    return onnxruntime


def onnx_provider() -> str:
    """The best of ONNX Runtime's execution providers that is installed."""
    installed = _onnxruntime().get_available_providers()
    return next((provider for provider in _GPU_PROVIDERS if provider in installed), CPU_PROVIDER)


def onnx_session(model: str | bytes, provider: str) -> Any:
    """An `InferenceSession` of a file or a serialised model. It falls back on the CPU if the provider cannot start.

    It works on the calling thread alone: ours already fill the cores, and results do not vary with their number.
    """
    runtime = _onnxruntime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # planning for each input size raises the peak, and DirectML forbids it
    options.log_severity_level = 3
    providers = list(dict.fromkeys([provider, CPU_PROVIDER]))
    return runtime.InferenceSession(model, options, providers=providers, enable_fallback=provider != CPU_PROVIDER)


def torch_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
