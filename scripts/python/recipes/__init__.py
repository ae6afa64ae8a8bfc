"""The hub models that tests and benchmarks use. To add one, write a builder and give it a row."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    repository: str
    """The model's name on huggingface.co."""

    builder: str
    """`module:function` in this package, named so that only the chosen recipes' imports load.

    It takes the repository and a path, writes the ONNX file there, and returns realistic inputs.
    """

    requirements: str
    """The file in requirements/ that the builder's module needs."""

    relative_tolerance: float = 1e-3
    """The allowed error, as a share of each output's peak."""


RECIPES = {
    "all-MiniLM-L6-v2": Recipe("Xenova/all-MiniLM-L6-v2", "served:text_encoder", "hub"),
    "piper-ljspeech": Recipe("rhasspy/piper-voices", "served:piper_voice", "hub"),
    "resnet50": Recipe("timm/resnet50.a1_in1k", "vision:timm_classifier", "export"),
    "whisper-tiny-encoder": Recipe("openai/whisper-tiny", "speech:whisper_encoder", "export"),
    "vit-base": Recipe("google/vit-base-patch16-224", "vision:image_classifier", "export"),
    "detr-resnet-50": Recipe("facebook/detr-resnet-50", "vision:object_detector", "export"),
    "wav2vec2-base": Recipe("facebook/wav2vec2-base-960h", "speech:ctc_recogniser", "export"),
    "distilbert-sst-2": Recipe(
        "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
        "text:text_classifier",
        "export",
    ),
}
