"""Quantises ImageNet classifiers statically, calibrated on the photographs that scikit-image ships."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import skimage.data
import timm
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quant_pre_process, quantize_static
from PIL import Image

from cases import MODEL, Feeds

# The cat, which is the cases' input, is left out.
PICTURES = ("astronaut", "brick", "camera", "coffee", "coins", "grass", "hubble_deep_field", "retina", "rocket")
CENTRE_CROPS = (1.0, 0.6)


def calibration_feeds() -> Iterator[Feeds]:
    for name in PICTURES:
        picture = Image.fromarray(getattr(skimage.data, name)()).convert("RGB")
        for crop in CENTRE_CROPS:
            transform = timm.data.create_transform(224, crop_pct=crop)
            yield {"x": transform(picture).unsqueeze(0).numpy()}


class Photographs(CalibrationDataReader):
    def __init__(self) -> None:
        self.feeds = calibration_feeds()

    def get_next(self) -> Feeds | None:
        return next(self.feeds, None)


def quantise(original: Path, model: Path, form: QuantFormat, activations: QuantType) -> None:
    with TemporaryDirectory() as folder:
        prepared = Path(folder) / MODEL
        quant_pre_process(original, prepared)
        quantize_static(prepared, model, Photographs(), form, per_channel=True, activation_type=activations)


def qdq(original: Path, model: Path) -> None:
    quantise(original, model, QuantFormat.QDQ, QuantType.QInt8)


def qoperator(original: Path, model: Path) -> None:
    # ONNX Runtime advises against signed activations in this form.
    quantise(original, model, QuantFormat.QOperator, QuantType.QUInt8)
