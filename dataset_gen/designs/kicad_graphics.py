"""KiCad's lines, arcs, circles, rectangles, polygons and curves."""

import math
from dataclasses import dataclass

import numpy as np

from dataset_gen.designs import curves
from dataset_gen.designs.sexpr import Node, fields, point
from dataset_gen.geometry import Polygon, as_polygon

KINDS = ("line", "arc", "circle", "rect", "poly", "curve")


@dataclass(frozen=True, slots=True)
class Graphic:
    points_mm: Polygon  # a closed shape ends where it starts
    width_mm: float
    filled: bool


def read_graphic(kind: str, item: dict[str, Node]) -> Graphic:
    width = float(fields(item.get("stroke", [])).get("width", item.get("width", [0]))[0])
    # Before version 6 there is no `fill`: polygons are solid, and so are circles without a stroke.
    solid_by_default = kind == "poly" or (kind == "circle" and width == 0)
    filled = item["fill"][0] in ("yes", "solid") if item.get("fill") else solid_by_default
    return Graphic(_points(kind, item), width, filled)


def read_points(pts: Node) -> np.ndarray:
    """The corners in a `pts` list, which may hold arcs."""
    runs = [
        np.array(run[1].split(), dtype=float).reshape(-1, 2)
        if run[0] == "xy"
        else np.array(_points("arc", fields(run)))
        for run in pts
    ]
    return np.vstack(runs) if runs else np.empty((0, 2))


def _points(kind: str, item: dict[str, Node]) -> Polygon:
    if kind == "poly":
        corners = as_polygon(read_points(item["pts"]))
        return corners + corners[:1]
    if kind == "curve":
        return curves.bezier(read_points(item["pts"]))
    start, end = point(item.get("center") or item["start"]), point(item["end"])
    if kind == "circle":
        return curves.circle(start, math.dist(start, end))
    if kind == "rect":
        return start, (end[0], start[1]), end, (start[0], end[1]), start
    if kind == "arc" and "mid" in item:
        return curves.arc_through(start, point(item["mid"]), end)
    if kind == "arc":  # before version 6, `start` is the centre
        return curves.arc_by_sweep(start, end, float(item["angle"][0]))
    return start, end
