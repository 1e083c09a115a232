"""Six classical classifiers as plain arrays, so that storing one needs no pickle."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

Arrays = Mapping[str, np.ndarray]
NEIGHBOURS = 3
_VOTE_FLOOR = 0.01  # no vote for a class is not proof against it


@dataclass(frozen=True)
class Classifier:
    """Besides those of its kind, `arrays` has `mean`, `scale` and, by class, `learnt`."""

    kind: str
    arrays: Arrays

    def logits(self, features: np.ndarray) -> np.ndarray:
        """Of shape (example, class), uncalibrated. A class without examples has minus infinity."""
        learnt = self.arrays["learnt"]
        logits = np.full((len(features), len(learnt)), -np.inf)
        points = standardised(features, self.arrays)
        logits[:, learnt] = _LOGITS[self.kind](points, self.arrays) if learnt.sum() > 1 else 0
        return logits


def standardised(features: np.ndarray, arrays: Arrays) -> np.ndarray:
    return ((features - arrays["mean"]) * arrays["scale"]).astype(np.float32)


def chances(logits: np.ndarray, sharpness: float) -> np.ndarray:
    odds = np.exp((logits - logits.max(axis=1, keepdims=True)) * sharpness)
    return odds / odds.sum(axis=1, keepdims=True)


def _squared_distances(points: np.ndarray, examples: np.ndarray) -> np.ndarray:
    points, examples = points.astype(float), examples.astype(float)
    lengths = (points**2).sum(axis=1)[:, None] + (examples**2).sum(axis=1)
    return (lengths - 2 * points @ examples.T).clip(0)


def _linear(points: np.ndarray, arrays: Arrays) -> np.ndarray:
    margins = points @ arrays["weights"].T + arrays["offsets"]
    return np.hstack([-margins, margins]) / 2 if margins.shape[1] == 1 else margins


def _kernel(points: np.ndarray, arrays: Arrays) -> np.ndarray:
    likeness = np.exp(-arrays["gamma"] * _squared_distances(points, arrays["examples"]))
    return _linear(likeness, arrays)


def _neighbours(points: np.ndarray, arrays: Arrays) -> np.ndarray:
    distances = np.sqrt(_squared_distances(points, arrays["examples"]))
    nearest = distances.argsort(axis=1)[:, :NEIGHBOURS]
    weights = 1 / np.take_along_axis(distances, nearest, axis=1).clip(1e-9)
    votes = (arrays["votes"][nearest] * weights[..., None]).sum(axis=1)
    return np.log(votes / votes.sum(axis=1, keepdims=True) + _VOTE_FLOOR)


def _trees(points: np.ndarray, arrays: Arrays) -> np.ndarray:
    rows = np.arange(len(points))[:, None]
    nodes = np.tile(arrays["roots"], (len(points), 1))
    for _ in range(arrays["depths"].max()):  # a leaf is its own child
        goes_right = points[rows, arrays["columns"][nodes]] > arrays["thresholds"][nodes]
        nodes = arrays["children"][nodes, goes_right.astype(int)]
    return np.log(arrays["votes"][nodes].mean(axis=1) + _VOTE_FLOOR)


def _gaussians(points: np.ndarray, arrays: Arrays) -> np.ndarray:
    """Per feature, which brings them to the size of the other kinds' logits."""
    costs = [
        ((points - centre) ** 2 / variance + np.log(variance)).mean(axis=1)
        for centre, variance in zip(arrays["centres"], arrays["variances"])
    ]
    return -np.transpose(costs) / 2


_LOGITS: dict[str, Callable[[np.ndarray, Arrays], np.ndarray]] = {
    "logistic_regression": _linear,
    "knn": _neighbours,
    "decision_tree": _trees,
    "random_forest": _trees,
    "naive_bayes": _gaussians,
    "svm": _kernel,
}
KINDS = tuple(_LOGITS)
