"""Case folders in ONNX's test layout, with native ONNX Runtime as the reference."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper

Feeds = dict[str, NDArray[Any]]
Value: TypeAlias = onnx.TensorProto | onnx.SequenceProto

MODEL = "model.onnx"
DATA_SET = "test_data_set_0"


def open_session(model: Path, options: onnxruntime.SessionOptions) -> onnxruntime.InferenceSession:
    options.log_severity_level = 3
    # Without this, uint8 x int8 products saturate on AVX2 and give wrong results.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def read_feeds(case: Path, session: onnxruntime.InferenceSession) -> Feeds:
    return {
        value.name: numpy_helper.to_array(onnx.load_tensor(case / DATA_SET / f"input_{index}.pb"))
        for index, value in enumerate(session.get_inputs())
    }


def read_named_feeds(case: Path) -> Feeds:
    """Reads the inputs of a case that `write_data_set` made, whose tensors carry their names."""
    tensors = map(onnx.load_tensor, (case / DATA_SET).glob("input_*.pb"))
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}


def write_data_set(case: Path, feeds: Feeds, relative_tolerance: float) -> None:
    """Completes a folder that holds a model with inputs, expected outputs and a tolerance."""
    session = open_session(case / MODEL, onnxruntime.SessionOptions())
    inputs = {value.name: feeds[value.name] for value in session.get_inputs()}
    names = [value.name for value in session.get_outputs()]
    write_values(
        case,
        map(numpy_helper.from_array, inputs.values(), inputs),
        map(numpy_helper.from_array, session.run(names, inputs), names),
        relative_tolerance,
    )


def write_values(case: Path, inputs: Iterable[Value], outputs: Iterable[Value], relative_tolerance: float) -> None:
    (case / DATA_SET).mkdir()
    for kind, values in (("input", inputs), ("output", outputs)):
        for index, value in enumerate(values):
            (case / DATA_SET / f"{kind}_{index}.pb").write_bytes(value.SerializeToString())
    tolerance = {"rtol": relative_tolerance, "atol": 1e-6, "ofPeak": True}
    (case / "tolerance.json").write_text(json.dumps(tolerance) + "\n")
