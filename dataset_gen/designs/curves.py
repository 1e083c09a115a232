"""Arcs as straight pieces, and drawn strokes as areas."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from dataset_gen.geometry import Point, Polygon, as_polygon, transform

FLATNESS_MM = 0.004  # how far a flattened arc may lie from the true one
_MAX_ARC_STEPS = 360
_OUTLINE_GAP_MM = 0.05  # people leave small gaps between the strokes of an outline


def arc_by_sweep(centre: Point, start: Point, sweep_deg: float) -> Polygon:
    """A positive sweep turns from +x towards +y."""
    radius = math.dist(centre, start)
    first = math.atan2(start[1] - centre[1], start[0] - centre[0])
    sweep = math.radians(sweep_deg)
    steps = math.ceil(abs(sweep) * math.sqrt(radius / (8 * FLATNESS_MM)))
    steps = min(max(steps, 2), _MAX_ARC_STEPS)
    angles = (first + sweep * step / steps for step in range(steps + 1))
    return tuple(
        (centre[0] + radius * math.cos(a), centre[1] + radius * math.sin(a)) for a in angles
    )


def arc_by_centre(start: Point, end: Point, centre: Point, towards_y: bool) -> Polygon:
    """From start to end, turning from +x towards +y or the other way; a circle if they meet."""
    first, last = (math.atan2(y - centre[1], x - centre[0]) for x, y in (start, end))
    sign = 1 if towards_y else -1
    sweep_deg = math.degrees(sign * (last - first)) % 360 or 360
    return (start, *arc_by_sweep(centre, start, sign * sweep_deg)[1:-1], end)


def arc_through(start: Point, middle: Point, end: Point) -> Polygon:
    ax, ay, bx, by = (
        middle[0] - start[0],
        middle[1] - start[1],
        end[0] - start[0],
        end[1] - start[1],
    )
    cross = 2 * (ax * by - ay * bx)
    if abs(cross) < 1e-12:
        return start, middle, end
    a, b = ax * ax + ay * ay, bx * bx + by * by
    centre = (start[0] + (by * a - ay * b) / cross, start[1] + (ax * b - bx * a) / cross)
    return arc_by_centre(start, end, centre, cross > 0)


def circle(centre: Point, radius: float) -> Polygon:
    start = (centre[0] + radius, centre[1])
    return (*arc_by_sweep(centre, start, 360)[:-1], start)


def bezier(controls: np.ndarray) -> Polygon:
    t = np.linspace(0, 1, 17)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return as_polygon(weights @ controls)


def stroke_area(points: ArrayLike, width: float) -> BaseGeometry:
    return shapely.LineString(points).buffer(width / 2, quad_segs=8)


def filled_area(points: Sequence[Point] | np.ndarray) -> BaseGeometry:
    """The inside of a ring, which may touch itself as the cut-ins to a pour's holes do."""
    if len(points) < 3:
        return shapely.Polygon()
    return shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)


def rings(area: BaseGeometry) -> tuple[np.ndarray, ...]:
    return tuple(
        shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(area))
    )


def single_ring(area: BaseGeometry) -> Polygon:
    """One ring that fills, even-odd, as the area does: its rings, joined there and back."""
    first, *others = map(as_polygon, rings(area))
    return first[:-1] if not others else first + sum(((*ring, first[0]) for ring in others), ())


def hull(points: ArrayLike) -> Polygon:
    """The convex hull; empty if it has no area."""
    area = shapely.multipoints(points).convex_hull
    return single_ring(area) if area.area > 0 else ()


def closed_outline(strokes: Iterable[Sequence[Point] | np.ndarray]) -> tuple[Polygon, ...]:
    """The rings that the strokes of a board's edge make, or their hull if the edge is open."""
    lines = [np.array(stroke, dtype=float) for stroke in strokes if len(stroke) > 1]
    if not lines:
        return ()
    ends = np.array([line[index] for line in lines for index in (0, -1)])
    marks = shapely.points(ends)
    end, neighbour = shapely.STRtree(marks).query(marks, "dwithin", _OUTLINE_GAP_MM)
    joint = np.arange(len(ends))
    np.minimum.at(joint, end, neighbour)
    while (joint != joint[joint]).any():
        joint = joint[joint]
    for line, joined in zip(lines, ends[joint].reshape(-1, 2, 2)):
        line[[0, -1]] = joined
    network = shapely.union_all([shapely.LineString(line) for line in lines])
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(network)))
    closed = tuple(as_polygon(face.exterior.coords)[:-1] for face in faces)
    around = hull(np.vstack(lines))
    if not around or shapely.union_all(faces).convex_hull.area > shapely.Polygon(around).area / 2:
        return closed
    return (around, *closed)  # only cut-outs closed


def rounded_area(width: float, height: float, radius: float = 0.0) -> BaseGeometry:
    """A rectangle centred on the origin."""
    radius = min(radius, 0.4999 * min(width, height))
    u, v = width / 2 - radius, height / 2 - radius
    return shapely.box(-u, -v, u, v).buffer(radius, quad_segs=8)


def ring_area(diameter: float, inner_diameter: float = 0.0) -> BaseGeometry:
    centre = shapely.Point(0, 0)
    return centre.buffer(diameter / 2, quad_segs=8) - centre.buffer(inner_diameter / 2, quad_segs=8)


def regular_area(diameter: float, corners: int) -> BaseGeometry:
    """A regular polygon with a corner on the x axis."""
    angles = np.linspace(0, 2 * math.pi, min(corners, _MAX_ARC_STEPS), endpoint=False)
    return filled_area(np.column_stack([np.cos(angles), np.sin(angles)]) * diameter / 2)


def transformed(area: BaseGeometry, matrix: np.ndarray) -> BaseGeometry:
    return shapely.transform(area, lambda points: transform(matrix, points))
