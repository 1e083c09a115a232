"""Pads and holes from the pieces in which formats describe them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from dataset_gen.board import ROUNDRECT_RADIUS_SHARE, Component, Hole, Pad, PadShape
from dataset_gen.designs.curves import single_ring
from dataset_gen.geometry import Point, as_polygon, placement, transform

MM_PER_INCH = 25.4


def frame_y_up(x: float, y: float, rotation_deg: float = 0, mirror: bool = False) -> np.ndarray:
    """In a format whose y points up: turn counter-clockwise, mirror x, then move to (x, y)."""
    turn = placement(0, 0, -rotation_deg)
    return np.array([[-1 if mirror else 1, 0, x], [0, 1, y], [0, 0, 1]]) @ turn


def y_down(mm_per_unit: float = 1.0) -> np.ndarray:
    """From a format whose y points up to board coordinates."""
    return np.diag([mm_per_unit, -mm_per_unit, 1.0])


def heading_deg(matrix: np.ndarray, rotation_deg: float = 0.0) -> float:
    """Where a direction points after a transform. Of a footprint's x axis, KiCad's angle."""
    (xx, xy), (yx, yy) = matrix[:2, :2].tolist()
    u, v = math.cos(math.radians(rotation_deg)), -math.sin(math.radians(rotation_deg))
    return round(math.degrees(math.atan2(-(yx * u + yy * v), xx * u + xy * v)), 6) % 360


def moved(pad: Pad, matrix: np.ndarray) -> Pad:
    """A pad, with its hole, after a transform that may turn, mirror and scale."""
    (xx, xy, x0), (yx, yy, y0) = matrix[:2].tolist()
    scale = math.hypot(xx, yx)
    hole = pad.hole and replace(
        pad.hole,
        x_mm=xx * pad.hole.x_mm + xy * pad.hole.y_mm + x0,
        y_mm=yx * pad.hole.x_mm + yy * pad.hole.y_mm + y0,
        diameter_mm=pad.hole.diameter_mm * scale,
        length_mm=pad.hole.length_mm * scale,
        rotation_deg=heading_deg(matrix, pad.hole.rotation_deg) % 180,
    )
    return replace(
        pad,
        x_mm=xx * pad.x_mm + xy * pad.y_mm + x0,
        y_mm=yx * pad.x_mm + yy * pad.y_mm + y0,
        width_mm=pad.width_mm * scale,
        height_mm=pad.height_mm * scale,
        rotation_deg=heading_deg(matrix, pad.rotation_deg),
        hole=hole,
        polygon_mm=pad.polygon_mm and as_polygon(transform(matrix, pad.polygon_mm)),
    )


def shifted(part: Component, shift_mm: complex) -> Component:
    matrix = placement(shift_mm.real, shift_mm.imag)
    return replace(
        part,
        x_mm=part.x_mm + shift_mm.real,
        y_mm=part.y_mm + shift_mm.imag,
        pads=tuple(moved(pad, matrix) for pad in part.pads),
        body_mm=as_polygon(transform(matrix, part.body_mm)),
    )


def pad_of_area(area: BaseGeometry) -> Pad | None:
    """The simplest pad that covers an area, in the area's own coordinates and unit."""
    if area.area <= 0:
        return None
    upright, turned = area.envelope, area.oriented_envelope
    box = turned if turned.area < 0.97 * upright.area else upright
    (ax, ay), (bx, by), (cx, cy) = shapely.get_coordinates(box)[:3].tolist()
    width, height = math.hypot(bx - ax, by - ay), math.hypot(cx - bx, cy - by)
    rotation = round(math.degrees(math.atan2(ay - by, bx - ax)), 3) % 180
    pad = Pad("", (ax + cx) / 2, (ay + cy) / 2, width, height, rotation)
    # Four rounded corners leave (4 - pi) r^2 of the box empty.
    radius_share = math.sqrt(max(box.area - area.area, 0) / (4 - math.pi)) / min(width, height)
    balanced = area.centroid.distance(box.centroid) < 0.02 * min(width, height)
    if radius_share < 0.56 and balanced and area.convex_hull.area < 1.02 * area.area:
        return replace(pad, shape=rounded_shape(radius_share))
    return replace(pad, shape="polygon", polygon_mm=single_ring(area))


def hole_of_area(area: BaseGeometry, plated: bool) -> Hole | None:
    pad = pad_of_area(area)
    return hole_like(pad, plated) if pad else None


def hole_like(pad: Pad, plated: bool) -> Hole:
    width, height = round(pad.width_mm, 4), round(pad.height_mm, 4)
    return drilled(pad.x_mm, pad.y_mm, width, height, pad.rotation_deg, plated)


def slot(start: Point, end: Point, diameter: float, plated: bool) -> Hole:
    (x0, y0), (x1, y1) = start, end
    angle = math.degrees(math.atan2(y0 - y1, x1 - x0))
    length = math.dist(start, end) + diameter
    return drilled((x0 + x1) / 2, (y0 + y1) / 2, length, diameter, angle, plated)


def rounded_shape(radius_share: float) -> PadShape:
    """The nearest shape to a rectangle whose corner radius is this share of its shorter side."""
    if radius_share < ROUNDRECT_RADIUS_SHARE / 2:
        return "rect"
    return "roundrect" if radius_share < 0.45 else "oval"


def drilled(
    x: float, y: float, width: float, height: float, rotation_deg: float, plated: bool
) -> Hole:
    if width == height:
        return Hole(x, y, width, plated)
    long_axis_deg = rotation_deg + (90 if height > width else 0)
    return Hole(x, y, min(width, height), plated, max(width, height), long_axis_deg % 180)


def covering(pads: Sequence[Pad], points: Sequence[Point]) -> np.ndarray:
    """Index pairs (point, pad), shape (n, 2), of the points that lie on pads."""
    if not pads or not points:
        return np.empty((0, 2), dtype=int)
    tree = shapely.STRtree([shapely.Polygon(pad.outline_mm()) for pad in pads])
    return tree.query(shapely.points(points), "intersects").T


def with_paste(pads: Sequence[Pad], paste_centres: Sequence[Point]) -> list[Pad]:
    """Marks as pasted the pads under the openings of a stencil."""
    pasted = set(covering(pads, paste_centres)[:, 1].tolist())
    return [replace(pad, pasted=True) if i in pasted else pad for i, pad in enumerate(pads)]
