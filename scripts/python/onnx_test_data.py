"""Copies ONNX's backend test data out of its wheel into the cache folder, and prints the folder that holds it."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import environment

# Not the release that the environment has installed: its wheel leaves the cases out.
RELEASE = "1.22.0"
DATA = "onnx/backend/test/data"
# The other groups have no inputs, or only the address of a model.
GROUPS = ("node", "pytorch-converted", "pytorch-operator", "simple")


def main() -> None:
    folder = environment.CACHE / f"onnx-tests-{RELEASE}"
    if not folder.exists():
        print(f"Fetching ONNX's test data into {folder}", file=sys.stderr)
        with (
            TemporaryDirectory(dir=environment.CACHE) as draft,
            ZipFile(environment.download_wheel(f"onnx=={RELEASE}", Path(draft))) as wheel,
        ):
            prefixes = tuple(f"{DATA}/{group}/" for group in GROUPS)
            wheel.extractall(draft, [name for name in wheel.namelist() if name.startswith(prefixes)])
            Path(draft, DATA).rename(folder)
    print(folder)


if __name__ == "__main__":
    main()
