"""KiCad boards (`.kicad_pcb`), versions 4 to 10."""

import re

import numpy as np

from dataset_gen.board import Side, Track, Via, Zone
from dataset_gen.designs import sexpr
from dataset_gen.designs.draft import Draft, Footprint
from dataset_gen.designs.kicad_graphics import KINDS, read_graphic, read_points
from dataset_gen.designs.kicad_pads import net_name, read_pads
from dataset_gen.designs.sexpr import Node, children, fields, point
from dataset_gen.designs.source import DesignError, DesignFile
from dataset_gen.geometry import Polygon, as_polygon, placement, transform

_COPPER_TYPES = ("signal", "power", "mixed", "jumper")
_LAST_VERSION_WITH_STROKED_POURS = 20211014  # KiCad 6


def read(file: DesignFile) -> Draft:
    reader = _Reader()
    for node in sexpr.items(file.utf8()):
        reader.add(node)
    return reader.draft


class _Reader:
    def __init__(self) -> None:
        self.draft = Draft()
        self.version = 0
        self.nets: dict[str, str] = {}
        self.copper: dict[str, int] = {}
        self.outer: dict[str, Side] = {}

    def add(self, node: Node) -> None:
        keyword = node[0]
        if keyword in ("footprint", "module"):
            self._add_footprint(node)
        elif keyword in ("segment", "arc"):
            self._add_graphic("line" if keyword == "segment" else "arc", fields(node))
        elif keyword.startswith("gr_") and keyword[3:] in KINDS:
            self._add_graphic(keyword[3:], fields(node))
        elif keyword == "via":
            item = fields(node)
            size = float(item["size"][0])
            drill = float(item["drill"][0]) if "drill" in item else size / 2
            self.draft.vias.append(Via(*point(item["at"]), size, drill, net_name(item, self.nets)))
        elif keyword == "zone":
            self._add_zone(node)
        elif keyword == "net":
            self.nets[node[1]] = node[-1]
        elif keyword == "layers":
            self._set_layers(node[1:])
        elif keyword == "version":
            self.version = int(node[1])
        elif keyword == "general" and "thickness" in fields(node):
            self.draft.thickness_mm = float(fields(node)["thickness"][0])

    def _set_layers(self, layers: list[Node]) -> None:
        # People rename copper layers and version 9 renumbers them, but they are listed top down.
        names = [
            name
            for _, name, kind, *_ in layers
            if kind in _COPPER_TYPES and not re.fullmatch(r"User\.\d+", name)
        ]
        if not names:
            raise DesignError("it lists no copper layer. Save it again from KiCad")
        self.copper = {"F.Cu": 0, "B.Cu": len(names) - 1} | {n: i for i, n in enumerate(names)}
        self.outer = {names[-1]: "bottom", "B.Cu": "bottom", names[0]: "top", "F.Cu": "top"}
        self.draft.copper_layers = len(names)

    def _add_graphic(
        self, kind: str, item: dict[str, Node], frame: np.ndarray | None = None
    ) -> None:
        layer = _layer(item)
        if layer != "Edge.Cuts" and layer not in self.copper:
            return
        graphic = read_graphic(kind, item)
        points = graphic.points_mm
        if len(points) < 2:
            return
        if frame is not None:
            points = as_polygon(transform(frame, points))
        if layer == "Edge.Cuts":
            self.draft.edge_strokes_mm.append(points)
            return
        net = net_name(item, self.nets)
        if graphic.filled:
            self.draft.zones.append(Zone(self.copper[layer], (np.array(points),), net))
        if graphic.width_mm > 0:
            self.draft.tracks.append(Track(self.copper[layer], points, graphic.width_mm, net))

    def _add_footprint(self, node: Node) -> None:
        item = fields(node)
        x, y = point(item["at"])
        rotation = float(item["at"][2]) if len(item["at"]) > 2 else 0.0
        frame = placement(x, y, rotation)
        side = self.outer.get(_layer(item), "top")
        texts: dict[str, str] = {}
        drawn: dict[str, list[Polygon]] = {"Fab": [], "SilkS": []}
        pad_nodes = []
        for child in node[2:]:
            keyword = child[0] if isinstance(child, list) else ""
            if keyword == "pad":
                pad_nodes.append(child)
            elif keyword in ("property", "fp_text"):  # the reference is a property from version 8
                texts.setdefault(child[1].lower(), child[2])
            elif keyword == "zone":
                self._add_zone(child)  # in board coordinates
            elif keyword.startswith("fp_") and keyword[3:] in KINDS:
                shape = fields(child)
                if (purpose := _layer(shape)[2:]) in drawn:
                    drawn[purpose].append(read_graphic(keyword[3:], shape).points_mm)
                else:
                    self._add_graphic(keyword[3:], shape, frame)
        pads, holes = read_pads(pad_nodes, frame, side, self.outer, self.nets)
        self.draft.holes += holes
        self.draft.footprints.append(
            Footprint(
                ref=texts.get("reference", ""),
                name=node[1],
                x_mm=x,
                y_mm=y,
                rotation_deg=rotation,
                side=side,
                value=texts.get("value", ""),
                fitted="dnp" not in item.get("attr", []),
                pads=pads,
                assembly_mm=[transform(frame, line) for line in drawn["Fab"] if line],
                silkscreen_mm=[transform(frame, line) for line in drawn["SilkS"] if line],
            )
        )

    def _add_zone(self, node: Node) -> None:
        item = fields(node)
        if "keepout" in item:
            return
        net = net_name(item, self.nets)
        pours = [fields(pour) for pour in children(node, "filled_polygon")]
        # Old pours are stored shrunk by half of the pen that draws their edge.
        stroked = self.version <= _LAST_VERSION_WITH_STROKED_POURS and (
            item.get("filled_areas_thickness") != ["no"]
        )
        for pour in pours:
            layer = self.copper.get(_layer(pour) or _layer(item))
            ring = read_points(pour["pts"])
            if layer is not None and len(ring) > 2:
                self.draft.zones.append(Zone(layer, (ring,), net))
                if stroked and "min_thickness" in item:
                    edge = as_polygon(np.vstack([ring, ring[:1]]))
                    self.draft.tracks.append(
                        Track(layer, edge, float(item["min_thickness"][0]), net)
                    )
        if pours or "polygon" not in item:
            return
        boundary = tuple(read_points(fields(ring)["pts"]) for ring in children(node, "polygon"))
        clearance = float(fields(item.get("connect_pads", [])).get("clearance", [0])[0])
        for layer in self._layers_named(item.get("layers") or item["layer"]):
            self.draft.zones.append(Zone(layer, boundary, net, clearance or 0.2))

    def _layers_named(self, names: list[str]) -> list[int]:
        if "*.Cu" in names:
            return list(range(self.draft.copper_layers))
        names = [*names, "F.Cu", "B.Cu"] if "F&B.Cu" in names else names
        return sorted({self.copper[name] for name in names if name in self.copper})


def _layer(item: dict[str, Node]) -> str:
    return (item.get("layer") or item.get("layers") or [""])[0]
