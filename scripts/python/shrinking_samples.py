"""Writes real inputs for a model that is to be quantised: some to calibrate on, and others to measure the error on.

Usage: shrinking_samples.py CASE, a model's folder. Prints the folder that has `calibration` and `trial`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import skimage.data
from huggingface_hub import hf_hub_download
from onnx import numpy_helper
from PIL import Image, ImageOps
from tokenizers import Tokenizer

import cases
import environment
from cases import Feeds
from recipes import RECIPES
from recipes.served import PASSAGE

TEXTS = {
    "calibration": (
        "The committee met on Tuesday, and agreed to put off the vote on the new bridge until the spring.",
        "Warm the oil in a wide pan, add the onions, and stir them over a low flame for twenty minutes.",
        "How do I reset my password if I no longer have the phone that gets the codes?",
        "Shares fell 4.2% in early trading after the company cut its forecast for 2025.",
        "She had not expected the house to be so small, nor the garden behind it so wild.",
        "def mean(values):\n    return sum(values) / len(values)",
        "A prime number has exactly two divisors. Euclid showed that there is no largest one.",
        "They were two goals down at half time, but scored three in the last ten minutes!",
    ),
    "trial": (
        PASSAGE,
        "What is the quickest way from the airport to the old town, and does it run at night?",
        "Water boils at a lower temperature on a mountain, because the air there presses on it less.",
        "The battery lasts two days, but the screen is hard to read in the sun. I would not buy it again.",
    ),
}
PICTURES = {
    "calibration": ("astronaut", "brick", "camera", "coins", "grass", "hubble_deep_field", "retina", "rocket"),
    "trial": ("chelsea", "coffee", "clock", "immunohistochemistry"),
}
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406]) * 255
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225]) * 255


def picture_feeds(example: Feeds, part: str) -> Iterator[Feeds]:
    """A model whose example has pixels from 0 to 255 takes them in BGR order, and any other as ImageNet's do."""
    ((name, pixels),) = example.items()
    for picture in PICTURES[part]:
        rgb = np.asarray(
            ImageOps.fit(Image.fromarray(getattr(skimage.data, picture)()).convert("RGB"), pixels.shape[2:])
        )
        levels = rgb[..., ::-1] if pixels.max() > 100 else (rgb - IMAGENET_MEAN) / IMAGENET_DEVIATION
        yield {name: levels.transpose(2, 0, 1)[np.newaxis].astype(np.float32)}


def text_feeds(case: Path, example: Feeds, part: str) -> Iterator[Feeds]:
    """A decoder starts from an empty cache."""
    tokenizer = Tokenizer.from_file(hf_hub_download(str(RECIPES[case.name].repository), "tokenizer.json"))
    tokenizer.no_padding()
    for text in TEXTS[part]:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        known["position_ids"] = np.arange(ids.size, dtype=np.int64)[np.newaxis]
        yield {name: known[name] if name in known else value[:, :, :0] for name, value in example.items()}


def write_samples(case: Path, folder: Path) -> None:
    example = cases.read_feeds(case, cases.open_session(case / cases.MODEL, onnxruntime.SessionOptions()))
    is_text = "input_ids" in example
    for part in ("calibration", "trial"):
        for number, feeds in enumerate(text_feeds(case, example, part) if is_text else picture_feeds(example, part)):
            data_set = folder / part / f"test_data_set_{number}"
            data_set.mkdir(parents=True)
            for index, (name, value) in enumerate(feeds.items()):
                (data_set / f"input_{index}.pb").write_bytes(numpy_helper.from_array(value, name).SerializeToString())


def main() -> None:
    case = Path(sys.argv[1])
    folder = environment.CACHE / "shrinking" / case.name
    if not folder.exists():
        folder.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as aside:
            write_samples(case, Path(aside) / case.name)
            (Path(aside) / case.name).rename(folder)
    print(folder)


if __name__ == "__main__":
    main()
