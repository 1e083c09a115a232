"""What a radiograph shows on and between the pads of each part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dataset_gen.board import Component, Pad
from dataset_gen.geometry import placement, transform
from dataset_gen.register.density import DensityMap

_MIN_SOLDER_IN_COPPER_LAYERS = 1.5  # on a bare board there is no joint to compare with
_LEAST_BODY = 0.4  # in the densest quarter of the parts; LEDs and resistors show next to none
_PAD_EDGE_MM = 0.2  # samples keep this far from a pad's blurred edge

_GRID = np.mgrid[-1:1:5j, -1:1:5j].reshape(2, -1).T
_RING = _GRID[np.abs(_GRID).max(axis=1) == 1]
_FINE_GRID = np.mgrid[-1:1:15j, -1:1:15j].reshape(2, -1).T


@dataclass(frozen=True, eq=False)
class Joints:
    """Densities above the bare board's. Arrays have a value for each surface pad in view."""

    level: np.ndarray
    background: np.ndarray
    spread: np.ndarray  # the standard deviation over the pad
    gap: float  # between the pads of a two-pad part, else NaN
    beside_gap: float
    fillet: float  # how much denser its pads' outer halves are than those under the part
    interior: float  # the densest tenth of the body, away from the pads; NaN if there is no room

    @property
    def contrast(self) -> np.ndarray:
        return self.level - self.background

    @property
    def body(self) -> float:
        return self.gap - self.beside_gap

    def in_units(self, zero: float, unit: float) -> Self:
        return type(self)(
            (self.level - zero) / unit,
            (self.background - zero) / unit,
            self.spread / unit,
            (self.gap - zero) / unit,
            (self.beside_gap - zero) / unit,
            self.fillet / unit,
            (self.interior - zero) / unit,
        )


def measure_joints(parts: Sequence[Component], density: DensityMap) -> list[Joints | None]:
    """In units of the board's typical joint; None for a part that cannot be measured."""
    joints = [_joints(part, density) for part in parts]
    measured = [each for each in joints if each]
    if not measured:
        return joints
    zero = float(np.median([each.background.mean() for each in measured]))
    typical = float(np.median([each.contrast.mean() for each in measured]))
    unit = max(typical, _MIN_SOLDER_IN_COPPER_LAYERS * density.copper_layer, 1e-6)
    # Joints as faint as copper mean a bare board or, if there are bodies, an equalised picture.
    if typical < density.copper_layer and _may_have_bodies(measured, unit):
        return [None] * len(joints)
    return [each and each.in_units(zero, unit) for each in joints]


def _may_have_bodies(measured: list[Joints], unit: float) -> bool:
    bodies = [j.interior - np.median(j.background) for j in measured if not np.isnan(j.interior)]
    return not bodies or bool(np.percentile(bodies, 75) > _LEAST_BODY * unit)


def open_holes(pins: Sequence[Pad], density: DensityMap) -> np.ndarray:
    """For each hole in view, whether it lets more through than the board around it."""
    holes = np.array([(p.hole.x_mm, p.hole.y_mm, p.hole.diameter_mm) for p in pins if p.hole])
    cores_mm = holes[:, None, :2] + 0.15 * holes[:, None, 2:] * _GRID
    inside = density.total(cores_mm, "inner").max(axis=1)
    around = np.median(density.total(_points_mm(pins, _RING, _PAD_EDGE_MM), "inner"), axis=1)
    return (inside < around)[~np.isnan(inside + around)]


def _joints(part: Component, density: DensityMap) -> Joints | None:
    surface = [pad for pad in part.pads if not pad.hole and pad.side == part.side]
    pads = [pad for pad in surface if pad.pasted] or surface  # none is pasted if soldered by hand
    if not pads:
        return None
    around = density.added(_points_mm(pads, _RING, _PAD_EDGE_MM), part.side)
    in_view = ~np.isnan(around).any(axis=1)
    if in_view.sum() < min(2, len(pads)):
        return None
    inside = density.added(_points_mm(pads, _GRID, -_PAD_EDGE_MM), part.side)
    inside, around = np.sort(inside[in_view]), np.sort(around[in_view])
    left = gap = right = outer = inner = np.nan
    if len(part.pads) == len(pads) == 2:
        rows = density.added(_chip_points_mm(*pads), part.side)
        left, gap, right, outer, inner = rows.mean(axis=1).tolist()
    interior = np.sort(density.added(_interior_points_mm(part), part.side))
    return Joints(
        level=inside[:, len(_GRID) * 3 // 4],
        background=around[:, len(_RING) // 2],
        spread=inside.std(axis=1),
        gap=gap,
        beside_gap=min(left, right),
        fillet=outer - inner,
        interior=interior[len(interior) * 9 // 10] if len(interior) >= 10 else np.nan,
    )


def _frames(pads: Sequence[Pad]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As columns of complex numbers: each pad's centre, half size and direction."""
    table = np.array([(p.x_mm, p.y_mm, p.width_mm, p.height_mm, p.rotation_deg) for p in pads])
    x, y, width, height, rotation_deg = table.T[:, :, None]
    return x + 1j * y, (width + 1j * height) / 2, np.exp(-1j * np.radians(rotation_deg))


def _points_mm(pads: Sequence[Pad], pattern: np.ndarray, grown_mm: float) -> np.ndarray:
    """A pattern that spans -1 to 1, stretched over each pad: shape (pads, points, 2)."""
    centres, halves, directions = _frames(pads)
    across, down = (np.maximum(half + grown_mm, 0.3 * half) for half in (halves.real, halves.imag))
    points = centres + (pattern[:, 0] * across + 1j * pattern[:, 1] * down) * directions
    return np.stack([points.real, points.imag], axis=-1)


def _interior_points_mm(part: Component) -> np.ndarray:
    frame = placement(0, 0, part.rotation_deg)
    upright = transform(frame.T, part.body_mm or part.extent_mm)
    low, high = upright.min(axis=0), upright.max(axis=0)
    points = transform(frame, (low + high) / 2 + 0.45 * (high - low) * _FINE_GRID)
    centres, halves, directions = _frames(part.pads)
    local = (points @ (1, 1j) - centres) / directions
    reach = halves + _PAD_EDGE_MM * (1 + 1j)
    return points[~((abs(local.real) < reach.real) & (abs(local.imag) < reach.imag)).any(axis=0)]


def _chip_points_mm(first: Pad, second: Pad) -> np.ndarray:
    """Rows of points: left of the gap, in it, right of it, on the outer and inner pad halves."""
    step = complex(second.x_mm - first.x_mm, second.y_mm - first.y_mm)
    middle = complex(first.x_mm, first.y_mm) + step / 2
    frame = placement(middle.real, middle.imag, -float(np.angle(step, deg=True)))
    outline = np.abs(transform(np.linalg.inv(frame), first.outline_mm()))
    half_gap, (half_length, half_width) = outline[:, 0].min(), outline.max(axis=0)
    aside = half_width + 1.5 * _PAD_EDGE_MM
    rows = [[(x, y) for x in np.linspace(-0.5, 0.5, 6) * half_gap] for y in (-aside, 0, aside)]
    for share in (0.77, 0.23):
        x = half_gap + share * (half_length - half_gap)
        rows.append([(end * x, y * half_width) for end in (-1, 1) for y in (-0.3, 0, 0.3)])
    return transform(frame, rows)
