"""One Gerber file as artwork, or as the parts of an X3 component layer."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from gerbonara import MM, graphic_objects
from shapely.geometry.base import BaseGeometry

from dataset_gen.board import Pad, Side
from dataset_gen.designs import curves
from dataset_gen.designs.artwork import Artwork, Land
from dataset_gen.designs.draft import Footprint
from dataset_gen.designs.gerber_apertures import aperture_pad
from dataset_gen.designs.gerber_syntax import parse
from dataset_gen.designs.lands import frame_y_up, moved, pad_of_area, y_down
from dataset_gen.designs.source import DesignFile
from dataset_gen.geometry import Polygon

Attributes = dict[str, tuple[str, ...]]
_LARGEST_PLAIN_PAD_MM = 12.0


def read_artwork(file: DesignFile, is_copper: bool = False) -> Artwork:
    gerber = parse(file)
    artwork = Artwork(is_copper and gerber.file_attrs.get(".FilePolarity") == ("Negative",))
    described = any(".AperFunction" in attributes for _, attributes in _objects(gerber))
    templates: dict[int, Pad | None] = {}
    drawn: list[tuple[BaseGeometry, Attributes]] = []  # areas that may be pieces of a pad
    for item, attributes in _objects(gerber):
        net, dark = attributes.get(".N", ("",))[0], item.polarity_dark
        if isinstance(item, graphic_objects.Region):
            area = curves.filled_area(_path(item))
            if dark and (".P" in attributes or ".C" in attributes or _is_pad(attributes)):
                drawn.append((area, attributes))
            elif is_copper and dark and not described and (pad := _plain_pad(area)):
                artwork.add_land(Land(pad))
            else:
                artwork.add_area(area, net, dark)
            continue
        if id(item.aperture) not in templates:
            templates[id(item.aperture)] = aperture_pad(item.aperture)
        pad = templates[id(item.aperture)]
        if not isinstance(item, graphic_objects.Flash):
            width = min(pad.width_mm, pad.height_mm) if pad else 0.0
            if dark and ".P" in attributes:
                drawn.append((curves.stroke_area(_path(item), width), attributes))
            else:
                artwork.add_stroke(_path(item), width, net, dark)
        elif pad:
            at = frame_y_up(MM(item.x, item.unit), MM(item.y, item.unit))
            artwork.add_land(_land(moved(pad, y_down() @ at), attributes), dark)
    _add_drawn_pads(artwork, drawn)
    return artwork


def read_components(file: DesignFile, side: Side) -> list[Footprint]:
    """The parts of an X3 component layer. Their pads are in the copper layers."""
    footprints: list[Footprint] = []
    for item, attributes in _objects(parse(file)):
        function = attributes.get(".AperFunction", ("",))
        if function[0] == "ComponentMain" and ".C" in attributes:
            text = {name: ",".join(fields) for name, fields in attributes.items()}
            rotation = float(text.get(".CRot") or 0)
            footprint = Footprint(
                ref=text[".C"],
                name=text.get(".CFtp") or text.get(".CPgN", ""),
                x_mm=MM(item.x, item.unit),
                y_mm=-MM(item.y, item.unit),
                # X3 turns a part over about its y axis, KiCad about its x axis.
                rotation_deg=rotation + 180 * (side == "bottom"),
                side=side,
                value=text.get(".CVal", ""),
                pads_unknown=True,
            )
            footprints.append(footprint)
        elif function == ("ComponentOutline", "Body") and footprints:
            footprints[-1].assembly_mm = [*footprints[-1].assembly_mm, np.array(_path(item))]
    return footprints


def _objects(gerber: Any) -> Iterator[tuple[Any, Attributes]]:
    for item in gerber.objects:
        aperture = getattr(item, "aperture", None)
        yield item, dict((aperture and aperture.attrs) or ()) | (item.attrs or {})


def _path(item: Any) -> Polygon:
    if isinstance(item, graphic_objects.Region):
        corners, arcs = item.outline, item.arc_centers
    else:
        is_arc = isinstance(item, graphic_objects.Arc)
        corners, arcs = [item.p1, item.p2], [(item.clockwise, item.center) if is_arc else None]
    mm = MM(1.0, item.unit)
    corners = [(x * mm, -y * mm) for x, y in corners]
    points = corners[:1]
    for end, arc in zip(corners[1:], arcs):
        if arc and arc[0] is not None:
            clockwise, (x, y) = arc
            points += curves.arc_by_centre(points[-1], end, (x * mm, -y * mm), clockwise)[1:]
        else:
            points.append(end)
    return tuple(points)


def _is_pad(attributes: Attributes) -> bool:
    return attributes.get(".AperFunction", ("",))[0].endswith("Pad")


def _plain_pad(area: BaseGeometry) -> Pad | None:
    """Without attributes, a small region with the shape of a pad is one."""
    x0, y0, x1, y1 = area.bounds
    pad = pad_of_area(area) if max(x1 - x0, y1 - y0) < _LARGEST_PLAIN_PAD_MM else None
    if not pad or pad.shape == "polygon":
        return None
    misfit = (area ^ curves.filled_area(pad.outline_mm())).area
    return pad if misfit < 0.05 * area.area else None  # not a teardrop


def _land(pad: Pad, attributes: Attributes) -> Land:
    ref, pin, *_ = (*attributes.get(".P", ()), None, None)
    function = attributes.get(".AperFunction", ("",))[0]
    is_via = function.startswith("Via") if function else None
    net = attributes.get(".N", ("",))[0]
    return Land(replace(pad, name=pin or "", net="" if net == "N/C" else net), ref, is_via)


def _add_drawn_pads(artwork: Artwork, drawn: list[tuple[BaseGeometry, Attributes]]) -> None:
    """Pads may be regions, with a small flash inside that alone bears the pin's name."""
    flashes = list(artwork.lands)
    centres = shapely.STRtree([shapely.Point(land.pad.x_mm, land.pad.y_mm) for land in flashes])
    replaced = set()
    for area, attributes in _joined(drawn):
        pad = pad_of_area(area)
        if not pad:
            continue
        land = _land(pad, attributes)
        # KiCad 5.0 names the part, and leaves the previous pad's name on the region.
        ref, pin = (
            (attributes[".C"][0], None) if ".C" in attributes else (land.owner, land.pad.name)
        )
        anchors = [
            i
            for i in centres.query(area, "intersects").tolist()
            if ref and flashes[i].owner == ref and pin in (None, flashes[i].pad.name)
        ]
        anchors.sort(key=lambda i: area.centroid.distance(centres.geometries[i]))
        if anchors:
            anchor = flashes[anchors[0]]
            whole = pad_of_area(area | curves.filled_area(anchor.pad.outline_mm())) or pad
            land = replace(anchor, pad=replace(whole, name=anchor.pad.name, net=anchor.pad.net))
            replaced.add(anchors[0])
        if anchors or land.owner or _is_pad(attributes):
            artwork.add_land(land)
        else:
            artwork.add_area(area, land.pad.net)
    artwork.lands = [land for i, land in enumerate(artwork.lands) if i not in replaced]


def _joined(drawn: list[tuple[BaseGeometry, Attributes]]) -> list[tuple[BaseGeometry, Attributes]]:
    """Unites the successive pieces that paint one pad."""
    joined = drawn[:1]
    for area, attributes in drawn[1:]:
        last, last_attributes = joined[-1]
        if attributes == last_attributes and ".P" in attributes and area.intersects(last):
            joined[-1] = (last | area, attributes)
        else:
            joined.append((area, attributes))
    return joined
