"""Exports decoders with random weights into the cache folder, through onnxruntime-genai's model builder.

Prints the folder that holds them, as ARCHITECTURE/PROVIDER-PRECISION/model.onnx.
"""

import hashlib
import importlib
import io
import logging
import sys
from contextlib import redirect_stderr, redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
import transformers
from tokenizers import Tokenizer, models

import cases
import environment
from recipes.tiny import ARCHITECTURES, Architecture

SOURCES = [Path(__file__), Path(__file__).parent / "recipes/tiny.py", *sorted(environment.REQUIREMENTS.glob("*.txt"))]
# The builder doesn't claim fp16 for the CPU, and ONNX Runtime can't decode with what it then writes.
TARGETS = [("cpu", "fp32"), ("cpu", "int4"), ("webgpu", "fp32"), ("webgpu", "fp16"), ("webgpu", "int4")]
# The same model for ONNX Runtime's CPU kernels, where they refuse the builder's.
TWIN = "twin.onnx"
QUERY_NORM_INPUT = 14


def write_checkpoint(architecture: Architecture, folder: Path) -> None:
    torch.manual_seed(0)
    model_class = getattr(transformers, architecture.model_class)
    module = model_class(model_class.config_class(**architecture.settings))
    # As initialised, norms and biases do nothing and attention is nearly uniform.
    for parameter in module.parameters():
        parameter.data += torch.randn_like(parameter) * 0.1
    module.save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.BPE({"a": 0}, []))).save_pretrained(folder)


def build(architecture: Architecture, checkpoint: Path, provider: str, precision: str, *extras: str) -> onnx.ModelProto:
    builder = importlib.import_module("builder")
    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        arguments = (None, str(checkpoint), folder, precision, provider, f"{folder}/cache")
        options = builder.parse_extra_options(*arguments, ["hf_token=false", *extras])
        options["hf_details"]["hf_config"].get_text_config().update(architecture.older_settings)
        builder.create_model(*arguments, **options)
        return onnx.load(Path(folder) / cases.MODEL)


def has_norms_in_attention(model: onnx.ModelProto) -> bool:
    return any(
        node.op_type == "GroupQueryAttention" and any(node.input[QUERY_NORM_INPUT:]) for node in model.graph.node
    )


def write_decoders(architecture: Architecture, folder: Path) -> None:
    with TemporaryDirectory() as checkpoint:
        write_checkpoint(architecture, Path(checkpoint))
        for provider, precision in TARGETS:
            target = (architecture, Path(checkpoint), provider, precision)
            case = folder / f"{provider}-{precision}"
            case.mkdir(parents=True)
            model = build(*target)
            onnx.save(model, case / cases.MODEL)
            if has_norms_in_attention(model):
                onnx.save(build(*target, "fuse_qk_norm_gqa=false"), case / TWIN)


def prepare_builder() -> None:
    package = find_spec("onnxruntime_genai")
    assert package and package.origin
    # It is a script, which imports its neighbours by their bare names.
    sys.path.insert(0, str(Path(package.origin).parent / "models"))
    logging.disable(logging.INFO)
    transformers.logging.disable_progress_bar()


def main() -> None:
    # Named after what makes them, so that a changed recipe never meets old models.
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in SOURCES)).hexdigest()
    folder = environment.CACHE / f"decoders-{digest[:8]}"
    if not folder.exists():
        prepare_builder()
        with TemporaryDirectory(dir=environment.CACHE) as parent:
            draft = Path(parent) / folder.name
            for name, architecture in ARCHITECTURES.items():
                write_decoders(architecture, draft / name)
            draft.rename(folder)
    print(folder)


if __name__ == "__main__":
    main()
