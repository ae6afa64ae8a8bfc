"""Quantises weights with the tools and settings that transformers.js uses for its published models."""

from pathlib import Path

import onnx
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

INT8_ACCURACY_LEVEL = 4


def four_bit(original: Path, model: Path, accuracy_level: int | None = None) -> None:
    quantiser = MatMulNBitsQuantizer(
        onnx.load(original), block_size=32, is_symmetric=True, accuracy_level=accuracy_level
    )
    quantiser.process()
    onnx.save(quantiser.model.model, model)


def four_bit_with_int8(original: Path, model: Path) -> None:
    """Four-bit weights, with leave to round the activations to int8."""
    four_bit(original, model, INT8_ACCURACY_LEVEL)


def dynamic_int8(original: Path, model: Path) -> None:
    # Shape inference stops at com.microsoft's operators, so the quantiser must be told the type of what follows.
    quantize_dynamic(original, model, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
