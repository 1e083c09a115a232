"""The directions of a board's axes in a radiograph: most pads and tracks run along them."""

import math

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from dataset_gen.geometry import placement
from dataset_gen.register.raster import Picture

_SIDE_PX = 700
_BINS_PER_DEG = 2
_SMOOTHING_DEG = 1.0
_PEAK_WIDTH_DEG = 7
_MOST_SHEAR_DEG = 25  # what a tilt of 50 degrees does to a right angle


class EdgeDirections:
    """A histogram of the straight edges' normals over half a turn, clockwise from the x axis."""

    def __init__(self, picture: Picture) -> None:
        zoom = min(1.0, _SIDE_PX / math.sqrt(math.prod(picture.size)))
        size = math.ceil(picture.size[0] * zoom), math.ceil(picture.size[1] * zoom)
        grey = cv2.GaussianBlur(picture.grey(placement(0, 0, scale=zoom), size), (0, 0), 1.2)
        dx, dy = cv2.Scharr(grey, -1, 1, 0), cv2.Scharr(grey, -1, 0, 1)
        cos, sin, energy = (
            cv2.GaussianBlur(term, (0, 0), 2.0)[::2, ::2]
            for term in (dx * dx - dy * dy, 2 * dx * dy, dx * dx + dy * dy)
        )
        straightness = np.hypot(cos, sin) / (energy + 0.3 * np.median(energy) + 1e-12)
        count = 180 * _BINS_PER_DEG
        bins = np.rint(np.arctan2(sin, cos) / (2 * np.pi) * count).astype(int) % count
        votes = np.bincount(bins.ravel(), (straightness**4).ravel(), count)
        self._votes = gaussian_filter1d(votes, _SMOOTHING_DEG * _BINS_PER_DEG, mode="wrap")

    def square(self, rank: int) -> list[np.ndarray]:
        """The turn that sets the likeliest (rank 0) or a less likely pair of axes upright."""
        folded = self._votes.reshape(2, -1).sum(axis=0)
        return [placement(0, 0, angle) for angle in _peaks_deg(folded)[rank : rank + 1]]

    def sheared(self, rank: int) -> list[np.ndarray]:
        """The same for axes that a tilt has skewed. The map keeps areas."""
        peaks = _peaks_deg(self._votes)[:6]
        pairs = [
            np.radians([first, second])
            for number, second in enumerate(peaks)
            for first in peaks[:number]
            if abs(abs(second - first) - 90) <= _MOST_SHEAR_DEG
        ]
        maps = []
        for angles in pairs[rank : rank + 1]:
            normals = np.stack([np.cos(angles), np.sin(angles)], axis=1)
            matrix = np.eye(3)
            matrix[:2, :2] = normals / math.sqrt(abs(np.linalg.det(normals)))
            maps.append(matrix)
        return maps


def _peaks_deg(votes: np.ndarray) -> list[float]:
    highest = maximum_filter1d(votes, _PEAK_WIDTH_DEG * _BINS_PER_DEG + 1, mode="wrap")
    peaks = np.flatnonzero(votes >= highest)
    return (peaks[np.argsort(-votes[peaks])] / _BINS_PER_DEG).tolist()
