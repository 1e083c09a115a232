"""A design drawn roughly as X-rays see it: the picture that radiographs are matched against."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from dataset_gen.board import Board, Hole, Pad, Side
from dataset_gen.errors import InputError
from dataset_gen.geometry import Polygon, placement
from dataset_gen.register.camera import DEPTHS
from dataset_gen.register.raster import Pyramid, Size, band_pass, corners, local_contrast
from dataset_gen.simulate.canvas import Canvas
from dataset_gen.simulate.copper import layer_mask
from dataset_gen.simulate.sketch import SUBPIXEL_BITS

# Relative attenuation. Matching normalises contrast, so these need only be in the right order.
COPPER = 0.2
_LAMINATE = 0.3
_SOLDER = 0.7
_PIN = 2.0
_PLATING = 0.7
_PLATING_MM = 0.05
BODY_DENSITIES = {"capacitor": 1.0, "inductor": 0.8, "polar_capacitor": 0.6, "bga": 0.15}
BODY_DENSITIES |= dict.fromkeys(("connector", "switch", "crystal"), 0.25)

_PIXELS = 2e6
_PX_PER_MM_RANGE = (8.0, 40.0)
_LONGEST_SIDE_MM = 1000.0
_MARGIN_MM = 1.0


class Reference:
    """Three layers (top, inner, bottom), which a tilt shifts apart, and what may fill the holes."""

    def __init__(self, board: Board) -> None:
        x0, y0, x1, y1 = board.box_xyxy_mm
        if not max(x1 - x0, y1 - y0) <= _LONGEST_SIDE_MM:
            raise InputError(
                f"the design {board.name} measures {x1 - x0:.0f} x {y1 - y0:.0f} mm, over the limit"
                f" of {_LONGEST_SIDE_MM:.0f} mm; check its units"
            )
        box_xyxy_mm = x0 - _MARGIN_MM, y0 - _MARGIN_MM, x1 + _MARGIN_MM, y1 + _MARGIN_MM
        self.board = board
        self.corners_mm = corners(box_xyxy_mm)
        self._size_mm = np.ptp(self.corners_mm, axis=0)
        self.side_mm = math.sqrt(self._size_mm.prod())
        self.px_per_mm = float(np.clip(math.sqrt(_PIXELS) / self.side_mm, *_PX_PER_MM_RANGE))

        canvas = Canvas(box_xyxy_mm, self.px_per_mm)
        self._to_px = canvas.mm_to_px()
        top, inner, bottom = bare = _bare_layers(canvas, board)
        fitted = (
            top + _parts(canvas, board, "top"),
            inner,
            bottom + _parts(canvas, board, "bottom"),
        )
        pins = _pins(canvas, board)
        self.bare_layers = dict(zip(DEPTHS, (Pyramid(each, self._to_px) for each in bare)))
        self.layers = dict(zip(DEPTHS, (Pyramid(each, self._to_px) for each in fitted)))
        self.pins = Pyramid(pins, self._to_px) if pins.any() else None
        plugs = _mask(canvas, (_outline_mm(via.hole) for via in board.vias)) * np.float32(_PIN)
        self.plugs = Pyramid(plugs, self._to_px) if board.vias else None
        self._flat = Pyramid(fitted[0] + fitted[1] + fitted[2], self._to_px)

    def grid(self, px_per_mm: float) -> tuple[np.ndarray, Size]:
        """The matrix and size of a raster that holds the board."""
        width, height = np.ceil(self._size_mm * px_per_mm).astype(int).tolist()
        x, y = (-self.corners_mm[0] * px_per_mm).tolist()
        return placement(x, y, scale=px_per_mm), (width, height)

    def detail(self, px_per_mm: float, pin_fill: float) -> np.ndarray:
        """The normalised detail of the whole board, seen from straight above."""
        flat = self._flat.view(*self.grid(px_per_mm))
        if self.pins and pin_fill:
            flat += pin_fill * self.pins.view(*self.grid(px_per_mm))
        detail = band_pass(flat)
        return detail / local_contrast(detail)


def _bare_layers(canvas: Canvas, board: Board) -> list[np.ndarray]:
    holes = [*board.holes, *(pad.hole for pad in board.pads if pad.hole)]
    holes += [via.hole for via in board.vias]
    outlines = [_outline_mm(hole) for hole in holes]
    solid = 1 - _mask(canvas, outlines)

    inner = np.zeros(canvas.shape, np.float32)
    cv2.fillPoly(inner, canvas.fixed_point(board.outline_mm), _LAMINATE, shift=SUBPIXEL_BITS)
    for layer in range(1, board.copper_layers - 1):
        cv2.add(inner, COPPER, inner, layer_mask(canvas, board, layer))
    inner *= solid
    walls = canvas.fixed_point(outline for outline, hole in zip(outlines, holes) if hole.plated)
    plating = cv2.polylines(np.zeros_like(solid), walls, True, 1, shift=SUBPIXEL_BITS)
    cv2.add(inner, _PLATING * _PLATING_MM * canvas.px_per_mm, inner, plating)
    top, bottom = (
        layer_mask(canvas, board, layer) * solid * np.float32(COPPER)
        for layer in (0, max(1, board.copper_layers - 1))
    )
    return [top, inner, bottom]


def _parts(canvas: Canvas, board: Board, side: Side) -> np.ndarray:
    parts = [part for part in board.components if part.fitted]
    density = np.zeros(canvas.shape, np.float32)
    for part in parts:
        if part.side == side and part.body_mm and part.class_name in BODY_DENSITIES:
            body = canvas.fixed_point([part.body_mm])
            cv2.fillPoly(density, body, BODY_DENSITIES[part.class_name], shift=SUBPIXEL_BITS)
    pads = (pad for part in parts for pad in part.pads if pad.side == side and not pad.hole)
    return cv2.add(density, _SOLDER, density, _mask(canvas, (pad.outline_mm() for pad in pads)))


def _pins(canvas: Canvas, board: Board) -> np.ndarray:
    holes = (pad.hole for part in board.components if part.fitted for pad in part.pads)
    outlines = (_outline_mm(hole) for hole in holes if hole and hole.plated)
    return _mask(canvas, outlines) * np.float32(_PIN)


def _outline_mm(hole: Hole) -> Polygon:
    size_mm = max(hole.length_mm, hole.diameter_mm), hole.diameter_mm
    return Pad("", hole.x_mm, hole.y_mm, *size_mm, hole.rotation_deg, "oval").outline_mm()


def _mask(canvas: Canvas, polygons: Iterable[Polygon]) -> np.ndarray:
    mask = np.zeros(canvas.shape, np.uint8)
    for polygon in canvas.fixed_point(polygons):  # one by one, or overlaps would cancel
        cv2.fillPoly(mask, [polygon], 1, shift=SUBPIXEL_BITS)
    return mask
