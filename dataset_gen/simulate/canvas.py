"""The part of a board that is being rendered, as an array of copper-equivalent thickness."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from dataset_gen.geometry import BoxXYXY, Point, bounds, placement, transform
from dataset_gen.simulate.sketch import SUBPIXEL_BITS, Sketch


@dataclass(frozen=True)
class Canvas:
    """`slant` is how far a ray moves across the board for each mm that it rises."""

    view_xyxy_mm: BoxXYXY
    px_per_mm: float
    slant: Point = (0.0, 0.0)

    @cached_property
    def copper_mm(self) -> np.ndarray:
        return np.zeros(self.shape, np.float32)

    @cached_property
    def shape(self) -> tuple[int, int]:
        x0, y0, x1, y1 = self.view_xyxy_mm
        return math.ceil((y1 - y0) * self.px_per_mm), math.ceil((x1 - x0) * self.px_per_mm)

    def mm_to_px(self, height_mm: float = 0.0) -> np.ndarray:
        """For things at a height above the board's middle plane."""
        x = self.slant[0] * height_mm - self.view_xyxy_mm[0]
        y = self.slant[1] * height_mm - self.view_xyxy_mm[1]
        return placement(x * self.px_per_mm, y * self.px_per_mm, scale=self.px_per_mm)

    def sees(self, x_mm: float, y_mm: float, reach_mm: float) -> bool:
        x0, y0, x1, y1 = self.view_xyxy_mm
        return x0 - reach_mm < x_mm < x1 + reach_mm and y0 - reach_mm < y_mm < y1 + reach_mm

    def fixed_point(self, paths_mm: Iterable[ArrayLike], height_mm: float = 0) -> list[np.ndarray]:
        """Paths in the coordinates of OpenCV's drawing functions."""
        offset, one = self.mm_to_px(height_mm)[:2, 2] - 0.5, 2**SUBPIXEL_BITS
        paths = [np.asarray(path) for path in paths_mm]
        if not paths:
            return []
        points = ((np.concatenate(paths) * self.px_per_mm + offset) * one).round().astype(np.int32)
        ends = np.cumsum([len(path) for path in paths]).tolist()
        return [points[start:end] for start, end in zip([0, *ends], ends)]

    def paste(self, sketch: Sketch, to_board: np.ndarray, height_mm: float = 0.0) -> None:
        """Add a sketch, whose mm the matrix takes to the board's."""
        rows, columns = sketch.values.shape
        centred = placement(-columns / 2, -rows / 2)
        matrix = self.mm_to_px(height_mm) @ to_board @ placement(0, 0, 0, 1 / sketch.px_per_mm)
        matrix = matrix @ centred
        box = bounds(transform(matrix, [(0, 0), (columns, 0), (columns, rows), (0, rows)]))
        x0, y0 = max(0, int(box[0])), max(0, int(box[1]))
        x1, y1 = min(self.shape[1], math.ceil(box[2])), min(self.shape[0], math.ceil(box[3]))
        if x1 > x0 and y1 > y0:
            shifted = placement(-x0, -y0) @ matrix
            self.copper_mm[y0:y1, x0:x1] += warp(sketch.values, shifted, (x1 - x0, y1 - y0))


def warp(
    values: np.ndarray,
    matrix: np.ndarray,
    size: tuple[int, int],
    outside: float = 0,
    interpolation: int = cv2.INTER_LINEAR,
) -> np.ndarray:
    """Resample by an affine matrix between pixel-edge coordinates; OpenCV's are pixel centres."""
    centres = placement(-0.5, -0.5) @ matrix @ placement(0.5, 0.5)
    return cv2.warpAffine(values, centres[:2], size, flags=interpolation, borderValue=outside)
