"""The connected pieces of a solder mask, and their shapes."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import shapely
from numpy.typing import ArrayLike

from dataset_gen.geometry import BoxXYXY

_ANGLES = np.linspace(0, math.pi, 48, endpoint=False)
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
_SMOOTH_OUTLINE_PX = 96
_ELLIPSE_IOU = 0.91  # a square has 0.84
_MOST_ELONGATED_BALL = 2.2


@dataclass(frozen=True, eq=False)
class Blob:
    patch: np.ndarray  # the mask within the blob's box, without any other blob
    origin_px: tuple[int, int]
    cut_share: float = 0.0  # of its outline, where that is only the edge of the view

    @property
    def box_xyxy_px(self) -> BoxXYXY:
        (x, y), (rows, columns) = self.origin_px, self.patch.shape
        return float(x), float(y), float(x + columns), float(y + rows)

    @cached_property
    def _moments(self) -> dict[str, float]:
        return cv2.moments(self.patch, binaryImage=True)

    @property
    def area_px(self) -> float:
        return self._moments["m00"]

    @property
    def diameter_px(self) -> float:
        """Of the circle with the same area."""
        return 2 * math.sqrt(self.area_px / math.pi)

    @cached_property
    def centre_px(self) -> np.ndarray:
        within = np.array([self._moments["m10"], self._moments["m01"]]) / self.area_px
        return within + self.origin_px + 0.5

    @cached_property
    def covariance(self) -> np.ndarray:
        xx, xy, yy = (self._moments[key] / self.area_px for key in ("mu20", "mu11", "mu02"))
        return np.array([[xx, xy], [xy, yy]]) + np.eye(2) / 12  # a pixel's own spread

    @cached_property
    def is_round(self) -> bool:
        """Whether it is a circle, or one as an oblique or stretched view shows it."""
        ys, xs = np.nonzero(self.patch)
        offsets = np.column_stack([xs, ys]) + self.origin_px + 0.5 - self.centre_px
        shared = ((offsets @ np.linalg.inv(self.covariance) * offsets).sum(axis=1) <= 4).sum()
        minor, major = 2 * np.sqrt(np.linalg.eigvalsh(self.covariance))
        iou = shared / (self.area_px + math.pi * minor * major - shared)
        return bool(iou > _ELLIPSE_IOU and major < _MOST_ELONGATED_BALL * minor)

    @property
    def thickness_px(self) -> float:
        """The diameter of the largest circle that fits inside."""
        return 2 * float(cv2.distanceTransform(np.pad(self.patch, 1), cv2.DIST_L2, 5).max())

    def widths_px(self, view: np.ndarray | None = None) -> np.ndarray:
        """Between parallel jaws, all the way round, after the 2 x 2 matrix `view` if given."""
        zoom = max(1, round(_SMOOTH_OUTLINE_PX / max(self.patch.shape)))
        # Unsmoothed, the corners of pixels make every small ball look oval.
        soft = cv2.GaussianBlur(np.pad(self.patch > 0, 2).astype(np.float32), (0, 0), 0.7)
        soft = cv2.resize(soft, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        hull = cv2.convexHull(cv2.findNonZero((soft > soft.max() / 2).astype(np.uint8)))
        points = hull.reshape(-1, 2) if view is None else hull.reshape(-1, 2) @ view.T
        return (np.ptp(points @ _DIRECTIONS, axis=0) + 1) / zoom


def find_blobs(mask: np.ndarray, in_view: np.ndarray | None = None) -> list[Blob]:
    """`in_view` is false where the picture shows nothing, as outside a round field."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((mask > 0).astype(np.uint8))
    unseen = np.zeros(mask.shape, np.uint8) if in_view is None else (~in_view).astype(np.uint8)
    at_edge = cv2.dilate(unseen, None, borderType=cv2.BORDER_CONSTANT, borderValue=1)
    blobs = []
    for label, (x, y, width, height, _) in enumerate(stats[1:].tolist(), 1):
        window = np.s_[y : y + height, x : x + width]
        patch = mask[window] * (labels[window] == label)
        outline = cv2.findContours(patch, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0]
        xs, ys = outline.reshape(-1, 2).T
        blobs.append(Blob(patch, (x, y), float(at_edge[window][ys, xs].mean())))
    return blobs


def cut_out(
    mask: np.ndarray, outline_px: ArrayLike, margin_px: float = 0
) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
    """The mask around a polygon, which of those pixels are inside it, and where they start."""
    outline, size = np.asarray(outline_px, float), mask.shape[::-1]
    x0, y0 = np.floor(outline.min(axis=0) - margin_px).clip(0, size).astype(int).tolist()
    x1, y1 = np.ceil(outline.max(axis=0) + margin_px).clip(0, size).astype(int).tolist()
    ys, xs = np.ogrid[y0:y1, x0:x1]
    inside = shapely.contains_xy(shapely.Polygon(outline), xs + 0.5, ys + 0.5)
    return mask[y0:y1, x0:x1], inside, (x0, y0)
