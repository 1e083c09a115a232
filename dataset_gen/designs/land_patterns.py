"""Pads and body for a part of which only the package's name is known.

Patterns lie as IPC-7351 and KiCad lay them at 0 degrees: pin 1 at the top left.
"""

import math
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from dataset_gen.board import Hole, Pad
from dataset_gen.designs.curves import hull
from dataset_gen.designs.lands import moved
from dataset_gen.designs.packages import Size, body_size_mm, pin_count, pitch_mm
from dataset_gen.geometry import Point, Polygon, as_polygon, placement, rectangle, transform
from dataset_gen.taxonomy import package_name

if TYPE_CHECKING:
    from dataset_gen.designs.draft import Footprint

_USUAL_BODY_MM: dict[str, Size] = {
    "polar_capacitor": (3.5, 2.8),
    "inductor": (3.0, 3.0),
    "diode": (2.7, 1.6),
    "crystal": (3.2, 2.5),
    "connector": (8.0, 5.0),
    "switch": (5.0, 4.0),
    "other": (4.0, 4.0),
}
_USUAL_CHIP_MM = (1.6, 0.8)
# JEDEC small outlines: pitch and body width in mm.
_SOP_FAMILIES = {
    r"[MV]S?SOP": (0.65, 3.0),
    r"TSSOP": (0.65, 4.4),
    r"SSOP": (0.65, 5.3),
    r"QSOP": (0.635, 3.9),
    r"TSOP": (0.8, 10.2),
    r"(SOIC|SOP?)\D?\d+.?W|SOW|WIDE": (1.27, 7.5),
    r"": (1.27, 3.9),
}
_BALL_ROWS = "ABCDEFGHJKLMNPRTUVWY"


@dataclass(frozen=True)
class LandPattern:
    pads: list[Pad]
    body_mm: Size  # along x and y
    guessed: bool
    centre_mm: Point = (0.0, 0.0)

    def reach_mm(self) -> np.ndarray:
        """How far the pads' centres lie from the origin, along x and y."""
        return np.abs([(pad.x_mm, pad.y_mm) for pad in self.pads]).max(axis=0)


def generate(footprint: "Footprint", class_name: str) -> tuple[list[Pad], Polygon, bool]:
    """Pads and body on the board, and whether their size is a guess."""
    pattern = pattern_for(footprint, class_name)
    flip = np.diag([1, -1 if footprint.side == "bottom" else 1, 1])
    frames = [
        placement(footprint.x_mm, footprint.y_mm, footprint.rotation_deg + turn) @ flip
        for turn in (0, 90, 180, 270)
    ]
    frame = frames[0]
    if pin := footprint.pin_one_mm:  # it tells which way this library lays the package
        first = (pattern.pads[0].x_mm, pattern.pads[0].y_mm)
        frame = min(frames, key=lambda frame: round(math.dist(transform(frame, first), pin), 3))
    pads = [replace(moved(pad, frame), side=footprint.side) for pad in pattern.pads]
    if footprint.assembly_mm and (drawn := hull(np.vstack(footprint.assembly_mm))):
        return pads, drawn, pattern.guessed
    body = as_polygon(transform(frame, rectangle(*pattern.centre_mm, *pattern.body_mm)))
    return pads, body, pattern.guessed


def pattern_for(footprint: "Footprint", class_name: str) -> LandPattern:
    """From the footprint's name if that is enough, else from its description, else a guess."""
    patterns = [
        _pattern(package_name(text), class_name, footprint)
        for text in (footprint.name, footprint.description.replace(":", " "))
    ]
    return min(patterns, key=lambda pattern: pattern.guessed)


def _pattern(name: str, class_name: str, footprint: "Footprint") -> LandPattern:
    body, pitch = body_size_mm(name, class_name), pitch_mm(name)
    pins = pin_count(name) or footprint.pin_count
    if class_name == "sot":
        return _small_outline_transistor(name, body, pins)
    if class_name == "sop":
        return _small_outline(name, body, pins, pitch)
    if class_name in ("qfp", "qfn"):
        return _flat_pack(name, class_name == "qfp", body, pins, pitch)
    if class_name == "bga":
        return _ball_grid(body, pins, pitch)
    if class_name == "connector" and (
        grid := re.search(r"(?<![\d.])(\d\d?)X(\d\d?)(?![\d.]|MM)", name)
    ):
        return _header(name, int(grid[1]), int(grid[2]), pitch)
    length, width = body or _guessed_body(footprint, class_name)
    if class_name == "resistor" and (array := re.search(r"(?<!\d)([248])X0[246]0", name)):
        count = int(array[1])
        pads = _two_rows(2 * count, width, length, (length / 2, 0.6 * width))
        return LandPattern(pads, (length, count * width), not body)
    if body and 4 < pins <= 64:
        pitch = pitch or length / (pins // 2)
        pads = _two_rows(pins, pitch, 0.8 * width, (0.3 * width, 0.55 * pitch))
        return LandPattern(pads, (width, length), class_name in ("connector", "switch"))
    if pins == 4 or (class_name == "crystal" and not pins and width > length / 1.7):
        pads = _two_rows(4, 0.68 * width, 0.68 * length, (0.42 * length, 0.45 * width))
    else:  # terminations cover the ends, and the lands reach a little further
        land = (min(0.35 * length + 0.2, 2.6), min(1.1 * width + 0.05, 3.5))
        pads = _two_rows(2, 0, length + min(0.2 * length + 0.25, 1.2) - land[0], land)
    return LandPattern(pads, (length, width), not body or class_name in ("connector", "switch"))


def _guessed_body(footprint: "Footprint", class_name: str) -> Size:
    length, width = _USUAL_BODY_MM.get(class_name, _USUAL_CHIP_MM)
    pin = footprint.pin_one_mm
    span = 2 * math.dist(pin, (footprint.x_mm, footprint.y_mm)) if pin else 0
    return (span, min(span * width / length, 8.0)) if span > 0.4 else (length, width)


def _two_rows(pins: int, pitch: float, across: float, land: Size) -> list[Pad]:
    """Numbered down the left row and up the right one."""
    count = max(pins // 2, 1)
    heights = [(i - (count - 1) / 2) * pitch for i in range(count)]
    places = [(-across / 2, y) for y in heights] + [(across / 2, -y) for y in heights]
    return [Pad(str(i), x, y, *land) for i, (x, y) in enumerate(places, start=1)]


def _small_outline_transistor(name: str, body: Size | None, pins: int) -> LandPattern:
    length, width = body or (2.9, 1.3)
    if length > 4:  # three leads and a tab
        across, under = width + 2.8, length > 6.55
        leads = _two_rows(6, length / 3, across, (2.0, 0.2 * length))[:3]
        tab_size = (width, 0.9 * length) if under else (2.0, 0.55 * length)
        tab = Pad("4", 1.0 if under else across / 2, 0, *tab_size)
        return LandPattern([*leads, tab], (width, length), not body or "223" not in name)
    pins = pins if 3 <= pins <= 8 else 3
    pitch = 0.65 if pins == 8 else 0.325 * length
    land = (0.38 * length, 0.62 * pitch)
    places = _two_rows(max(pins + pins % 2, 6), pitch, width + 0.23 * length, land)
    kept = {3: (0, 2, 4), 4: (0, 2, 3, 5), 5: (0, 1, 2, 3, 5)}.get(pins, range(len(places)))
    pads = [replace(places[i], name=str(number)) for number, i in enumerate(kept, start=1)]
    return LandPattern(pads, (width, length), not body)


def _small_outline(name: str, body: Size | None, pins: int, pitch: float | None) -> LandPattern:
    usual_pitch, width = next(
        size for family, size in _SOP_FAMILIES.items() if re.search(family, name)
    )
    count = max((pins or 8) // 2, 2)
    pitch = pitch or (0.5 if width == 3.0 and count > 4 else usual_pitch)
    length = count * pitch + 0.2
    if body:
        length, width = sorted(body, key=lambda side: abs(side - length))
        pitch = min(pitch, length / (count - 0.5))
    elif span := re.search(r"\d+P(\d{3,4})X", name):  # IPC-7351 names the span of the leads
        width = int(span[1]) / 100 - 2.0
    pads = _two_rows(2 * count, pitch, width + 1.3, (1.6, 0.55 * pitch))
    # The narrow and wide bodies of one family go by the same name.
    return LandPattern(
        pads, (width, length), not pins or not (body or "P" in name[4:] or pins <= 16)
    )


def _flat_pack(
    name: str, has_leads: bool, body: Size | None, pins: int, pitch: float | None
) -> LandPattern:
    guessed = not (body and pins)
    pins = pins or (48 if has_leads else 16)
    two_rows = not has_leads and bool(re.search(r"DFN|SON", name) or pins < 12)
    count = max(pins // (2 if two_rows else 4), 1)
    side = count * (pitch or (0.8 if has_leads and pins <= 44 else 0.5)) + (0.2 if two_rows else 1)
    length, width = body or (side, side)
    if has_leads and (span := re.search(r"\d+P(\d{3,4})X", name)):
        length = width = int(span[1]) / 100 - 2.0
        guessed = False
    pitch = pitch or (length - (0 if two_rows else 1)) / count
    if two_rows and count * pitch < width + pitch / 2:
        length, width = width, length
    land = (1.5 if has_leads else min(0.8, width / 3), 0.55 * pitch)
    reach = 1.35 if has_leads else -0.15
    pads = _two_rows(2 * count, pitch, width + reach, land)
    if not two_rows:
        turned = [
            moved(pad, placement(0, 0, 90))
            for pad in _two_rows(2 * count, pitch, length + reach, land)
        ]
        around = pads[:count] + turned[:count] + pads[count:] + turned[count:]
        pads = [replace(pad, name=str(number)) for number, pad in enumerate(around, start=1)]
    if not has_leads and width >= 2 and "LGA" not in name:
        pads.append(Pad(str(len(pads) + 1), 0, 0, 0.55 * width, 0.55 * length))
    return LandPattern(pads, (width, length), guessed)


def _ball_grid(body: Size | None, pins: int, pitch: float | None) -> LandPattern:
    guessed = not body
    count = math.ceil(math.sqrt(pins or 64))
    length, width = body or ((count + 1) * (pitch or 0.8),) * 2
    pitch = pitch or math.sqrt(length * width) / (count + 1)
    rows, columns = (min(max(round(side / pitch) - 1, 2), 60) for side in (length, width))
    if length == width and count * count == pins:
        rows = columns = count
    pads = [
        Pad(
            f"{_BALL_ROWS[row // 20 - 1] * (row >= 20)}{_BALL_ROWS[row % 20]}{column + 1}",
            (column - (columns - 1) / 2) * pitch,
            (row - (rows - 1) / 2) * pitch,
            pitch / 2,
            pitch / 2,
            shape="oval",
        )
        for row in range(rows)
        for column in range(columns)
    ]
    return LandPattern(pads, (width, length), guessed)


def _header(name: str, columns: int, rows: int, pitch: float | None) -> LandPattern:
    columns, rows = sorted((max(columns, 1), max(rows, 1)))
    pitch = pitch or 2.54
    middle = ((columns - 1) * pitch / 2, (rows - 1) * pitch / 2)
    # KiCad's through-hole headers have their origin on pin 1.
    from_pin_one = (
        name.startswith(("PINHEADER_", "PINSOCKET_", "IDC-HEADER_")) and "SMD" not in name
    )
    x0, y0 = (0.0, 0.0) if from_pin_one else (-middle[0], -middle[1])
    places = [(x0 + c * pitch, y0 + r * pitch) for r in range(rows) for c in range(columns)]
    land = 0.67 * pitch
    pads = [
        Pad(
            str(i), x, y, land, land, shape="oval", hole=Hole(x, y, 0.4 * pitch, True), pasted=False
        )
        for i, (x, y) in enumerate(places, start=1)
    ]
    centre = (x0 + middle[0], y0 + middle[1])
    return LandPattern(pads, (columns * pitch, rows * pitch), True, centre)
