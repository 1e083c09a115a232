"""IPC-2581, revisions B and C."""

import math
import re
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from dataset_gen.board import Hole, Pad, Side
from dataset_gen.designs import curves
from dataset_gen.designs.artwork import Artwork, Land, join_layers
from dataset_gen.designs.draft import Draft, Footprint
from dataset_gen.designs.ipc2581_shapes import MM_PER_UNIT, Shapes, Stroke, as_area, edges, path
from dataset_gen.designs.lands import hole_of_area, y_down
from dataset_gen.designs.package_fit import Package, adopt_mounting_pads, place
from dataset_gen.designs.source import DesignError, DesignFile
from dataset_gen.designs.xml_tree import number, pair, parse
from dataset_gen.geometry import Point, as_polygon, transform

_COPPER = ("CONDUCTOR", "PLANE", "SIGNAL", "MIXED", "CONDFILM", "CONDFOIL")
_SIDES: dict[str | None, Side] = {"TOP": "top", "BOTTOM": "bottom"}


def read(file: DesignFile) -> Draft:
    root = parse(file)
    steps = root.findall("Ecad/CadData/Step")  # a panel is a step that repeats the board's
    step = max(steps, key=lambda step: len(step.findall("Component")), default=None)
    if step is None or step.find("Component") is None:
        raise DesignError("it lists no components. Export IPC-2581 in assembly or full mode")
    return _Reader(root, step).draft


class _Reader:
    def __init__(self, root: Element, step: Element) -> None:
        self.root, self.step, self.draft = root, step, Draft()
        self.mm = MM_PER_UNIT[root.findall("Ecad/CadHeader")[0].attrib["units"]]
        self.shapes = Shapes(root, self.mm)
        self.layers = {layer.get("name"): layer for layer in root.iterfind("Ecad/CadData/Layer")}
        self.padstacks = {stack.get("name"): stack for stack in step.iterfind("PadStackDef")}
        self.listed = {
            entry.get("name"): (item, entry)
            for item in root.iterfind("Bom/BomItem")
            for entry in item.iterfind("RefDes")
        }
        self.nets = {
            (pin.get("componentRef"), pin.get("pin")): net.get("name", "")
            for net in step.iterfind("LogicalNet")
            for pin in net
        }
        self.from_kicad = any(
            "KiCad" in r.get("software", "") for r in root.iterfind("HistoryRecord")
        )
        for stackup in root.findall("Ecad/CadData/Stackup")[:1]:
            self.draft.thickness_mm = number(stackup, "overallThickness", 0) * self.mm or 1.6
        self.draft.edge_strokes_mm = [
            as_polygon(transform(y_down(), path(ring, self.mm)))
            for ring in step.iterfind("Profile/*")
        ]
        owned: dict[Hashable, list[Pad]] = defaultdict(list)
        for land in self._join_layers():
            owned[land.owner].append(land.pad)
        self._add_components(owned)
        self.draft.loose_pads = adopt_mounting_pads(
            self.draft.footprints, [pad for pads in owned.values() for pad in pads]
        )

    def _join_layers(self) -> list[Land]:
        stack = [
            name for name, layer in self.layers.items() if layer.get("layerFunction") in _COPPER
        ]
        stack.sort(
            key=lambda name: {"TOP": 0, "BOTTOM": 2}.get(self.layers[name].get("side", ""), 1)
        )
        self.draft.copper_layers = max(len(stack), 2)
        copper: dict[int, Artwork] = {}
        paste: dict[Side, Artwork] = {}
        holes: list[Hole] = []
        for features in self.step.iterfind("LayerFeature"):
            name = features.get("layerRef")
            layer = self.layers.get(name, Element(""))
            function, side = layer.get("layerFunction"), _SIDES.get(layer.get("side"))
            if name in stack:
                index = 1 if len(stack) == 1 and side == "bottom" else stack.index(name)
                negative = layer.get("polarity") == "NEGATIVE"
                self._draw(features, copper.setdefault(index, Artwork(negative)))
            elif function in ("SOLDERPASTE", "PASTEMASK") and side:
                self._draw(features, paste.setdefault(side, Artwork()))
            elif function in ("DRILL", "ROUT"):
                holes += filter(None, (self._hole(item) for item in features.iterfind("Set/*")))
        return join_layers(self.draft, copper, paste, holes)

    def _draw(self, features: Element, artwork: Artwork) -> None:
        for group in features.iterfind("Set"):
            net, dark = group.get("net", ""), group.get("polarity") != "NEGATIVE"
            for item in group.iterfind("Pad"):
                if pad := self._pad(item, features.get("layerRef")):
                    pin = next(item.iterfind("PinRef"), Element(""))
                    pad = replace(pad, name=pin.get("pin", ""), net=net)
                    owner = pin.get("componentRef")
                    is_via = not owner and group.get("padUsage") == "VIA"
                    artwork.add_land(Land(pad, owner, is_via or None), dark)
            for item in group.iterfind("Features"):
                frame = y_down() @ self.shapes.frame(item)
                for piece in self.shapes.pieces(item):
                    if isinstance(piece, Stroke):
                        artwork.add_stroke(
                            as_polygon(transform(frame, piece.points)), piece.width, net, dark
                        )
                    else:
                        artwork.add_area(curves.transformed(piece, frame), net, dark)

    def _pad(self, item: Element, layer: str | None) -> Pad | None:
        """A pad without a shape of its own has that of its padstack."""
        if pad := self.shapes.pad(item, y_down()):
            return pad
        for definition in self.padstacks.get(item.get("padstackDefRef"), []):
            if definition.get("layerRef") == layer and definition.get("padUse") == "REGULAR":
                return self.shapes.pad(definition, y_down() @ self.shapes.frame(item))
        return None

    def _hole(self, item: Element) -> Hole | None:
        plated = item.get("platingStatus") != "NONPLATED"
        if item.tag == "Hole":
            x, y = pair(item)
            return Hole(x * self.mm, -y * self.mm, number(item, "diameter") * self.mm, plated)
        if item.tag != "SlotCavity":
            return None
        outline = item.find("Outline")
        area = as_area(self.shapes.pieces(item if outline is None else outline))
        return hole_of_area(curves.transformed(area, y_down() @ self.shapes.frame(item)), plated)

    def _add_components(self, owned: dict[Hashable, list[Pad]]) -> None:
        """Takes each component's pads out of `owned`."""
        packages = {item.get("name"): self._package(item) for item in self.step.iterfind("Package")}
        drawn_sides = {pad.side for ref, pads in owned.items() if ref for pad in pads}
        namesakes = defaultdict(list)
        for component in self.step.iterfind("Component"):
            namesakes[component.get("refDes", "")].append(component)
        for ref, components in namesakes.items():
            origins = [tuple(self.shapes.frame(c)[:2, 2].tolist()) for c in components]
            pads = defaultdict(list)
            for pad in owned.pop(ref, []):
                distances = [math.dist(origin, (pad.x_mm, -pad.y_mm)) for origin in origins]
                pads[int(np.argmin(distances))].append(pad)
            for index, component in enumerate(components):
                layer = self.layers.get(component.get("layerRef"), Element(""))
                side = _SIDES.get(layer.get("side"))
                if pads[index] or side not in drawn_sides:  # else it is etched into an inner layer
                    package = packages.get(component.get("packageRef"))
                    self._add_part(component, package, origins[index], side, pads[index])

    def _add_part(
        self,
        component: Element,
        package: Package | None,
        origin: Point,
        side: Side | None,
        pads: list[Pad],
    ) -> None:
        ref = component.get("refDes", "")
        item, entry = self.listed.get(ref, (Element(""), Element("")))
        xform = next(component.iterfind("Xform"), Element(""))
        part = Footprint(
            ref=self._plain(ref),
            name=self._plain(component.get("packageRef", "")),
            x_mm=origin[0],
            y_mm=-origin[1],
            side=side or ("bottom" if xform.get("mirror") == "true" else "top"),
            value=_value(component, item) or component.get("part", ""),
            fitted=entry.get("populate") != "false",
            pads=pads,
            pads_unknown=package is None,
        )
        place(part, package or Package(), number(xform, "rotation", 0))
        part.pads = [
            replace(
                pad, name=self._plain(pad.name), net=pad.net or self.nets.get((ref, pad.name), "")
            )
            for pad in part.pads
        ]
        self.draft.footprints.append(part)

    def _plain(self, name: str) -> str:
        """KiCad numbers any name that the file has used before, as C1 when a ball is called so."""
        return re.sub(r"_\d+$", "", name) if self.from_kicad else name

    def _package(self, item: Element) -> Package:
        package = Package()
        for pin in item.iterfind("Pin"):
            if pad := self.shapes.pad(pin, np.eye(3)):
                drill = min(pad.width_mm, pad.height_mm) * 0.6  # a package does not state it
                hole = Hole(pad.x_mm, pad.y_mm, drill, True) if pin.get("type") == "THRU" else None
                package.pins.append(
                    replace(pad, name=pin.get("number", ""), hole=hole, pasted=not hole)
                )
        package.assembly = self._drawing(item.find("AssemblyDrawing"))
        package.silkscreen = self._drawing(item.find("SilkScreen"))
        return package

    def _drawing(self, drawing: Element | None) -> list[np.ndarray]:
        """The marks of a drawing, without lettering; else its outline."""
        if drawing is None:
            return []
        strokes = []
        for marking in drawing.iterfind("Marking[@markingUsage='NONE']"):
            for holder in marking.findall("UserSpecial") or [marking]:
                if self.from_kicad:  # it groups the strokes of each text
                    holder[:] = [shape for shape in holder if not _is_lettering(shape)]
                strokes += [
                    e
                    for p in self.shapes.pieces(holder)
                    for e in edges(p, self.shapes.frame(marking))
                ]
        outline = [e for p in self.shapes.pieces(drawing) for e in edges(p, np.eye(3))]
        return strokes if self.from_kicad else outline or strokes


def _is_lettering(shape: Element) -> bool:
    return shape.tag == "UserSpecial" and shape.find("Polyline") is not None


def _value(component: Element, item: Element) -> str:
    stated = [
        (a.get("name", ""), a.get("value", "")) for a in component.iterfind("NonstandardAttribute")
    ]
    stated += [
        (text.get("textualCharacteristicName", ""), text.get("textualCharacteristicValue", ""))
        for text in item.iterfind("Characteristics/Textual")
    ]
    return next((value for name, value in stated if name.lower() in ("value", "comment")), "")
