"""Puts small models together with the schema that LiteRT's package has."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tflite.reference import Array


@dataclasses.dataclass(eq=False)
class Tensor:
    """An input of the model unless it is constant or computed. `data` also gives its type and shape."""

    data: Array
    is_constant: bool = False
    is_variable: bool = False
    scale: Any = None
    zero_point: Any = 0
    axis: int = 0
    dynamic_axes: Sequence[int] = ()
    # Fields of the schema's tensor, which replace what follows from the above, and the bytes that are stored.
    fields: dict[str, Any] = dataclasses.field(default_factory=dict)
    stored: bytes | None = None


@dataclasses.dataclass
class Operator:
    """`name` is a built-in operator's, unless `options` are bytes."""

    name: str
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    options: Any = None
    version: int = 1
    intermediates: Sequence[Tensor] = ()


@dataclasses.dataclass
class Subgraph:
    inputs: Sequence[Tensor]
    operators: Sequence[Operator]
    outputs: Sequence[Tensor]


def table(kind: str, /, **fields: object) -> Any:  # noqa: ANN401
    made = getattr(schema, f"{kind}T")()
    for name, value in fields.items():
        assert hasattr(made, name), f"{kind} has no field {name}"
        setattr(made, name, value)
    return made


def stored_bytes(data: Array) -> bytes:
    if data.dtype.kind != "S":
        return data.tobytes()
    offsets = 4 * (data.size + 2) + np.cumsum([0, *map(len, data.flat)])
    return np.array([data.size, *offsets], np.int32).tobytes() + b"".join(data.flat)


def write_tensor(model: Any, tensor: Tensor, name: str) -> Any:  # noqa: ANN401
    data = tensor.data
    kind = "STRING" if data.dtype.kind == "S" else data.dtype.name.upper()
    made = table("Tensor", name=name, shape=list(data.shape), type=getattr(schema.TensorType, kind))
    made.isVariable = tensor.is_variable
    if tensor.dynamic_axes:
        made.shapeSignature = [-1 if axis in tensor.dynamic_axes else size for axis, size in enumerate(data.shape)]
    if tensor.scale is not None:
        scales = np.atleast_1d(tensor.scale)
        zero_points = np.broadcast_to(tensor.zero_point, scales.shape).tolist()
        made.quantization = table(
            "QuantizationParameters", scale=scales.tolist(), zeroPoint=zero_points, quantizedDimension=tensor.axis
        )
    if tensor.is_constant:
        made.buffer = len(model.buffers)
        model.buffers.append(table("Buffer", data=np.frombuffer(tensor.stored or stored_bytes(data), np.uint8)))
    vars(made).update(tensor.fields)
    return made


def write_subgraph(model: Any, subgraph: Subgraph) -> Any:  # noqa: ANN401
    numbers: dict[Tensor, int] = {}

    def number_all(tensors: Sequence[Tensor | None]) -> list[int]:
        return [-1 if tensor is None else numbers.setdefault(tensor, len(numbers)) for tensor in tensors]

    made = table("SubGraph", inputs=number_all(subgraph.inputs), operators=[])
    for operator in subgraph.operators:
        written = table("Operator", opcodeIndex=len(model.operatorCodes))
        written.inputs, written.outputs = number_all(operator.inputs), number_all(operator.outputs)
        written.intermediates = number_all(operator.intermediates)
        is_custom = isinstance(operator.options, bytes)
        code = getattr(schema.BuiltinOperator, "CUSTOM" if is_custom else operator.name)
        kind = table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127), version=operator.version)
        options_type = type(operator.options).__name__.removesuffix("T")
        if is_custom:
            kind.customCode, written.customOptions = operator.name, list(operator.options)
        elif hasattr(schema.BuiltinOptions, options_type):
            written.builtinOptionsType = getattr(schema.BuiltinOptions, options_type)
            written.builtinOptions = operator.options
        elif operator.options is not None:
            written.builtinOptions2Type = getattr(schema.BuiltinOptions2, options_type)
            written.builtinOptions2 = operator.options
        model.operatorCodes.append(kind)
        made.operators.append(written)
    made.outputs = number_all(subgraph.outputs)
    made.tensors = [write_tensor(model, tensor, f"tensor{number}") for tensor, number in numbers.items()]
    return made


def pack(model: Any) -> bytes:  # noqa: ANN401
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def build(subgraphs: Sequence[Subgraph]) -> bytes:
    model = table("Model", version=3, operatorCodes=[], buffers=[table("Buffer")])
    model.subgraphs = [write_subgraph(model, subgraph) for subgraph in subgraphs]
    return pack(model)
