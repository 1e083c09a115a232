"""Cross-validation with whole images held out, and the figures that come of it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.model_selection import StratifiedGroupKFold

from xray_detect.inference.baseline import Features
from xray_detect.models.classical import Classifier, chances
from xray_detect.training.splits import subset

Fit = Callable[[Features, np.ndarray], Classifier]
_LOG_SHARPNESS_RANGE = (-5.0, 5.0)


def deal_folds(labels: np.ndarray, groups: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each example's fold. There are fewer folds only where there are fewer groups than that."""
    distinct, numbers = np.unique(groups, return_inverse=True)
    if len(distinct) <= count:
        return numbers
    # The splitter wants a class that fills every fold; repeating all examples changes no share.
    repeats = -(-count // np.bincount(labels).max())
    repeated, folds = np.tile(labels, repeats), np.zeros(len(labels), int)
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = list(splitter.split(repeated, repeated, np.tile(numbers, repeats)))
    for fold, (_, held_out) in enumerate(splits):
        folds[held_out % len(labels)] = fold
    return np.unique(folds, return_inverse=True)[1]  # it may leave one empty


def fit_folds(
    fit: Fit, features: Features, labels: np.ndarray, folds: np.ndarray, most: int | None = None
) -> list[Classifier]:
    """For each fold, a classifier of the other folds' examples: the `most` of a class at most."""
    classifiers = []
    for fold in range(folds.max() + 1):
        rows = np.flatnonzero(folds != fold)
        rows = rows[subset(labels[rows], most=most)]
        classifiers.append(fit(features[rows], labels[rows]))
    return classifiers


def held_out_logits(
    classifiers: list[Classifier], features: Features, folds: np.ndarray
) -> np.ndarray:
    logits = np.zeros((len(folds), len(classifiers[0].arrays["learnt"])))
    for fold in np.unique(folds):
        logits[folds == fold] = classifiers[fold].logits(features.values[folds == fold])
    return logits


def class_mean(values: np.ndarray, labels: np.ndarray) -> float:
    """Every class counts the same, however rare."""
    return float(np.mean([values[labels == label].mean() for label in np.unique(labels)]))


def balanced_accuracy(logits: np.ndarray, labels: np.ndarray) -> float:
    return class_mean(logits.argmax(axis=1) == labels, labels)


@dataclass(frozen=True)
class Calibration:
    sharpness: float  # the factor on logits that makes them chances of being right
    confidence: float  # the mean chance that is then given to the true class


def calibrate(logits: np.ndarray, labels: np.ndarray) -> Calibration:
    """By Platt's soft targets, so that a few examples without an error do not give certainty."""
    rows, possible = np.arange(len(labels)), np.isfinite(logits)
    doubt = 1 / (np.bincount(labels)[labels, None] + 2)
    targets = possible * doubt / possible.sum(axis=1, keepdims=True)
    targets[rows, labels] += (1 - doubt[:, 0]) * possible[rows, labels]

    def loss(log_sharpness: float) -> float:
        costs = -np.log(chances(logits, np.exp(log_sharpness)).clip(1e-300))
        return class_mean((targets * costs).sum(axis=1), labels)

    sharpness = float(np.exp(minimize_scalar(loss, bounds=_LOG_SHARPNESS_RANGE).x))
    return Calibration(sharpness, class_mean(chances(logits, sharpness)[rows, labels], labels))
