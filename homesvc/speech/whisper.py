"""The first layers of Whisper's encoder (Radford and others, 2022), rebuilt as an ONNX graph.

The graph takes a sound of any length, where Whisper pads all to 30 s, and its weights are small
integers where that costs no accuracy.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

from homesvc.home.errors import ModelError
from homesvc.speech.arrays import Floats
from homesvc.speech.spectrum import BANDS

LAYERS = (1, 3)
"""The layers whose outputs are features. The first keeps the voice, and the third the sounds."""
_HEAD_WIDTH = 64
_PREFIX = "model.encoder."
_MICROSOFT = "com.microsoft"
# Processors without VNNI add pairs of products in 16 bits, which 8-bit weights would overflow.
_LARGEST_WEIGHT = 63


def read_weights(source: str) -> dict[str, Floats]:
    """The encoder's weights, from a folder or from the model of that name on huggingface.co."""
    try:
        with safe_open(_locate(source), "np") as file:
            return {
                name.removeprefix(_PREFIX): file.get_tensor(name).astype(np.float32)
                for name in file.keys()  # noqa: SIM118 (it is no dict)
                if name.startswith(_PREFIX)
            }
    except (OSError, SafetensorError) as error:
        raise ModelError(f'The encoder "{source}" cannot be read: {error}') from None


def _locate(source: str) -> Path:
    if Path(source).is_dir():
        return Path(source, "model.safetensors")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    # Some set a huge time-out to mean "never", but over 24 days overflows the client's poll.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    try:
        cached = try_to_load_from_cache(source, "model.safetensors")
        return Path(
            cached if isinstance(cached, str) else hf_hub_download(source, "model.safetensors")
        )
    except Exception as error:  # the client raises its own, its HTTP library's and the system's
        raise ModelError(
            f'The encoder "{source}" could not be fetched from huggingface.co '
            f"({type(error).__name__}). Connect the box to the internet once, or set "
            '"encoder" in config.toml to a folder that holds its model.safetensors.'
        ) from None


def build_graph(weights: dict[str, Floats], *, exact: bool = False) -> bytes:
    """From "mel" (1, 2 * frames, BANDS) to (1, frames, width * len(LAYERS)).

    With `exact`, no weight is rounded.
    """
    if f"layers.{max(LAYERS) - 1}.fc2.weight" not in weights or (
        weights["conv1.weight"].shape[1] != BANDS
    ):
        raise ModelError(f"The encoder must be a Whisper model with {BANDS} mel bands.")
    graph = _Graph(weights, exact)
    x = graph.convolve(graph.convolve("mel", "conv1", 1), "conv2", 2)
    frames = graph.add("Shape", x, start=1, end=2)
    x = graph.add("Add", x, graph.add("Slice", weights["embed_positions.weight"], [0], frames, [0]))
    outputs = []
    for layer in range(max(LAYERS)):
        x = graph.feed_forward(graph.attend(x, layer), layer)
        if layer + 1 in LAYERS:
            outputs.append(graph.normalise(x))
    return graph.finish(graph.add("Concat", *outputs, axis=2))


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: dict[str, Floats], exact: bool) -> None:
        self._weights, self._exact = weights, exact
        self._width = len(weights["conv1.bias"])
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def add(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                name = f"constant{len(self._constants)}"
                self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
                value = name
            names.append(value)
        result = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def normalise(self, x: str) -> str:
        return self.add("LayerNormalization", x, np.ones(self._width, np.float32))

    def convolve(self, x: str, name: str, stride: int) -> str:
        """Three taps as one product, which integer kernels do faster than a convolution."""
        padded = self.add("Pad", x, [0, 1, 0, 0, 1, 0])
        taps = [
            self.add("Slice", padded, [tap], [end], [1], [stride])
            for tap, end in enumerate((-2, -1, 2**30))
        ]
        weight, bias = self._pair(name)
        flat = weight.transpose(0, 2, 1).reshape(len(weight), -1)
        y = self._linear(self.add("Concat", *taps, axis=2), flat, bias, rounded=stride > 1)
        return self.add("Gelu", y, domain=_MICROSOFT)

    def attend(self, x: str, layer: int) -> str:
        name = f"layers.{layer}.self_attn"
        # Rounding the first attention moves the features more than all other rounding together.
        rounded = layer > 0
        normal = self.normalise(x)
        parts = [
            self._linear(
                normal, *self._after_norm(f"{name}_layer_norm", f"{name}.{part}_proj"), rounded
            )
            for part in "qkv"
        ]
        heads = self._width // _HEAD_WIDTH
        mixed = self.add("MultiHeadAttention", *parts, num_heads=heads, domain=_MICROSOFT)
        return self.add("Add", x, self._linear(mixed, *self._pair(f"{name}.out_proj"), rounded))

    def feed_forward(self, x: str, layer: int) -> str:
        name = f"layers.{layer}"
        first = self._after_norm(f"{name}.final_layer_norm", f"{name}.fc1")
        hidden = self.add("Gelu", self._linear(self.normalise(x), *first), domain=_MICROSOFT)
        return self.add("Add", x, self._linear(hidden, *self._pair(f"{name}.fc2")))

    def finish(self, output: str) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("mel", TensorProto.FLOAT, [1, "rows", BANDS])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        return bytes(model.SerializeToString())

    def _pair(self, name: str) -> tuple[Floats, Floats]:
        weight = self._weights[f"{name}.weight"]
        return weight, self._weights.get(f"{name}.bias", np.zeros(len(weight), np.float32))

    def _after_norm(self, norm: str, name: str) -> tuple[Floats, Floats]:
        """A linear layer with the gain and offset of the normalisation before it folded in."""
        (gain, offset), (weight, bias) = self._pair(norm), self._pair(name)
        return weight * gain, bias + (weight * offset).sum(axis=1)

    def _linear(self, x: str, weight: Floats, bias: Floats, rounded: bool = True) -> str:
        if self._exact or not rounded:
            return self.add("Add", self.add("MatMul", x, weight.T), bias)
        step = np.abs(weight).max(axis=1) / _LARGEST_WEIGHT + np.float32(1e-12)
        integers = np.round(weight.T / step).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", x, integers, step, "", bias, domain=_MICROSOFT)
