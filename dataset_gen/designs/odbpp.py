"""ODB++ product models, versions 7 and 8."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace

import ncompress

from dataset_gen.board import Hole, Side
from dataset_gen.designs import curves
from dataset_gen.designs.artwork import Artwork, Land, join_layers
from dataset_gen.designs.draft import Draft
from dataset_gen.designs.lands import MM_PER_INCH, hole_like, pad_of_area, slot
from dataset_gen.designs.odbpp_features import FeatureReader, mm_per_unit
from dataset_gen.designs.odbpp_parts import Subnet, read_components, read_netlist
from dataset_gen.designs.package_fit import Package, place
from dataset_gen.designs.source import BoundedBuffer, DesignError, DesignFile, check_total_size
from dataset_gen.geometry import as_polygon

_COPPER = ("signal", "power_ground", "mixed")
_COMPONENT_LAYERS: dict[Side, str] = {"top": "comp_+_top", "bottom": "comp_+_bot"}
_UNPLATED = ".drill=1"


def read(matrix: DesignFile, files: Sequence[DesignFile]) -> Draft:
    root = matrix.path.parent.parent
    below = [file for file in files if file.path.is_relative_to(root)]
    check_total_size(below)
    return _Reader({f.path.relative_to(root).as_posix().lower(): f for f in below}).draft


class _Reader:
    def __init__(self, files: dict[str, DesignFile]) -> None:
        self.files, self.draft = files, Draft()
        self.mm = mm_per_unit(self._text("misc/info"), MM_PER_INCH)
        self.features = FeatureReader(self._text, self.mm)
        # A panel is a step that repeats the board's, and has no components of its own.
        lists = [name for name in files if re.match(r"steps/[^/]+/layers/comp_.*/components", name)]
        if not lists:
            raise DesignError("it has no component layers. Export ODB++ with components included")
        self.step = max(lists, key=lambda name: files[name].size_bytes).partition("/layers/")[0]
        self.netlist = read_netlist(self._text(f"{self.step}/eda/data"), self.mm)
        settings = self._text("misc/attrlist")
        if found := re.search(r"\.board_thickness\s*=\s*([\d.]+)", settings):
            self.draft.thickness_mm = float(found[1]) * mm_per_unit(settings, self.mm) or 1.6
        self.draft.edge_strokes_mm = [
            as_polygon(ring)
            for feature in self.features.read(f"{self.step}/profile")
            for ring in curves.rings(feature.as_area())
        ]
        self._add_components(self._join_layers())

    def _text(self, name: str) -> str:
        """Empty for a file that is not there: nearly all are optional."""
        if name in self.files:
            return self.files[name].utf8()
        unpacked = BoundedBuffer()
        if packed := self.files.get(f"{name}.z"):
            ncompress.decompress(io.BytesIO(packed.data()), unpacked)
        return unpacked.getvalue().decode(errors="replace")

    def _join_layers(self) -> list[Land]:
        blocks = re.findall(r"layer\s*\{([^{}]*)\}", self._text("matrix/matrix").lower())
        layers = [dict(re.findall(r"(\w+)=[ \t]*(\S*)", block)) for block in blocks]
        layers = [layer for layer in layers if layer.get("context") == "board"]
        copper: dict[int, Artwork] = {}
        paste: dict[Side, Artwork] = {}
        holes: list[Hole] = []
        for layer in sorted(layers, key=lambda layer: int(layer["row"])):
            if layer["type"] in _COPPER:
                copper[len(copper)] = self._artwork(
                    layer["name"], layer.get("polarity") == "negative"
                )
            elif layer["type"] == "solder_paste":
                paste["bottom" if copper else "top"] = self._artwork(layer["name"], False)
            elif layer["type"] == "drill":
                holes += self._holes(layer["name"])
        self.draft.copper_layers = max(len(copper), 2)
        return join_layers(self.draft, copper, paste, holes)

    def _artwork(self, layer: str, negative: bool) -> Artwork:
        artwork = Artwork(negative)
        for index, feature in enumerate(self.features.read(f"{self.step}/layers/{layer}/features")):
            subnet = self.netlist.subnets.get((layer, index), Subnet(""))
            pad = feature.pad or (
                pad_of_area(feature.area) if subnet.pin and feature.area else None
            )
            if pad:
                land = Land(replace(pad, net=subnet.net), subnet.pin, subnet.is_via)
                artwork.add_land(land, feature.dark)
            elif feature.path_mm:
                artwork.add_stroke(feature.path_mm, feature.width_mm, subnet.net, feature.dark)
            else:
                artwork.add_area(feature.as_area(), subnet.net, feature.dark)
        return artwork

    def _holes(self, layer: str) -> list[Hole]:
        holes = []
        for feature in self.features.read(f"{self.step}/layers/{layer}/features"):
            plated = _UNPLATED not in feature.attributes.split() and not re.search(
                "non.?plated", layer
            )
            if feature.pad:
                holes.append(hole_like(feature.pad, plated))
            elif path := feature.path_mm:
                holes.append(slot(path[0], path[-1], feature.width_mm, plated))
        return holes

    def _add_components(self, lands: list[Land]) -> None:
        placed = {
            (side, index): entry
            for side, layer in _COMPONENT_LAYERS.items()
            for index, entry in enumerate(
                read_components(self._text(f"{self.step}/layers/{layer}/components"), side, self.mm)
            )
        }
        for land in lands:
            if isinstance(land.owner, tuple) and (entry := placed.get(land.owner[:2])):
                entry.part.pads.append(
                    replace(land.pad, name=entry.pin_names.get(land.owner[2], ""))
                )
            else:
                self.draft.loose_pads.append(land.pad)
        packages = self.netlist.packages
        for entry in placed.values():
            package = packages[entry.package] if packages else Package()
            entry.part.name, entry.part.pads_unknown = package.name, not packages
            place(entry.part, package, entry.rotation_deg)
            self.draft.footprints.append(entry.part)
