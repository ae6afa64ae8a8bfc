"""Feeds a language model its text token by token on native ONNX Runtime, and writes the logits as raw float32."""

import argparse
import json
from pathlib import Path

import numpy as np
import onnxruntime

import cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path)
    parser.add_argument("logits", type=Path)
    parser.add_argument("--tokens", type=int, required=True)
    arguments = parser.parse_args()

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = cases.open_session(arguments.case / cases.MODEL, options)
    names = [value.name for value in session.get_outputs()]
    feeds = cases.read_feeds(arguments.case, session)
    tokens = json.loads((arguments.case / "tokens.json").read_bytes())[: arguments.tokens]
    with arguments.logits.open("wb") as file:
        for position, token in enumerate(tokens):
            feeds["input_ids"] = np.array([[token]], np.int64)
            feeds["attention_mask"] = np.ones((1, position + 1), np.int64)
            if "position_ids" in feeds:
                feeds["position_ids"] = np.array([[position]], np.int64)
            outputs = dict(zip(names, session.run(names, feeds), strict=True))
            file.write(outputs.pop("logits").tobytes())
            feeds |= {name.replace("present", "past_key_values"): value for name, value in outputs.items()}


if __name__ == "__main__":
    main()
