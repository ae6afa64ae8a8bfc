"""Builders for models that the hub serves as ONNX."""

import json
import shutil
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from cases import Feeds

PASSAGE = (
    "The tenrecs of Madagascar descend from a few small animals that drifted across the sea from "
    "Africa millions of years ago. With little competition on the island, they took up many ways "
    "of life. Some grew spines and roll into a ball like hedgehogs, some dig like moles, some "
    "climb trees, and one swims after its prey in mountain streams. The streaked tenrec rubs "
    "special quills together to call its family through the forest at night, much as a cricket "
    "does. Several kinds let their bodies cool during the dry season, and sleep underground for "
    "months until the rain brings back the insects and worms that they eat. A mother may raise "
    "more than twenty young in one litter, and leads them out to forage in a line."
)
PASSAGE_TOKENS = 128

VOICE_FILE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
VOICE_SAMPLE_RATE = 22050
# "The quick brown fox jumps over the lazy dog."
PHONEMES = "ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə lˈeɪzi dˈɑːɡ."  # noqa: RUF001


def text_encoder(repository: str, model: Path, file: str = "onnx/model.onnx") -> Feeds:
    shutil.copyfile(hf_hub_download(repository, file), model)
    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    tokenizer.enable_truncation(PASSAGE_TOKENS)
    encoding = tokenizer.encode(PASSAGE)
    return {
        "input_ids": np.array([encoding.ids], np.int64),
        "attention_mask": np.array([encoding.attention_mask], np.int64),
        "token_type_ids": np.array([encoding.type_ids], np.int64),
    }


def int8_text_encoder(repository: str, model: Path) -> Feeds:
    return text_encoder(repository, model, "onnx/model_quantized.onnx")


def kokoro(repository: str, model: Path, file: str = "onnx/model.onnx") -> Feeds:
    shutil.copyfile(hf_hub_download(repository, file), model)
    vocabulary = json.loads(Path(hf_hub_download(repository, "tokenizer.json")).read_bytes())["model"]["vocab"]
    return {
        "input_ids": np.array([[0, *(vocabulary[symbol] for symbol in PHONEMES[:20]), 0]], np.int64),
        "style": np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }


def int8_kokoro(repository: str, model: Path) -> Feeds:
    return kokoro(repository, model, "onnx/model_quantized.onnx")


def piper_voice(repository: str, model: Path) -> Feeds:
    shutil.copyfile(hf_hub_download(repository, VOICE_FILE), model)
    settings = json.loads(Path(hf_hub_download(repository, f"{VOICE_FILE}.json")).read_bytes())
    # A voice expects start and end marks, with a blank between every two symbols.
    symbols = "_".join(f"^{PHONEMES}$")
    ids = [number for symbol in symbols for number in settings["phoneme_id_map"][symbol]]
    return {
        "input": np.array([ids], np.int64),
        "input_lengths": np.array([len(ids)], np.int64),
        # Noise, length and duration noise. Without noise the output is the same on every run.
        "scales": np.array([0, 1, 0], np.float32),
    }
