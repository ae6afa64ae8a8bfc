"""Builders of cases that are one token of a float decoder, from Optimum's exports."""

import shutil
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16

from cases import Feeds

PAST = 32
SIZES = {"batch_size": 1, "sequence_length": 1, "decoder_sequence_length": 1}


def one_token(exported: Path, model: Path) -> Feeds:
    shutil.copyfile(exported, model)
    random = np.random.default_rng(0)
    feeds: Feeds = {}
    for value in onnx.load(model).graph.input:
        names = [(dim.dim_param, dim.dim_value) for dim in value.type.tensor_type.shape.dim]
        shape = [size or SIZES.get(name, PAST + ("+" in name)) for name, size in names]
        if value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT:
            feeds[value.name] = random.normal(0, 0.5, shape).astype(np.float32)
        else:
            feeds[value.name] = np.full(shape, 1 if value.name.endswith("mask") else PAST, np.int64)
    return feeds


def of_decoder(folder: Path, model: Path) -> Feeds:
    return one_token(folder / "onnx/model.onnx", model)


def of_decoder_with_past(folder: Path, model: Path) -> Feeds:
    return one_token(folder / "onnx/decoder_with_past_model.onnx", model)


def in_float16(original: Path, model: Path) -> None:
    onnx.save(convert_float_to_float16(onnx.load(original), keep_io_types=True), model)
