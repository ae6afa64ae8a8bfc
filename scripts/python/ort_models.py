"""Converts each case's model.onnx with ONNX Runtime's own converter. Prints the folder of the .ort files.

Usage: ort_models.py CASES. The files are PLATFORM/NAME.ort and PLATFORM/NAME.with_runtime_opt.ort.
"""

import contextlib
import hashlib
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime
from onnxruntime.tools.convert_onnx_models_to_ort import OptimizationStyle, convert_onnx_models_to_ort

import cases
import environment

# "amd64" brings the NCHWc layout, where the processor has it, and "arm" leaves signed quantised operators.
PLATFORMS = {
    "arm": [OptimizationStyle.Fixed, OptimizationStyle.Runtime],
    "amd64": [OptimizationStyle.Fixed],
}


def convert(models: list[Path], scratch: Path, target: Path) -> None:
    sources = scratch / "sources"
    sources.mkdir()
    for model in models:
        (sources / f"{model.parent.name}.onnx").write_bytes(model.read_bytes())
    onnxruntime.set_default_logger_severity(3)
    for platform, styles in PLATFORMS.items():
        convert_onnx_models_to_ort(sources, target / platform, styles, target_platform=platform)


def main() -> None:
    models = sorted(Path(sys.argv[1]).glob(f"*/{cases.MODEL}"))
    digest = hashlib.sha256(onnxruntime.__version__.encode())
    for source in [Path(__file__), *models]:
        digest.update(source.read_bytes())
    folder = environment.CACHE / f"ort-{digest.hexdigest()[:8]}"
    if not folder.exists():
        with TemporaryDirectory(dir=environment.CACHE) as scratch, contextlib.redirect_stdout(None):
            draft = Path(scratch) / folder.name
            convert(models, Path(scratch), draft)
            draft.rename(folder)
    print(folder)


if __name__ == "__main__":
    main()
