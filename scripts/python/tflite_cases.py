"""Writes a suite of TFLite cases into the cache folder, and prints where.

Usage: tflite_cases.py SUITE [PICTURES]. SUITE is a module of tflite/: operators, mediapipe_models or converted.
"""

import contextlib
import hashlib
import importlib
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import environment

SOURCES = [*sorted((Path(__file__).parent / "tflite").glob("*.py")), environment.REQUIREMENTS / "litert.txt"]


def main() -> None:
    suite, *arguments = sys.argv[1:]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in SOURCES)).hexdigest()
    folder = environment.CACHE / f"tflite-{suite}-{digest[:8]}"
    if not folder.exists():
        with TemporaryDirectory(dir=environment.CACHE) as parent, contextlib.redirect_stdout(sys.stderr):
            draft = Path(parent) / folder.name
            importlib.import_module(f"tflite.{suite}").write_cases(draft, *map(Path, arguments))
            draft.rename(folder)
    print(folder)


if __name__ == "__main__":
    main()
