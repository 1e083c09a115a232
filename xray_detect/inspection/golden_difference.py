"""Where an aligned radiograph differs from the golden one.

Two exposures differ everywhere, in tone, sharpening and noise. So both are brought to the same
tones and the same strength in each band of detail, and a difference counts by how far it stands
above those of the rest of the board.
"""

from itertools import pairwise

import cv2
import numpy as np

from dataset_gen.geometry import BoxXYXY
from dataset_gen.register.raster import Picture, Size

Area = tuple[slice, slice]  # rows and columns of the view

_BAND_SIGMAS_PX = (0.9, 1.8, 3.6, 7.2, 14.4)
_EDGE_BANDS = 2  # the finest ones, by which a part is followed
_TONE_STEPS = 24
_RIM_PX = 3  # of the overlap, where resampling has smeared the pictures
_SPOT_SIGMA_PX = 2.5
_LEAST_NOISE = 0.12  # of the contrast: two copies of one file would make any speck stand out
_PLAY_PX = 2
_ALIKE_GAINS = 1.25


class Difference:
    """Both pictures in one view, with dense material high."""

    def __init__(
        self,
        golden: Picture,
        picture: Picture,
        views: tuple[np.ndarray, np.ndarray],
        size: Size,
        dense_is_bright: bool,
    ) -> None:
        overlap = golden.inside(views[0], size) & picture.inside(views[1], size)
        rim = np.ones((2 * _RIM_PX + 1,) * 2, np.uint8)
        self.in_view = cv2.erode(overlap, rim, borderValue=0, borderType=cv2.BORDER_CONSTANT) > 0
        before = golden.grey(views[0], size) * (1 if dense_is_bright else -1)
        after = np.where(
            overlap, _in_tones_of(before, picture.grey(views[1], size), overlap), before
        )
        bands = list(zip(_bands(before), _bands(after)))
        gains = [_typical(old, self.in_view) / _typical(new, self.in_view) for old, new in bands]
        for (_, new), gain in zip(bands, gains):
            new *= gain
        # A filter that enhances detail can make a dense part all but vanish.
        self.filtered_alike = max(gains) < _ALIKE_GAINS * min(gains)
        self.golden_edges, self.edges = np.sum(bands[:_EDGE_BANDS], axis=0) * self.in_view
        self._old, self._new = old, new = np.sum(bands, axis=0) * self.in_view
        contrast = np.maximum(_spot(old), _spot(new))
        level = float(np.percentile(contrast[self.in_view][::7], 75)) + 1e-6
        scale = np.hypot(contrast / 2, level)
        plain = _spot(new - old) / scale
        busy = plain[self.in_view & (contrast > level / 2)][::3]
        noise = max(_LEAST_NOISE, float(np.median(busy)) if busy.size else 0)
        # Both are about 1 or less where nothing has changed. The second forgives a slight move.
        self.unrest = plain / noise
        self.surprise = _spot(np.maximum(_beyond(old, new), _beyond(new, old))) / scale / noise

    def likeness(self, area: Area) -> float:
        """The correlation of the edges, which no change of contrast alters."""
        old, new = self.golden_edges[area], self.edges[area]
        return float(np.vdot(old, new) / (np.linalg.norm(old) * np.linalg.norm(new) + 1e-12))

    def thinned(self, area: Area) -> float:
        """The share of what the golden image shows there that is gone."""
        return _lost(self._old[area], self._new[area])

    def thickened(self, area: Area) -> float:
        """The share of what the image shows there that is new."""
        return _lost(self._new[area], self._old[area])


def area_of(box: BoxXYXY, margin_px: int = 2) -> Area:
    x0, y0, x1, y1 = (max(0, round(e + s * margin_px)) for e, s in zip(box, (-1, -1, 1, 1)))
    return slice(y0, y1), slice(x0, x1)


def _lost(before: np.ndarray, after: np.ndarray) -> float:
    dense = before.clip(0)
    return float(np.vdot(before - after, dense) / (np.vdot(dense, dense) + 1e-9))


def _spot(values: np.ndarray) -> np.ndarray:
    return np.sqrt(cv2.GaussianBlur(values * values, (0, 0), _SPOT_SIGMA_PX))


def _beyond(bounds: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How far each value lies outside all that the other picture shows near it."""
    near = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _PLAY_PX + 1,) * 2)
    return np.maximum(values - cv2.dilate(bounds, near), cv2.erode(bounds, near) - values).clip(0)


def _in_tones_of(model: np.ndarray, pixels: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """Each tone becomes the one that the model mostly has in the same places.

    Matching the histograms would let one missing part shift the tones of all others.
    """
    seen = overlap[::2, ::2] > 0
    wanted, given = (cv2.blur(each, (3, 3))[::2, ::2][seen] for each in (model, pixels))
    steps = np.array_split(np.argsort(given), min(_TONE_STEPS, len(given)))
    tones = np.array([(given[step].mean(), np.median(wanted[step])) for step in steps]).T
    # Beyond the last steps the curve goes straight on: the densest parts lie there.
    slope = np.polyfit(tones[0], tones[1], 1)[0] if np.ptp(tones[0]) else 0.0
    curve = np.interp(pixels, tones[0], tones[1] - slope * tones[0])
    return (curve + slope * pixels).astype(np.float32)


def _bands(pixels: np.ndarray) -> list[np.ndarray]:
    blurred = [cv2.GaussianBlur(pixels, (0, 0), sigma) for sigma in _BAND_SIGMAS_PX]
    return [finer - coarser for finer, coarser in pairwise(blurred)]


def _typical(band: np.ndarray, in_view: np.ndarray) -> float:
    return float(np.abs(band[::3, ::3][in_view[::3, ::3]]).mean()) + 1e-9
