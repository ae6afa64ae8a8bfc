"""Copies the TFLite models out of MediaPipe's wheel into the cache folder, and prints the folder that holds them."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import environment

# Later wheels leave the models out. Any platform's has the same, so this names one that every host can download.
RELEASE = "0.10.14"
PLATFORM = ["--python-version=3.11", "--platform=manylinux2014_x86_64"]


def fetch() -> Path:
    folder = environment.CACHE / f"mediapipe-{RELEASE}"
    if folder.exists():
        return folder
    print(f"Fetching MediaPipe's models into {folder}", file=sys.stderr)
    with TemporaryDirectory(dir=environment.CACHE) as parent:
        draft = Path(parent, folder.name)
        draft.mkdir()
        with ZipFile(environment.download_wheel(f"mediapipe=={RELEASE}", Path(parent), *PLATFORM)) as wheel:
            for name in wheel.namelist():
                if name.endswith(".tflite"):
                    (draft / Path(name).name).write_bytes(wheel.read(name))
        draft.rename(folder)
    return folder


if __name__ == "__main__":
    print(fetch())
