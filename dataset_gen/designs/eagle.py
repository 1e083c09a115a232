"""Eagle boards (`.brd`), version 6 and later."""

import math
import re
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from dataset_gen.board import Hole, Pad, Side, Track, Via, Zone
from dataset_gen.designs import curves
from dataset_gen.designs.draft import Draft, Footprint
from dataset_gen.designs.lands import frame_y_up, heading_deg, moved, rounded_shape, y_down
from dataset_gen.designs.quantities import split_quantity, unit_mm
from dataset_gen.designs.source import DesignError, DesignFile
from dataset_gen.designs.xml_tree import number, pair, parse
from dataset_gen.geometry import Point, Polygon, as_polygon, rectangle, transform

_TOP, _BOTTOM, _DIMENSION = 1, 16, 20
_PLACE, _DOCU = (21, 22), (51, 52)
_SHAPES = ("wire", "circle", "rectangle", "polygon", "polygonpour", "polygonshape")
_DEFAULT_RULES = {
    "rvPadTop": 0.25, "rlMinPadTop": 0.254, "rlMaxPadTop": 0.508,
    "rvViaOuter": 0.25, "rlMinViaOuter": 0.2032, "rlMaxViaOuter": 0.508,
    "psElongationLong": 100.0, "psElongationOffset": 100.0, "mdWireWire": 0.2032,
}  # fmt: skip


def read(file: DesignFile) -> Draft:
    board = parse(file).find("drawing/board")
    if board is None:
        raise DesignError("it is an Eagle schematic or library. Give the board, the .brd file")
    return _Reader(board).draft


class _Reader:
    def __init__(self, board: Element) -> None:
        self.draft = Draft()
        stated = {
            rule.get("name"): rule.get("value", "") for rule in board.iterfind("designrules/param")
        }
        self.rules = _DEFAULT_RULES | {
            n: _lengths_mm(stated[n])[0] for n in _DEFAULT_RULES if n in stated
        }
        self._set_stack(stated)
        self.nets = {
            (contact.get("element"), contact.get("pad")): signal.get("name", "")
            for signal in board.iterfind("signals/signal")
            for contact in signal.iterfind("contactref")
        }
        packages = {
            (library.get("name"), library.get("urn"), package.get("name")): package
            for library in board.iterfind("libraries/library")
            for package in library.iterfind("packages/package")
        }
        for item in board.iterfind("plain/*"):
            self._add_item(item, y_down())
        for signal in board.iterfind("signals/signal"):
            for item in signal:
                self._add_item(item, y_down(), signal.get("name", ""))
        for element in board.iterfind("elements/element"):
            key = (element.get("library"), element.get("library_urn"), element.get("package"))
            self._add_element(element, packages[key])

    def _set_stack(self, rules: dict) -> None:
        setup = re.sub(r"\[\d+:|:\d+\]", "", rules.get("layerSetup", ""))  # without blind vias
        layers = sorted({_TOP, _BOTTOM, *map(int, re.findall(r"\d+", setup))})
        self.copper = {layer: index for index, layer in enumerate(layers)}
        self.draft.copper_layers = len(layers)
        if "mtIsolate" in rules and "mtCopper" in rules:
            gaps, foils = _lengths_mm(rules["mtIsolate"]), _lengths_mm(rules["mtCopper"])
            self.draft.thickness_mm = sum(gaps[n - 1] for n in layers[:-1]) + sum(
                foils[n - 1] for n in layers
            )

    def _add_item(
        self, item: Element, frame: np.ndarray, net: str = "", flipped: bool = False
    ) -> None:
        if item.tag in ("hole", "via"):
            x, y = transform(frame, pair(item)).tolist()
            drill = number(item, "drill")
            if item.tag == "hole":
                self.draft.holes.append(Hole(x, y, drill))
            else:
                self.draft.vias.append(Via(x, y, self._diameter(item, "ViaOuter"), drill, net))
            return
        layer = int(item.get("layer", 0))
        if item.tag not in _SHAPES or (layer != _DIMENSION and layer not in self.copper):
            return
        points = transform(frame, _points(item))
        if layer == _DIMENSION:
            self.draft.edge_strokes_mm.append(as_polygon(points))
            return
        index = self.draft.copper_layers - 1 - self.copper[layer] if flipped else self.copper[layer]
        width = number(item, "width", 0)
        if item.tag in ("wire", "circle") and width:
            self.draft.tracks.append(Track(index, as_polygon(points), width, net))
        elif item.tag != "wire" and item.get("pour") != "cutout" and len(points) > 2:
            clearance = max(number(item, "isolate", 0), self.rules["mdWireWire"]) if net else 0.0
            self.draft.zones.append(Zone(index, (points,), net, clearance))

    def _add_element(self, element: Element, package: Element) -> None:
        ref, flipped = element.attrib["name"], "M" in element.get("rot", "")
        frame = y_down() @ frame_y_up(*pair(element), _angle(element), flipped)
        pads: list[Pad] = []
        docu: list[np.ndarray] = []
        place: list[np.ndarray] = []
        for item in package:
            layer = int(item.get("layer", _TOP))
            if item.tag in ("smd", "pad"):
                side: Side = "top" if (layer == _TOP) != flipped else "bottom"
                name = item.attrib["name"]
                pad = moved(self._pad(item), frame @ frame_y_up(*pair(item), _angle(item)))
                pads.append(replace(pad, name=name, side=side, net=self.nets.get((ref, name), "")))
            elif item.tag in _SHAPES and layer in _DOCU + _PLACE:
                (docu if layer in _DOCU else place).append(transform(frame, _points(item)))
            else:
                self._add_item(item, frame, flipped=flipped)
        if any(item.get("layer") in ("31", "32") for item in package):  # paste drawn by hand
            pads = [replace(pad, pasted=not pad.hole) for pad in pads]
        self.draft.footprints.append(
            Footprint(
                ref,
                element.attrib["package"],
                x_mm=number(element, "x"),
                y_mm=-number(element, "y"),
                rotation_deg=heading_deg(frame),
                side="bottom" if flipped else "top",
                value=element.get("value", ""),
                fitted=element.get("populate") != "no",
                pads=pads,
                # Eagle splits one outline: tDocu has the parts of it that silkscreen may not print.
                assembly_mm=docu + place if docu and len(pads) > 2 else docu,
                silkscreen_mm=docu + place,
            )
        )

    def _pad(self, item: Element) -> Pad:
        if item.tag == "smd":
            shape = rounded_shape(number(item, "roundness", 0) / 200)
            return Pad(
                "", 0, 0, *pair(item, "dx", "dy"), shape=shape, pasted=item.get("cream") != "no"
            )
        diameter, style = self._diameter(item, "PadTop"), item.get("shape", "round")
        length = diameter * (1 + self.rules.get(f"psElongation{style.title()}", 0) / 100)
        return Pad(
            "",
            (length - diameter) / 2 if style == "offset" else 0,
            0,
            length,
            diameter,
            shape="rect" if style == "square" else "oval",
            hole=Hole(0, 0, number(item, "drill"), plated=True),
            pasted=False,
        )

    def _diameter(self, item: Element, rule: str) -> float:
        """The design rules widen the ring of a pad or via that is drawn too narrow."""
        drill = number(item, "drill")
        ring = max(drill * self.rules[f"rv{rule}"], self.rules[f"rlMin{rule}"])
        return max(number(item, "diameter", 0), drill + 2 * min(ring, self.rules[f"rlMax{rule}"]))


def _lengths_mm(text: str) -> list[float]:
    quantities = filter(None, map(split_quantity, text.replace("mic", "um").split()))
    return [float(value) * (unit_mm(unit) or 1) for value, unit in quantities]


def _angle(item: Element) -> float:
    return float(item.get("rot", "0").lstrip("SMR"))


def _points(item: Element) -> Polygon:
    if item.tag == "circle":
        return curves.circle(pair(item), number(item, "radius"))
    if item.tag.startswith("polygon"):
        corners = list(item.iter("vertex"))
        sides = zip(corners, corners[1:] + corners[:1])
        return tuple(point for a, b in sides for point in _bent(pair(a), pair(b), a))
    (x1, y1), (x2, y2) = pair(item, "x1", "y1"), pair(item, "x2", "y2")
    if item.tag == "wire":
        return _bent((x1, y1), (x2, y2), item)
    box = rectangle((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, -_angle(item))
    return box + box[:1]


def _bent(start: Point, end: Point, item: Element) -> Polygon:
    """`curve` is the angle that an arc sweeps, counter-clockwise."""
    bulge = math.tan(math.radians(number(item, "curve", 0)) / 4) / 2
    if not bulge:
        return start, end
    (x1, y1), (x2, y2) = start, end
    middle = ((x1 + x2) / 2 + bulge * (y2 - y1), (y1 + y2) / 2 - bulge * (x2 - x1))
    return curves.arc_through(start, middle, end)
