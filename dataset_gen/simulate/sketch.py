"""A small canvas on which the thicknesses of one part add up."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

SUBPIXEL_BITS = 4
Window = tuple[slice, slice]


class Sketch:
    """Coordinates are mm from the centre; `amount` is mm of copper, and may be negative.

    `rounding` is the corner radius as a share of the largest possible: 1 gives a circle or an oval.
    """

    def __init__(self, reach_x_mm: float, reach_y_mm: float, px_per_mm: float) -> None:
        self.px_per_mm = px_per_mm
        shape = (2 * math.ceil(reach_y_mm * px_per_mm), 2 * math.ceil(reach_x_mm * px_per_mm))
        self.values = np.zeros(shape, np.float32)

    def turned(self, quarters: int) -> Self:
        """The same canvas, seen turned counter-clockwise."""
        return self._view(np.rot90(self.values, quarters))

    def mirror_pair(self) -> tuple[Self, Self]:
        """The canvas and its mirror image in y, for drawing what is symmetric."""
        return self, self._view(self.values[::-1])

    def filled(self, values: np.ndarray | None = None) -> Self:
        """A canvas like this one with other values, or an empty one."""
        return self._view(np.zeros(self.values.shape, np.float32) if values is None else values)

    def sheet(self) -> "Sheet":
        sheet = Sheet(0, 0, self.px_per_mm)
        sheet.values = np.zeros(self.values.shape, np.float32)
        return sheet

    def lay(self, amount: float, sheet: "Sheet") -> None:
        self.values += amount * sheet.values

    def box(
        self, amount: float, x: float, y: float, w: float, h: float, rounding: float = 0
    ) -> None:
        window, depth = self._depth(x, y, w, h, rounding)
        self.add(window, amount * self._coverage(depth, min(w, h)))

    def disc(self, amount: float, x: float, y: float, diameter: float) -> None:
        self.box(amount, x, y, diameter, diameter, 1)

    def frame(
        self,
        amount: float,
        x: float,
        y: float,
        w: float,
        h: float,
        wall: float,
        rounding: float = 0,
    ) -> None:
        window, depth = self._depth(x, y, w, h, rounding)
        self.add(window, amount * (self._coverage(depth) - self._coverage(depth - wall)))

    def ring(self, amount: float, x: float, y: float, diameter: float, wall: float) -> None:
        self.frame(amount, x, y, diameter, diameter, wall, 1)

    def pillow(
        self,
        amount: float,
        x: float,
        y: float,
        w: float,
        h: float,
        edge: float,
        rounding: float = 0,
    ) -> None:
        """A slab that thins over `edge` like a sphere; a ball if that is half its width."""
        window, depth = self._depth(x, y, w, h, rounding)
        rim = 1 - (depth / max(edge, 1e-3)).clip(0, 1)
        self.add(window, amount * np.sqrt(1 - rim * rim))

    def ball(self, per_mm: float, x: float, y: float, diameter: float) -> None:
        self.pillow(per_mm * diameter, x, y, diameter, diameter, diameter / 2, 1)

    def rod(self, per_mm: float, x: float, y: float, length: float, diameter: float) -> None:
        """A cylinder that lies along x."""
        window, dx, dy = self.grid(x, y, length, diameter)
        chord = np.sqrt((diameter**2 - 4 * dy * dy).clip(0))
        self.add(window, per_mm * chord * self._coverage(length / 2 - np.abs(dx)))

    def dome(
        self, amount: float, x: float, y: float, w: float, h: float, rounding: float = 1
    ) -> None:
        """A shallow drop, `amount` thick at its middle."""
        window, dx, dy = self.grid(x, y, w, h)
        u, v = (2 * dx / max(w, 1e-3)) ** 2, (2 * dy / max(h, 1e-3)) ** 2
        square = (1 - u).clip(0) * (1 - v).clip(0)
        self.add(window, amount * (square - rounding * u * v).clip(0) ** 0.8)

    def strokes(self, amount: float, paths: Sequence[ArrayLike], width: float) -> None:
        width_px = width * self.px_per_mm
        # OpenCV draws lines of an odd number of pixels only: make up for it in thickness.
        drawn_px = 2 * int(width_px / 2) + 1
        mask = np.zeros(self.values.shape, np.uint8)
        thickness = max(1, drawn_px - 1)
        cv2.polylines(mask, self._fixed(paths), False, 1, thickness, cv2.LINE_8, SUBPIXEL_BITS)
        self.add(np.s_[:, :], mask * np.float32(amount * width_px / drawn_px))

    def polygons(self, amount: float, rings: Sequence[ArrayLike]) -> None:
        mask = np.zeros(self.values.shape, np.uint8)
        for ring in self._fixed(rings):
            cv2.fillPoly(mask, [ring], 1, cv2.LINE_8, SUBPIXEL_BITS)
        self.add(np.s_[:, :], mask * np.float32(amount))

    def grid(self, x: float, y: float, w: float, h: float) -> tuple[Window, np.ndarray, np.ndarray]:
        """The pixels around a box, and their offsets from its centre as a row and a column."""
        rows, dy = self._span(y, h, self.values.shape[0])
        columns, dx = self._span(x, w, self.values.shape[1])
        return (rows, columns), dx, dy[:, None]

    def add(self, window: Window, amounts: np.ndarray) -> None:
        self.values[window] += amounts

    def _span(self, centre: float, size: float, pixels: int) -> tuple[slice, np.ndarray]:
        middle, reach = centre * self.px_per_mm + pixels / 2, abs(size) * self.px_per_mm / 2 + 1
        start = min(max(0, int(middle - reach)), pixels)
        stop = max(min(pixels, int(middle + reach + 1)), start)
        offsets = np.arange(start, stop, dtype=np.float32) + np.float32(0.5 - middle)
        return slice(start, stop), offsets / np.float32(self.px_per_mm)

    def _depth(
        self, x: float, y: float, w: float, h: float, rounding: float
    ) -> tuple[Window, np.ndarray]:
        """How far each pixel is inside a rounded box."""
        window, dx, dy = self.grid(x, y, w, h)
        radius = rounding * min(w, h) / 2
        u, v = np.abs(dx) - (w / 2 - radius), np.abs(dy) - (h / 2 - radius)
        if not radius:
            return window, -np.maximum(u, v)
        outside = np.sqrt(np.maximum(u, 0) ** 2 + np.maximum(v, 0) ** 2)
        return window, radius - outside - np.minimum(np.maximum(u, v), 0)

    def _coverage(self, depth: np.ndarray, width: float = math.inf) -> np.ndarray:
        most = max(0.0, min(1.0, width * self.px_per_mm))
        return np.minimum(np.maximum(depth * self.px_per_mm + 0.5, 0), most)

    def _fixed(self, paths: Sequence[ArrayLike]) -> list[np.ndarray]:
        centre = np.array(self.values.shape[::-1]) / 2 - 0.5
        return [
            ((np.asarray(path) * self.px_per_mm + centre) * 2**SUBPIXEL_BITS).astype(np.int32)
            for path in paths
        ]

    def _view(self, values: np.ndarray) -> Self:
        view = copy(self)
        view.values = values
        return view


class Sheet(Sketch):
    """One flat piece of metal: an amount of 1 adds to its shape, and -1 punches it out."""

    def add(self, window: Window, amounts: np.ndarray) -> None:
        self.values[window] = (self.values[window] + amounts).clip(0, 1)
