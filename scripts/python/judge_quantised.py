"""Holds quantised models against those of ONNX Runtime's quantiser. Native ONNX Runtime runs them all.

Usage: judge_quantised.py ORIGINAL SAMPLES MODE=FILE..., where SAMPLES is a folder from shrinking_samples.py.
Fails unless each file passes onnx.checker. Prints JSON by mode: the relative error of the first output on the trial
samples, its lowest cosine on any of them, and the error of ONNX Runtime's model, which is kept beside the samples.
"""

import contextlib
import json
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper
from onnxruntime.quantization import CalibrationDataReader, quantize_dynamic, quantize_static
from onnxruntime.quantization.quant_utils import quantize_data

import cases
from cases import Feeds

# Scales by channel came with it.
PER_CHANNEL_OPSET = 13
# Shape inference stops at com.microsoft's operators, so the quantiser must be told the type of what follows.
FLOATS = {"DefaultTensorType": onnx.TensorProto.FLOAT}


def read_samples(folder: Path) -> list[Feeds]:
    samples = (map(onnx.load_tensor, data_set.iterdir()) for data_set in sorted(folder.iterdir()))
    return [{tensor.name: numpy_helper.to_array(tensor) for tensor in tensors} for tensors in samples]


class Calibration(CalibrationDataReader):
    def __init__(self, samples: Path) -> None:
        self.feeds = iter(read_samples(samples / "calibration"))

    def get_next(self) -> Feeds | None:
        return next(self.feeds, None)


def with_opset(model: onnx.ModelProto, version: int) -> onnx.ModelProto:
    current = next(opset.version for opset in model.opset_import if not opset.domain)
    return model if current >= version else onnx.version_converter.convert_version(model, version)


def in_int8(model: onnx.ModelProto, _samples: Path, output: Path) -> None:
    """The quantiser has no mode for weights alone. This is its rounding by channel, stored as floats."""
    initializers = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        is_transposed = any(attribute.name == "transB" and attribute.i for attribute in node.attribute)
        slot, axis = {"Gather": (0, 0), "Conv": (1, 0)}.get(node.op_type, (1, 0 if is_transposed else -1))
        if node.op_type not in ("Conv", "Gather", "Gemm", "MatMul") or node.input[slot] not in initializers:
            continue
        tensor = initializers.pop(node.input[slot])
        weights = numpy_helper.to_array(tensor).copy()
        for channel in np.moveaxis(weights, axis, 0):
            _, scale, codes = quantize_data(channel, onnx.TensorProto.INT8, symmetric=True)
            channel[...] = codes * scale
        tensor.CopyFrom(numpy_helper.from_array(weights, tensor.name))
    onnx.save(model, output)


def in_int4(model: onnx.ModelProto, _samples: Path, output: Path) -> None:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantiser = MatMulNBitsQuantizer(with_opset(model, 21), block_size=32, op_types_to_quantize=("MatMul", "Gather"))
    quantiser.process()
    onnx.save(quantiser.model.model, output)


def in_float16(model: onnx.ModelProto, _samples: Path, output: Path) -> None:
    from onnxruntime.transformers.float16 import convert_float_to_float16

    onnx.save(convert_float_to_float16(model, keep_io_types=True), output)


def dynamic(model: onnx.ModelProto, _samples: Path, output: Path) -> None:
    quantize_dynamic(model, output, per_channel=True, extra_options=FLOATS)


def static(model: onnx.ModelProto, samples: Path, output: Path) -> None:
    model = with_opset(model, PER_CHANNEL_OPSET)
    quantize_static(model, output, Calibration(samples), per_channel=True, extra_options=FLOATS)


QUANTISERS: dict[str, Callable[[onnx.ModelProto, Path, Path], None]] = {
    "int8": in_int8,
    "int4": in_int4,
    "float16": in_float16,
    "dynamic": dynamic,
    "static": static,
}


def first_outputs(model: Path, samples: Path) -> list[NDArray[Any]]:
    options = onnxruntime.SessionOptions()
    # Without this, it rounds the activations that meet int8 weights.
    options.add_session_config_entry("session.qdq_matmulnbits_accuracy_level", "1")
    session = cases.open_session(model, options)
    names = [session.get_outputs()[0].name]
    return [session.run(names, feeds)[0].ravel().astype(np.float64) for feeds in read_samples(samples / "trial")]


def figures(expected: list[NDArray[Any]], actual: list[NDArray[Any]]) -> dict[str, float]:
    norm = np.linalg.norm
    error = norm(np.concatenate(actual) - np.concatenate(expected)) / norm(np.concatenate(expected))
    return {"error": error, "cosine": min(a @ b / norm(a) / norm(b) for a, b in zip(expected, actual, strict=True))}


def peer_error(original: Path, samples: Path, mode: str, expected: list[NDArray[Any]]) -> float:
    kept = samples / f"{mode}-{onnxruntime.__version__}.txt"
    if not kept.exists():
        with TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
            model = Path(folder) / cases.MODEL
            QUANTISERS[mode](onnx.load(original), samples, model)
            kept.write_text(str(figures(expected, first_outputs(model, samples))["error"]))
    return float(kept.read_text())


def main() -> None:
    logging.disable(logging.WARNING)
    original, samples = map(Path, sys.argv[1:3])
    expected = first_outputs(original, samples)
    verdicts = {}
    for mode, file in (argument.split("=", 1) for argument in sys.argv[3:]):
        onnx.checker.check_model(file, full_check=True)
        ours = figures(expected, first_outputs(Path(file), samples))
        verdicts[mode] = {**ours, "peerError": peer_error(original, samples, mode, expected)}
    print(json.dumps(verdicts))


if __name__ == "__main__":
    main()
