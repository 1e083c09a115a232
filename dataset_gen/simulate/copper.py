"""The bare board: laminate, every copper layer, and plated holes."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import cv2
import numpy as np

from dataset_gen.board import Board, Hole, Pad, Track, Via, Zone
from dataset_gen.geometry import Point, placement, rectangle
from dataset_gen.simulate.canvas import Canvas
from dataset_gen.simulate.dice import Dice
from dataset_gen.simulate.physics import Materials
from dataset_gen.simulate.sketch import SUBPIXEL_BITS, Sketch

_THERMAL_SPOKE_MM = 0.35


def draw_bare_board(canvas: Canvas, board: Board, materials: Materials, dice: Dice) -> None:
    outer_mm = dice.log_uniform(0.018, 0.055)
    inner_mm = dice.choice((0.012, 0.018, 0.018, 0.035))
    laminate = board.thickness_mm * materials.laminate * dice.uniform(0.6, 1.2)
    solid = _inside_outline(canvas, board)
    thickness = np.full(canvas.shape, laminate, np.float32)
    if dice.chance(0.4):
        thickness += _glass_weave(canvas, laminate * dice.uniform(0.02, 0.1), dice)
    for layer in range(board.copper_layers):
        foil_mm = outer_mm if layer in (0, board.copper_layers - 1) else inner_mm
        cv2.add(thickness, foil_mm, thickness, layer_mask(canvas, board, layer))
    holes = [*board.holes, *(pad.hole for pad in board.pads if pad.hole)]
    holes += [via.hole for via in board.vias]
    holes = [hole for hole in holes if canvas.sees(hole.x_mm, hole.y_mm, 2 + hole.length_mm)]
    _stroke(solid, canvas, [(_slot_ends(h), h.diameter_mm) for h in holes], 0, 0)
    cv2.add(canvas.copper_mm, thickness, canvas.copper_mm, solid)
    plating_mm = dice.uniform(0.012, 0.032)
    for hole in holes:
        if hole.plated:
            _plate(canvas, hole, board.thickness_mm, plating_mm)


def layer_mask(canvas: Canvas, board: Board, layer: int) -> np.ndarray:
    """1 where a layer has copper."""
    height = board.thickness_mm * (0.5 - layer / max(board.copper_layers - 1, 1))
    side = {0: "top", board.copper_layers - 1: "bottom"}.get(layer)
    pads = [p for p in board.pads if (p.hole or p.side == side) and _in_view(canvas, p)]
    vias = [via for via in board.vias if canvas.sees(via.x_mm, via.y_mm, 2)]
    tracks = [track for track in board.tracks if track.layer == layer]
    zones = [zone for zone in board.zones if zone.layer == layer]
    mask = np.zeros(canvas.shape, np.uint8)
    pours = [zone for zone in zones if zone.clearance_mm]
    _fill(mask, canvas, pours, height)
    if pours:
        nets, gap = {zone.net for zone in pours}, max(zone.clearance_mm for zone in pours)
        foreign_vias = [via for via in vias if via.net not in nets]
        _draw(mask, canvas, (pads, foreign_vias, tracks), height, 0, gap)
        spokes = [
            (rectangle(p.x_mm, p.y_mm, w, h, p.rotation_deg)[::2], _THERMAL_SPOKE_MM)
            for p in pads
            if p.net in nets and min(p.width_mm, p.height_mm) > _THERMAL_SPOKE_MM
            for w, h in ((p.width_mm + 2 * gap, 0), (0, p.height_mm + 2 * gap))
        ]
        _stroke(mask, canvas, spokes, height, 1)
    _fill(mask, canvas, [zone for zone in zones if not zone.clearance_mm], height)
    _draw(mask, canvas, (pads, vias, tracks), height, 1, 0)
    return mask


def _in_view(canvas: Canvas, pad: Pad) -> bool:
    return canvas.sees(pad.x_mm, pad.y_mm, 2 + pad.width_mm + pad.height_mm)


def _draw(
    mask: np.ndarray,
    canvas: Canvas,
    copper: tuple[list[Pad], list[Via], list[Track]],
    height_mm: float,
    value: int,
    margin_mm: float,
) -> None:
    pads, vias, tracks = copper
    lines = [(track.points_mm, track.width_mm) for track in tracks]
    lines += [(((via.x_mm, via.y_mm),) * 2, via.diameter_mm) for via in vias]
    lines += [(_oval_ends(p), min(p.width_mm, p.height_mm)) for p in pads if p.shape == "oval"]
    _stroke(mask, canvas, [(path, w + 2 * margin_mm) for path, w in lines], height_mm, value)
    rings = canvas.fixed_point((p.outline_mm() for p in pads if p.shape != "oval"), height_mm)
    for ring in rings:
        cv2.fillPoly(mask, [ring], value, cv2.LINE_8, SUBPIXEL_BITS)
    if margin_mm:
        rim_px = max(1, round(2 * margin_mm * canvas.px_per_mm))
        cv2.polylines(mask, rings, True, value, rim_px, cv2.LINE_8, SUBPIXEL_BITS)


def _fill(mask: np.ndarray, canvas: Canvas, zones: list[Zone], height_mm: float) -> None:
    for zone in zones:
        rings = canvas.fixed_point(zone.rings_mm, height_mm)
        cv2.fillPoly(mask, rings, 1, cv2.LINE_8, SUBPIXEL_BITS)


def _stroke(
    mask: np.ndarray,
    canvas: Canvas,
    lines: Iterable[tuple[tuple[Point, ...], float]],
    height_mm: float,
    value: int,
) -> None:
    by_width = defaultdict(list)
    for path, width_mm in lines:
        by_width[max(1, round(width_mm * canvas.px_per_mm - 1))].append(path)
    for width_px, paths in by_width.items():
        fixed = canvas.fixed_point(paths, height_mm)
        cv2.polylines(mask, fixed, False, value, width_px, cv2.LINE_8, SUBPIXEL_BITS)


def _oval_ends(pad: Pad) -> tuple[Point, ...]:
    short = min(pad.width_mm, pad.height_mm)
    core = (pad.width_mm - short, pad.height_mm - short)
    return rectangle(pad.x_mm, pad.y_mm, *core, pad.rotation_deg)[::2]


def _slot_ends(hole: Hole) -> tuple[Point, ...]:
    travel = max(hole.length_mm - hole.diameter_mm, 0)
    return rectangle(hole.x_mm, hole.y_mm, travel, 0, hole.rotation_deg)[::2]


def _inside_outline(canvas: Canvas, board: Board) -> np.ndarray:
    x0, y0, x1, y1 = board.box_xyxy_mm
    rings = board.outline_mm or [rectangle((x0 + x1) / 2, (y0 + y1) / 2, x1 - x0 + 2, y1 - y0 + 2)]
    mask = np.zeros(canvas.shape, np.uint8)
    cv2.fillPoly(mask, canvas.fixed_point(rings), 1, cv2.LINE_8, SUBPIXEL_BITS)
    return mask


def _glass_weave(canvas: Canvas, depth_mm: float, dice: Dice) -> np.ndarray:
    rows, columns = (
        np.sin(np.arange(count, dtype=np.float32) * dice.uniform(8, 16) / canvas.px_per_mm)
        * (depth_mm * dice.random())
        for count in canvas.shape
    )
    return rows[:, None] + columns


def _plate(canvas: Canvas, hole: Hole, board_mm: float, plating_mm: float) -> None:
    size = (max(hole.length_mm, hole.diameter_mm), hole.diameter_mm)
    run = placement(0, 0, -hole.rotation_deg)[:2, :2] @ canvas.slant * board_mm
    barrel = _barrel(size, (run[0], run[1]), board_mm, plating_mm, canvas.px_per_mm)
    canvas.paste(barrel, placement(hole.x_mm, hole.y_mm, hole.rotation_deg))


@lru_cache(maxsize=64)
def _barrel(
    size: Point, run: Point, board_mm: float, plating_mm: float, px_per_mm: float
) -> Sketch:
    """A plated wall as a stack of rings, which a slanted ray sees side by side."""
    travel = math.hypot(*run)
    sketch = Sketch((size[0] + travel) / 2 + 0.1, (size[1] + travel) / 2 + 0.1, px_per_mm)
    steps = 1 + int(travel * px_per_mm)
    for step in range(steps):
        x, y = (((step + 0.5) / steps - 0.5) * along for along in run)
        sketch.frame(board_mm / steps, x, y, *size, plating_mm, 1)
    return sketch
