"""Elementwise operators, reductions and generators."""

import numpy as np

from tflite.builder import Operator, Tensor
from tflite.spelling import (
    RELU,
    RELU6,
    Case,
    Cases,
    coded,
    constant,
    fixed,
    given,
    graph,
    integers,
    one,
    options,
    random,
    reals,
    result,
    truths,
    weights,
)


def elementwise() -> Cases:
    for name in (
        "ABS",
        "CEIL",
        "COS",
        "ELU",
        "EXP",
        "FLOOR",
        "HARD_SWISH",
        "LOGISTIC",
        "LOG_SOFTMAX",
        "NEG",
        "RELU",
        "RELU6",
        "RELU_0_TO_1",
        "RELU_N1_TO_1",
        "SIGN",
        "SIN",
        "SQUARE",
        "TANH",
        "ZEROS_LIKE",
    ):
        yield name, one(name, [reals(3, 7, low=-7, high=7)])
    for name in ("LOG", "RSQRT", "SQRT"):
        yield name, one(name, [reals(9, low=0.1)])
    yield "ROUND of halves", one("ROUND", [given(np.arange(-7, 8) / 2, np.float32)])
    yield "LEAKY_RELU", one("LEAKY_RELU", [reals(9)], options("LeakyRelu", alpha=0.3))
    yield "PRELU", one("PRELU", [reals(1, 3, 3, 4), weights(1, 1, 4)])
    for approximate in (False, True):
        yield f"GELU, approximate {approximate}", one("GELU", [reals(30)], options("Gelu", approximate=approximate))
    yield "FAKE_QUANT", one("FAKE_QUANT", [reals(40)], options("FakeQuant", min=-0.9, max=1.3, numBits=5))

    for name in ("ADD", "SUB", "MUL", "DIV"):
        yield (
            f"{name} with RELU6",
            one(name, [reals(2, 1, 5, high=9), reals(3, 1)], options(name.title(), fusedActivationFunction=RELU6)),
        )
        yield (
            f"{name} of integers with RELU",
            one(name, [integers(4, 5), integers(5, low=1)], options(name.title(), fusedActivationFunction=RELU)),
        )
    for name in ("MAXIMUM", "MINIMUM", "FLOOR_DIV", "FLOOR_MOD", "SQUARED_DIFFERENCE"):
        yield name, one(name, [reals(4, 5), reals(5)])
        yield f"{name} of integers", one(name, [integers(6, 4), given([3, -3, 2, -5])])
    yield "POW", one("POW", [reals(6, low=0.1), reals(6)])
    yield (
        "ATAN2",
        one("ATAN2", [given([0, 0, 1, -1, 1, -1, 2, 0], np.float32), given([0, -1, 0, 0, -2, -2, 1, 3], np.float32)]),
    )
    yield "ADD_N", one("ADD_N", [reals(4), reals(4), reals(4)])
    for name in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"):
        yield f"STABLEHLO_{name}", one(f"STABLEHLO_{name}", [reals(2, 3), reals(2, 3)])
    for name in ("BITWISE_XOR", "RIGHT_SHIFT", "STABLEHLO_AND", "STABLEHLO_SHIFT_LEFT"):
        yield name, one(name, [integers(20, low=-999, high=999), integers(20, low=0, high=31)])

    for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        yield name, one(name, [integers(5, 6, low=0, high=3), integers(6, low=0, high=3)], outputs=[result(bool)])
    yield "LOGICAL_AND", one("LOGICAL_AND", [truths(12), truths(12)])
    yield "LOGICAL_OR", one("LOGICAL_OR", [truths(12), truths(12)])
    yield "LOGICAL_NOT", one("LOGICAL_NOT", [truths(12)])
    yield "SELECT of rows", one("SELECT", [given([1, 0, 1], bool), reals(3, 3), reals(3, 3)], outputs=[result()])
    yield "SELECT_V2", one("SELECT_V2", [truths(3), reals(4, 1), reals(4, 3)], outputs=[result()])
    yield "SELECT_V2 of bools", one("SELECT_V2", [truths(9), truths(9), truths(9)])

    for dtype in (np.int32, np.int64, np.bool_, np.float16):
        yield f"CAST to {dtype.__name__}", one("CAST", [reals(9, high=9)], outputs=[result(dtype)])
    for dtype in (np.uint8, np.int16):
        yield (
            f"CAST beyond {dtype.__name__}",
            one("CAST", [given([-4e4, -3.7, 255.9, 300, 1e10], np.float32)], outputs=[result(dtype)]),
        )
    yield "CAST ignores scales", one("CAST", [coded(9, dtype=np.uint8, zero_point=9)], outputs=[result()])
    yield "BITCAST of integers", one("BITCAST", [integers(9)], outputs=[result(np.uint32)])
    yield "BITCAST of floats", one("BITCAST", [reals(9)], outputs=[result(np.int32)])


def reductions() -> Cases:
    for name in ("MEAN", "SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"):
        yield name, one(name, [reals(2, 3, 4), fixed([2, -1, 0])], options("Reducer"))
    yield "SUM along computed axes", one("SUM", [reals(2, 3, 4), given([1])], options("Reducer", keepDims=True))
    yield "SUM along no axes", one("SUM", [reals(2, 3), fixed([])], options("Reducer"))
    for name in ("REDUCE_ANY", "REDUCE_ALL"):
        yield name, one(name, [truths(12, 2), fixed(1)], options("Reducer"))
    yield "ARG_MAX", one("ARG_MAX", [coded(4, 6), fixed(-1)], options("ArgMax", outputType=2), [result(np.int32)])
    yield "ARG_MIN", one("ARG_MIN", [reals(4, 6), fixed([0])], options("ArgMin", outputType=4), [result(np.int64)])
    yield "CUMSUM", one("CUMSUM", [reals(3, 5), fixed(1)], options("Cumsum", exclusive=True, reverse=True))
    yield "TOPK_V2 with ties", one("TOPK_V2", [integers(3, 20), fixed(6)], outputs=[result(np.int32), result(np.int32)])
    yield "UNIQUE", one("UNIQUE", [integers(20)], options("Unique"), [result(np.int32), result(np.int32)])
    yield "SOFTMAX", one("SOFTMAX", [reals(2, 3, 5)], options("Softmax", beta=0.5))
    yield "L2_NORMALIZATION", one("L2_NORMALIZATION", [given([[3, 4], [0, 0]], np.float32)], options("L2Norm"))
    settings = options("LocalResponseNormalization", radius=2, bias=1.5, alpha=0.3, beta=0.75)
    yield "LOCAL_RESPONSE_NORMALIZATION", one("LOCAL_RESPONSE_NORMALIZATION", [reals(1, 2, 3, 7)], settings)


def generators() -> Cases:
    yield "FILL", one("FILL", [given([2, 3]), reals()], outputs=[result()])
    yield "RANGE", one("RANGE", [given(9), given(1), given(-3)])
    for axis in (-1, 0, 1):
        inputs = [integers(2, 3, low=-1, high=5), fixed(4), fixed(5, np.float32), fixed(-1, np.float32)]
        yield f"ONE_HOT along {axis}", one("ONE_HOT", inputs, options("OneHot", axis=axis), [result()])
    yield (
        "BUCKETIZE",
        one(
            "BUCKETIZE",
            [given([-1, 0, 0.5, 1, 9], np.float32)],
            options("Bucketize", boundaries=[0, 1, 2]),
            [result(np.int32)],
        ),
    )

    # The numbers differ from LiteRT's, so these compare what follows from their distributions.
    for name, mean in (("RANDOM_UNIFORM", 0.5), ("RANDOM_STANDARD_NORMAL", 0)):
        noise, average = result(), result()
        yield (
            name,
            Case(
                [
                    graph(
                        Operator(name, [fixed([20000])], [noise], options("Random", seed=1, seed2=2)),
                        Operator("MEAN", [noise, fixed([0])], [average], options("Reducer")),
                        Operator("ADD", [average, given(1 - mean, np.float32)], [result()], options("Add")),
                    )
                ],
                rtol=0.05,
            ),
        )
    certain = given([[-99, 99, -99], [-99, -99, 99]], np.float32)
    yield "MULTINOMIAL", one("MULTINOMIAL", [certain, fixed(4)], options("Random", seed=1), [result(np.int64)])


def transforms() -> Cases:
    for shape, lengths in (((3, 1, 12), [1, 16]), ((2, 5, 9), [4, 8])):
        spectrum, flat = result(np.complex64), result(np.complex64)
        parts = [Operator(name, [flat], [result()]) for name in ("REAL", "IMAG", "COMPLEX_ABS")]
        transform = Operator("RFFT2D", [reals(*shape), fixed(lengths)], [spectrum])
        reshape = Operator("RESHAPE", [spectrum, fixed([shape[0], -1])], [flat])
        yield (
            f"RFFT2D of {lengths}",
            Case([graph(transform, reshape, *parts, outputs=[part.outputs[0] for part in parts])]),
        )


def quantised() -> Cases:
    for dtype, middle in ((np.int8, 0), (np.uint8, 128), (np.int16, 0)):
        kind = dtype.__name__
        unit, shift = (1 / 256, 0) if dtype == np.int16 else (1, 5)
        x = coded(4, 9, dtype=dtype, scale=0.03 * unit, zero_point=middle + shift)
        y = coded(4, 9, dtype=dtype, scale=0.02 * unit, zero_point=middle - shift)
        coding = (dtype, 0.05 * unit, middle + 2 * shift)
        yield f"QUANTIZE to {kind}", one("QUANTIZE", [reals(50, high=9)], outputs=[result(*coding)], steps=1)
        yield f"QUANTIZE {kind} again", one("QUANTIZE", [x], outputs=[result(*coding)], steps=1)
        yield f"DEQUANTIZE {kind}", one("DEQUANTIZE", [x], outputs=[result()])
        for name in ("ADD", "MUL"):
            yield (
                f"{name} of {kind}",
                one(name, [x, y], options(name.title(), fusedActivationFunction=RELU), [result(*coding)], steps=1),
            )
        yield f"MEAN of {kind}", one("MEAN", [x, fixed([1])], options("Reducer"), [result(*coding)], steps=1)
        yield f"PAD of {kind}", one("PAD", [x, fixed([[1, 0], [0, 2]])])
    x = coded(3, 20, scale=0.05, zero_point=-7)
    yield "SOFTMAX of int8", one("SOFTMAX", [x], options("Softmax", beta=1), [result(np.int8, 1 / 256, -128)], steps=1)
    yield "LOGISTIC of int8", one("LOGISTIC", [x], outputs=[result(np.int8, 1 / 256, -128)], steps=1)
    yield "QUANTIZE int8 to uint8", one("QUANTIZE", [x], outputs=[result(np.uint8, 0.05, 121)])
    sums = Tensor(np.array([-300, 0, 50, 900], np.int32), scale=0.01, zero_point=40)
    yield "QUANTIZE int32 to int8", one("QUANTIZE", [sums], outputs=[result(np.int8, 0.1, 3)], steps=1)
    parts = [coded(2, 3, dtype=np.uint8, scale=scale, zero_point=100) for scale in (0.01, 0.02)]
    yield "CONCATENATION of two scales", one("CONCATENATION", parts, options("Concatenation", axis=1), steps=1)
    table = constant(coded(9, 4, scale=random.uniform(0.01, 0.1, 9)))
    yield "EMBEDDING_LOOKUP in bytes", one("EMBEDDING_LOOKUP", [given([8, 0, 3]), table], outputs=[result()])
