"""Exports a PyTorch module to one ONNX file with either of PyTorch's exporters."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import torch

from cases import Feeds

Exporter = Literal["torchscript", "dynamo"]
OPSETS: dict[Exporter, int] = {"torchscript": 17, "dynamo": 18}


class NamedCall(torch.nn.Module):
    """Gives a module that takes keywords and returns a dictionary the tuples that ONNX needs."""

    def __init__(self, module: torch.nn.Module, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        super().__init__()
        self.module = module
        self.inputs = inputs
        self.outputs = outputs

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = self.module(**dict(zip(self.inputs, tensors, strict=True)))
        if isinstance(result, torch.Tensor):
            return (result,)
        return tuple(result[name] for name in self.outputs)


def export(
    module: torch.nn.Module,
    model: Path,
    inputs: Mapping[str, torch.Tensor],
    outputs: Sequence[str],
    exporter: Exporter,
    dynamic_axes: Mapping[int, str] | None = None,
) -> Feeds:
    """Writes `model` and returns `inputs` as arrays. `dynamic_axes` applies to every input."""
    with torch.no_grad():
        torch.onnx.export(
            NamedCall(module, list(inputs), outputs).eval(),
            tuple(inputs.values()),
            model,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=dict.fromkeys(inputs, dynamic_axes) if dynamic_axes else None,
            opset_version=OPSETS[exporter],
            dynamo=exporter == "dynamo",
            external_data=False,
            verbose=False,
        )
    return {name: tensor.numpy() for name, tensor in inputs.items()}
