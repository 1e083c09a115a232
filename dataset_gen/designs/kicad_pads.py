"""The pads of a KiCad footprint."""

from dataclasses import replace

import numpy as np
import shapely

from dataset_gen.board import ROUNDRECT_RADIUS_SHARE, Hole, Pad, Side
from dataset_gen.designs import curves
from dataset_gen.designs.kicad_graphics import KINDS, read_graphic
from dataset_gen.designs.lands import drilled, rounded_shape, with_paste
from dataset_gen.designs.sexpr import Node, fields, point
from dataset_gen.geometry import Polygon, as_polygon, bounds, placement, transform


def read_pads(
    nodes: list[Node], frame: np.ndarray, side: Side, outer_layers: dict[str, Side], nets: dict
) -> tuple[list[Pad], list[Hole]]:
    """The copper lands, and the holes that have none."""
    pads, holes, paste_centres = [], [], []
    (xx, xy, x0), (yx, yy, y0) = frame[:2].tolist()
    for node in nodes:
        item = fields(node)
        u, v = point(item["at"])
        # The position is in the footprint's frame, but the angle is in the board's.
        x, y = xx * u + xy * v + x0, yx * u + yy * v + y0
        rotation = float(item["at"][2]) if len(item["at"]) > 2 else 0.0
        layers = item.get("layers", [])
        sides = {outer_layers[layer] for layer in layers if layer in outer_layers}
        on_copper = bool(sides) or "*.Cu" in layers or "F&B.Cu" in layers
        pasted = any(layer.endswith(".Paste") for layer in layers)
        hole = _hole(node[2], item, x, y, rotation)
        width, height = point(item["size"])
        if hole and not (on_copper and (hole.plated or min(width, height) > hole.diameter_mm)):
            holes.append(hole)
        elif on_copper:
            pad = Pad(
                name=node[1],
                x_mm=x,
                y_mm=y,
                width_mm=width,
                height_mm=width if node[3] == "circle" else height,
                rotation_deg=rotation,
                side=sides.pop() if len(sides) == 1 else side,
                net=net_name(item, nets),
                hole=hole,
                pasted=pasted,
            )
            pads.append(_shaped(pad, node[3], item))
        elif pasted:
            paste_centres.append((x, y))
    return with_paste(pads, paste_centres), holes


def net_name(item: dict[str, Node], nets: dict[str, str]) -> str:
    """Nets are `(net 3 "GND")` or `(net 3)` until version 9, and `(net "GND")` from 10."""
    net: list[str] = item.get("net") or [""]
    return net[1] if len(net) > 1 else nets.get(net[0], net[0])


def _hole(kind: str, item: dict[str, Node], x: float, y: float, rotation: float) -> Hole | None:
    sizes = [float(s) for s in item.get("drill", []) if isinstance(s, str) and s != "oval"]
    if not kind.endswith("thru_hole") or not sizes or not min(sizes):
        return None
    return drilled(x, y, sizes[0], sizes[-1], rotation, plated=kind == "thru_hole")


def _shaped(pad: Pad, shape: str, item: dict[str, Node]) -> Pad:
    radius_share = float(item.get("roundrect_rratio", [ROUNDRECT_RADIUS_SHARE])[0])
    if shape in ("circle", "oval"):
        pad = replace(pad, shape="oval")
    elif shape == "roundrect":
        pad = replace(pad, shape=rounded_shape(radius_share))
    offset = point(fields(item.get("drill", [])).get("offset", [0, 0]))
    if shape == "custom":
        local = _custom_outline(pad, item)
        x0, y0, x1, y1 = bounds(local)
        pad = replace(pad, width_mm=x1 - x0, height_mm=y1 - y0)
    elif shape == "trapezoid":
        w, h = pad.width_mm / 2, pad.height_mm / 2
        dx, dy = (delta / 2 for delta in point(item.get("rect_delta", [0, 0])))
        local = ((-w - dy, h + dx), (w + dy, h - dx), (w - dy, -h + dx), (-w + dy, -h - dx))
    elif shape == "roundrect" and pad.rotation_deg % 90 and radius_share != ROUNDRECT_RADIUS_SHARE:
        radius = radius_share * min(pad.width_mm, pad.height_mm)  # its corners decide its box
        local = curves.single_ring(curves.rounded_area(pad.width_mm, pad.height_mm, radius))
    elif any(offset):
        local = _at_origin(pad)
    else:
        return pad
    frame = placement(pad.x_mm, pad.y_mm, pad.rotation_deg)
    outline = as_polygon(transform(frame, np.add(local, offset)))
    return replace(pad, shape="polygon", polygon_mm=outline)


def _at_origin(pad: Pad) -> Polygon:
    return replace(pad, x_mm=0, y_mm=0, rotation_deg=0).outline_mm()


def _custom_outline(pad: Pad, item: dict[str, Node]) -> Polygon:
    if fields(item.get("options", [])).get("anchor") == ["circle"]:
        pad = replace(pad, shape="oval", height_mm=pad.width_mm)
    areas = [curves.filled_area(_at_origin(pad))]
    for primitive in item.get("primitives", []):
        if (kind := primitive[0].removeprefix("gr_")) in KINDS:
            graphic = read_graphic(kind, fields(primitive))
            areas.append(curves.stroke_area(graphic.points_mm, graphic.width_mm))
            if graphic.filled:
                areas.append(curves.filled_area(graphic.points_mm))
    return curves.single_ring(shapely.union_all(areas))
