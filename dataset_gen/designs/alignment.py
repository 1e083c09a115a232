"""The shift between two files of one board that were written from different origins."""

import numpy as np
from scipy.spatial import KDTree

MATCH_MM = 0.06
_CELL_MM = 0.1
_VOTERS = 80
_FINALISTS = 30


def best_shift(points_mm: np.ndarray, targets_mm: np.ndarray) -> tuple[tuple[float, float], int]:
    """The shift that puts most points on targets, and how many. No shift wins a tie."""
    if not len(points_mm) or not len(targets_mm):
        return (0.0, 0.0), 0
    voters = points_mm[:: max(1, len(points_mm) // _VOTERS)]
    targets_mm = np.unique(targets_mm.round(3), axis=0)
    votes = (targets_mm[None] - voters[:, None]).reshape(-1, 2)
    cells = np.round(votes / _CELL_MM).astype(np.int64) @ (1 << 32, 1)
    winners, counts = np.unique(cells, return_counts=True)
    shifts = [np.zeros(2)] + [
        np.median(votes[cells == cell], axis=0)
        for cell in winners[np.argsort(-counts)[:_FINALISTS]]
    ]
    targets = KDTree(targets_mm)
    scores = [count_matches(points_mm + shift, targets) for shift in shifts]
    dx, dy = shifts[int(np.argmax(scores))].tolist()
    return (dx, dy), max(scores)


def count_matches(points_mm: np.ndarray, targets: KDTree) -> int:
    return int((targets.query(points_mm)[0] < MATCH_MM).sum())
