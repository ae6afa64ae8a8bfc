"""Builders of models with random weights, each made of one kind of layer that is hard to run quickly."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from cases import Feeds

OPSET = 17
IR_VERSION = 8


class Layers:
    """A graph with one input, `x`. Each method adds nodes, and returns the name of their result."""

    def __init__(self, *shape: int) -> None:
        self.random = np.random.default_rng(0)
        self.input = self.normal(shape, 1)
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def normal(self, shape: Sequence[int], deviation: float) -> NDArray[np.float32]:
        return self.random.normal(0, deviation, shape).astype(np.float32)

    def constant(self, values: NDArray[Any] | Sequence[int] | int) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(values), f"weight{len(self.weights)}"))
        return self.weights[-1].name

    def results(self, count: int, op: str, *inputs: str, **attributes: object) -> list[str]:
        outputs = [f"{op}{len(self.nodes)}_{index}" for index in range(count)]
        self.nodes.append(helper.make_node(op, inputs, outputs, **attributes))
        return outputs

    def add(self, op: str, *inputs: str, **attributes: object) -> str:
        return self.results(1, op, *inputs, **attributes)[0]

    def conv(self, x: str, inputs: int, outputs: int, taps: Sequence[int], group: int = 1, **more: int) -> str:
        """With the padding that keeps the size. `more` may have a `stride` and a `dilation`."""
        stride, dilation = more.get("stride", 1), more.get("dilation", 1)
        shape = [outputs, inputs // group, *taps]
        return self.add(
            "Conv",
            x,
            self.constant(self.normal(shape, float(np.prod(shape[1:])) ** -0.5)),
            self.constant(self.normal([outputs], 0.1)),
            group=group,
            strides=[stride] * len(taps),
            dilations=[dilation] * len(taps),
            pads=[size // 2 * dilation for size in taps] * 2,
        )

    def reshape(self, x: str, *shape: int) -> str:
        return self.add("Reshape", x, self.constant(shape))

    def save(self, result: str, model: Path) -> Feeds:
        inputs = [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, self.input.shape)]
        outputs = [helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)]
        graph = helper.make_graph(self.nodes, "layers", inputs, outputs, self.weights)
        onnx.save(
            helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION), model
        )
        return {"x": self.input}


def dilated_volume(model: Path, channels: int) -> Feeds:
    """As MeshNet, which segments brain scans in browsers."""
    layers = Layers(1, 1, 64, 64, 64)
    x = "x"
    for index, dilation in enumerate([1, 2, 4, 8, 16, 8, 4, 2, 1]):
        x = layers.add("Relu", layers.conv(x, channels if index else 1, channels, [3, 3, 3], dilation=dilation))
    return layers.save(layers.conv(x, channels, 3, [1, 1, 1]), model)


def volume_of_five(model: Path) -> Feeds:
    return dilated_volume(model, 5)


def volume_of_six(model: Path) -> Feeds:
    return dilated_volume(model, 6)


def groups_of_four(model: Path) -> Feeds:
    """The 3x3 layers of ResNeXt's first stage."""
    layers = Layers(1, 128, 56, 56)
    x = "x"
    for _ in range(3):
        x = layers.add("Relu", layers.conv(x, 128, 128, [3, 3], group=32))
    return layers.save(x, model)


def upsampler(model: Path) -> Feeds:
    """As the generators of DCGAN and pix2pix end."""
    layers = Layers(1, 256, 16, 16)
    x = "x"
    for inputs, outputs in [(256, 128), (128, 64), (64, 32), (32, 3)]:
        weights = layers.constant(layers.normal([inputs, outputs, 4, 4], (2 * inputs) ** -0.5))
        bias = layers.constant(layers.normal([outputs], 0.1))
        x = layers.add("Relu", layers.add("ConvTranspose", x, weights, bias, strides=[2, 2], pads=[1] * 4))
    return layers.save(x, model)


def shuffle_net(model: Path, *, gathers: bool) -> Feeds:
    """ShuffleNetV2's three stages at half width. Its authors split channels with Gather, and torchvision with Split."""
    layers = Layers(1, 24, 88, 88)

    def branch(x: str, inputs: int, outputs: int, stride: int) -> str:
        x = layers.conv(x, inputs, inputs, [3, 3], group=inputs, stride=stride)
        return layers.add("Relu", layers.conv(x, inputs, outputs, [1, 1]))

    def main_branch(x: str, inputs: int, outputs: int, stride: int) -> str:
        return branch(layers.add("Relu", layers.conv(x, inputs, outputs, [1, 1])), outputs, outputs, stride)

    def shuffled_halves(x: str, half: int, side: int) -> list[str]:
        if not gathers:
            x = layers.add("Transpose", layers.reshape(x, 1, 2, half, side, side), perm=[0, 2, 1, 3, 4])
            return layers.results(2, "Split", layers.reshape(x, 1, -1, side, side), axis=1)
        x = layers.add("Transpose", layers.reshape(x, half, 2, side * side), perm=[1, 0, 2])
        x = layers.reshape(x, 2, -1, half, side, side)
        return [layers.add("Gather", x, layers.constant(index)) for index in (0, 1)]

    x, channels = "x", 24
    for half, side, units in [(24, 44, 3), (48, 22, 7), (96, 11, 3)]:
        x = layers.add("Concat", branch(x, channels, half, 2), main_branch(x, channels, half, 2), axis=1)
        channels = 2 * half
        for _ in range(units):
            kept, changed = shuffled_halves(x, half, side)
            x = layers.add("Concat", kept, main_branch(changed, half, half, 1), axis=1)
    return layers.save(x, model)


def shuffle_by_gather(model: Path) -> Feeds:
    return shuffle_net(model, gathers=True)


def shuffle_by_split(model: Path) -> Feeds:
    return shuffle_net(model, gathers=False)


def dynamic_product(model: Path) -> Feeds:
    """A large layer as ONNX Runtime's dynamic quantisation writes it."""
    depth, columns = 1024, 4096
    layers = Layers(1, 256, depth)
    weights = layers.normal([depth, columns], 1)
    weight_scale = np.abs(weights).max() / np.float32(127)
    x, scale, zero_point = layers.results(3, "DynamicQuantizeLinear", "x")
    stored = layers.constant(np.round(weights / weight_scale).astype(np.int8))
    sums = layers.add("MatMulInteger", x, stored, zero_point, layers.constant(np.zeros((), np.int8)))
    scales = layers.add("Mul", scale, layers.constant(weight_scale))
    return layers.save(layers.add("Mul", layers.add("Cast", sums, to=onnx.TensorProto.FLOAT), scales), model)
