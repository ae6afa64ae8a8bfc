"""Prints a line for each saved model that onnx.checker refuses, though it accepts the original.

Usage: check_saved.py PAIRS.json, which lists the paths [original, saved].
"""

import json
import sys
from pathlib import Path

import onnx


def complaint(path: str, *, with_inference: bool) -> str | None:
    try:
        onnx.checker.check_model(path, full_check=with_inference)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return " ".join(str(error).split())
    return None


def main() -> None:
    for original, saved in json.loads(Path(sys.argv[1]).read_text()):
        for with_inference in (True, False):
            found = complaint(saved, with_inference=with_inference)
            if found is None:
                break
            if complaint(original, with_inference=with_inference) is None:
                print(f"{Path(saved).parent.name}: {found}")
                break


if __name__ == "__main__":
    main()
