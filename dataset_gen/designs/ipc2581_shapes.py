"""The shapes of IPC-2581: primitives, their dictionaries, strokes and contours."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from dataset_gen.board import Pad
from dataset_gen.designs import curves
from dataset_gen.designs.lands import MM_PER_INCH, frame_y_up, moved, pad_of_area
from dataset_gen.designs.source import MAX_DEPTH, too_deep
from dataset_gen.designs.xml_tree import number, pair
from dataset_gen.geometry import Polygon, transform

MM_PER_UNIT = {"MILLIMETER": 1.0, "INCH": MM_PER_INCH, "MICRON": 0.001}
_REFERENCES = {"StandardPrimitiveRef": "EntryStandard", "UserPrimitiveRef": "EntryUser"}
_BOXES = ("RectCenter", "RectRound", "RectCham", "Oval", "Ellipse", "Diamond", "Triangle")


@dataclass(frozen=True)
class Stroke:
    points: np.ndarray
    width: float


Piece: TypeAlias = Stroke | BaseGeometry


class Shapes:
    """Reads shapes into mm, with y up."""

    def __init__(self, root: Element, mm_per_unit: float) -> None:
        self.mm = mm_per_unit
        self.entries = {
            (entry.tag, entry.get("id")): (entry, MM_PER_UNIT.get(group.get("units", ""), self.mm))
            for group in root.iterfind("Content/*")
            for entry in group
        }
        self._pads: dict[tuple[str, str | None], Pad | None] = {}
        self._areas: dict[tuple[str, str | None], BaseGeometry] = {}

    def frame(self, holder: Element, mm: float | None = None) -> np.ndarray:
        """From an element's `Location` and `Xform`."""
        mm = mm or self.mm
        location, xform = holder.find("Location"), holder.find("Xform")
        x, y = (0.0, 0.0) if location is None else pair(location)
        if xform is None:
            return frame_y_up(x * mm, y * mm)
        frame = frame_y_up(
            x * mm, y * mm, number(xform, "rotation", 0), xform.get("mirror") == "true"
        )
        scale = number(xform, "scale", 1)
        dx, dy = (number(xform, name, 0) * mm for name in ("xOffset", "yOffset"))
        return frame @ np.diag([scale, scale, 1]) @ frame_y_up(dx, dy)

    def pad(self, holder: Element, to_board: np.ndarray) -> Pad | None:
        """The shape of a `Pad` or `Pin`, placed."""
        reference = next((child for child in holder if child.tag in _REFERENCES), None)
        if reference is None:
            template = pad_of_area(as_area(self.pieces(holder)))
        elif (key := (reference.tag, reference.get("id"))) in self._pads:
            template = self._pads[key]
        else:
            template = self._pads[key] = pad_of_area(self._referenced(reference, 0))
        return template and moved(template, to_board @ self.frame(holder))

    def pieces(self, holder: Element, mm: float | None = None, depth: int = 0) -> Iterator[Piece]:
        """What the children of an element draw, before the element's own transform."""
        mm = mm or self.mm
        for shape in holder:
            if shape.tag in _REFERENCES:
                yield self._referenced(shape, depth)
            elif shape.tag == "UserSpecial":
                yield from self.pieces(shape, mm, depth)
            elif shape.tag in ("Line", "Arc", "Polyline"):
                yield Stroke(np.array(path(shape, mm)), self._width(shape, mm))
            elif shape.tag == "Outline":
                yield from (
                    Stroke(np.array(path(ring, mm)), self._width(shape, mm))
                    for ring in shape.iterfind("Polygon")
                )
            elif (area := _area(shape, mm)) is not None:
                if shape.find("FillDesc[@fillProperty='HOLLOW']") is not None:
                    area = area.boundary.buffer(self._width(shape, mm) / 2)
                yield curves.transformed(area, self.frame(shape, mm))

    def _referenced(self, reference: Element, depth: int) -> BaseGeometry:
        key = (_REFERENCES[reference.tag], reference.get("id"))
        if depth > MAX_DEPTH:
            raise too_deep()
        if key not in self._areas:
            self._areas[key] = as_area(self.pieces(*self.entries[key], depth + 1))
        return self._areas[key]

    def _width(self, shape: Element, mm: float) -> float:
        if (reference := shape.find("LineDescRef")) is not None:
            shape, mm = self.entries["EntryLineDesc", reference.get("id")]
        description = shape.find("LineDesc")
        return 0.0 if description is None else number(description, "lineWidth", 0) * mm


def as_area(pieces: Iterator[Piece]) -> BaseGeometry:
    areas = [curves.stroke_area(p.points, p.width) if isinstance(p, Stroke) else p for p in pieces]
    return shapely.union_all(areas)


def edges(piece: Piece, frame: np.ndarray) -> list[np.ndarray]:
    lines = [piece.points] if isinstance(piece, Stroke) else curves.rings(piece)
    return [transform(frame, line) for line in lines]


def path(shape: Element, mm: float) -> Polygon:
    def at(element: Element, prefix: str = "") -> tuple[float, float]:
        x, y = pair(element, f"{prefix}X", f"{prefix}Y") if prefix else pair(element)
        return x * mm, y * mm

    def arc(element: Element, start: tuple[float, float], end: tuple[float, float]) -> Polygon:
        return curves.arc_by_centre(
            start, end, at(element, "center"), element.get("clockwise") != "true"
        )

    if shape.tag in ("Line", "Arc"):
        ends = at(shape, "start"), at(shape, "end")
        return arc(shape, *ends) if shape.tag == "Arc" else ends
    points: list[tuple[float, float]] = []
    for step in shape:
        if step.tag == "PolyStepCurve":
            points += arc(step, points[-1], at(step))[1:]
        elif step.tag in ("PolyBegin", "PolyStepSegment"):
            points.append(at(step))
    return tuple(points * 2 if len(points) == 1 else points)


def _area(shape: Element, mm: float) -> BaseGeometry | None:
    def size(name: str) -> float:
        return number(shape, name, 0) * mm

    if shape.tag == "Contour":
        inside, cutouts = (
            shapely.union_all([curves.filled_area(path(ring, mm)) for ring in shape.iterfind(tag)])
            for tag in ("Polygon", "Cutout")
        )
        return inside - cutouts
    if shape.tag == "Polygon":
        return curves.filled_area(path(shape, mm))
    if shape.tag in _BOXES:
        radius = math.inf if shape.tag in ("Oval", "Ellipse") else size("radius") or size("chamfer")
        return curves.rounded_area(size("width") or size("base"), size("height"), radius)
    if shape.tag == "RectCorner":
        return shapely.box(*map(size, ("lowerLeftX", "lowerLeftY", "upperRightX", "upperRightY")))
    if shape.tag in ("Circle", "Hexagon", "Octagon", "Donut", "Thermal"):
        diameter = size("diameter") or size("length") or size("outerDiameter")
        return curves.ring_area(diameter, size("innerDiameter"))
    return None
