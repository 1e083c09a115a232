"""A design drawn roughly as X-rays see it: the picture that radiographs are matched against."""

import math

import cv2
import numpy as np

from dataset_gen.board import Board, Hole, Pad
from dataset_gen.geometry import placement, transform
from dataset_gen.register.raster import Pyramid, Size, band_pass, corners, local_contrast

TOP, INNER, BOTTOM, PINS = range(4)  # the channels; PINS is what fills the holes of soldered parts

# Relative attenuation. Matching normalises contrast, so these need only be in the right order.
COPPER = 0.2
_SUBSTRATE = 0.3
_SOLDER = 0.7
_BODIES = {"capacitor": 1.0, "polar_capacitor": 0.6, "inductor": 0.8, "bga": 0.15}
_BODIES |= dict.fromkeys(("connector", "switch", "crystal"), 0.25)
_PIN = 2.0

_PIXELS = 2e6
_PX_PER_MM_RANGE = (8.0, 40.0)
_MARGIN_MM = 1.0


class Reference:
    def __init__(self, board: Board) -> None:
        x0, y0, x1, y1 = board.box_xyxy_mm
        self.board = board
        self.box_xyxy_mm = x0 - _MARGIN_MM, y0 - _MARGIN_MM, x1 + _MARGIN_MM, y1 + _MARGIN_MM
        self.corners_mm = corners(self.box_xyxy_mm)
        self.size_mm = np.ptp(self.corners_mm, axis=0)
        self.side_mm = math.sqrt(self.size_mm.prod())
        self.px_per_mm = float(np.clip(math.sqrt(_PIXELS) / self.side_mm, *_PX_PER_MM_RANGE))
        self._to_px, size = self.grid(self.px_per_mm)
        self._channels, bare = _draw(board, self._to_px, size)
        self.bare_layers = [Pyramid(channel, self._to_px) for channel in bare]
        self.layers = [Pyramid(channel, self._to_px) for channel in self._channels]
        self.has_pins = bool(self._channels[PINS].any())
        self._flat: dict[float, Pyramid] = {}

    def grid(self, px_per_mm: float) -> tuple[np.ndarray, Size]:
        """The matrix and size of a raster that holds the board."""
        width, height = np.ceil(self.size_mm * px_per_mm).astype(int).tolist()
        return placement(*-self.corners_mm[0] * px_per_mm, scale=px_per_mm), (width, height)

    def detail(self, px_per_mm: float, pin_fill: float) -> np.ndarray:
        """The normalised detail of the whole board, seen from straight above."""
        if pin_fill not in self._flat:
            flat = sum(self._channels[:PINS]) + pin_fill * self._channels[PINS]
            self._flat[pin_fill] = Pyramid(flat, self._to_px)
        detail = band_pass(self._flat[pin_fill].view(*self.grid(px_per_mm)))
        return detail / local_contrast(detail)


def _fill(canvas, rings, to_px, value=255):
    cv2.fillPoly(
        canvas,
        [np.rint((transform(to_px, r) - 0.5) * 16).astype(np.int32) for r in rings],
        value,
        shift=4,
    )


def _disc(h):
    return Pad(
        "", h.x_mm, h.y_mm, max(h.length_mm, h.diameter_mm), h.diameter_mm, h.rotation_deg, "oval"
    ).outline_mm()


def _draw(board, to_px, size):
    k = to_px[0, 0]
    new = lambda: np.zeros(size[::-1], np.uint8)
    n = board.copper_layers
    cu = [new() for _ in range(n)]
    for z in board.zones:
        _fill(cu[z.layer], z.rings_mm, to_px)
    for t in board.tracks:
        cv2.polylines(
            cu[t.layer],
            [np.rint((transform(to_px, t.points_mm) - 0.5) * 16).astype(np.int32)],
            False,
            255,
            max(1, round(t.width_mm * k)),
            shift=4,
        )
    both, holes = new(), new()
    for v in board.vias:
        _fill(both, [_disc(Hole(v.x_mm, v.y_mm, v.diameter_mm))], to_px)
        _fill(holes, [_disc(Hole(v.x_mm, v.y_mm, v.drill_mm))], to_px)
    for p in board.pads:
        _fill(both if p.hole else cu[0 if p.side == "top" else -1], [p.outline_mm()], to_px)
    for h in [*board.holes, *(p.hole for p in board.pads if p.hole)]:
        _fill(holes, [_disc(h)], to_px)
    sub = new()
    if board.outline_mm:
        _fill(sub, board.outline_mm, to_px)
    f = lambda a: a.astype(np.float32) / 255
    keep = 1 - f(holes)
    cu = [f(c | both) * COPPER for c in cu]
    out = [cu[0] * keep, (sum(cu[1:-1]) + _SUBSTRATE * f(sub)) * keep, cu[-1] * keep]
    pins = new()
    bare = list(out)
    for side, ch in (("top", 0), ("bottom", 2)):
        solder, body = new(), new()
        for c in board.components:
            if c.fitted:
                for p in c.pads:
                    if p.hole:
                        if p.hole.plated:
                            _fill(pins, [_disc(p.hole)], to_px)
                    elif p.side == side:
                        _fill(solder, [p.outline_mm()], to_px)
                if c.side == side and c.body_mm and c.class_name in _BODIES:
                    _fill(body, [c.body_mm], to_px, round(255 * _BODIES[c.class_name]))
        out[ch] = out[ch] + f(body) + _SOLDER * f(solder)
    return [*out, f(pins) * _PIN], bare
