"""Builders of classical models that are asked about one row, as a form on a page would ask."""

from pathlib import Path

import numpy as np
import onnx
from catboost import CatBoostRegressor
from skl2onnx import to_onnx
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from cases import Feeds


def classifier(pipeline: Pipeline, model: Path) -> Feeds:
    features, labels = load_breast_cancer(return_X_y=True)
    row = features[:1].astype(np.float32)
    # onnxruntime-web can't return ZipMap's maps.
    onnx.save(to_onnx(pipeline.fit(features, labels), row, options={id(pipeline[-1]): {"zipmap": False}}), model)
    return {"X": row}


def logistic(model: Path) -> Feeds:
    return classifier(make_pipeline(StandardScaler(), LogisticRegression()), model)


def forest(model: Path) -> Feeds:
    return classifier(make_pipeline(StandardScaler(), RandomForestClassifier(random_state=0)), model)


def boosted(model: Path) -> Feeds:
    features, targets = load_diabetes(return_X_y=True)
    CatBoostRegressor(allow_writing_files=False, verbose=False).fit(features, targets).save_model(str(model), "onnx")
    return {"features": features[:1].astype(np.float32)}
