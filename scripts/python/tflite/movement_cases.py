"""Operators that move elements."""

import numpy as np

from tflite.builder import Operator, Subgraph
from tflite.spelling import (
    Case,
    Cases,
    coded,
    fixed,
    given,
    graph,
    integers,
    like,
    one,
    options,
    reals,
    result,
    truths,
    weights,
)


def shapes() -> Cases:
    yield "RESHAPE", one("RESHAPE", [coded(2, 6), fixed([3, -1])])
    yield "RESHAPE by its options", one("RESHAPE", [reals(2, 6)], options("Reshape", newShape=[4, 3]))
    yield "RESHAPE to a scalar", one("RESHAPE", [reals(1, 1), fixed([])])
    yield "RESHAPE to a computed shape", one("RESHAPE", [reals(2, 6), given([-1, 2, 2])])
    yield "SQUEEZE", one("SQUEEZE", [reals(1, 3, 1)], options("Squeeze", squeezeDims=[-1]))
    yield "SQUEEZE of all", one("SQUEEZE", [reals(1, 3, 1, dynamic=[1])], options("Squeeze"))
    yield "EXPAND_DIMS", one("EXPAND_DIMS", [reals(2, 3), fixed(-1)])
    yield "SHAPE", one("SHAPE", [reals(2, 3, dynamic=[0])], options("Shape", outType=2), [result(np.int32)])
    yield "RANK", one("RANK", [reals(2, 3)], outputs=[result(np.int32)])
    yield "BROADCAST_ARGS", one("BROADCAST_ARGS", [given([2, 1, 3]), given([4, 1])])


def rearranging() -> Cases:
    yield "TRANSPOSE", one("TRANSPOSE", [reals(2, 3, 4), fixed([-1, 0, 1])])
    yield "CONCATENATION", one("CONCATENATION", [reals(2, 3), weights(2, 1)], options("Concatenation", axis=-1))
    yield "PACK", one("PACK", [reals(2, 3), reals(2, 3)], options("Pack", valuesCount=2, axis=-1))
    yield "UNPACK", one("UNPACK", [reals(3, 2, 4)], options("Unpack", num=2, axis=1), [result(), result()])
    yield "SPLIT", one("SPLIT", [fixed(-1), reals(2, 6)], options("Split", numSplits=2), [result(), result()])
    yield (
        "SPLIT_V",
        one("SPLIT_V", [reals(2, 7), fixed([2, -1]), fixed(1)], options("SplitV", numSplits=2), [result(), result()]),
    )
    yield "TILE", one("TILE", [reals(2, 3), fixed([2, 2])])
    yield (
        "BROADCAST_TO",
        Case([graph(Operator("BROADCAST_TO", [reals(3, 1), fixed([2, 3, 4])], [result()], version=2))]),
    )
    for kind, make in (("constant", fixed), ("computed", given)):
        yield f"PAD by {kind} amounts", one("PAD", [reals(2, 3), make([[1, 0], [2, 3]])])
        for mode in (0, 1):
            yield (
                f"MIRROR_PAD {mode} by {kind} amounts",
                one("MIRROR_PAD", [reals(2, 3, 4), make([[0, 0], [2, 1], [0, 3]])], options("MirrorPad", mode=mode)),
            )
    yield "PADV2", one("PADV2", [reals(2, 3), fixed([[1, 0], [2, 3]]), reals(1)])
    yield "REVERSE_V2", one("REVERSE_V2", [reals(2, 3, 4), fixed([1, 2])])
    yield (
        "REVERSE_SEQUENCE",
        one("REVERSE_SEQUENCE", [reals(4, 2, 3), given([4, 1, 2])], options("ReverseSequence", seqDim=0, batchDim=2)),
    )
    yield "DEPTH_TO_SPACE", one("DEPTH_TO_SPACE", [reals(1, 2, 3, 8)], options("DepthToSpace", blockSize=2))
    yield "SPACE_TO_DEPTH", one("SPACE_TO_DEPTH", [coded(1, 4, 6, 2)], options("SpaceToDepth", blockSize=2))
    yield (
        "SPACE_TO_BATCH_ND",
        one("SPACE_TO_BATCH_ND", [reals(2, 3, 4, 2, dynamic=[0]), fixed([2, 3]), fixed([[1, 0], [0, 2]])]),
    )
    yield "BATCH_TO_SPACE_ND", one("BATCH_TO_SPACE_ND", [reals(12, 2, 2, 2), fixed([2, 3]), fixed([[1, 0], [0, 2]])])
    yield "BATCH_TO_SPACE_ND of one axis", one("BATCH_TO_SPACE_ND", [reals(4, 3, 2), fixed([2]), fixed([[0, 1]])])


def slicing() -> Cases:
    slices: dict[str, tuple[list[int], list[int], list[int], dict[str, int]]] = {
        "ranges": ([0, 1, -3], [9, -1, 5], [1, 1, 2], {}),
        "backwards": ([0, 2, 0], [0, 0, 1], [-1, -1, -2], {"beginMask": 5, "endMask": 1}),
        "dropped axes": ([-1, 0, 2], [0, 2, 3], [1, 1, 1], {"shrinkAxisMask": 5}),
        "an ellipsis": (
            [0, 0, 1, 0],
            [0, 0, 2, 0],
            [1, 1, 1, 1],
            {"newAxisMask": 9, "ellipsisMask": 2, "shrinkAxisMask": 4},
        ),
        "fewer axes": ([1], [3], [1], {}),
        "lengths": ([1, 1, 0], [2, 2, 3], [1, 1, 1], {"offset": True}),
    }
    for kind, make in (("constant", fixed), ("computed", given)):
        yield f"SLICE, {kind}", one("SLICE", [reals(3, 4, 5), make([1, 0, 2]), make([2, -1, -1])])
        for name, (begin, end, strides, masks) in slices.items():
            # LiteRT crashes on computed lengths.
            inputs = [reals(3, 4, 5), make(begin), (fixed if "offset" in masks else make)(end), fixed(strides)]
            yield f"STRIDED_SLICE with {name}, {kind}", one("STRIDED_SLICE", inputs, options("StridedSlice", **masks))
    for shape in ((3, 2, 5), (1, 4, 5), (2, 2, 3)):
        yield (
            f"DYNAMIC_UPDATE_SLICE of {shape}",
            one("DYNAMIC_UPDATE_SLICE", [reals(3, 4, 5), reals(*shape), given([1, 9, -1])]),
        )


def indexing() -> Cases:
    for axis, batch in ((1, 0), (1, 1), (2, 1), (-1, -1)):
        inputs = [reals(2, 3, 4, 3), integers(2, 5, low=0, high=3)]
        yield (
            f"GATHER along {axis} with batch {batch}",
            one("GATHER", inputs, options("Gather", axis=axis, batchDims=batch)),
        )
    yield "GATHER of strings", one("GATHER", [fixed([b"a", b"", b"three"], "S"), given([2, 0])], options("Gather"))
    yield "GATHER_ND", one("GATHER_ND", [reals(3, 3, 2), integers(4, 2, low=0, high=3)])
    yield "EMBEDDING_LOOKUP", one("EMBEDDING_LOOKUP", [given([2, 0]), weights(3, 4)], outputs=[result()])
    yield "WHERE", one("WHERE", [truths(3, 4)], outputs=[result(np.int64)])
    yield "SCATTER_ND", one("SCATTER_ND", [given([[1], [3], [1]]), reals(3, 2), fixed([4, 2])], outputs=[result()])
    inputs = [given([[0, 1], [2, 2]]), fixed([3, 4]), reals(2), reals()]
    yield "SPARSE_TO_DENSE", one("SPARSE_TO_DENSE", inputs, options("SparseToDense"), [result()])
    yield "SEGMENT_SUM", one("SEGMENT_SUM", [reals(4, 2), given([0, 0, 1, 2])])
    for name in ("SUM", "PROD", "MAX", "MIN"):
        yield (
            f"UNSORTED_SEGMENT_{name}",
            one(f"UNSORTED_SEGMENT_{name}", [integers(5, 2), given([2, 0, -1, 2, 0]), fixed(4)]),
        )
    yield "MATRIX_DIAG", one("MATRIX_DIAG", [reals(2, 3)])
    yield "MATRIX_SET_DIAG", one("MATRIX_SET_DIAG", [reals(2, 4, 3), reals(2, 3)])


def combiner(name: str | None) -> Subgraph:
    old, new, combined = result(), result(), result()
    return (
        Subgraph([old, new], [Operator(name, [old, new], [combined])], [combined])
        if name
        else Subgraph([old, new], [], [new])
    )


def stablehlo() -> Cases:
    yield "DILATE", one("DILATE", [reals(2, 3), fixed([2, 3]), reals()])
    settings = options("StablehloPad", edgePaddingLow=[1, -1], edgePaddingHigh=[0, 2], interiorPadding=[1, 2])
    yield "STABLEHLO_PAD", one("STABLEHLO_PAD", [reals(2, 3), reals()], settings)
    lists = [fixed(numbers, np.int64) for numbers in ([2, 3], [1, 2], [2, 1])]
    yield (
        "REDUCE_WINDOW",
        one("REDUCE_WINDOW", [reals(5, 8), reals(), *lists], options("ReduceWindow", reduceFunction=1)),
    )
    settings = options(
        "StablehloReduceWindow",
        windowDimensions=[2, 3],
        windowStrides=[2, 1],
        baseDilations=[1, 2],
        windowDilations=[1, 2],
        padding=[1, 0, 2, 1],
        bodySubgraphIndex=1,
    )
    pool = Operator("STABLEHLO_REDUCE_WINDOW", [reals(5, 4), fixed(-9, np.float32)], [result()], settings)
    yield "STABLEHLO_REDUCE_WINDOW", Case([graph(pool), combiner("STABLEHLO_MAXIMUM")])
    settings = options(
        "StablehloGather",
        offsetDims=[1, 3],
        collapsedSliceDims=[0],
        startIndexMap=[1, 0],
        indexVectorDim=2,
        sliceSizes=[1, 2, 2],
    )
    yield (
        "STABLEHLO_GATHER",
        one(
            "STABLEHLO_GATHER",
            [reals(3, 4, 2), integers(2, 3, 2, low=0, high=3, dtype=np.int64)],
            settings,
            [reals(2, 2, 3, 2)],
        ),
    )
    settings = options(
        "StablehloScatter",
        updateWindowDims=[1, 2],
        insertedWindowDims=[0],
        scatterDimsToOperandDims=[1, 0],
        indexVectorDim=1,
        updateComputationSubgraphIndex=1,
    )
    for name, last in (("STABLEHLO_ADD", [1, 2]), (None, [0, 9])):
        x = reals(3, 4, 2)
        scatter = Operator(
            "STABLEHLO_SCATTER", [x, given([[0, 2], [1, 0], last], np.int64), reals(3, 2, 2)], [like(x)], settings
        )
        yield f"STABLEHLO_SCATTER by {name}", Case([graph(scatter), combiner(name)])
