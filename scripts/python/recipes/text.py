"""Builders for text models that the hub serves only as PyTorch weights."""

from pathlib import Path

from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cases import Feeds
from exporting import export

# Their lengths differ, so the attention mask matters.
REVIEWS = [
    "A warm and funny film that earns every one of its tears, right up to the last scene.",
    "Two hours that I will never get back.",
]


def text_classifier(repository: str, model: Path) -> Feeds:
    module = AutoModelForSequenceClassification.from_pretrained(repository)
    tokenizer = AutoTokenizer.from_pretrained(repository)
    inputs = tokenizer(REVIEWS, padding=True, return_token_type_ids=False, return_tensors="pt")
    return export(module, model, inputs, ["logits"], "torchscript", {0: "batch", 1: "sequence"})
