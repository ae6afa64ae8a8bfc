"""The models in MediaPipe's wheel, on photographs."""

import importlib
import sys
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

import environment
from tflite import reference
from tflite.reference import Array, Runs

# The second is the astronaut's face.
PICTURES = (("astronaut.png", None), ("astronaut.png", (130, 20, 320, 210)), ("chelsea.png", None))
RELATIVE_TOLERANCE = 1e-3
# LiteRT has no kernel for these.
NEEDS_MEDIAPIPE = b"TransformTensorBilinear"

GRAPH = """
input_stream: "image"
node {{
  calculator: "ImageToTensorCalculator" input_stream: "IMAGE:image" output_stream: "TENSORS:inputs"
  options {{ [mediapipe.ImageToTensorCalculatorOptions.ext] {{ output_tensor_float_range {{ min: 0 max: 1 }} }} }}
}}
node {{ calculator: "TfLiteCustomOpResolverCalculator" output_side_packet: "OP_RESOLVER:kernels" }}
node {{
  calculator: "InferenceCalculator" input_stream: "TENSORS:inputs" output_stream: "TENSORS:outputs"
  input_side_packet: "OP_RESOLVER:kernels"
  options {{ [mediapipe.InferenceCalculatorOptions.ext] {{ model_path: "{model}" delegate {{ tflite {{}} }} }} }}
}}
node {{
  calculator: "SplitTensorVectorCalculator" input_stream: "outputs" output_stream: "output"
  options {{ [mediapipe.SplitVectorCalculatorOptions.ext] {{ ranges {{ begin: {index} end: {end} }} }} }}
}}
node {{ calculator: "TensorsToFloatsCalculator" input_stream: "TENSORS:output" output_stream: "FLOATS:floats" }}
"""


def output_in_mediapipe(package: Path, model: Path, index: int, pictures: list[Array]) -> list[Array]:
    """Uses the package's native module alone, since the rest needs OpenCV and an old protobuf."""
    sys.path.append(str(package / "python"))
    native = importlib.import_module("_framework_bindings")
    graph = native.calculator_graph.CalculatorGraph(graph_config=GRAPH.format(model=model, index=index, end=index + 1))
    found = []
    graph.observe_output_stream("floats", lambda _, packet: found.append(native._packet_getter.get_float_list(packet)))
    graph.start_run()
    for time, pixels in enumerate(pictures):
        frame = native._packet_creator._create_image_frame_from_pixel_data(
            native.image_frame.ImageFormat.SRGB, pixels, True
        )
        graph.add_packet_to_input_stream("image", frame.at(time))
    graph.close()
    return [np.array(floats, np.float32) for floats in found]


def write_case(folder: Path, package: Path, model: Path, samples: Path) -> None:
    content = model.read_bytes()
    declared = Interpreter(model_content=content)
    _, height, width, _ = declared.get_input_details()[0]["shape"]
    pictures = [
        np.array(Image.open(samples / name).convert("RGB").resize((width, height), box=box)) for name, box in PICTURES
    ]
    inputs = [[pixels[None] * np.float32(1 / 255)] for pixels in pictures]
    outputs: Runs
    if NEEDS_MEDIAPIPE in content:
        by_output = [
            [floats.reshape(port["shape"]) for floats in output_in_mediapipe(package, model, index, pictures)]
            for index, port in enumerate(declared.get_output_details())
        ]
        outputs = list(zip(*by_output, strict=True))
    else:
        outputs = reference.run(content, inputs, with_xnnpack=True)
    reference.write_case(folder, content, inputs, outputs, RELATIVE_TOLERANCE)


def write_cases(folder: Path, samples: Path) -> None:
    package = environment.overlay("mediapipe") / "mediapipe"
    for model in package.rglob("*.tflite"):
        write_case(folder / model.stem, package, model, samples)
