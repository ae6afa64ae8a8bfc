"""Scikit-learn pipelines, with data that scikit-learn ships or that is generated here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets, ensemble, linear_model, preprocessing, svm
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline

Data = tuple[NDArray[Any], NDArray[Any]]

TOPICS = {
    "cooking": "simmer the onions add salt and pepper then bake until golden with butter",
    "sailing": "hoist the mainsail and steer into the wind then drop anchor in harbour",
    "weather": "cold rain and wind in the north then golden sunshine until 10 tomorrow",
}


def shipped(load: Callable[[], Any], *, named: bool = False) -> Data:
    bunch = load()
    return bunch.data.astype(np.float32), bunch.target_names[bunch.target] if named else bunch.target


def with_gaps(data: Data) -> Data:
    features, targets = data
    return np.where(np.random.default_rng(0).random(features.shape) < 0.1, np.nan, features), targets


def sentences() -> Data:
    """Words of one topic with a few of any, in mixed case and with punctuation."""
    random = np.random.default_rng(0)
    topics = random.choice(list(TOPICS), 240)
    all_words = " ".join(TOPICS.values()).title().split()
    texts = [
        " ".join(random.choice(TOPICS[topic].split(), random.integers(1, 9)))
        + f", {'; '.join(random.choice(all_words, 3))}!"
        for topic in topics
    ]
    return np.array(texts, object), topics


@dataclass(frozen=True)
class Experiment:
    data: Data
    steps: list[Any]
    options: dict[str, Any] = field(default_factory=dict)
    """skl2onnx's, for the last step."""

    def fitted(self, rows: slice) -> Pipeline:
        features, targets = self.data
        return make_pipeline(*self.steps).fit(features[rows], targets[rows])


def experiments() -> dict[str, Experiment]:
    wine = shipped(datasets.load_wine)
    cancer = shipped(datasets.load_breast_cancer)
    diabetes = shipped(datasets.load_diabetes)
    iris = shipped(datasets.load_iris, named=True)
    scaler = preprocessing.StandardScaler
    tensors = {"zipmap": False}
    return {
        "forest": Experiment(shipped(datasets.load_digits), [ensemble.RandomForestClassifier(31, random_state=0)]),
        "forest-binary": Experiment(
            with_gaps(cancer), [SimpleImputer(), ensemble.RandomForestClassifier(31, random_state=0)], tensors
        ),
        "forest-regression": Experiment(diabetes, [ensemble.ExtraTreesRegressor(20, random_state=0)]),
        "boosting": Experiment(wine, [ensemble.GradientBoostingClassifier(n_estimators=30, random_state=0)], tensors),
        "boosting-binary": Experiment(cancer, [ensemble.GradientBoostingClassifier(n_estimators=30, random_state=0)]),
        "boosting-regression": Experiment(diabetes, [ensemble.GradientBoostingRegressor(random_state=0)]),
        "logistic": Experiment(iris, [scaler(), linear_model.LogisticRegression()]),
        "logistic-binary": Experiment(
            cancer, [scaler(), preprocessing.Normalizer(), linear_model.LogisticRegression()]
        ),
        "ridge": Experiment(diabetes, [linear_model.Ridge()]),
        "svm": Experiment(iris, [scaler(), svm.SVC(probability=True, random_state=0)]),
        "svm-unscaled": Experiment(cancer, [svm.SVC(probability=True, random_state=0)], tensors),
        "svm-regression": Experiment(diabetes, [scaler(), svm.SVR(kernel="poly", coef0=1)]),
        "tf-idf": Experiment(sentences(), [TfidfVectorizer(ngram_range=(1, 2)), linear_model.LogisticRegression()]),
    }
