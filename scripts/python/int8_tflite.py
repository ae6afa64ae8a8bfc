"""Makes MobileNetV2 in int8 with TensorFlow's converter, for the benchmark, and prints the folder that holds it.

Its weights are random, which doesn't change what it costs to run.
"""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

import environment
from tflite.builder import pack

SHAPE = (224, 224, 3)


def with_fixed_shapes(file: bytes) -> bytes:
    """The converter leaves the batch open, and LiteRT.js then takes no input."""
    model = schema.ModelT.InitFromPackedBuf(file)
    for tensor in model.subgraphs[0].tensors:
        tensor.shapeSignature = None
    return pack(model)


def convert() -> bytes:
    # Importing these takes longer than finding that the file is there.
    import keras
    import tensorflow as tf

    keras.utils.set_random_seed(1)
    pictures = np.random.default_rng(1).random((4, *SHAPE), np.float32)
    model = keras.applications.MobileNetV2(
        input_tensor=keras.Input(SHAPE, batch_size=1), weights=None, classifier_activation=None
    )
    # Without statistics that suit the weights, the activations would fade to nothing.
    for layer in model.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
    model(pictures[:1], training=True)

    def samples() -> Iterator[list[Any]]:
        return ([picture[None]] for picture in pictures)

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = samples
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    return with_fixed_shapes(converter.convert())


def main() -> None:
    file = environment.CACHE / "int8-tflite" / "mobilenet_v2_int8.tflite"
    if not file.exists():
        with contextlib.redirect_stdout(None):
            print(f"Making {file}", file=sys.stderr)
            model = convert()
        file.parent.mkdir(exist_ok=True)
        draft = file.with_suffix(".part")
        draft.write_bytes(model)
        draft.rename(file)
    print(file.parent)


if __name__ == "__main__":
    main()
