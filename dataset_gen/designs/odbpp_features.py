"""ODB++ `features` files: pads, lines, arcs and surfaces, and the symbols that they use."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from dataset_gen.board import Pad
from dataset_gen.designs import curves
from dataset_gen.designs.lands import MM_PER_INCH, frame_y_up, moved, pad_of_area, y_down
from dataset_gen.designs.source import MAX_DEPTH, too_deep
from dataset_gen.geometry import Point, Polygon

_STANDARD_SYMBOL = re.compile(r"([a-z_]+?)([\d.]+(?:x[rcs]?[\d.]*)*)(?:_([\d.]+))?")
_SQUARE_SYMBOLS = ("s", "rect", "di", "tri", "donut_s", "donut_rc", "donut_sr", "s_ths", "bfs")
_ROUND_SYMBOLS = (
    "r",
    "oval",
    "el",
    "oct",
    "hex_l",
    "hex_s",
    "oval_h",
    "donut_r",
    "donut_o",
    "thr",
    "ths",
    "bfr",
    "hole",
)


@dataclass(frozen=True, slots=True)
class Feature:
    """In board coordinates. Text and barcodes have no shape, but keep their place in the count."""

    dark: bool = True
    attributes: str = ""
    pad: Pad | None = None
    path_mm: Polygon = ()
    width_mm: float = 0.0
    area: BaseGeometry | None = None

    def as_area(self) -> BaseGeometry:
        if self.pad:
            return curves.filled_area(self.pad.outline_mm())
        if self.path_mm:
            return curves.stroke_area(self.path_mm, self.width_mm)
        return self.area or shapely.Polygon()


def mm_per_unit(text: str, default: float) -> float:
    found = re.search(r"(?m)^(?:UNITS\s*=|U )\s*(MM|INCH)", text)
    return default if not found else 1.0 if found[1] == "MM" else MM_PER_INCH


def records(text: str) -> Iterator[tuple[list[str], str]]:
    """The words of each line, and the attributes after them."""
    for line in text.splitlines():
        words, _, attributes = line.partition(";")
        if words.strip() and line[0] != "#":
            yield words.split(), attributes.partition(";")[0].strip()


def trace(points: list[Point], words: list[str], mm: float) -> None:
    """Adds an OB, OS or OC record to a contour. y stays up."""
    end = (float(words[1]) * mm, float(words[2]) * mm)
    if words[0] == "OC":
        centre = (float(words[3]) * mm, float(words[4]) * mm)
        points += curves.arc_by_centre(points[-1], end, centre, words[5].upper() != "Y")[1:]
    else:
        points.append(end)


class FeatureReader:
    def __init__(self, text_of: Callable[[str], str], default_mm: float) -> None:
        self.text_of, self.default_mm = text_of, default_mm
        self._symbols: dict[tuple[str, float], Pad | None] = {}

    def read(self, name: str, depth: int = 0) -> list[Feature]:
        if depth > MAX_DEPTH:
            raise too_deep()
        text = self.text_of(name)
        mm = mm_per_unit(text, self.default_mm)
        symbols: dict[str, Pad | None] = {}
        attribute_names: dict[str, str] = {}
        features: list[Feature] = []
        contours: list[tuple[bool, list[Point]]] = []
        dark = True
        for words, attributes in records(text):
            kind = words[0]
            if kind in ("OS", "OC"):
                trace(contours[-1][1], words, mm)
            elif kind == "P":
                named = (a.partition("=") for a in attributes.split(","))
                attributes = " ".join(
                    f"{attribute_names.get(key)}={value}" for key, _, value in named
                )
                features.append(replace(_flash(words, symbols, mm), attributes=attributes))
            elif kind in ("L", "A"):
                features.append(_stroke(words, symbols, mm))
            elif kind == "S":
                contours, dark = [], words[1] == "P"
            elif kind == "OB":
                contours.append((words[3] == "I", []))
                trace(contours[-1][1], words, mm)
            elif kind == "SE":
                features.append(
                    Feature(dark, area=curves.transformed(_surface(contours), y_down()))
                )
            elif kind in ("T", "B"):
                features.append(Feature())
            elif kind[0] == "$":  # sizes are in thousandths of the unit
                unit = {"I": MM_PER_INCH, "M": 1.0}.get(words[-1], mm) / 1000
                symbols[kind[1:]] = self._symbol(words[1].lower(), unit, depth)
            elif kind[0] == "@":
                attribute_names[kind[1:]] = words[1]
        return features

    def _symbol(self, name: str, unit_mm: float, depth: int) -> Pad | None:
        """A pad at the origin, with y up."""
        if (name, unit_mm) not in self._symbols:
            area = _standard_area(name, unit_mm)
            if area is None:
                area = shapely.Polygon()
                for feature in self.read(f"symbols/{name}/features", depth + 1):
                    area = area | feature.as_area() if feature.dark else area - feature.as_area()
                area = curves.transformed(area, y_down())
            self._symbols[name, unit_mm] = pad_of_area(area)
        return self._symbols[name, unit_mm]


def _standard_area(name: str, unit_mm: float) -> BaseGeometry | None:
    found = _STANDARD_SYMBOL.fullmatch(name)
    if not found or found[1] not in _SQUARE_SYMBOLS + _ROUND_SYMBOLS:
        return None
    kind, words = found[1], found[2].split("x")
    sizes = [float(word.lstrip("rcs") or 0) * unit_mm for word in words]
    if kind in ("donut_r", "thr", "ths"):
        return curves.ring_area(*sizes[:2])
    two_sided = kind not in ("r", "s", "donut_s", "donut_sr", "s_ths", "bfr", "bfs", "hole")
    width, height = sizes[0], sizes[1 if two_sided else 0]
    radius = math.inf if kind in _ROUND_SYMBOLS else sizes[2] if kind == "rect" and sizes[2:] else 0
    area = curves.rounded_area(width, height, radius)
    return curves.transformed(area, frame_y_up(0, 0, -float(found[3] or 0)))


def _flash(words: list[str], symbols: dict[str, Pad | None], mm: float) -> Feature:
    """P x y symbol polarity dcode orientation, which turns clockwise and may then mirror."""
    symbol, polarity, _, code, *angle = words[3:] if words[3] != "-1" else [words[4], *words[6:]]
    turn_deg = float(angle[0]) if code in "89" else 90 * (int(code) % 4)
    frame = frame_y_up(float(words[1]) * mm, float(words[2]) * mm, -turn_deg, code in "45679")
    template = symbols[symbol]
    return Feature(polarity == "P", pad=template and moved(template, y_down() @ frame))


def _stroke(words: list[str], symbols: dict[str, Pad | None], mm: float) -> Feature:
    count = 6 if words[0] == "A" else 4
    numbers = [float(word) * mm for word in words[1 : count + 1]]
    start, end, *centre = zip(numbers[::2], (-y for y in numbers[1::2]))
    path = curves.arc_by_centre(start, end, centre[0], words[-1] == "Y") if centre else (start, end)
    pen = symbols[words[count + 1]]
    return Feature(words[count + 2] == "P", path_mm=path, width_mm=pen.width_mm if pen else 0.0)


def _surface(contours: list[tuple[bool, list[Point]]]) -> BaseGeometry:
    """Each island is followed by its holes."""
    starts = [*np.flatnonzero([is_island for is_island, _ in contours]).tolist(), len(contours)]
    areas = [curves.filled_area(points) for _, points in contours]
    return shapely.union_all(
        [areas[a] - shapely.union_all(areas[a + 1 : b]) for a, b in pairwise(starts)]
    )
