"""Builders for decoder-only language models, with inputs and outputs named as transformers.js expects.

Beside each model go its settings, its tokenizer, and the tokens of a text for tests and benchmarks to feed it.
"""

import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModelForCausalLM, DynamicCache, PretrainedConfig

from cases import MODEL, Feeds
from exporting import OPSETS
from recipes.served import PASSAGE

SETTINGS = ("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json")
TEXT = PASSAGE + (
    " Although they look like hedgehogs and shrews, their closest relatives are the golden moles and otter "
    "shrews of the mainland, and more distantly the elephants and sea cows. Biologists study them to learn how "
    "unrelated animals come to resemble each other when they face the same problems. Most tenrecs have poor "
    "eyesight, and find their food by smell and with their long whiskers. Many are now threatened, because the "
    "forests in which they live are being cleared for farming. Protecting those forests would also help the "
    "lemurs, chameleons and frogs that are found nowhere else in the world."
)
PROMPT_TOKENS = 16


def cache_names(prefix: str, config: PretrainedConfig) -> list[str]:
    return [f"{prefix}.{layer}.{kind}" for layer in range(config.num_hidden_layers) for kind in ("key", "value")]


def decoder_feeds(config: PretrainedConfig, tokens: list[int], past: int) -> Feeds:
    cache = np.zeros((1, config.num_key_value_heads, past, config.head_dim), np.float32)
    return {
        "input_ids": np.array([tokens], np.int64),
        "attention_mask": np.ones((1, past + len(tokens)), np.int64),
        "position_ids": np.arange(past, past + len(tokens), dtype=np.int64)[np.newaxis],
        **dict.fromkeys(cache_names("past_key_values", config), cache),
    }


def write_companions(repository: str, folder: Path) -> Feeds:
    """Writes the files that go beside a model, and returns the feeds of a short prompt."""
    for file in SETTINGS:
        shutil.copyfile(hf_hub_download(repository, file), folder / file)
    tokens = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(TEXT).ids
    (folder / "tokens.json").write_text(json.dumps(tokens) + "\n")
    return decoder_feeds(AutoConfig.from_pretrained(repository), tokens[:PROMPT_TOKENS], past=0)


def built_decoder(repository: str, model: Path, precision: str = "fp32", provider: str = "cpu") -> Feeds:
    """onnxruntime-genai's model builder writes fused operators, such as GroupQueryAttention."""
    package = find_spec("onnxruntime_genai")
    assert package and package.origin
    builder = Path(package.origin).parent / "models" / "builder.py"
    with TemporaryDirectory() as folder:
        options = ["-p", precision, "-e", provider, "--extra_options", "hf_token=false", "shared_embeddings=false"]
        command = [sys.executable, str(builder), "-m", repository, "-o", folder, "-c", f"{folder}/cache", *options]
        subprocess.run(command, stdout=sys.stderr, check=True)
        built = onnx.load(Path(folder) / MODEL)
    # The builder leaves the head size open, where published models state it.
    head_size = AutoConfig.from_pretrained(repository).head_dim
    for value in (*built.graph.input, *built.graph.output, *built.graph.value_info):
        for dimension in value.type.tensor_type.shape.dim:
            if dimension.dim_param == "kv_cache_dim":
                dimension.dim_value = head_size
    onnx.save(built, model)
    return write_companions(repository, model.parent)


def built_for_webgpu(repository: str, folder: Path) -> None:
    """4-bit weights with float16 activations and caches, which transformers.js calls q4f16."""
    (folder / "onnx").mkdir()
    built_decoder(repository, folder / MODEL, "int4", "webgpu")
    (folder / MODEL).rename(folder / "onnx/model_q4f16.onnx")


class FlatCache(torch.nn.Module):
    """Takes and returns a language model's key-value cache as separate tensors."""

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(
        self, tokens: torch.Tensor, mask: torch.Tensor, positions: torch.Tensor, *past: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        cache = DynamicCache(config=self.module.config)
        for layer, keys, values in zip(cache.layers, past[::2], past[1::2], strict=True):
            # `update` would leave a concatenation with an empty tensor in the trace.
            layer.lazy_initialization(keys, values)
            layer.keys, layer.values = keys, values
        result = self.module(input_ids=tokens, attention_mask=mask, position_ids=positions, past_key_values=cache)
        return result.logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))


def traced_decoder(repository: str, model: Path) -> Feeds:
    """PyTorch's tracer spells attention out in standard operators, as in Optimum's exports."""
    module = AutoModelForCausalLM.from_pretrained(repository, dtype=torch.float32)
    # The exporter would share tied weights through a Transpose, which hides the last product from quantisers.
    module.lm_head.weight = torch.nn.Parameter(module.lm_head.weight.detach().clone())
    example = decoder_feeds(module.config, [1, 2, 3], past=2)
    present = cache_names("present", module.config)
    axes = {
        **{name: {0: "batch_size", 1: "sequence_length"} for name in ("input_ids", "position_ids", "logits")},
        "attention_mask": {0: "batch_size", 1: "total_sequence_length"},
        **{name: {0: "batch_size", 2: "past_sequence_length"} for name in example if name.startswith("past")},
        **{name: {0: "batch_size", 2: "total_sequence_length"} for name in present},
    }
    with torch.no_grad():
        torch.onnx.export(
            FlatCache(module).eval(),
            tuple(map(torch.tensor, example.values())),
            model,
            input_names=list(example),
            output_names=["logits", *present],
            dynamic_axes=axes,
            opset_version=OPSETS["torchscript"],
            dynamo=False,
        )
    return write_companions(repository, model.parent)
