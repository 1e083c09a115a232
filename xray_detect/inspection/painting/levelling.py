"""Brings an image's grey levels to those that were taught, whatever its depth and exposure.

Stretching each image over its own range would not do: a flawless part has a narrower range than a
scratched one, and its grain would then pass for scratches.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dataset_gen.window import grey_window
from xray_detect.inspection.painting.features import border_of

Window = tuple[float, float]  # the values that become 0 and 1

_SAMPLE_SIDE_PX = 128
_BINS = np.linspace(-0.25, 1.25, 49)
_NEARLY_AS_ALIKE = 0.1
_ALIKE = 0.4


@dataclass(frozen=True)
class Levels:
    """Of one scan that was taught."""

    window: Window
    mean: float
    histogram: Sequence[float]


def levels_of(pixels: np.ndarray, window: Window) -> Levels:
    sample = _sample(pixels)
    return Levels(window, float(sample.mean()), _histogram(sample, window).round(5).tolist())


def window_for(pixels: np.ndarray, taught: Sequence[Levels], may_invert: bool) -> Window:
    """The plainest way to give it a taught histogram; failing that, its own range."""
    sample, own = _sample(pixels), grey_window(pixels)
    mean = float(sample.mean())
    ways = [
        [each.window for each in taught],
        [
            (each.window[0] * mean / each.mean, each.window[1] * mean / each.mean)
            for each in taught
            if min(mean, each.mean) > 0
        ],
        [own],
        [own[::-1]] if may_invert else [],
    ]

    def likeness(window: Window) -> float:
        histogram = _histogram(sample, window)
        return max((np.minimum(histogram, each.histogram).sum() for each in taught), default=0)

    chosen, least = own, _ALIKE
    for window in (max(way, key=likeness) for way in ways if way):
        if likeness(window) > least:
            chosen, least = window, likeness(window) + _NEARLY_AS_ALIKE
    return chosen


def _sample(pixels: np.ndarray) -> np.ndarray:
    row_step, column_step = (max(1, side // _SAMPLE_SIDE_PX) for side in pixels.shape)
    return pixels[::row_step, ::column_step].astype(np.float64)


def _histogram(sample: np.ndarray, window: Window) -> np.ndarray:
    """Of all, and of the border: by the first alone, a huge void looks like an inversion."""
    levelled = (sample - window[0]) / (window[1] - window[0])
    halves = (
        np.histogram(each, _BINS)[0] / each.size / 2 for each in (levelled, border_of(levelled))
    )
    return np.concatenate([np.convolve(half, (0.25, 0.5, 0.25), "same") for half in halves])
