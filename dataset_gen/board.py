"""The one model of a board that every design reader returns.

Lengths are in mm. Everything is in board coordinates as seen from the top, y down, whichever side
it is on. Angles are in degrees, counter-clockwise in that view. Copper layers count from 0 (top).
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from dataset_gen.geometry import BoxXYXY, Point, Polygon, bounds, rectangle, rounded_rectangle

Side = Literal["top", "bottom"]
PadShape = Literal["rect", "roundrect", "oval", "polygon"]  # a circle is an oval

ROUNDRECT_RADIUS_SHARE = 0.25  # of the shorter side; KiCad's default
_QUARTER_STEPS = 4
# From 47 nF up a ceramic capacitor is barium titanate, which is dense. Smaller ones may be faint.
_DENSE_CAPACITANCE = re.compile(
    r"(?i)(?<![\d.,])(?:(?:47|68|[1-9]\d\d) ?n|(?:0?[.,][1-9]\d*|[1-9]\d*(?:[.,]\d+)?) ?[u\xb5])"
)


@dataclass(frozen=True, slots=True)
class Hole:
    """A drilled hole, or a slot if it is longer than its diameter."""

    x_mm: float
    y_mm: float
    diameter_mm: float
    plated: bool = False
    length_mm: float = 0.0
    rotation_deg: float = 0.0  # of the slot's long axis


@dataclass(frozen=True, slots=True)
class Pad:
    """A copper land. One with a hole is on every layer. A polygon need not centre on (x, y)."""

    name: str
    x_mm: float
    y_mm: float
    width_mm: float
    height_mm: float
    rotation_deg: float = 0.0
    shape: PadShape = "rect"
    side: Side = "top"
    net: str = ""
    hole: Hole | None = None
    pasted: bool = True
    polygon_mm: Polygon = ()  # for shape "polygon"

    def outline_mm(self) -> Polygon:
        if self.shape == "polygon":
            return self.polygon_mm
        if self.shape == "rect":
            return rectangle(self.x_mm, self.y_mm, self.width_mm, self.height_mm, self.rotation_deg)
        share = 0.5 if self.shape == "oval" else ROUNDRECT_RADIUS_SHARE
        size = (self.width_mm, self.height_mm)
        return rounded_rectangle(
            self.x_mm, self.y_mm, size, share * min(size), _QUARTER_STEPS, self.rotation_deg
        )


@dataclass(frozen=True)
class Component:
    """A part. (x, y) is its footprint's origin, which need not be its centre."""

    ref: str
    class_name: str
    footprint: str
    x_mm: float
    y_mm: float
    rotation_deg: float = 0.0  # as KiCad states it, on either side
    side: Side = "top"
    value: str = ""
    fitted: bool = True
    pads: tuple[Pad, ...] = ()
    body_mm: Polygon = ()  # without courtyard or silkscreen; empty if the design draws none
    size_guessed: bool = False

    def __post_init__(self) -> None:
        if not self.pads and not self.body_mm:
            raise ValueError(f"{self.ref} has neither pads nor a body")

    @cached_property
    def extent_mm(self) -> np.ndarray:
        """Points of the body and pads, shape (n, 2). In any view, their bounds are the box."""
        return np.array([*self.body_mm, *(p for pad in self.pads for p in pad.outline_mm())])

    @cached_property
    def box_xyxy_mm(self) -> BoxXYXY:
        return bounds(self.extent_mm)

    @property
    def centre_mm(self) -> Point:
        x0, y0, x1, y1 = self.box_xyxy_mm
        return (x0 + x1) / 2, (y0 + y1) / 2

    @property
    def is_dense_capacitor(self) -> bool:
        return self.class_name == "capacitor" and bool(_DENSE_CAPACITANCE.search(self.value))


@dataclass(frozen=True, slots=True)
class Track:
    layer: int
    points_mm: tuple[Point, ...]
    width_mm: float
    net: str = ""


@dataclass(frozen=True, slots=True)
class Via:
    x_mm: float
    y_mm: float
    diameter_mm: float
    drill_mm: float
    net: str = ""

    @property
    def hole(self) -> Hole:
        return Hole(self.x_mm, self.y_mm, self.drill_mm, plated=True)


@dataclass(frozen=True, slots=True, eq=False)
class Zone:
    """An area of copper: rings of shape (n, 2), filled even-odd.

    With a clearance it is only the pour's boundary, and keeps that far from other nets' copper.
    """

    layer: int
    rings_mm: tuple[np.ndarray, ...]
    net: str = ""
    clearance_mm: float = 0.0


@dataclass(frozen=True)
class Board:
    name: str
    components: tuple[Component, ...] = ()
    loose_pads: tuple[Pad, ...] = ()  # of test points, fiducials, jumpers: lands of no component
    tracks: tuple[Track, ...] = ()
    vias: tuple[Via, ...] = ()
    zones: tuple[Zone, ...] = ()
    holes: tuple[Hole, ...] = ()  # those in no pad
    outline_mm: tuple[Polygon, ...] = ()  # closed rings, filled even-odd; empty if unknown
    copper_layers: int = 2
    thickness_mm: float = 1.6

    @cached_property
    def pads(self) -> tuple[Pad, ...]:
        return (*(pad for part in self.components for pad in part.pads), *self.loose_pads)

    @cached_property
    def box_xyxy_mm(self) -> BoxXYXY:
        """The bounds of the outline or, without one, of all that is on the board."""
        points = [point for ring in self.outline_mm for point in ring] or [
            *(point for part in self.components for point in part.extent_mm.tolist()),
            *(point for pad in self.loose_pads for point in pad.outline_mm()),
            *(point for track in self.tracks for point in track.points_mm),
        ]
        return bounds(points)
