"""Where an image shows nothing: outside a round field, or in the corners of a turned copy."""

import math

import cv2
import numpy as np

from dataset_gen.geometry import placement
from dataset_gen.register.raster import Picture

_SIDE_PX = 500
_FLAT_SHARE = 0.04  # of the local range of grey levels that a quarter of the image exceeds
_MIN_AREA_SHARE = 0.005


class Field:
    def __init__(self, picture: Picture) -> None:
        self._zoom = min(1.0, _SIDE_PX / math.sqrt(math.prod(picture.size)))
        width, height = (math.ceil(side * self._zoom) for side in picture.size)
        grey = picture.grey(placement(0, 0, scale=self._zoom), (width, height))
        ranges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        flat = ranges <= _FLAT_SHARE * np.percentile(ranges, 75)
        _, areas, stats, _ = cv2.connectedComponentsWithStats(flat.view(np.uint8))
        at_border = np.unique(np.concatenate([areas[0], areas[-1], areas[:, 0], areas[:, -1]]))
        large = at_border[stats[at_border, cv2.CC_STAT_AREA] > _MIN_AREA_SHARE * flat.size]
        self._blank = flat & np.isin(areas, large)

    def shows(self, points_px: np.ndarray) -> np.ndarray:
        """A point beyond the image goes by the nearest pixel."""
        last = np.subtract(self._blank.shape[::-1], 1)
        x, y = (points_px * self._zoom).clip(0, last).astype(int).T
        return ~self._blank[y, x]
