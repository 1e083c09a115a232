"""The shapes of Gerber apertures, in mm with y up."""

import math
from typing import Any

import shapely
from gerbonara import MM, apertures
from gerbonara.aperture_macros import primitive as macro
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from dataset_gen.board import Pad
from dataset_gen.designs import curves
from dataset_gen.designs.lands import pad_of_area


def aperture_pad(aperture: apertures.Aperture) -> Pad | None:
    """The aperture as a pad at the origin; None if it has no area."""
    mm = MM(1.0, aperture.unit)
    if isinstance(aperture, apertures.ApertureMacroInstance):
        return pad_of_area(_macro_area(aperture))
    if isinstance(aperture, apertures.PolygonAperture):
        area = curves.regular_area(aperture.diameter * mm, int(aperture.n_vertices))
        return pad_of_area(affinity.rotate(area, aperture.rotation or 0, (0, 0)))
    if isinstance(aperture, apertures.CircleAperture):
        width = height = aperture.diameter * mm
    else:
        width, height = aperture.w * mm, aperture.h * mm
    square = isinstance(aperture, apertures.RectangleAperture)
    pad = Pad("", 0, 0, width, height, shape="rect" if square else "oval")
    return pad if width > 0 and height > 0 else None


def _macro_area(aperture: apertures.ApertureMacroInstance) -> BaseGeometry:
    # gerbonara evaluates the expressions; its own drawing misplaces polygons and fails on thermals.
    variables = dict(enumerate(aperture.parameters, start=1))
    area = shapely.Polygon()
    for primitive in aperture.macro.primitives:
        if not isinstance(primitive, macro.Moire | macro.Comment):
            value = primitive.Calculator(primitive, variables, MM)
            piece = affinity.rotate(_primitive_area(primitive, value), value.rotation, (0, 0))
            area = area | piece if value.exposure else area - piece
    return area


def _primitive_area(primitive: macro.Primitive, value: Any) -> BaseGeometry:
    if isinstance(primitive, macro.Outline):
        return curves.filled_area([(value(x), value(y)) for x, y in primitive.points])
    if isinstance(primitive, macro.VectorLine):
        line = shapely.LineString([(value.start_x, value.start_y), (value.end_x, value.end_y)])
        return line.buffer(value.width / 2, cap_style="flat")
    if isinstance(primitive, macro.CenterLine):
        area = curves.rounded_area(value.width, value.height)
    elif isinstance(primitive, macro.Polygon):
        area = curves.regular_area(value.diameter, math.floor(value.n_vertices))
    elif isinstance(primitive, macro.Thermal):
        area = curves.ring_area(value.d_outer, value.d_inner)
    else:
        area = curves.ring_area(value.diameter)
    return affinity.translate(area, value.x, value.y)
