"""The `eda/data` and `components` files of ODB++: nets, packages and placed parts."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from dataset_gen.board import Hole, Side
from dataset_gen.designs import curves
from dataset_gen.designs.draft import Footprint
from dataset_gen.designs.lands import pad_of_area
from dataset_gen.designs.odbpp_features import mm_per_unit, records, trace
from dataset_gen.designs.package_fit import Package
from dataset_gen.geometry import Point, rectangle

Pin = tuple[Side, int, int]  # the part's side and number, and the pin's number in the part


@dataclass(frozen=True, slots=True)
class Subnet:
    net: str
    pin: Pin | None = None
    is_via: bool | None = None


@dataclass
class Netlist:
    packages: list[Package] = field(default_factory=list)
    subnets: dict[tuple[str, int], Subnet] = field(default_factory=dict)  # by layer and feature


@dataclass
class Placed:
    part: Footprint
    package: int
    rotation_deg: float  # counter-clockwise
    pin_names: dict[int, str] = field(default_factory=dict)


def read_netlist(text: str, default_mm: float) -> Netlist:
    mm, netlist = mm_per_unit(text, default_mm), Netlist()
    outline_is_body = not re.search(r"(?m)^HDR KiCad", text)  # KiCad writes the courtyard
    layers: list[str] = []
    subnet = Subnet("")
    pin: list[str] = []  # the PIN record that the next outline belongs to; else it is the package's
    contour: list[Point] = []
    for words, _ in records(text):
        kind = words[0]
        if kind == "FID":
            netlist.subnets[layers[int(words[2])], int(words[3])] = subnet
        elif kind == "SNT" and words[1] == "TOP":
            side: Side = "top" if words[2] == "T" else "bottom"
            subnet = Subnet(subnet.net, (side, int(words[3]), int(words[4])), False)
        elif kind == "SNT":
            subnet = Subnet(subnet.net, is_via=words[1] == "VIA" or None)
        elif kind == "NET":
            subnet = Subnet(" ".join(words[1:]).replace("$NONE$", ""))
        elif kind == "LYR":
            layers += [word.lower() for word in words[1:]]
        elif kind == "PKG":
            netlist.packages.append(Package(" ".join(words[1:-5])))
            pin = []
        elif kind == "PIN":
            pin = words
        elif kind in ("OB", "OS", "OC"):
            trace(contour, words, mm)
        elif kind in ("OE", "RC", "CR", "SQ"):
            outline = contour if kind == "OE" else _simple_outline(words, mm)
            contour = []
            if pin:
                _add_pin(netlist.packages[-1], pin, outline)
            elif outline_is_body:
                netlist.packages[-1].assembly.append(np.array(outline))
    return netlist


def read_components(text: str, side: Side, default_mm: float) -> list[Placed]:
    mm, placed = mm_per_unit(text, default_mm), []
    unloaded = re.search(r"(?m)^@(\d+) \.no_pop", text)
    for words, attributes in records(text):
        if words[0] == "CMP":
            x, y = float(words[2]) * mm, -float(words[3]) * mm
            part = Footprint(words[6], "", x, y, side=side, value=" ".join(words[7:]))
            part.fitted = not (unloaded and unloaded[1] in attributes.split(","))
            placed.append(Placed(part, int(words[1]), -float(words[4])))
        elif words[0] == "TOP":
            placed[-1].pin_names[int(words[1])] = " ".join(words[8:])
        elif words[0] == "PRP" and placed:
            name, value = words[1].lower(), " ".join(words[2:]).strip("'")
            if name == "value" and value:
                placed[-1].part.value = value
            elif name == "description":
                placed[-1].part.description = value
    return placed


def _simple_outline(words: list[str], mm: float) -> list[Point]:
    x, y, size, *height = (float(word) * mm for word in words[1:])
    if words[0] == "CR":
        return list(curves.circle((x, y), size))
    if words[0] == "SQ":
        return list(rectangle(x, y, 2 * size, 2 * size))
    return list(rectangle(x + size / 2, y + height[0] / 2, size, height[0]))


def _add_pin(package: Package, record: list[str], outline: list[Point]) -> None:
    if pad := pad_of_area(curves.filled_area(outline)):
        drill = 0.6 * min(pad.width_mm, pad.height_mm)  # a package seldom states it
        hole = Hole(pad.x_mm, pad.y_mm, drill, True) if record[2] == "T" else None
        package.pins.append(replace(pad, name=record[1], hole=hole, pasted=not hole))
