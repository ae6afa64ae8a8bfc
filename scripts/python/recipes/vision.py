"""Builders for image models. Their input is the photograph of a cat that scikit-image ships."""

from pathlib import Path

import skimage.data
import timm
from PIL import Image
from transformers import (
    AutoImageProcessor,
    AutoModelForImageClassification,
    AutoModelForObjectDetection,
)

from cases import Feeds
from exporting import export


def photograph() -> Image.Image:
    return Image.fromarray(skimage.data.chelsea())


def timm_classifier(repository: str, model: Path) -> Feeds:
    module = timm.create_model(f"hf-hub:{repository}", pretrained=True)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(module))
    inputs = {"x": transform(photograph()).unsqueeze(0)}
    return export(module, model, inputs, ["logits"], "torchscript", {0: "batch"})


def image_classifier(repository: str, model: Path) -> Feeds:
    module = AutoModelForImageClassification.from_pretrained(repository)
    inputs = AutoImageProcessor.from_pretrained(repository)(photograph(), return_tensors="pt")
    return export(module, model, inputs, ["logits"], "dynamo")


def object_detector(repository: str, model: Path) -> Feeds:
    module = AutoModelForObjectDetection.from_pretrained(repository)
    size = {"shortest_edge": 320, "longest_edge": 480}
    processor = AutoImageProcessor.from_pretrained(repository, size=size)
    inputs = processor(photograph(), return_tensors="pt")
    return export(module, model, inputs, ["logits", "pred_boxes"], "torchscript")
