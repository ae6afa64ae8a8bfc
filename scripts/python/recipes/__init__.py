"""The models that tests and benchmarks use. To add one, write a builder and give it a row."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    repository: str | None
    """The model's name on huggingface.co, or None for one that is made here."""

    builder: str
    """`module:function` in this package, named so that only the chosen recipes' imports load.

    It takes the repository, if there is one, and a path, writes the ONNX file there, and returns realistic inputs.
    """

    requirements: str
    """The file in requirements/ that the builder's module needs."""

    relative_tolerance: float = 1e-3
    """The allowed error, as a share of each output's peak.

    A statically quantised model is allowed three steps of its output. Where activations are rounded to int8 at run
    time, a float's last bit can flip a rounding and the flips spread, so correct engines differ widely. Those models
    are allowed twice the distance between onnxruntime-web and native ONNX Runtime, and tests also check their cosines.
    """

    original: str | None = None
    """The recipe that this one starts from. Its builder then takes that model's path in place of the repository.

    If the original is a case, it returns nothing: the inputs, and the JSON files beside the model, are the original's.
    """

    is_case: bool = True
    """If not, the builder takes the repository and a folder, and fills that as transformers.js's repositories are."""


MINILM = "Xenova/all-MiniLM-L6-v2"
PIPER = "rhasspy/piper-voices"
RESNET18 = "timm/resnet18.a1_in1k"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"

RECIPES = {
    "all-MiniLM-L6-v2": Recipe(MINILM, "served:text_encoder", "hub"),
    "all-MiniLM-L6-v2-int8": Recipe(MINILM, "served:int8_text_encoder", "hub", 0.1),
    "all-MiniLM-L6-v2-fp16": Recipe(MINILM, "tokens:in_float16", "hub", 0.01, "all-MiniLM-L6-v2"),
    # Its waveform's phase follows rounding noise, so only its length and range can be compared.
    "kokoro": Recipe(KOKORO, "served:kokoro", "hub", 2),
    "kokoro-int8": Recipe(KOKORO, "served:int8_kokoro", "hub", 2),
    "piper-ljspeech": Recipe(PIPER, "served:piper_voice", "hub"),
    "resnet18": Recipe(RESNET18, "vision:timm_classifier", "export"),
    "resnet18-qdq": Recipe(RESNET18, "calibrated:qdq", "export", 0.02, "resnet18"),
    "resnet18-qoperator": Recipe(RESNET18, "calibrated:qoperator", "export", 0.02, "resnet18"),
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
    "smollm2-135m": Recipe(SMOLLM2, "language:built_decoder", "language"),
    "smollm2-135m-q4": Recipe(SMOLLM2, "quantised:four_bit", "torch", original="smollm2-135m"),
    "smollm2-135m-q4-int8": Recipe(SMOLLM2, "quantised:four_bit_with_int8", "torch", 0.15, "smollm2-135m"),
    "smollm2-135m-q4f16": Recipe(SMOLLM2, "language:built_for_webgpu", "language", is_case=False),
    "smollm2-135m-int8": Recipe(SMOLLM2, "quantised:dynamic_int8", "torch", 0.5, "smollm2-135m"),
    "smollm2-135m-traced": Recipe(SMOLLM2, "language:traced_decoder", "export"),
    "smollm2-135m-traced-q4": Recipe(SMOLLM2, "quantised:four_bit", "torch", original="smollm2-135m-traced"),
    "smollm2-135m-traced-int8": Recipe(SMOLLM2, "quantised:dynamic_int8", "torch", 0.5, "smollm2-135m-traced"),
    "distilgpt2": Recipe("distilbert/distilgpt2", "repositories:decoder", "export", is_case=False),
    "t5-small": Recipe("google-t5/t5-small", "repositories:encoder_and_decoder", "export", is_case=False),
    "distilgpt2-token": Recipe(None, "tokens:of_decoder", "hub", original="distilgpt2"),
    "distilgpt2-token-fp16": Recipe(None, "tokens:in_float16", "hub", 0.01, "distilgpt2-token"),
    "t5-small-token": Recipe(None, "tokens:of_decoder_with_past", "hub", original="t5-small"),
    "volume-5-channels": Recipe(None, "layers:volume_of_five", "hub"),
    "volume-6-channels": Recipe(None, "layers:volume_of_six", "hub"),
    "groups-of-4": Recipe(None, "layers:groups_of_four", "hub"),
    "transposed-4x4": Recipe(None, "layers:upsampler", "hub"),
    "shuffle-by-gather": Recipe(None, "layers:shuffle_by_gather", "hub"),
    "shuffle-by-split": Recipe(None, "layers:shuffle_by_split", "hub"),
    "dynamic-int8-product": Recipe(None, "layers:dynamic_product", "hub"),
    "scikit-logistic": Recipe(None, "one_row:logistic", "boosting"),
    "scikit-forest": Recipe(None, "one_row:forest", "boosting"),
    "catboost": Recipe(None, "one_row:boosted", "boosting"),
}
