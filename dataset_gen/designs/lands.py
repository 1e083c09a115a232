"""Pads and holes from the pieces in which formats describe them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from dataset_gen.board import ROUNDRECT_RADIUS_SHARE, Hole, Pad, PadShape
from dataset_gen.geometry import Point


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
