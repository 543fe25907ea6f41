"""From a trained network to ONNX in float32, and from that to static per-channel int8."""

import io
import itertools
import logging
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization

from colpo.export.examples import Example
from colpo.kernels.arrays import Picture

_CALIBRATION_EXAMPLES = 96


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
    def __init__(self, names: list[str], examples: Iterable[Example]) -> None:
        self._names = names
        self._examples = itertools.islice(examples, _CALIBRATION_EXAMPLES)

    def get_next(self) -> dict[str, Picture] | None:
        example = next(self._examples, ())
        return {n: picture[None] for n, picture in zip(self._names, example, strict=False)} or None


def to_int8(model: bytes, examples: Iterable[Example]) -> bytes:
    """Quantise the trunks. The heads cost next to nothing, and keep their precision."""
    graph = onnx.load_from_string(model).graph
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float32.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(model)
        quantization.quant_pre_process(source, source, skip_symbolic_shape=True)
        nodes = onnx.load(source).graph.node
        logging.getLogger().setLevel(logging.ERROR)  # the quantiser chatters on the root logger
        quantization.quantize_static(
            source,
            target,
            _Calibration([entry.name for entry in graph.input], examples),
            nodes_to_quantize=[node.name for node in nodes if "/trunk/" in node.name],
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,  # on x86, twice as fast as int8
            weight_type=quantization.QuantType.QInt8,
            reduce_range=True,  # 8-bit weights saturate on x86 without VNNI; 7-bit ones cannot
        )
        return target.read_bytes()
