"""Plane geometry. y points down, and angles turn counter-clockwise as the picture is seen."""

import math

import numpy as np
from numpy.typing import ArrayLike

Point = tuple[float, float]
Polygon = tuple[Point, ...]
BoxXYXY = tuple[float, float, float, float]


def placement(x: float, y: float, rotation_deg: float = 0.0, scale: float = 1.0) -> np.ndarray:
    """The 3 x 3 matrix that scales and turns about the origin, then moves it to (x, y)."""
    angle = math.radians(rotation_deg)
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    return np.array([[cos, sin, x], [-sin, cos, y], [0.0, 0.0, 1.0]])


def transform(matrix: np.ndarray, points: ArrayLike) -> np.ndarray:
    """Map points of shape (..., 2) through a 3 x 3 homography."""
    array = np.asarray(points, dtype=float)
    mapped = (array if array.size else array.reshape(0, 2)) @ matrix[:, :2].T + matrix[:, 2]
    return mapped[..., :2] / mapped[..., 2:]


def rectangle(x: float, y: float, width: float, height: float, rotation_deg: float = 0) -> Polygon:
    """The corners of a rectangle centred on (x, y)."""
    angle = math.radians(rotation_deg)
    cos, sin = math.cos(angle) / 2, math.sin(angle) / 2
    corners = ((-width, -height), (width, -height), (width, height), (-width, height))
    return tuple((x + u * cos + v * sin, y - u * sin + v * cos) for u, v in corners)


def rounded_rectangle(
    x: float, y: float, size: Point, radius: float, corner_steps: int, rotation_deg: float = 0
) -> Polygon:
    centres = rectangle(x, y, size[0] - 2 * radius, size[1] - 2 * radius, rotation_deg)
    return tuple(
        (centre_x + radius * math.cos(angle), centre_y + radius * math.sin(angle))
        for quarter, (centre_x, centre_y) in enumerate(centres)
        for step in range(corner_steps + 1)
        for angle in [math.radians(180 + 90 * (quarter + step / corner_steps) - rotation_deg)]
    )


def as_polygon(points: ArrayLike) -> Polygon:
    return tuple((x, y) for x, y in np.asarray(points, dtype=float).tolist())


def bounds(points: ArrayLike) -> BoxXYXY:
    array = np.asarray(points, dtype=float)
    (x0, y0), (x1, y1) = array.min(axis=0).tolist(), array.max(axis=0).tolist()
    return x0, y0, x1, y1


def box_areas(boxes_xyxy: np.ndarray) -> np.ndarray:
    sides = (boxes_xyxy[..., 2:] - boxes_xyxy[..., :2]).clip(0)
    return sides[..., 0] * sides[..., 1]


def box_overlaps(first_xyxy: np.ndarray, second_xyxy: np.ndarray) -> np.ndarray:
    """The area that each of the first boxes shares with each of the second."""
    a, b = first_xyxy.T[:, :, None], second_xyxy.T[:, None, :]
    widths = np.minimum(a[2], b[2]) - np.maximum(a[0], b[0])
    heights = np.minimum(a[3], b[3]) - np.maximum(a[1], b[1])
    return widths.clip(0) * heights.clip(0)


def box_ious(first_xyxy: np.ndarray, second_xyxy: np.ndarray) -> np.ndarray:
    shared = box_overlaps(first_xyxy, second_xyxy)
    return shared / (box_areas(first_xyxy)[:, None] + box_areas(second_xyxy) - shared + 1e-9)
