"""Prints a line for each .onnx file in a folder that onnx.checker refuses, with shape inference.

Usage: check_converted.py FOLDER
"""

import sys
from pathlib import Path

from check_saved import complaint


def main() -> None:
    for model in sorted(Path(sys.argv[1]).glob("*.onnx")):
        if found := complaint(str(model), with_inference=True):
            print(f"{model.stem}: {found}")


if __name__ == "__main__":
    main()
