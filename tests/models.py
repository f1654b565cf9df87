"""For testing models: a small DINOv2 with random weights, a hub that serves it, and reference features."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from safetensors.numpy import save_file

from labelprop_core.features import devices, dinov2
from labelprop_core.features.pixels import resized
from labelprop_core.neural import DINO

CHANNELS = 64


def write_small_dinov2(folder, seed=0):
    chance, weights = np.random.default_rng(seed), {}

    def add(name, shape, spread, mean=0):
        weights[name] = chance.normal(mean, spread, shape).astype(np.float32)

    def add_pair(name, *shape):
        add(f"{name}.weight", shape, *((0.1, 1) if len(shape) == 1 else (np.prod(shape[1:]) ** -0.5,)))
        add(f"{name}.bias", shape[0], 0.1)

    add("embeddings.cls_token", (1, 1, CHANNELS), 1)
    add("embeddings.position_embeddings", (1, 1 + 5 * 5, CHANNELS), 0.1)
    add_pair("embeddings.patch_embeddings.projection", CHANNELS, 3, 14, 14)
    add_pair("layernorm", CHANNELS)
    for layer in (f"encoder.layer.{number}" for number in range(12)):
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            add_pair(f"{layer}.attention.{part}", CHANNELS, CHANNELS)
        for number in (1, 2):
            add_pair(f"{layer}.norm{number}", CHANNELS)
            add_pair(f"{layer}.mlp.fc{number}", CHANNELS, CHANNELS)
            add(f"{layer}.layer_scale{number}.lambda1", CHANNELS, 0.2)
    folder.mkdir(exist_ok=True)
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"model_type": "dinov2"}))
    return folder


def float_encoder(folder):
    """The graph that a GPU gets, on the CPU."""
    return dinov2.Dinov2(devices.onnx_session(dinov2._build(folder, quantised=False), devices.CPU_PROVIDER), "float")


def cosines(first, second):
    return (first * second).sum(-1) / np.linalg.norm(first, axis=-1) / np.linalg.norm(second, axis=-1)


def transformers_features(folder, picture, grid):
    import torch
    from transformers import Dinov2Model

    model = Dinov2Model.from_pretrained(folder).eval()
    pixels = (resized(picture, (grid[0] * 14, grid[1] * 14)) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        tokens = model(torch.tensor(pixels).float().permute(2, 0, 1)[None]).last_hidden_state
        return tokens[0, 1:].numpy().reshape(*grid, -1)


def without_models(monkeypatch, tmp_path):
    """A computer that has no model and no network."""
    monkeypatch.setenv("LABELPROP_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr(dinov2, "graph_folder", lambda: tmp_path / "graphs")


class _Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        *_, revision, name = self.path.split("/")
        if revision != DINO.revision:
            self.send_error(404)
            return b""
        content = (self.server.folder / name).read_bytes()
        digest = hashlib.sha256(content).hexdigest()
        self.send_response(200)
        headers = {"Content-Length": len(content), "ETag": f'"{digest}"', "X-Repo-Commit": revision}
        # As the real hub does, it offers the file through Xet too.
        for header, value in (headers | {"X-Xet-Hash": digest, "X-Xet-Refresh-Route": self.server.address}).items():
            self.send_header(header, str(value))
        self.end_headers()
        return content

    def do_GET(self):
        content = self.do_HEAD()
        half = len(content) // 2 if self.path.endswith("safetensors") else len(content)
        with suppress(ConnectionError):
            self.wfile.write(content[:half])
            if content[half:]:
                self.server.flowing.wait()
                self.wfile.write(content[half:])

    def log_message(self, *_):
        pass


@contextmanager
def serving(folder, monkeypatch):
    """Serves the folder as DINOv2. While the event `flowing` is clear, the weights stall half way."""
    from huggingface_hub import close_session

    with ThreadingHTTPServer(("127.0.0.1", 0), _Hub) as hub:
        hub.folder, hub.flowing, hub.address = folder, threading.Event(), f"http://127.0.0.1:{hub.server_port}"
        hub.flowing.set()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, value in {
            "ENDPOINT": hub.address,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.address + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "DOWNLOAD_CHUNK_SIZE": 1 << 16,
        }.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        close_session()  # the client reads the environment when it connects
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        try:
            yield hub
        finally:
            hub.flowing.set()
            join_downloads()
            hub.shutdown()
            close_session()


def join_downloads():
    for thread in threading.enumerate():
        if thread.name == "labelprop-download":
            thread.join()
