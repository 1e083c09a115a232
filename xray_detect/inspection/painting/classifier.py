"""From painted pixels to a classifier: the detectors, the features, and a fuzzy k-NN on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree

NEIGHBOURS = 7
_FURTHER_FEATURES = 4
_SELECTING_EXAMPLES = 300
_LEAST_SPREAD = 0.01  # of the grey window: a feature that is even must not have its noise blown up
_SEARCH_SLACK = 1.0  # a neighbour may be this much further than the true one, for speed
_FAINT_QUANTILE = 0.25
_EDGE_HEIGHT = 0.5
_FALSE_COST = 0.25  # of a missed pixel's: the classifier can still clear a false suspect
_AS_GOOD = 0.2  # so much more may a detector cost that is earlier in the list


@dataclass(frozen=True)
class Examples:
    """Painted pixels."""

    names: Sequence[str]  # of the columns
    values: np.ndarray
    labels: np.ndarray  # the number of each one's subclass
    strokes: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.names, self.values[rows], self.labels[rows], self.strokes[rows])

    def columns(self, names: Sequence[str]) -> np.ndarray:
        return self.values[:, [self.names.index(name) for name in names]]


@dataclass(frozen=True, eq=False)
class Classifier:
    thresholds: Mapping[str, float]  # by detector: a pixel that reaches any of them is suspect
    features: Sequence[str]
    spreads: np.ndarray
    points: np.ndarray  # the examples' features, over their spreads
    memberships: np.ndarray  # of each example in each class

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points)

    def neighbours(self, values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Distances, and rows of the examples."""
        ranks = range(1, min(count, len(self.points)) + 1)
        return self._tree.query(values / self.spreads, ranks, eps=_SEARCH_SLACK)

    def classify(self, values: np.ndarray) -> np.ndarray:
        """Memberships in the classes, which add up to 1."""
        return fuzzy_vote(*self.neighbours(values, NEIGHBOURS), self.memberships)


def fuzzy_vote(distances: np.ndarray, rows: np.ndarray, memberships: np.ndarray) -> np.ndarray:
    """Keller, Gray and Givens' rule: neighbours count by their inverse squared distance."""
    weights = 1 / (distances**2 + 1e-4)
    return np.einsum("nk,nkc->nc", weights / weights.sum(1, keepdims=True), memberships[rows])


def fit(
    examples: Examples,
    class_numbers: np.ndarray,
    is_good: np.ndarray,
    detectors: Sequence[str],
    tones: Sequence[str],
) -> Classifier:
    """`class_numbers` has the class of each subclass; `is_good` marks the sound classes."""
    classes = class_numbers[examples.labels]
    sound = examples[is_good[classes]]
    thresholds: dict[str, float] = {}
    for label in np.unique(examples.labels[~is_good[classes]]):
        name, least = _best_detector(examples[examples.labels == label], sound, detectors)
        thresholds[name] = min(least, thresholds.get(name, least))
    spreads = np.maximum(examples.values.std(axis=0), _LEAST_SPREAD)
    step = 1 + len(classes) // _SELECTING_EXAMPLES
    kinds = np.where(is_good[classes], -1, classes)  # good ground is all one to a verdict
    first = [examples.names.index(name) for name in dict.fromkeys([*tones, *thresholds])]
    columns = _selected(
        examples.values[::step] / spreads, kinds[::step], examples.strokes[::step], first
    )
    return Classifier(
        thresholds,
        [examples.names[column] for column in columns],
        spreads[columns],
        examples.values[:, columns] / spreads[columns],
        np.eye(len(is_good), dtype=np.float32)[classes],
    )


def _best_detector(defect: Examples, sound: Examples, names: Sequence[str]) -> tuple[str, float]:
    """A blob ends where the response has fallen to half that of a faint example."""
    responses, false_responses = defect.columns(names), sound.columns(names)
    least = _EDGE_HEIGHT * np.quantile(responses, _FAINT_QUANTILE, axis=0)
    missed = (responses < least).mean(axis=0)
    is_deaf = least < _LEAST_SPREAD / 2
    costs = missed + _FALSE_COST * (false_responses >= least).mean(axis=0) + is_deaf
    best = int(np.argmax(costs <= costs.min() + _AS_GOOD))
    # If no detector helps, as with a change of texture alone, every pixel is suspect.
    return names[best], float(least[best]) if costs[best] < _FALSE_COST else 0.0


def _selected(
    points: np.ndarray, kinds: np.ndarray, strokes: np.ndarray, first: list[int]
) -> list[int]:
    """Forward selection: each step adds the feature that best parts friends from foes.

    A friend is the nearest example of the same kind in another stroke, since a stroke's own pixels
    are alike in any feature.
    """
    squares = (points.T[:, :, None] - points.T[:, None, :]) ** 2
    alike = kinds[:, None] == kinds
    friends = alike & (strokes[:, None] != strokes)
    friends |= alike & ~friends.any(axis=1, keepdims=True) & ~np.eye(len(kinds), dtype=bool)
    barred = [np.where(allowed, 0, 1e6).astype(np.float32) for allowed in (friends, ~alike)]
    chosen = list(first)
    for _ in range(_FURTHER_FEATURES):
        trials = squares[chosen].sum(axis=0) + squares
        to_friend, to_foe = (np.sqrt((trials + each).min(axis=2)) for each in barred)
        margins = ((to_foe - to_friend) / (to_foe + to_friend + 0.1)).mean(axis=1)
        margins[chosen] = -np.inf
        chosen.append(int(margins.argmax()))
    return chosen
