"""Finds an image's scale and polarity, and whether it is a radiograph of a board at all.

The busiest patches of the image, and of its halvings, each give a likelihood for every scale. Their
product is sharp even where one magnification alone says little.
"""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from xray_detect.models.survey_scale import (
    BINS_PER_OCTAVE,
    LOWEST_PX_PER_MM,
    PATCH_SIDE_PX,
    SCALE_BINS,
    standardised,
)

PATCH_COUNT = 14
_LEVEL_COUNT = 4
_OUTLIER_SHARE = 0.02  # so that no single patch can rule a scale out
_SURE_LOGIT = 4.0
_SAMPLE_STEP_PX = 8


@dataclass(frozen=True)
class Survey:
    px_per_mm: float
    bright_logit: float  # the log odds that dense material is bright
    board_likelihood: float


def survey(pixels: np.ndarray, surveyor: Callable[[np.ndarray], np.ndarray]) -> Survey:
    """Takes an 8-bit image, and a function that runs the surveyor network."""
    # An image and its negative become the same pixels before anything is rounded.
    negated = _has_a_bright_tail(pixels)
    patches, levels = _busiest_patches(cv2.bitwise_not(pixels) if negated else pixels)
    outputs = surveyor(standardised(patches)).astype(float)
    bright, board = outputs[:, SCALE_BINS:].clip(-_SURE_LOGIT, _SURE_LOGIT).mean(axis=0)
    return Survey(
        _likeliest_scale(outputs[:, :SCALE_BINS], levels),
        float(-bright if negated else bright),
        float(1 / (1 + np.exp(-board))),
    )


def _has_a_bright_tail(pixels: np.ndarray) -> bool:
    sample = pixels[::_SAMPLE_STEP_PX, ::_SAMPLE_STEP_PX].astype(np.float32)
    sample -= sample.mean()
    return bool((sample * sample * sample).sum() > 0)


def _likeliest_scale(logits: np.ndarray, levels: np.ndarray) -> float:
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    evidence = np.log(shares / shares.sum(axis=1, keepdims=True) + _OUTLIER_SHARE / SCALE_BINS)
    bins = np.arange(SCALE_BINS + BINS_PER_OCTAVE * levels.max())
    seen_as = (bins - BINS_PER_OCTAVE * levels[:, None]).clip(0, SCALE_BINS - 1)
    total = np.take_along_axis(evidence, seen_as, axis=1).mean(axis=0)
    weights = np.exp(3 * (total - total.max()))
    return float(LOWEST_PX_PER_MM * 2 ** (weights @ bins / weights.sum() / BINS_PER_OCTAVE))


def _busiest_patches(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """PATCH_COUNT patches, and how often the image was halved for each."""
    below, right = (max(0, PATCH_SIDE_PX - side) for side in pixels.shape)
    pyramid = [cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_REFLECT)]
    while len(pyramid) < _LEVEL_COUNT and min(pyramid[-1].shape) >= 2 * PATCH_SIDE_PX:
        pyramid.append(cv2.resize(pyramid[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    ranked = [
        (rank, level, patch)
        for level, image in enumerate(pyramid)
        for rank, patch in enumerate(sorted(_grid_patches(image), key=_busyness, reverse=True))
    ]
    ranked.sort(key=lambda entry: entry[:2])
    _, levels, patches = zip(*(ranked[index % len(ranked)] for index in range(PATCH_COUNT)))
    return np.stack(patches), np.array(levels)


def _grid_patches(image: np.ndarray) -> list[np.ndarray]:
    ys, xs = (
        np.linspace(0, side - PATCH_SIDE_PX, min(7, -(-side // PATCH_SIDE_PX))).astype(int)
        for side in image.shape
    )
    return [image[y : y + PATCH_SIDE_PX, x : x + PATCH_SIDE_PX] for y in ys for x in xs]


def _busyness(patch: np.ndarray) -> float:
    """High for many edges, and low for noise, for one strong edge, and for a plain background."""
    small = cv2.resize(patch, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return float(np.sqrt(np.abs(cv2.Laplacian(small, cv2.CV_32F))).sum())
