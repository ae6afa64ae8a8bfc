"""Recurrent layers, control flow, variables and tables."""

import dataclasses

import numpy as np

from tflite.builder import Operator, Subgraph, Tensor
from tflite.layer_cases import OF_ROUNDED_INPUTS
from tflite.spelling import (
    RELU,
    TANH,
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
    reals,
    result,
    weights,
)

RESOURCE = 13
BATCH, STEPS, INPUTS, CELLS = 2, 5, 3, 4


def state(*shape: int) -> Tensor:
    return Tensor(np.zeros(shape, np.float32), is_variable=True)


def lstm_weights(outputs: int = CELLS, *, is_coupled: bool = False, peeps: bool = False) -> list[Tensor | None]:
    def by_gate(*shape: int, count: int = 4) -> list[Tensor | None]:
        return [None if is_coupled and gate == 0 else weights(*shape) for gate in range(count)]

    peepholes = by_gate(CELLS, count=3) if peeps else [None] * 3
    projection = [weights(outputs, CELLS), weights(outputs)] if outputs != CELLS else [None] * 2
    return [*by_gate(CELLS, INPUTS), *by_gate(CELLS, outputs), *peepholes, *by_gate(CELLS), *projection]


def recurrent() -> Cases:
    def lstm(
        x: Tensor,
        layer: list[Tensor | None],
        *norms: Tensor,
        outputs: int = CELLS,
        rtol: float = 1e-5,
        **fields: object,
    ) -> Case:
        name, kind = (
            ("LSTM", "LSTM") if x.data.ndim == 2 else ("UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM")
        )
        inputs = [x, *layer, state(BATCH, outputs), state(BATCH, CELLS), *norms]
        return one(name, inputs, options(kind, fusedActivationFunction=TANH, **fields), runs=3, rtol=rtol)

    x = reals(BATCH, STEPS, INPUTS)
    by_time = reals(STEPS, BATCH, INPUTS)
    yield "an LSTM", lstm(x, lstm_weights())
    yield "an LSTM that clips its cell", lstm(by_time, lstm_weights(), timeMajor=True, cellClip=0.3)
    yield "an LSTM with coupled gates and peepholes", lstm(x, lstm_weights(is_coupled=True, peeps=True))
    yield "an LSTM with a projection", lstm(x, lstm_weights(2, peeps=True), outputs=2, projClip=0.4)
    yield "an LSTM with normalisation", lstm(x, lstm_weights(), *(weights(CELLS) for _ in range(4)), rtol=1e-4)
    yield "one step of an LSTM", lstm(reals(BATCH, INPUTS), lstm_weights())
    hidden = state(BATCH, CELLS)
    start = Operator("DEQUANTIZE", [fixed(weights(BATCH, CELLS).data, np.float16)], [hidden])
    layer = Operator(
        "UNIDIRECTIONAL_SEQUENCE_LSTM",
        [x, *lstm_weights(), hidden, state(BATCH, CELLS)],
        [result()],
        options("UnidirectionalSequenceLSTM", fusedActivationFunction=TANH),
    )
    yield "an LSTM whose first state is dequantised", Case([graph(start, layer)], runs=3)
    in_bytes = [
        constant(coded(*part.data.shape, scale=0.005)) if part and part.data.ndim == 2 else part
        for part in lstm_weights()
    ]
    yield "an LSTM in dynamic range", lstm(x, in_bytes, rtol=OF_ROUNDED_INPUTS)
    inputs: list[Tensor | None] = [
        reals(BATCH, INPUTS),
        reals(BATCH, CELLS),
        weights(4 * CELLS, INPUTS + CELLS),
        weights(4 * CELLS),
        reals(BATCH, CELLS),
    ]
    basic = Operator(
        "LSTM", inputs, [result() for _ in range(4)], options("LSTM", fusedActivationFunction=TANH, kernelType=1)
    )
    yield "a basic LSTM", Case([graph(basic, outputs=basic.outputs[:2])])

    def rnn_weights() -> list[Tensor]:
        return [weights(CELLS, INPUTS), weights(CELLS, CELLS), weights(CELLS), state(BATCH, CELLS)]

    yield (
        "RNN",
        one("RNN", [reals(BATCH, INPUTS), *rnn_weights()], options("RNN", fusedActivationFunction=RELU), runs=3),
    )
    yield (
        "a sequence RNN",
        one(
            "UNIDIRECTIONAL_SEQUENCE_RNN",
            [x, *rnn_weights()],
            options("SequenceRNN", fusedActivationFunction=TANH),
            runs=2,
        ),
    )
    for merges in (False, True):
        outputs = [result() for _ in range(1 if merges else 2)]
        fields = {"fusedActivationFunction": TANH, "mergeOutputs": merges, "timeMajor": merges}
        inputs = [by_time if merges else x, *rnn_weights(), *rnn_weights(), None, None, None]
        yield (
            f"a bidirectional RNN, merged {merges}",
            one("BIDIRECTIONAL_SEQUENCE_RNN", inputs, options("BidirectionalSequenceRNN", **fields), outputs, runs=2),
        )
        auxiliary = [reals(STEPS, BATCH, INPUTS), *(weights(CELLS, INPUTS) for _ in range(8))] if merges else [None] * 9
        inputs = [
            by_time if merges else x,
            *lstm_weights(),
            *lstm_weights(),
            *(state(BATCH, CELLS) for _ in range(4)),
            *auxiliary,
        ]
        yield (
            f"a bidirectional LSTM, merged {merges}",
            one("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, options("BidirectionalSequenceLSTM", **fields), outputs, runs=2),
        )
    inputs = [reals(BATCH, INPUTS), weights(6, INPUTS), weights(6, 4), weights(3), state(BATCH, 24)]
    yield "SVDF", one("SVDF", inputs, options("SVDF", rank=2, fusedActivationFunction=RELU), runs=6)


def binary(name: str, a: Tensor, b: Tensor) -> Operator:
    return Operator(name, [a, b], [result(bool) if name == "LESS" else like(a)], options(name.title()))


def function(name: str) -> Subgraph:
    return graph(binary(name, reals(3), reals(3)))


def counting_to(limit: int, *carried: Tensor) -> Subgraph:
    count = given(0)
    test = binary("LESS", count, fixed(limit))
    return Subgraph([count, *map(like, carried)], [test], test.outputs)


def control_flow() -> Cases:
    for condition in (True, False):
        choice = Operator(
            "IF",
            [given([condition], bool), reals(3), reals(3)],
            [result()],
            options("If", thenSubgraphIndex=1, elseSubgraphIndex=2),
        )
        yield f"IF {condition}", Case([graph(choice), function("ADD"), function("MUL")])
    for index in (1, -4):
        choice = Operator(
            "STABLEHLO_CASE",
            [given(index), reals(3), reals(3)],
            [result()],
            options("StablehloCase", branchSubgraphIndices=[1, 2, 3]),
        )
        yield f"STABLEHLO_CASE {index}", Case([graph(choice), function("ADD"), function("MUL"), function("SUB")])
    call = Operator(
        "STABLEHLO_COMPOSITE",
        [reals(3), reals(3)],
        [result()],
        options(
            "StableHLOComposite", name="example.difference", decompositionSubgraphIndex=1, compositeAttributes=[0, 0, 1]
        ),
    )
    yield "STABLEHLO_COMPOSITE", Case([graph(call), function("SUB")])

    for first in (0, 7):
        count, rows, matrix = given(0), reals(1, 40, dynamic=[0]), like(weights(40, 40))
        step = binary("ADD", count, fixed(1))
        product = Operator("FULLY_CONNECTED", [rows, matrix, None], [like(rows)], options("FullyConnected"))
        growth = Operator("CONCATENATION", [rows, *product.outputs], [like(rows)], options("Concatenation"))
        body = Subgraph([count, rows, matrix], [step, product, growth], [*step.outputs, *growth.outputs, matrix])
        loop = Operator(
            "WHILE",
            [given(first), reals(1, 40), weights(40, 40)],
            [like(count), like(rows), like(matrix)],
            options("While", condSubgraphIndex=1, bodySubgraphIndex=2),
        )
        yield f"WHILE from {first}", Case([graph(loop, outputs=loop.outputs[:2]), counting_to(3, rows, matrix), body])


def handle(operator: str = "VAR_HANDLE", name: str = "total") -> Operator:
    settings = (
        options("VarHandle", container="", sharedName=name)
        if operator == "VAR_HANDLE"
        else options("Hashtable", tableId=1, keyDtype=5, valueDtype=4)
    )
    return Operator(operator, [], [dataclasses.replace(given([0]), fields={"type": RESOURCE})], settings)


def accumulate(x: Tensor) -> list[Operator]:
    variable = handle()
    read = Operator("READ_VARIABLE", variable.outputs, [like(x)])
    total = binary("ADD", read.outputs[0], x)
    return [variable, read, total, Operator("ASSIGN_VARIABLE", [*variable.outputs, *total.outputs], [])]


def resources() -> Cases:
    def starting(*operators: Operator, value: Tensor) -> Subgraph:
        variable = handle()
        return Subgraph([], [variable, *operators, Operator("ASSIGN_VARIABLE", [*variable.outputs, value], [])], [])

    once = Operator("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=1))
    stored = starting(value=weights(3))
    doubling = binary("ADD", weights(3), weights(3))
    steps = accumulate(reals(3))
    for name, start in (("stored", stored), ("computed", starting(doubling, value=doubling.outputs[0]))):
        yield f"a variable that starts as {name}", Case([graph(once, *steps, outputs=steps[2].outputs), start], runs=3)
    yield "a variable that never changes", Case([graph(once, *steps[:3]), stored], runs=2)

    count, x = given(0), reals(3)
    step = binary("ADD", count, fixed(1))
    body = Subgraph([count, x], [step, *accumulate(x)], [*step.outputs, x])
    loop = Operator(
        "WHILE",
        [given(0), reals(3)],
        [like(count), like(x)],
        options("While", condSubgraphIndex=2, bodySubgraphIndex=3),
    )
    yield "a variable in a loop", Case([graph(once, loop, *steps[:2]), stored, counting_to(3, x), body], runs=2)
    choice = Operator(
        "IF", [given([True], bool), reals(3)], [like(x)], options("If", thenSubgraphIndex=2, elseSubgraphIndex=3)
    )
    inner = accumulate(x)
    branches = [Subgraph([x], inner, inner[2].outputs), graph(Operator("NEG", [x], [like(x)]))]
    yield "a variable in a branch", Case([graph(once, choice, *steps[:2]), stored, *branches], runs=3)

    table = handle("HASHTABLE")
    filling = Operator("HASHTABLE_IMPORT", [*table.outputs, fixed([b"one", b"two"], "S"), fixed([1, 2], np.int64)], [])
    find = Operator(
        "HASHTABLE_FIND",
        [*table.outputs, given([b"two", b"six", b"one"], "S"), fixed([-1], np.int64)],
        [result(np.int64)],
    )
    size = Operator("HASHTABLE_SIZE", table.outputs, [result(np.int64)])
    yield (
        "a hash table",
        Case(
            [graph(once, table, find, size, outputs=[*find.outputs, *size.outputs]), Subgraph([], [table, filling], [])]
        ),
    )
