"""Intensity and texture of a square picture, much the same however it is turned or mirrored."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern

_ZONE_EDGES = (0, 0.4, 0.75, 1)  # nested squares: a part's middle, its ends, and the board
_SCALES = (1 / 64, 1 / 32, 1 / 16, 1 / 8)  # of the side
_PERCENTILES = (2, 25, 50, 75, 98)
_PATTERN_POINTS = 8
_GREY_LEVELS = 16
_PAIR_PROPERTIES = ("contrast", "homogeneity", "energy", "correlation")


def local_features(square: np.ndarray) -> list[np.ndarray]:
    """Of 8-bit pixels, in families: grey levels, edges and blobs, binary patterns, pairs."""
    side = len(square)
    from_middle = np.abs(np.arange(side) * 2 + 1 - side) / side
    reach = np.maximum.outer(from_middle, from_middle)
    zones = [(inner <= reach) & (reach < outer) for inner, outer in pairwise(_ZONE_EDGES)]

    def by_zone(maps: np.ndarray) -> np.ndarray:
        return np.ravel([np.percentile(maps[:, zone], _PERCENTILES, axis=1) for zone in zones])

    levels = square // (256 // _GREY_LEVELS)
    distances = [max(1, round(side * scale)) for scale in _SCALES]
    return [
        np.concatenate([_shares(levels, _GREY_LEVELS), by_zone(square[None])]),
        by_zone(np.array([*_responses(square.astype(np.float32))])),
        np.ravel([_patterns(square, distance) for distance in distances]),
        _pairs(levels, distances),
    ]


def _shares(codes: np.ndarray, count: int) -> np.ndarray:
    """Square roots, since a rare code varies less than a common one."""
    return np.sqrt(np.bincount(codes.ravel().astype(int), minlength=count) / codes.size)


def _responses(pixels: np.ndarray) -> Iterator[np.ndarray]:
    """At each scale: the slope, and the two principal curvatures."""
    for scale in _SCALES:
        smooth = cv2.GaussianBlur(pixels, None, scale * len(pixels))
        x, y, xx, yy, xy = (
            cv2.Sobel(smooth, -1, *order) for order in ((1, 0), (0, 1), (2, 0), (0, 2), (1, 1))
        )
        spread = np.hypot((xx - yy) / 2, xy)
        yield from (np.hypot(x, y), (xx + yy) / 2 + spread, (xx + yy) / 2 - spread)


def _patterns(square: np.ndarray, radius: int) -> np.ndarray:
    codes = local_binary_pattern(square, _PATTERN_POINTS, radius, "uniform")
    return _shares(codes[radius:-radius, radius:-radius], _PATTERN_POINTS + 2)


def _pairs(levels: np.ndarray, distances: list[int]) -> np.ndarray:
    """Haralick's properties: their mean over four directions, and how much direction matters."""
    directions = np.arange(4) * np.pi / 4
    counts = graycomatrix(levels, distances, directions, _GREY_LEVELS, symmetric=True)
    values = np.array([graycoprops(counts, name) for name in _PAIR_PROPERTIES])
    return np.ravel([values.mean(axis=2), np.ptp(values, axis=2)])
