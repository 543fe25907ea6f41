"""From a trained network to ONNX in float32, and from that to static per-channel int8."""

import copy
import io
import itertools
import logging
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnxruntime import InferenceSession, SessionOptions, quantization

from colpo.export.examples import Example
from colpo.kernels.arrays import Floats, Picture

_CALIBRATION_EXAMPLES, _BIAS_EXAMPLES = 96, 16
_WEIGHT_STEPS = 64  # on each side of zero, with `reduce_range`


def to_onnx(
    network: torch.nn.Module, example: Example, inputs: Sequence[str], outputs: Sequence[str]
) -> bytes:
    file = io.BytesIO()
    pictures = tuple(torch.tensor(picture)[None] for picture in example[: len(inputs)])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that tracing is old, and fixes the sizes
        # The tracing exporter names each node after its module, which `to_int8` relies on.
        torch.onnx.export(
            network.eval(),
            pictures,
            file,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in (*inputs, *outputs)},  # for the flips
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, feeds: Iterable[dict[str, Picture]]) -> None:
        self._feeds = iter(feeds)

    def get_next(self) -> dict[str, Picture] | None:
        return next(self._feeds, None)


def to_int8(model: bytes, examples: Iterable[Example]) -> bytes:
    """Quantise the trunks. The heads cost next to nothing, and keep their precision."""
    names = [entry.name for entry in onnx.load_from_string(model).graph.input]
    feeds = [
        {name: picture[None] for name, picture in zip(names, example, strict=False)}
        for example in itertools.islice(examples, _CALIBRATION_EXAMPLES)
    ]
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float32.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(model)
        quantization.quant_pre_process(source, source, skip_symbolic_shape=True)
        _round_weights(folded := onnx.load(source), feeds[:_BIAS_EXAMPLES])
        onnx.save(folded, source)
        logging.getLogger().setLevel(logging.ERROR)  # the quantiser chatters on the root logger
        quantization.quantize_static(
            source,
            target,
            _Calibration(feeds),
            nodes_to_quantize=[node.name for node in folded.graph.node if "/trunk/" in node.name],
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,  # on x86, twice as fast as int8
            weight_type=quantization.QuantType.QInt8,
            reduce_range=True,  # 8-bit weights saturate on x86 without VNNI; 7-bit ones cannot
        )
        return target.read_bytes()


def _round_weights(model: onnx.ModelProto, feeds: Sequence[dict[str, Picture]]) -> None:
    """To steps that the quantiser then keeps. That moves each channel's mean, and so every score
    the same way. Take that shift out of the biases (Nagel et al., 2019)."""
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    layers = [n for n in model.graph.node if n.op_type == "Conv" and "/trunk/" in n.name]
    means = _channel_means(model, sorted({layer.input[0] for layer in layers}), feeds)
    for layer in layers:
        weights, *bias = (numpy_helper.to_array(stored[name]) for name in layer.input[1:])
        rounded = _on_steps(weights)
        corrected = sum(bias) - (rounded - weights).sum((2, 3)) @ means[layer.input[0]]
        # Under new names, as two layers may have shared an old one.
        layer.input[1:] = [f"{layer.name}/weight", f"{layer.name}/bias"]
        for name, values in zip(layer.input[1:], (rounded, corrected), strict=True):
            model.graph.initializer.append(numpy_helper.from_array(values.astype("f4"), name))
    for unused in stored.keys() - {name for node in model.graph.node for name in node.input}:
        model.graph.initializer.remove(stored[unused])


def _on_steps(weights: Floats) -> Floats:
    """Neighbouring pixels are alike, so a kernel's errors add up. Round its closest calls the other
    way until they sum to half a step at most (Guo et al., 2022)."""
    kernels = weights.reshape(*weights.shape[:2], -1)
    step = np.maximum(np.abs(kernels).max((1, 2), keepdims=True), 1e-12) / _WEIGHT_STEPS
    nearest = np.round(kernels / step)
    errors = kernels / step - nearest
    short = np.round(errors.sum(2, keepdims=True))
    places = np.argsort(np.argsort(-errors * short, 2), 2)
    moved = nearest + np.sign(short) * (places < np.abs(short))
    return np.asarray((moved * step).reshape(weights.shape))


def _channel_means(
    model: onnx.ModelProto, names: list[str], feeds: Sequence[dict[str, Picture]]
) -> dict[str, Floats]:
    probe, options = copy.deepcopy(model), SessionOptions()
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options.intra_op_num_threads = 1  # so that the sums are the same on any machine's cores
    session = InferenceSession(probe.SerializeToString(), options, ["CPUExecutionProvider"])
    runs = [[maps.mean((0, 2, 3)) for maps in session.run(names, feed)] for feed in feeds]
    return {
        name: np.mean(each, 0) for name, each in zip(names, zip(*runs, strict=True), strict=True)
    }
