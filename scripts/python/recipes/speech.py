"""Builders for speech recognisers. Their input is a sentence that the piper voice speaks."""

from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime
import torch
from scipy.signal import resample_poly
from transformers import AutoFeatureExtractor, AutoModelForCTC, WhisperModel

from cases import MODEL, Feeds, open_session
from exporting import export
from recipes import PIPER, served

SAMPLE_RATE = 16000


def speech_features(repository: str) -> dict[str, torch.Tensor]:
    with TemporaryDirectory() as folder:
        voice = Path(folder) / MODEL
        feeds = served.piper_voice(PIPER, voice)
        [audio] = open_session(voice, onnxruntime.SessionOptions()).run(None, feeds)
    samples = resample_poly(audio.ravel(), SAMPLE_RATE, served.VOICE_SAMPLE_RATE)
    extractor = AutoFeatureExtractor.from_pretrained(repository)
    return dict(extractor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt"))


def whisper_encoder(repository: str, model: Path) -> Feeds:
    module = WhisperModel.from_pretrained(repository).get_encoder()
    return export(module, model, speech_features(repository), ["last_hidden_state"], "dynamo")


def ctc_recogniser(repository: str, model: Path) -> Feeds:
    module = AutoModelForCTC.from_pretrained(repository)
    return export(module, model, speech_features(repository), ["logits"], "dynamo")
