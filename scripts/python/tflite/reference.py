"""Runs a model on LiteRT, and writes it out as a case: model.tflite, with data sets in ONNX's test layout."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray
from onnx import numpy_helper

Array: TypeAlias = NDArray[Any]
# The inputs of each run, or its outputs. The runs of a model with state follow one another.
Runs: TypeAlias = Sequence[Sequence[Array]]


def run(model: bytes, runs: Runs, *, with_xnnpack: bool = False) -> Runs:
    kernels = OpResolverType.AUTO if with_xnnpack else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
    results: list[list[Array]] = []
    for inputs in runs:
        ports = list(zip(interpreter.get_input_details(), inputs, strict=True))
        resized = [(port["index"], array.shape) for port, array in ports if tuple(port["shape"]) != array.shape]
        for index, shape in resized:
            interpreter.resize_tensor_input(index, shape, strict=True)
        if resized or not results:
            interpreter.allocate_tensors()
        for port, array in ports:
            interpreter.set_tensor(port["index"], array)
        interpreter.invoke()
        results.append([interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()])
    return results


def write_case(folder: Path, model: bytes, inputs: Runs, outputs: Runs, rtol: float = 1e-5, steps: int = 0) -> None:
    """Floats may be off by `rtol` of their peak, and quantised outputs by `steps`."""
    folder.mkdir(parents=True)
    (folder / "model.tflite").write_bytes(model)
    (folder / "tolerance.json").write_text(json.dumps({"rtol": rtol, "atol": 1e-6, "ofPeak": True, "steps": steps}))
    for number, both in enumerate(zip(inputs, outputs, strict=True)):
        data_set = folder / f"test_data_set_{number}"
        data_set.mkdir()
        for kind, arrays in zip(("input", "output"), both, strict=True):
            for index, array in enumerate(arrays):
                tensor = numpy_helper.from_array(array.astype(object) if array.dtype.kind == "S" else array)
                (data_set / f"{kind}_{index}.pb").write_bytes(tensor.SerializeToString())
