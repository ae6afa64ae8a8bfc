"""Convolutions, pools, products, and the forms that their weights are stored in."""

import dataclasses
import itertools

import numpy as np

from tflite.builder import Operator, Tensor, table
from tflite.reference import Array
from tflite.spelling import (
    RELU,
    RELU6,
    SAME,
    VALID,
    Case,
    Cases,
    coded,
    constant,
    fixed,
    given,
    graph,
    like,
    one,
    options,
    random,
    reals,
    result,
    weights,
)

UINT8, INT4 = 3, 17
# LiteRT rounds the inputs of a product with quantised weights to bytes, and Tenrec leaves them floats.
OF_ROUNDED_INPUTS = 0.02


def convolutions() -> Cases:
    for padding, dynamic in itertools.product((SAME, VALID), ((), (0, 1, 2))):
        kind = f"{'SAME' if padding == SAME else 'VALID'}{', dynamic' if dynamic else ''}"
        x = reals(2, 8, 7, 4, dynamic=dynamic)
        window = {"padding": padding, "strideH": 2, "strideW": 3, "fusedActivationFunction": RELU6}
        dilated = {"padding": padding, "strideH": 1, "strideW": 1, "dilationHFactor": 2, "dilationWFactor": 3}
        yield f"CONV_2D, {kind}", one("CONV_2D", [x, weights(5, 3, 4, 4), weights(5)], options("Conv2D", **window))
        yield (
            f"CONV_2D in groups, {kind}",
            one("CONV_2D", [x, weights(6, 3, 2, 2), weights(6)], options("Conv2D", **dilated)),
        )
        yield (
            f"DEPTHWISE_CONV_2D, {kind}",
            one(
                "DEPTHWISE_CONV_2D",
                [x, weights(1, 3, 3, 8), weights(8)],
                options("DepthwiseConv2D", depthMultiplier=2, **window),
            ),
        )
        for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
            yield f"{name}, {kind}", one(name, [x], options("Pool2D", filterHeight=3, filterWidth=4, **window))
        shape = [2, 15, 21, 5] if padding == SAME else [2, 19, 20, 5]
        inputs = [(given if dynamic else fixed)(shape), weights(5, 4, 2, 4), x, weights(5)]
        yield f"TRANSPOSE_CONV, {kind}", one("TRANSPOSE_CONV", inputs, options("TransposeConv", **window), [result()])
    settings = options("Conv3D", padding=SAME, strideD=2, strideH=1, strideW=3)
    yield "CONV_3D", one("CONV_3D", [reals(1, 4, 3, 5, 2), weights(3, 2, 3, 2, 4), weights(4)], settings)
    inputs = [fixed([1, 4, 3, 6, 4]), weights(3, 2, 3, 4, 2), reals(1, 2, 3, 2, 2), weights(4)]
    yield "CONV_3D_TRANSPOSE", one("CONV_3D_TRANSPOSE", inputs, settings, [result()])

    for name, mode, size in itertools.product(
        ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"),
        ("", "alignCorners", "halfPixelCenters"),
        ([12, 10], [4, 7], [9, 1]),
    ):
        settings = options(name.title().replace("_", ""), **({mode: True} if mode else {}))
        yield f"{name} {mode} to {size}", one(name, [reals(1, 6, 5, 3), fixed(size)], settings)
    for mode, size in (("", [22, 3]), ("alignCorners", [1, 23]), ("halfPixelCenters", [11, 23])):
        settings = options("ResizeNearestNeighbor", **({mode: True} if mode else {}))
        yield (
            f"RESIZE_NEAREST_NEIGHBOR {mode} between two pixels",
            one("RESIZE_NEAREST_NEIGHBOR", [reals(1, 26, 14, 2), fixed(size)], settings),
        )

    stale = like(reals(1, 7, 7, 2))
    for name, operands, settings in (
        ("CONV_2D", [weights(3, 3, 3, 2), weights(3)], options("Conv2D", strideH=2, strideW=2)),
        ("MAX_POOL_2D", [], options("Pool2D", filterHeight=3, filterWidth=3, strideH=2, strideW=2)),
    ):
        layer = Operator(name, [stale, *operands], [result()], settings)
        yield f"{name} of a stale shape", Case([graph(Operator("NEG", [reals(1, 8, 8, 2)], [stale]), layer)])


def products() -> Cases:
    for shape, keeps in (((3, 6), False), ((2, 2, 3), False), ((2, 3, 6), True)):
        settings = options("FullyConnected", keepNumDims=keeps, fusedActivationFunction=RELU)
        yield (
            f"FULLY_CONNECTED of {shape}",
            one("FULLY_CONNECTED", [reals(*shape), weights(4, 6), weights(4)], settings),
        )
    yield (
        "FULLY_CONNECTED by an input",
        one("FULLY_CONNECTED", [reals(3, 6), reals(4, 6), None], options("FullyConnected")),
    )
    yield "BATCH_MATMUL", one("BATCH_MATMUL", [reals(2, 1, 3, 4), reals(3, 4, 5)], options("BatchMatMul"))
    yield (
        "BATCH_MATMUL of transposes",
        one("BATCH_MATMUL", [reals(2, 4, 3), weights(5, 4)], options("BatchMatMul", adjX=True, adjY=True)),
    )
    shapeless = result()
    product = Operator("BATCH_MATMUL", [reals(2, 5, 4), shapeless], [result()], options("BatchMatMul", adjY=True))
    yield "BATCH_MATMUL of an unknown rank", Case([graph(Operator("NEG", [reals(2, 3, 4)], [shapeless]), product)])


def integer_bias(x: Tensor, filters: Tensor, count: int) -> Tensor:
    dtype = np.int64 if x.data.dtype == np.int16 else np.int32
    return Tensor(random.integers(-9000, 9000, count).astype(dtype), is_constant=True, scale=x.scale * filters.scale)


def as_nibbles(codes: Array) -> bytes:
    nibbles = codes.ravel() & 15
    return (nibbles[::2] | nibbles[1::2] << 4).tobytes()


def quantised() -> Cases:
    window = {"padding": SAME, "strideH": 2, "strideW": 1, "fusedActivationFunction": RELU6}
    layers = {
        "CONV_2D": ((8, 3, 3, 4), 0, options("Conv2D", **window)),
        "DEPTHWISE_CONV_2D": ((1, 3, 3, 8), 3, options("DepthwiseConv2D", depthMultiplier=2, **window)),
        "FULLY_CONNECTED": ((8, 4), 0, options("FullyConnected", keepNumDims=True)),
    }
    scales = random.uniform(0.001, 0.004, 8)
    for name, (shape, axis, settings) in layers.items():
        by_channel = constant(coded(*shape, scale=scales, axis=axis))
        unsigned = constant(coded(*shape, dtype=np.uint8, scale=0.003, zero_point=120))
        for kind, x, filters in (
            ("int8 by channel", coded(1, 6, 5, 4, scale=0.03, zero_point=-9), by_channel),
            ("uint8", coded(1, 6, 5, 4, dtype=np.uint8, scale=0.03, zero_point=99), unsigned),
            ("int16", coded(1, 6, 5, 4, dtype=np.int16, scale=2e-4), by_channel),
        ):
            yield f"{name} in {kind}", one(name, [x, filters, integer_bias(x, filters, 8)], settings, steps=1)
        yield (
            f"{name} in dynamic range",
            one(name, [reals(1, 6, 5, 4), by_channel, weights(8)], settings, rtol=OF_ROUNDED_INPUTS),
        )

        packed = dataclasses.replace(
            by_channel, scale=scales * 16, fields={"type": INT4}, stored=as_nibbles(by_channel.data)
        )
        x = coded(1, 6, 5, 4, scale=0.03, zero_point=-9)
        yield f"{name} with int4 weights", one(name, [x, packed, integer_bias(x, packed, 8)], settings, steps=1)
        for kind, stored in (("int8", by_channel), ("float16", fixed(weights(*shape).data, np.float16))):
            real = like(weights(*shape))
            layer = Operator(name, [reals(1, 6, 5, 4), real, weights(8)], [result()], settings)
            yield f"{name} with {kind} weights alone", Case([graph(Operator("DEQUANTIZE", [stored], [real]), layer)])

    x = coded(1, 3, 3, 4, scale=0.03, zero_point=-9)
    filters = constant(coded(8, 3, 3, 4, scale=scales))
    inputs = [fixed([1, 6, 6, 8]), filters, x, integer_bias(x, filters, 8)]
    yield (
        "TRANSPOSE_CONV in int8",
        one("TRANSPOSE_CONV", inputs, options("TransposeConv", strideH=2, strideW=2), [like(x)], steps=1),
    )
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        yield f"{name} in int8", one(name, [x], options("Pool2D", filterHeight=2, filterWidth=2, **window), steps=1)
    yield "RESIZE_BILINEAR in int8", one("RESIZE_BILINEAR", [x, fixed([5, 6])], options("ResizeBilinear"), steps=1)
    unsigned = coded(1, 4, 4, 2, dtype=np.uint8, zero_point=7)
    for name, operands, settings in (
        ("AVERAGE_POOL_2D", [], options("Pool2D", filterHeight=2, filterWidth=2, strideH=2, strideW=2)),
        ("RESIZE_BILINEAR", [fixed([8, 8])], options("ResizeBilinear")),
        ("RESIZE_NEAREST_NEIGHBOR", [fixed([8, 8])], options("ResizeNearestNeighbor")),
        ("PAD", [fixed([[0, 0], [1, 0], [0, 2], [0, 0]])], None),
        ("SPACE_TO_DEPTH", [], options("SpaceToDepth", blockSize=2)),
    ):
        yield (
            f"{name} to another scale",
            one(name, [unsigned, *operands], settings, [result(np.uint8, 0.05, 30)], steps=1),
        )
    yield (
        "BATCH_MATMUL in int8",
        one("BATCH_MATMUL", [x, coded(3, 4, 5, scale=0.004, zero_point=3)], options("BatchMatMul"), steps=1),
    )


def sparse() -> Cases:
    def compressed(segments: list[int], indices: list[int], width: str) -> object:
        tag = {"Int32": 1, "Uint16": 2, "Uint8": 3}[width]
        return table(
            "DimensionMetadata",
            format=1,
            arraySegmentsType=tag,
            arraySegments=table(f"{width}Vector", values=segments),
            arrayIndicesType=tag,
            arrayIndices=table(f"{width}Vector", values=indices),
        )

    def dense(size: int) -> object:
        return table("DimensionMetadata", denseSize=size)

    layouts = {
        "rows": (5, [0, 1], [], [dense(4), compressed([0, 2, 2, 3, 5], [0, 5, 3, 1, 2], "Uint8")]),
        "two compressed axes": (
            3,
            [0, 1],
            [],
            [compressed([0, 2], [1, 3], "Int32"), compressed([0, 1, 3], [4, 0, 5], "Int32")],
        ),
        "blocks": (
            18,
            [0, 1, 2, 3],
            [0, 1],
            [dense(2), compressed([0, 1, 3], [1, 0, 1], "Uint16"), dense(2), dense(3)],
        ),
    }
    for name, (count, order, blocks, levels) in layouts.items():
        sparsity = table("SparsityParameters", traversalOrder=order, blockMap=blocks, dimMetadata=levels)
        stored = dataclasses.replace(weights(4, 6), fields={"sparsity": sparsity}, stored=weights(count).data.tobytes())
        whole = like(weights(4, 6))
        product = Operator("MUL", [reals(4, 6), whole], [result()], options("Mul"))
        yield f"DENSIFY {name}", Case([graph(Operator("DENSIFY", [stored], [whole]), product)])


def rare_weights() -> Cases:
    signed = constant(coded(4, 6, scale=0.005))
    mislabelled = dataclasses.replace(signed, fields={"type": UINT8})
    yield (
        "signed weights that are declared unsigned",
        one("FULLY_CONNECTED", [reals(3, 6), mislabelled, None], options("FullyConnected"), rtol=OF_ROUNDED_INPUTS),
    )
    yield (
        "a signed table that is declared unsigned",
        one("EMBEDDING_LOOKUP", [given([2, 0]), mislabelled], outputs=[result()]),
    )

    codes = random.integers(-8, 8, (5, 64), np.int8)
    scales = fixed(random.uniform(0.01, 0.1, (5, 2)), np.float16)
    # The scales are the fourth tensor.
    blocks = table(
        "QuantizationParameters",
        detailsType=2,
        details=table("BlockwiseQuantization", scales=3, zeroPoints=-1, blockSize=32),
    )
    packed = Tensor(codes, is_constant=True, fields={"type": INT4, "quantization": blocks}, stored=as_nibbles(codes))
    layer = Operator(
        "FULLY_CONNECTED", [reals(3, 64), packed, None], [result()], options("FullyConnected"), intermediates=[scales]
    )
    real = codes * scales.data.astype(np.float32).repeat(32, 1)
    yield "weights in blocks", Case([graph(layer)], expected=lambda x: [x @ real.T])
