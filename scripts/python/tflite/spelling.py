"""Shorthand for the small cases. An operator's outputs need no shapes, as LiteRT works them out."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from tflite.builder import Operator, Subgraph, Tensor, table
from tflite.reference import Array

random = np.random.default_rng(0)

SAME, VALID = 0, 1
RELU, RELU_N1_TO_1, RELU6, TANH = 1, 2, 3, 4


@dataclasses.dataclass
class Case:
    """The model runs `runs` times on the same inputs. `expected` stands in for LiteRT where that lacks an operator."""

    subgraphs: Sequence[Subgraph]
    rtol: float = 1e-5
    steps: int = 0
    runs: int = 1
    expected: Callable[..., Sequence[Array]] | None = None


Cases: TypeAlias = Iterator[tuple[str, Case]]


def given(values: ArrayLike, dtype: DTypeLike = np.int32) -> Tensor:
    return Tensor(np.array(values, dtype))


def fixed(values: ArrayLike, dtype: DTypeLike = np.int32) -> Tensor:
    return Tensor(np.array(values, dtype), is_constant=True)


def reals(*shape: int, low: float = -2, high: float = 2, dynamic: Sequence[int] = ()) -> Tensor:
    return Tensor(np.array(random.uniform(low, high, shape), np.float32), dynamic_axes=dynamic)


def weights(*shape: int) -> Tensor:
    return fixed(random.uniform(-0.7, 0.7, shape), np.float32)


def integers(*shape: int, low: int = -9, high: int = 10, dtype: DTypeLike = np.int32) -> Tensor:
    return given(random.integers(low, high, shape), dtype)


def truths(*shape: int) -> Tensor:
    return integers(*shape, low=0, high=2, dtype=bool)


def coded(*shape: int, dtype: Any = np.int8, scale: ArrayLike = 0.02, zero_point: int = 0, axis: int = 0) -> Tensor:  # noqa: ANN401
    data = random.integers(np.iinfo(dtype).min + 1, np.iinfo(dtype).max, shape).astype(dtype)
    return Tensor(data, scale=scale, zero_point=zero_point, axis=axis)


def constant(tensor: Tensor) -> Tensor:
    return dataclasses.replace(tensor, is_constant=True)


def result(dtype: DTypeLike = np.float32, scale: float | None = None, zero_point: int = 0) -> Tensor:
    return Tensor(np.zeros((), dtype), scale=scale, zero_point=zero_point)


def like(tensor: Tensor) -> Tensor:
    return dataclasses.replace(tensor, is_constant=False, is_variable=False, fields=dict(tensor.fields))


def options(kind: str, /, **fields: object) -> object:
    return table(f"{kind}Options", **fields)


def graph(*operators: Operator, outputs: Sequence[Tensor] | None = None) -> Subgraph:
    """Its inputs are all that is read and never written, and its outputs by default the last operator's."""
    written = {tensor for operator in operators for tensor in operator.outputs}
    read = dict.fromkeys(tensor for operator in operators for tensor in operator.inputs if tensor)
    inputs = [tensor for tensor in read if not (tensor.is_constant or tensor.is_variable or tensor in written)]
    return Subgraph(inputs, operators, outputs or operators[-1].outputs)


def one(
    name: str,
    inputs: Sequence[Tensor | None],
    settings: object = None,
    outputs: Sequence[Tensor] = (),
    **checking: Any,  # noqa: ANN401
) -> Case:
    """A model of one operator, whose output is by default of its first input's type."""
    first = inputs[0]
    assert first
    return Case(
        [graph(Operator(name, inputs, outputs or [result(first.data.dtype, first.scale, first.zero_point)], settings))],
        **checking,
    )
