"""Resampling and filtering that make a radiograph and a drawing of its design comparable."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from dataset_gen.geometry import placement, transform

_FINE_SIGMA_PX = 0.8
_COARSE_SIGMA_PX = 2.2
_CONTRAST_WINDOW_PX = 15
_CONTRAST_FLOOR = 0.4  # of the mean contrast: keeps noise in empty areas from being amplified
_TO_INDEX = placement(-0.5, -0.5)  # OpenCV counts from pixel centres
_FROM_INDEX = placement(0.5, 0.5)

Size = tuple[int, int]  # width, height


class Pyramid:
    """An image that can be seen through any homography without aliasing."""

    def __init__(self, pixels: np.ndarray, to_px: np.ndarray | None = None) -> None:
        """`to_px` takes the coordinates in which views are asked for to those of `pixels`."""
        self._levels = [pixels]
        self._to_px = np.eye(3) if to_px is None else to_px

    def view(self, matrix: np.ndarray, size: Size, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
        back = _TO_INDEX @ self._to_px @ np.linalg.inv(matrix) @ _FROM_INDEX
        level = max(0, math.floor(math.log2(scale_at(back, np.divide(size, 2))) + 0.25))
        while len(self._levels) <= level:
            self._levels.append(cv2.pyrDown(self._levels[-1]))
        back = placement(0, 0, scale=0.5**level) @ back
        options = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": border}
        if back[2, :2].any():
            return cv2.warpPerspective(self._levels[level], back, size, **options)
        return cv2.warpAffine(self._levels[level], back[:2] / back[2, 2], size, **options)


class Picture(Pyramid):
    """A radiograph's pixels, whatever their number type and range."""

    def __init__(self, pixels: np.ndarray) -> None:
        values = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0, neginf=0)
        super().__init__(cv2.normalize(values, values, 0, 1, cv2.NORM_MINMAX))
        self.size: Size = pixels.shape[1], pixels.shape[0]
        self.corners_px = corners((0, 0, *self.size))

    def grey(self, matrix: np.ndarray, size: Size) -> np.ndarray:
        return self.view(matrix, size, cv2.BORDER_REPLICATE)

    def inside(self, matrix: np.ndarray, size: Size) -> np.ndarray:
        """1 where a view shows the radiograph, 0 beyond its edges."""
        fixed_point = np.rint((transform(matrix, self.corners_px) - 0.5) * 16).astype(np.int32)
        return cv2.fillPoly(np.zeros(size[::-1], np.uint8), [fixed_point], 1, shift=4)

    def detail(self, matrix: np.ndarray, size: Size) -> np.ndarray:
        """The normalised detail of a view, and zero beyond the radiograph's edges."""
        detail = band_pass(self.grey(matrix, size)) * self.inside(matrix, size)
        return detail / local_contrast(detail)


def band_pass(pixels: np.ndarray) -> np.ndarray:
    fine = cv2.GaussianBlur(pixels, (5, 5), _FINE_SIGMA_PX)
    return fine - cv2.GaussianBlur(pixels, (13, 13), _COARSE_SIGMA_PX)


def local_contrast(detail: np.ndarray) -> np.ndarray:
    """What to divide by, so that faint tracks count beside the edges of a connector."""
    contrast = cv2.blur(np.abs(detail), (_CONTRAST_WINDOW_PX, _CONTRAST_WINDOW_PX))
    mean = cv2.mean(contrast, (contrast > 1e-6).view(np.uint8))[0]
    return contrast + np.float32(_CONTRAST_FLOOR * mean + 1e-5)


def corners(box_xyxy: Sequence[float]) -> np.ndarray:
    x0, y0, x1, y1 = box_xyxy
    return np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], dtype=float)


def jacobian(matrix: np.ndarray, point: np.ndarray) -> np.ndarray:
    """The linear map that a homography comes to around a point."""
    depth = matrix[2, :2] @ point + matrix[2, 2]
    return (matrix[:2, :2] - np.outer(transform(matrix, point), matrix[2, :2])) / depth


def scale_at(matrix: np.ndarray, point: np.ndarray) -> float:
    return math.sqrt(abs(np.linalg.det(jacobian(matrix, point))))


def peak_of(surface: np.ndarray) -> tuple[np.ndarray, float]:
    """The (x, y) index of the highest point, to a fraction of a pixel, and its height."""
    _, height, _, (x, y) = cv2.minMaxLoc(surface)
    return np.array([_vertex(surface[y], x), _vertex(surface[:, x], y)]), height


def _vertex(values: np.ndarray, index: int) -> float:
    if not 0 < index < len(values) - 1:
        return index
    before, at, after = values[index - 1 : index + 2].tolist()
    return index + (after - before) / (2 * (2 * at - before - after) + 1e-12)
