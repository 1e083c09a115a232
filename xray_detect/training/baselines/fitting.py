"""Fits scikit-learn's classifiers, and takes from each the arrays that its answers depend on."""

import warnings
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from xray_detect.inference.baseline import Features
from xray_detect.models.classical import NEIGHBOURS, Arrays, Classifier, standardised

_GAMMA = 0.5
_SPREAD_FLOOR = 0.1  # of its family's mean: a feature that hardly varies must not be blown up


def fit_classifier(
    kind: str, features: Features, labels: np.ndarray, class_count: int, seed: int
) -> Classifier:
    arrays = {**_scaling(features), "learnt": np.bincount(labels, minlength=class_count) > 0}
    if arrays["learnt"].sum() > 1:
        points = standardised(features.values, arrays)
        arrays |= _arrays_of(fitted_estimator(kind, points, labels, seed), points, labels)
    return Classifier(kind, arrays)


def fitted_estimator(kind: str, points: np.ndarray, labels: np.ndarray, seed: int) -> Any:
    """The settings are fixed, as a few dozen examples cannot tune them. Classes weigh the same."""
    class_count = len(set(labels))
    balanced: dict[str, Any] = {"class_weight": "balanced", "random_state": seed}
    estimator = {
        "logistic_regression": LogisticRegression(C=100, max_iter=300, **balanced),
        "knn": KNeighborsClassifier(min(NEIGHBOURS, len(labels)), weights="distance"),
        "decision_tree": DecisionTreeClassifier(**balanced),
        "random_forest": RandomForestClassifier(**balanced),
        "naive_bayes": GaussianNB(priors=np.full(class_count, 1 / class_count), var_smoothing=0.01),
        "svm": OneVsRestClassifier(SVC(C=10, gamma=_GAMMA, **balanced)),
    }[kind]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")  # so few examples
        return estimator.fit(points, labels)


def _scaling(features: Features) -> dict[str, np.ndarray]:
    """Each family gets the same share of a total variance near 1, however many columns it has."""
    sizes = features.family_sizes
    families = np.split(features.values.std(axis=0), np.cumsum(sizes)[:-1])
    spreads = [
        np.hypot(each, _SPREAD_FLOOR * np.median(each) + 1e-6) * np.sqrt(len(each) * len(sizes))
        for each in families
    ]
    return {"mean": features.values.mean(axis=0), "scale": 1 / np.concatenate(spreads)}


def _arrays_of(estimator: Any, points: np.ndarray, labels: np.ndarray) -> Arrays:
    match estimator:
        case LogisticRegression():
            return {"weights": estimator.coef_, "offsets": estimator.intercept_}
        case KNeighborsClassifier():
            return {"examples": points, "votes": labels[:, None] == estimator.classes_}
        case GaussianNB():
            return {"centres": estimator.theta_, "variances": estimator.var_.clip(1e-12)}
        case OneVsRestClassifier():
            return _support_vectors(estimator.estimators_, points)
        case RandomForestClassifier():
            return _nodes([each.tree_ for each in estimator.estimators_])
        case _:
            return _nodes([estimator.tree_])


def _support_vectors(machines: list[SVC], points: np.ndarray) -> Arrays:
    weights = np.zeros((len(machines), len(points)))
    for row, machine in zip(weights, machines):
        row[machine.support_] = machine.dual_coef_[0]
    used = weights.any(axis=0)
    return {
        "examples": points[used],
        "weights": weights[:, used],
        "offsets": np.concatenate([machine.intercept_ for machine in machines]),
        "gamma": np.array([_GAMMA]),
    }


def _nodes(trees: list[Any]) -> Arrays:
    """All the trees' nodes in one row."""
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for tree, root in zip(trees, roots):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    return {
        "roots": roots,
        "depths": np.array([tree.max_depth for tree in trees]),
        "children": np.vstack(children),
        "columns": np.concatenate([tree.feature for tree in trees]).clip(0),
        "thresholds": np.concatenate([tree.threshold for tree in trees]),
        "votes": np.vstack([tree.value[:, 0] for tree in trees]),
    }
