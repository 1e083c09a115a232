"""A radiograph and its design side by side on one pixel grid, as a camera lines them up."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from dataset_gen.geometry import placement, transform
from dataset_gen.register.camera import Camera
from dataset_gen.register.raster import Picture, Size, band_pass, local_contrast, scale_at
from dataset_gen.register.reference import Reference

_MIN_AREA_PX = 32**2
_LEAST_FILL = 0.2
_CELL_PX = 8  # about as far as band-passed pixels depend on each other


@dataclass(frozen=True, eq=False)
class Footprint:
    """The part of a radiograph that a board covers."""

    polygon_px: np.ndarray
    area_px: float
    px_per_mm: float

    @classmethod
    def of(cls, reference: Reference, picture: Picture, camera: Camera) -> Self | None:
        matrix = camera.homography()
        if (reference.corners_mm @ matrix[2, :2] + matrix[2, 2] <= 0).any():
            return None
        board_px = transform(matrix, reference.corners_mm)
        polygon, area = _intersection(board_px, picture.corners_px)
        if not area >= _MIN_AREA_PX:
            return None
        centre_mm = transform(np.linalg.inv(matrix), polygon.mean(axis=0))
        return cls(polygon, area, scale_at(matrix, centre_mm))

    @property
    def centre_px(self) -> np.ndarray:
        return self.polygon_px.mean(axis=0)

    def shared_area_px(self, other: Self) -> float:
        return _intersection(self.polygon_px, other.polygon_px)[1]

    def grid(self, zoom: float) -> tuple[np.ndarray, Size]:
        """The matrix and size of a raster that holds it, with room to search round its edge."""
        origin = np.floor(self.polygon_px.min(axis=0) * zoom) - 8
        width, height = (
            np.ceil(self.polygon_px.max(axis=0) * zoom - origin + 8).astype(int).tolist()
        )
        return placement(-origin[0], -origin[1], scale=zoom), (width, height)

    def zoom_for(self, side_px: float) -> float:
        return side_px / math.sqrt(self.area_px)


@dataclass(frozen=True, eq=False)
class Overlap:
    """Normalised detail of the image, and of the design's layers, which sum to a like picture."""

    camera: Camera  # onto this grid
    image: np.ndarray
    layers: dict[str, np.ndarray]

    @classmethod
    def of(cls, reference: Reference, image: np.ndarray, camera: Camera) -> Self:
        """`camera` projects onto `image`. Whether holes are filled is decided on the way."""
        size = image.shape[1], image.shape[0]
        image = image * camera.polarity
        layers = {
            name: band_pass(pyramid.view(camera.homography(name), size))
            for name, pyramid in reference.layers.items()
        }
        if reference.pins:
            pins = band_pass(reference.pins.view(camera.homography(), size))
            camera = replace(camera, pin_fill=float(np.vdot(pins, image) > 0))
            layers["inner"] += camera.pin_fill * pins
        design = layers["top"] + layers["inner"] + layers["bottom"]
        gain = (image != 0) / local_contrast(design)
        if reference.plugs:
            plugs = band_pass(reference.plugs.view(camera.homography(), size))
            if (fill := _fill_of(plugs * gain, design * gain, image)) > _LEAST_FILL:
                layers["inner"] += fill * plugs
                gain = (image != 0) / local_contrast(design + fill * plugs)
        return cls(camera, image, {name: layer * gain for name, layer in layers.items()})

    @property
    def design(self) -> np.ndarray:
        return self.layers["top"] + self.layers["inner"] + self.layers["bottom"]

    def residuals(self) -> dict[str, np.ndarray]:
        """For each layer, the image less what the other layers explain."""
        stack = np.stack(list(self.layers.values())).reshape(len(self.layers), -1)
        gram = stack @ stack.T
        gains = np.linalg.solve(gram + np.eye(len(gram)), stack @ self.image.ravel()).clip(0)
        explained = {
            name: gain * self.layers[name] for name, gain in zip(self.layers, gains.tolist())
        }
        rest = self.image - sum(explained.values())
        return {name: rest + own for name, own in explained.items()}


def _fill_of(plugs: np.ndarray, design: np.ndarray, image: np.ndarray) -> float:
    """From 0 for open vias to 1 for those that solder or copper has filled."""
    stack = np.stack([plugs.ravel(), design.ravel()])
    of_plugs, of_design = np.linalg.solve(stack @ stack.T + np.eye(2), stack @ image.ravel())
    return float(np.clip(of_plugs / of_design, 0, 1)) if of_design > 0 else 0.0


def cell_means(values: np.ndarray) -> np.ndarray:
    return cv2.blur(values, (_CELL_PX, _CELL_PX))[::_CELL_PX, ::_CELL_PX]


def sigma_of(cells: np.ndarray) -> float:
    """How far a sum is above chance. Its own terms are the scale, so no one can carry it."""
    return float(cells.sum() / (np.linalg.norm(cells) + 1e-9))


def _intersection(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, float]:
    """Of two convex polygons, with its area. OpenCV's goes wrong where they share an edge."""
    points, fence = (first @ (1, 1j)).tolist(), (second @ (1, 1j)).tolist()
    turn = math.copysign(1, _signed_area(fence))
    for start, end in _edges(fence):
        inward = turn * (end - start).conjugate()
        kept = []
        for a, b in _edges(points):
            depth_a, depth_b = (
                ((a - start) * inward).imag + 1e-6,
                ((b - start) * inward).imag + 1e-6,
            )
            if depth_a >= 0:
                kept.append(a)
            if depth_a * depth_b < 0:
                kept.append(a + (b - a) * depth_a / (depth_a - depth_b))
        points = kept
    return np.array([(p.real, p.imag) for p in points]), abs(_signed_area(points))


def _edges(points: list[complex]) -> Iterator[tuple[complex, complex]]:
    return zip(points, points[1:] + points[:1])


def _signed_area(points: list[complex]) -> float:
    return sum((a.conjugate() * b).imag for a, b in _edges(points)) / 2
