"""A small case or more for each operator."""

from pathlib import Path

import numpy as np

from tflite import arithmetic_cases, layer_cases, movement_cases, reference, state_cases, vision_cases
from tflite.builder import build
from tflite.spelling import Case

FAMILIES = (
    arithmetic_cases.elementwise,
    arithmetic_cases.reductions,
    arithmetic_cases.generators,
    arithmetic_cases.transforms,
    arithmetic_cases.quantised,
    movement_cases.shapes,
    movement_cases.rearranging,
    movement_cases.slicing,
    movement_cases.indexing,
    movement_cases.stablehlo,
    layer_cases.convolutions,
    layer_cases.products,
    layer_cases.quantised,
    layer_cases.sparse,
    layer_cases.rare_weights,
    state_cases.recurrent,
    state_cases.control_flow,
    state_cases.resources,
    vision_cases.detection,
    vision_cases.mediapipe,
)


def write_case(folder: Path, case: Case) -> None:
    main = case.subgraphs[0]
    inputs = [[tensor.data for tensor in main.inputs]] * case.runs
    outputs = [case.expected(*inputs[0])] if case.expected else reference.run(build(case.subgraphs), inputs)
    # A converter declares each output's rank, and the sizes that can't change.
    may_vary = any(tensor.dynamic_axes or tensor.data.dtype == np.int32 for tensor in main.inputs)
    for tensor, array in zip(main.outputs, outputs[0], strict=True):
        tensor.data = array.astype(tensor.data.dtype)
        tensor.dynamic_axes = range(array.ndim) if may_vary else ()
    reference.write_case(folder, build(case.subgraphs), inputs, outputs, case.rtol, case.steps)


def write_cases(folder: Path) -> None:
    for family in FAMILIES:
        for name, case in family():
            write_case(folder / name, case)
