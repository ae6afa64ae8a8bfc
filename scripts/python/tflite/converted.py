"""Keras models and TensorFlow functions with random weights, as TensorFlow's converter writes them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from keras import layers
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

from tflite import reference
from tflite.reference import Array, Runs

random = np.random.default_rng(0)

# For each kind of quantisation: how far floats may be off, of their peak, and integers, in steps.
BOUNDS = {
    "float32": (1e-4, 0),
    "float16": (1e-4, 0),
    "sparse": (1e-4, 0),
    "buffers after the FlatBuffer": (1e-4, 0),
    # LiteRT rounds the inputs of each product to bytes, and Tenrec leaves them floats.
    "dynamic range": (0.03, 0),
    "int8": (0, 3),
    "int8 by tensor": (0, 3),
    "uint8 ports": (0, 3),
    "float ports": (0.03, 0),
    "int16": (1e-3, 0),
    # Rounding adds up along a transformer: LiteRT's own two sets of kernels are 0.03 apart on this one.
    "int8 layers": (0.06, 0),
}


PORT_TYPES = {"int8": tf.int8, "int8 by tensor": tf.int8, "uint8 ports": tf.uint8}


def noise(*shape: int) -> Array:
    return random.uniform(-1, 1, shape).astype(np.float32)


def convert(function: Any, kind: str, samples: Runs, owner: object) -> bytes:  # noqa: ANN401
    converter = tf.lite.TFLiteConverter.from_concrete_functions([function], owner)
    if kind == "buffers after the FlatBuffer":
        converter._experimental_use_buffer_offset = True
    elif kind != "float32":
        converter.optimizations = [
            tf.lite.Optimize.EXPERIMENTAL_SPARSITY if kind == "sparse" else tf.lite.Optimize.DEFAULT
        ]
    if kind == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if "int" in kind or kind == "float ports":
        converter.representative_dataset = lambda: map(list, samples)
        converter._experimental_disable_per_channel = kind == "int8 by tensor"
    if kind == "int16":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        ]
    converter.inference_input_type = converter.inference_output_type = PORT_TYPES.get(kind, tf.float32)
    return converter.convert()


def as_fed(array: Array, port: dict[str, Any]) -> Array:
    scale, zero_point = port["quantization"]
    if not scale:
        return array
    limits = np.iinfo(port["dtype"])
    return np.clip(np.round(array / scale + zero_point), limits.min, limits.max).astype(port["dtype"])


def write_case(folder: Path, model: bytes, kind: str, runs: Runs) -> None:
    ports = Interpreter(model_content=model).get_input_details()
    inputs = [list(map(as_fed, arrays, ports)) for arrays in runs]
    reference.write_case(folder, model, inputs, reference.run(model, inputs), *BOUNDS[kind])


def frozen(call: Callable[..., object], shape: Sequence[int | None], dtype: object = tf.float32) -> object:
    traced = tf.function(call).get_concrete_function(tf.TensorSpec(shape, dtype, "x"))
    return convert_variables_to_constants_v2(traced, lower_control_flow=False)


def cnn() -> keras.Model:
    image = keras.Input((32, 32, 3))
    stem = layers.ReLU(6)(layers.BatchNormalization()(layers.Conv2D(24, 3, 2, "same")(image)))
    x = layers.DepthwiseConv2D(3, padding="same", activation="relu")(layers.Conv2D(96, 1, activation="relu")(stem))
    x = layers.Conv2D(24, 1)(x) + stem
    x = layers.Concatenate()([layers.MaxPool2D()(x), layers.AveragePooling2D(2)(x)])
    x = layers.Conv2D(64, 3, activation="tanh")(layers.ZeroPadding2D()(x))
    x = layers.Dense(96, activation="relu")(layers.GlobalAveragePooling2D()(x))
    model = keras.Model(image, layers.Dense(10)(x))
    # With most weights zero, the converter can store them sparsely.
    model.set_weights(
        [
            3 * array * (random.random(array.shape) < 0.2) if array.ndim > 1 else array + abs(noise(*array.shape)) / 9
            for array in model.get_weights()
        ]
    )
    return model


def unet() -> keras.Model:
    image = keras.Input((None, None, 3))
    top = layers.Conv2D(8, 3, padding="same", dilation_rate=2, activation="elu")(image)
    bottom = layers.SeparableConv2D(16, 3, 2, "same", activation="swish")(top)
    joined = layers.Concatenate()(
        [
            layers.Conv2DTranspose(8, 3, 2, "same")(bottom),
            layers.UpSampling2D(interpolation="bilinear")(bottom),
            layers.UpSampling2D()(bottom),
            top,
        ]
    )
    return keras.Model(image, layers.Conv2D(4, 1, activation="softmax")(joined))


def transformer() -> keras.Model:
    tokens = keras.Input((None,), dtype="int32")
    x = layers.Embedding(100, 64)(tokens)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 16)(x, x))
        x = layers.LayerNormalization()(x + layers.Dense(64)(layers.Dense(128, activation="gelu")(x)))
    return keras.Model(tokens, layers.Dense(20)(x))


def recurrent() -> keras.Model:
    return keras.Sequential(
        [
            keras.Input((12, 40)),
            layers.Bidirectional(layers.LSTM(32, return_sequences=True)),
            layers.GRU(32),
            layers.Dense(5),
        ]
    )


def fused_lstm() -> object:
    """Keras 2 marks its LSTM like this, and the converter then writes one operator for it."""
    matrices = [tf.constant(noise(*shape) / 4) for shape in ((40, 128), (32, 128), (128,))]

    def lstm(x: Any, hidden: Any, cell: Any, kernel: Any, recurrent_kernel: Any, bias: Any) -> object:  # noqa: ANN401
        outputs = []
        for step in tf.unstack(x, axis=1):
            admit, forget, update, show = tf.split(step @ kernel + hidden @ recurrent_kernel + bias, 4, 1)
            cell = tf.sigmoid(forget) * cell + tf.sigmoid(admit) * tf.tanh(update)
            hidden = tf.sigmoid(show) * tf.tanh(cell)
            outputs.append(hidden)
        return hidden, tf.stack(outputs, 1), hidden, cell, tf.constant(1.0)

    marked = tf.function(
        lstm,
        experimental_attributes={
            "api_implements": "lstm_1",
            "api_preferred_device": "CPU",
            "time_major": False,
            "go_backwards": False,
        },
    )
    traced = tf.function(lambda x: marked(x, tf.zeros((1, 32)), tf.zeros((1, 32)), *matrices)[1])
    return traced.get_concrete_function(tf.TensorSpec((1, 12, 40)))


def spectrogram(samples: object) -> object:
    mel = tf.signal.linear_to_mel_weight_matrix(20, 129, 16000)
    return tf.math.log(tf.abs(tf.signal.stft(samples, 200, 80, 256)) @ mel + 1e-3)


class Stream(tf.Module):
    """A causal filter that keeps its last samples, and counts the loud blocks."""

    def __init__(self) -> None:
        super().__init__()
        self.past = tf.Variable(noise(1, 4, 2))
        self.loud = tf.Variable(0)
        self.taps = noise(5, 2, 3)

    def step(self, block: Any) -> dict[str, object]:  # noqa: ANN401
        whole = tf.concat([self.past, block], 1)
        self.past.assign(whole[:, -4:])
        tf.cond(tf.reduce_mean(block) > 0, lambda: self.loud.assign(self.loud + 1), self.loud.read_value)
        return {"filtered": tf.nn.conv1d(whole, self.taps, 1, "VALID"), "loud": self.loud.read_value()}


def models() -> Iterator[tuple[str, object, Sequence[str], Runs]]:
    def tokens(*shape: int) -> list[Array]:
        return [random.integers(0, 100, shape, np.int32)]

    yield (
        "a CNN",
        frozen(cnn(), (None, 32, 32, 3)),
        list(BOUNDS)[:-1],
        [[noise(batch, 32, 32, 3)] for batch in (1, 1, 3)],
    )
    yield "a U-Net", frozen(unet(), (None, None, None, 3)), ["float32"], [[noise(1, 16, 12, 3)], [noise(2, 6, 10, 3)]]
    yield (
        "a transformer",
        frozen(transformer(), (None, None), tf.int32),
        ["float32", "float16", "dynamic range"],
        [tokens(1, 9), tokens(2, 5)],
    )
    yield (
        "a fixed transformer",
        frozen(transformer(), (1, 16), tf.int32),
        ["float32", "int8 layers"],
        [tokens(1, 16) for _ in range(3)],
    )
    sequences = [[noise(1, 12, 40)] for _ in range(3)]
    yield "recurrent loops", frozen(recurrent(), (1, 12, 40)), ["float32", "dynamic range"], sequences
    yield "an LSTM", fused_lstm(), ["float32", "float16", "dynamic range", "int8"], sequences
    yield "a spectrogram", frozen(spectrogram, (None,)), ["float32"], [[noise(1000)], [noise(700)]]


def write_cases(folder: Path) -> None:
    keras.utils.set_random_seed(0)
    for name, function, kinds, runs in models():
        for kind in kinds:
            write_case(folder / f"{name}, {kind}", convert(function, kind, runs, tf.Module()), kind, runs)
    stream = Stream()
    step = tf.function(stream.step).get_concrete_function(tf.TensorSpec((1, 6, 2), name="block"))
    write_case(
        folder / "a stream", convert(step, "float32", [], stream), "float32", [[noise(1, 6, 2)] for _ in range(6)]
    )
