"""Where a part meets its pads, and how far it hangs over them once it has moved.

Points and directions are complex numbers, x + iy, in mm on the board.
"""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple, Self

import numpy as np

from dataset_gen.board import Component, Pad
from dataset_gen.geometry import placement

Role = Literal["end", "ball", "thermal", "pin"]  # "end" is any terminal or lead that lies on a pad
ROLES: tuple[Role, ...] = ("end", "ball", "thermal", "pin")
CHIP_CLASSES = ("resistor", "capacitor", "inductor", "led")
MIN_PIN_HOLE_MM = 0.55  # smaller holes in a footprint are thermal vias

_MIN_PAD_MM = 0.1
_MOST_LARGE_PADS = 8
_IC_CLASSES = ("sot", "sop", "qfp", "qfn")
_THERMAL_SIDE_MM = 1.0
_THERMAL_AREA_FACTOR = 3.5  # times the part's smallest pad
_ELONGATED = 1.6
# A design does not draw terminals, so these are what land pattern libraries usually allow for.
_LEAD_SHARE, _CHIP_SHARE = 0.7, 0.9  # of the pad's width
_TOE_SHARE, _LEAST_TOE_MM = 0.25, 0.15  # of the pad's length


class Pose(NamedTuple):
    """How a part lies against its design: turned about the middle of its joints, then shifted."""

    shift_mm: complex = 0j
    turn_rad: float = 0.0


@dataclass(frozen=True, eq=False)
class Terminals:
    """A part's joints, as parallel arrays."""

    part: Component
    pads: tuple[Pad, ...]
    roles: np.ndarray
    centres_mm: np.ndarray
    outward: np.ndarray  # the unit direction from the body to the toe
    lengths_mm: np.ndarray  # of the pad, along that direction
    widths_mm: np.ndarray

    @classmethod
    def of(cls, part: Component) -> Self:
        pads = _soldered_pads(part)
        table = np.array([(p.x_mm, p.y_mm, p.width_mm, p.height_mm, p.rotation_deg) for p in pads])
        x, y, widths, heights, rotations_deg = table.reshape(-1, 5).T
        centres, axes = x + 1j * y, np.exp(-1j * np.radians(rotations_deg))
        away = (centres - _middle(centres)) / axes
        lengthwise = abs(away.real) >= abs(away.imag)
        if len(pads) > 2:  # the end pads of a long row lie further along it than out from it
            elongated = np.maximum(widths, heights) > _ELONGATED * np.minimum(widths, heights)
            lengthwise = np.where(elongated, widths > heights, lengthwise)
        signs = np.where(np.where(lengthwise, away.real, away.imag) < -1e-6, -1, 1)
        outward = axes * np.where(lengthwise, 1, 1j) * signs
        lengths, breadths = np.where(lengthwise, (widths, heights), (heights, widths))
        roles = np.array([_role(part, pad, (widths * heights).min()) for pad in pads], dtype=str)
        return cls(part, pads, roles, centres, outward, lengths, breadths)

    def __len__(self) -> int:
        return len(self.pads)

    @property
    def is_chip(self) -> bool:
        return self.part.class_name in CHIP_CLASSES and self.roles.tolist() == ["end", "end"]

    @cached_property
    def pivot_mm(self) -> complex:
        return _middle(self.centres_mm)

    @cached_property
    def terminal_widths_mm(self) -> np.ndarray:
        if self.is_chip and self.part.body_mm:
            return np.ptp(self._body_from_pads_mm.imag, axis=1)
        share = _CHIP_SHARE if self.is_chip else np.where(self.roles == "end", _LEAD_SHARE, 1)
        return self.widths_mm * share

    @cached_property
    def toes_mm(self) -> np.ndarray:
        """How far each terminal can move outward before it passes the end of its pad."""
        toes = self.lengths_mm * _TOE_SHARE
        if self.is_chip and self.part.body_mm:
            toes = np.maximum(toes, self.lengths_mm / 2 - self._body_from_pads_mm.real.max(axis=1))
        return np.maximum(toes, _LEAST_TOE_MM)

    @cached_property
    def _body_from_pads_mm(self) -> np.ndarray:
        body = np.array(self.part.body_mm) @ (1, 1j)
        return (body - self.centres_mm[:, None]) / self.outward[:, None]

    def has_neighbour_on_its_net(self, joint: int) -> bool:
        """Solder may join such pads, and designers often mean it to."""
        distances = abs(self.centres_mm - self.centres_mm[joint])
        distances[joint], net = np.inf, self.pads[joint].net
        nearest = np.flatnonzero(distances < distances.min() * 1.1)
        return bool(net) and any(self.pads[other].net == net for other in nearest)

    def moves_mm(self, pose: Pose) -> np.ndarray:
        """Of each terminal: outward as the real part, and sideways as the imaginary."""
        swing = (self.centres_mm - self.pivot_mm) * (cmath.exp(1j * pose.turn_rad) - 1)
        return (pose.shift_mm + swing) / self.outward

    def side_overhangs_percent(self, moves_mm: np.ndarray) -> np.ndarray:
        """What the move adds: a terminal that is wider than its pad by design has none."""
        terminals = np.minimum(self.terminal_widths_mm, self.widths_mm)
        aside = np.where(self.roles == "ball", abs(moves_mm), abs(moves_mm.imag))
        over = (aside - (self.widths_mm - terminals) / 2).clip(0)
        return 100 * over / terminals * ((self.roles == "end") | (self.roles == "ball"))

    def end_overhangs_percent(self, moves_mm: np.ndarray) -> np.ndarray:
        over = (moves_mm.real - self.toes_mm).clip(0)
        return 100 * over / self.lengths_mm * (self.roles == "end")

    def matrix(self, pose: Pose) -> np.ndarray:
        """Takes the part from where it is designed to where it lies."""
        pivot, rested = self.pivot_mm, self.pivot_mm + pose.shift_mm
        turned = placement(rested.real, rested.imag, -math.degrees(pose.turn_rad))
        return turned @ placement(-pivot.real, -pivot.imag)


def _middle(points: np.ndarray) -> complex:
    if not len(points):
        return 0j
    return complex(points.real.min() + points.real.max(), points.imag.min() + points.imag.max()) / 2


def _soldered_pads(part: Component) -> tuple[Pad, ...]:
    """Without thermal vias, pegs, and pads that lie inside a larger one of the same name."""
    pads = [
        pad
        for pad in part.pads
        if min(pad.width_mm, pad.height_mm) >= _MIN_PAD_MM
        and (
            pad.hole.plated and pad.hole.diameter_mm >= MIN_PIN_HOLE_MM
            if pad.hole
            else pad.side == part.side
        )
    ]
    named: dict[str, dict[tuple[float, float], Pad]] = {}
    for pad in sorted(pads, key=_area_mm2, reverse=True):
        others = named.setdefault(pad.name, {})
        largest = islice(others.values(), _MOST_LARGE_PADS)  # pads may all be nameless
        if not any(_holds(other, pad) for other in largest):
            others.setdefault((pad.x_mm, pad.y_mm), pad)
    kept = {id(pad) for group in named.values() for pad in group.values()}
    return tuple(pad for pad in pads if id(pad) in kept)


def _area_mm2(pad: Pad) -> float:
    return pad.width_mm * pad.height_mm


def _holds(large: Pad, small: Pad) -> bool:
    offset = complex(small.x_mm - large.x_mm, small.y_mm - large.y_mm)
    local = offset * cmath.exp(1j * math.radians(large.rotation_deg))
    return abs(local.real) < large.width_mm / 2 and abs(local.imag) < large.height_mm / 2


def _role(part: Component, pad: Pad, least_area_mm2: float) -> Role:
    if pad.hole:
        return "pin"
    if part.class_name == "bga":
        return "ball"
    large = _area_mm2(pad) > _THERMAL_AREA_FACTOR * least_area_mm2
    wide = min(pad.width_mm, pad.height_mm) >= _THERMAL_SIDE_MM
    return "thermal" if part.class_name in _IC_CLASSES and large and wide else "end"
