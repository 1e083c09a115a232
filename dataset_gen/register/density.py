"""How much material a radiograph shows at points of the board."""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from dataset_gen.geometry import transform
from dataset_gen.register.placement import Placement
from dataset_gen.register.raster import Picture, band_pass
from dataset_gen.register.reference import COPPER, Reference

_PX_PER_MM = 14.0
_MOST_SIDE_PX = 3000
_MARGIN_MM = 0.25  # kept from parts and edges when the bare board is measured


class DensityMap:
    """Grey levels with dense material high. A sample beyond the image is NaN."""

    def __init__(self, reference: Reference, picture: Picture, placement: Placement) -> None:
        footprint = placement.footprint
        zoom = min(1.0, _PX_PER_MM / footprint.px_per_mm, footprint.zoom_for(_MOST_SIDE_PX))
        to_grid, size = footprint.grid(zoom)
        self.px_per_mm = footprint.px_per_mm * zoom
        self._camera = placement.camera.followed_by(to_grid)
        self._view_px = transform(to_grid, picture.corners_px[::2])
        self._total = picture.grey(to_grid, size) * np.float32(self._camera.polarity)

        bare, fitted = (
            sum(layer.view(self._camera.homography(name), size) for name, layer in each.items())
            for each in (reference.bare_layers, reference.layers)
        )
        clear = (fitted - bare < COPPER) & (bare > COPPER / 2) & (picture.inside(to_grid, size) > 0)
        margin = np.ones((2 * round(_MARGIN_MM * self.px_per_mm) + 1,) * 2, np.uint8)
        clear = cv2.erode(clear.view(np.uint8), margin).view(bool)
        bare = cv2.GaussianBlur(bare, (0, 0), 0.7)
        drawn, seen = band_pass(bare)[clear], band_pass(self._total)[clear]
        gain = max(0.0, float(drawn @ seen / (drawn @ drawn + 1e-9)))
        self.copper_layer = gain * COPPER  # the contrast of one layer of copper
        self._added = self._total - gain * bare

    def total(self, points_mm: np.ndarray, layer: str) -> np.ndarray:
        return self._sample(self._total, points_mm, layer)

    def added(self, points_mm: np.ndarray, layer: str) -> np.ndarray:
        """What is left when the bare board, with its copper, is taken away."""
        return self._sample(self._added, points_mm, layer)

    def _sample(self, pixels: np.ndarray, points_mm: np.ndarray, layer: str) -> np.ndarray:
        points = transform(self._camera.homography(layer), points_mm)
        values = map_coordinates(
            pixels, np.moveaxis(points[..., ::-1] - 0.5, -1, 0), order=1, cval=np.nan
        )
        in_view = ((points >= self._view_px[0]) & (points <= self._view_px[1])).all(axis=-1)
        return np.where(in_view, values, np.nan)
