"""Trains scikit-learn pipelines and exports them into the cache folder, as cases in ONNX's test layout.

The expected outputs are scikit-learn's own predictions. Prints the folder that holds the cases.
"""

import contextlib
import hashlib
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import numpy_helper
from skl2onnx import to_onnx
from sklearn.pipeline import Pipeline

import cases
import environment
from recipes.classical import experiments

HERE = Path(__file__).parent
SOURCES = [Path(__file__), HERE / "recipes/classical.py", environment.REQUIREMENTS / "classical.txt"]
TRAINING_ROWS = slice(0, None, 2)
TEST_ROWS = slice(1, None, 2)
RELATIVE_TOLERANCE = 1e-4


def as_tensor(array: NDArray[Any]) -> onnx.TensorProto:
    stored = {"f": np.float32, "i": np.int64}.get(array.dtype.kind, object)
    return numpy_helper.from_array(array.astype(stored))


def as_maps(labels: NDArray[Any], rows: NDArray[Any]) -> onnx.SequenceProto:
    """What ZipMap gives."""
    keys = {"keys": labels.tolist()} if labels.dtype.kind == "i" else {"string_keys": [*map(str.encode, labels)]}
    maps = [onnx.MapProto(**keys, values=onnx.SequenceProto(tensor_values=map(as_tensor, row))) for row in rows]
    return onnx.SequenceProto(elem_type=onnx.SequenceProto.MAP, map_values=maps)


def predictions(fitted: Pipeline, features: NDArray[Any], model: onnx.ModelProto) -> list[cases.Value]:
    predicted = fitted.predict(features)
    if not hasattr(fitted, "classes_"):
        return [as_tensor(predicted[:, None])]
    probabilities = fitted.predict_proba(features)
    is_zipped = model.graph.output[1].type.HasField("sequence_type")
    return [as_tensor(predicted), as_maps(fitted.classes_, probabilities) if is_zipped else as_tensor(probabilities)]


def write_cases(folder: Path) -> None:
    # SVC's own probabilities are deprecated, but they are what SVMClassifier computes.
    warnings.filterwarnings("ignore", ".*probability", FutureWarning)
    for name, experiment in experiments().items():
        fitted = experiment.fitted(TRAINING_ROWS)
        features = experiment.data[0][TEST_ROWS]
        options = {id(fitted[-1]): experiment.options} if experiment.options else None
        model = to_onnx(fitted, features[:1], options=options)
        case = folder / name
        case.mkdir(parents=True)
        onnx.save(model, case / cases.MODEL)
        cases.write_values(case, [as_tensor(features)], predictions(fitted, features, model), RELATIVE_TOLERANCE)


def main() -> None:
    # Named after what makes them, so that a changed recipe never meets old cases.
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in SOURCES)).hexdigest()
    folder = environment.CACHE / f"classical-{digest[:8]}"
    if not folder.exists():
        with TemporaryDirectory(dir=environment.CACHE) as parent, contextlib.redirect_stdout(sys.stderr):
            draft = Path(parent) / folder.name
            write_cases(draft)
            draft.rename(folder)
    print(folder)


if __name__ == "__main__":
    main()
