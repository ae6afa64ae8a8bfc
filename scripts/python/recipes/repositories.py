"""Builders of folders that transformers.js can load: settings and a tokenizer, with Optimum's exports in onnx/."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import snapshot_download

import environment

SETTINGS = ["config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"]


def export(repository: str, folder: Path, task: str) -> None:
    # Fetched here, where a failed download can be told from a failed export.
    checkpoint = snapshot_download(repository, allow_patterns=[*SETTINGS, "model.safetensors"])
    variables = os.environ | {"PYTHONPATH": str(environment.overlay("optimum"))}
    with TemporaryDirectory(dir=environment.CACHE) as exported:
        options = ["--model", checkpoint, "--task", task, "--framework", "pt", "--library-name", "transformers"]
        command = [sys.executable, "-m", "optimum.exporters.onnx", *options, exported]
        subprocess.run(command, stdout=sys.stderr, env=variables, check=True)
        (folder / "onnx").mkdir()
        for model in Path(exported).glob("*.onnx"):
            shutil.move(model, folder / "onnx")
        for file in SETTINGS:
            shutil.move(Path(exported) / file, folder)


def decoder(repository: str, folder: Path) -> None:
    export(repository, folder, "text-generation-with-past")


def encoder_and_decoder(repository: str, folder: Path) -> None:
    """The decoder comes merged, and also as one model for the first token and one for the rest."""
    export(repository, folder, "text2text-generation-with-past")
