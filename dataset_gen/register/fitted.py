"""Telling the parts that a board carries from footprints left empty.

A part is called empty only on positive evidence: open holes, pads without solder, or smooth solder
with nothing between the pads. Densities are in units of the board's own typical solder joint.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from dataset_gen.board import Board, Component, Pad
from dataset_gen.geometry import box_overlaps, placement, transform
from dataset_gen.register.density import DensityMap

_MIN_PIN_HOLE_MM = 0.55  # smaller holes in a footprint are thermal vias
_MOST = 0.7  # the share of a part's pads that must agree
_MIN_SOLDER_IN_COPPER_LAYERS = 1.5  # on a bare board there is no joint to compare with
_CLEAR_BACKGROUND = 0.25  # behind more than this, the contrast of a joint is lost
_NO_SOLDER = 0.3
_NO_BODY = 0.2
_PLAIN_BODY = 0.6
_MIN_PEERS = 3
_SMOOTH_SOLDER = 0.27  # spread over a pad as a share of its contrast; a fillet makes it uneven
_MIN_SMOOTH_PAD_PX = 13  # on fewer pixels every joint looks smooth
_PAD_EDGE_MM = 0.2  # samples keep this far from a pad's blurred edge

_GRID = np.mgrid[-1:1:5j, -1:1:5j].reshape(2, -1).T
_RING = _GRID[np.abs(_GRID).max(axis=1) == 1]


class Presence(Enum):
    SEEN = "seen"
    UNCHECKED = "unchecked"  # hidden, at the border or of guessed shape: the design's word stands
    NOT_IN_DESIGN = "not fitted in the design"
    OPEN_HOLES = "open holes"
    BARE_PADS = "pads without solder"
    NO_BODY = "solder without a part"

    @property
    def fitted(self) -> bool:
        return self in (Presence.SEEN, Presence.UNCHECKED)


@dataclass(frozen=True, eq=False)
class _Joints:
    """One value for each surface pad of a part that is in view."""

    level: np.ndarray
    background: np.ndarray
    spread: np.ndarray
    between: float  # the level between the pads of a two-pad part, else NaN
    beside: float

    @property
    def contrast(self) -> np.ndarray:
        return self.level - self.background

    @property
    def clear(self) -> np.ndarray:
        return self.background < _CLEAR_BACKGROUND

    @property
    def body(self) -> float:
        return self.between - self.beside

    def in_units(self, zero: float, unit: float) -> "_Joints":
        return _Joints(
            (self.level - zero) / unit,
            (self.background - zero) / unit,
            self.spread / unit,
            (self.between - zero) / unit,
            (self.beside - zero) / unit,
        )


def check_parts(board: Board, density: DensityMap) -> list[Presence]:
    """A verdict for each of the board's components."""
    parts = board.components
    # Without copper the pads come from package names, and may lie beside the real ones.
    exact = bool(board.tracks or board.zones)
    joints = _in_solder_units(
        [_joints(part, density) if exact and not part.size_guessed else None for part in parts],
        density,
    )
    bodies = defaultdict(list)
    for part, own in zip(parts, joints):
        if own and part.fitted and own.clear.all() and not np.isnan(own.body):
            bodies[part.footprint, part.value].append(own.body)

    verdicts = []
    for part, own in zip(parts, joints):
        if not part.fitted:
            added = own and own.clear.all() and own.body > _PLAIN_BODY and _alone(part, parts)
            verdicts.append(Presence.SEEN if added else Presence.NOT_IN_DESIGN)
        elif pins := _pins(part):
            verdicts.append(_by_holes(pins, density) if exact else Presence.UNCHECKED)
        elif own:
            peers = bodies[part.footprint, part.value]
            verdicts.append(_by_joints(part, own, peers, density.px_per_mm))
        else:
            verdicts.append(Presence.UNCHECKED)
    return verdicts


def _pins(part: Component) -> list[Pad]:
    """The plated holes of a part that is mounted by them."""
    on_surface = {pad.name for pad in part.pads if not pad.hole and pad.name}
    pins = [
        pad
        for pad in part.pads
        if pad.hole
        and pad.hole.plated
        and pad.hole.diameter_mm >= _MIN_PIN_HOLE_MM
        and pad.name not in on_surface
    ]
    return pins if len(pins) > sum(not pad.hole for pad in part.pads) else []


def _by_holes(pins: Sequence[Pad], density: DensityMap) -> Presence:
    holes = np.array(
        [(pad.hole.x_mm, pad.hole.y_mm, pad.hole.diameter_mm) for pad in pins if pad.hole]
    )
    inside = density.total(holes[:, None, :2] + 0.15 * holes[:, None, 2:] * _GRID, "inner").max(
        axis=1
    )
    around = np.median(density.total(_points_mm(pins, _RING, _PAD_EDGE_MM), "inner"), axis=1)
    in_view = ~np.isnan(inside + around)
    if not in_view.any():
        return Presence.UNCHECKED
    return Presence.OPEN_HOLES if (inside < around)[in_view].mean() >= _MOST else Presence.SEEN


def _by_joints(part: Component, own: _Joints, peers: list[float], px_per_mm: float) -> Presence:
    if own.clear.mean() < 0.5:
        return Presence.UNCHECKED
    bare = (own.contrast < _NO_SOLDER) & (own.level < _NO_SOLDER + _CLEAR_BACKGROUND)
    if bare[own.clear].mean() >= _MOST and not own.body > _NO_BODY:
        return Presence.BARE_PADS if bare.sum() > 1 else Presence.UNCHECKED
    if own.clear.all() and own.body < _NO_BODY and own.between < _CLEAR_BACKGROUND:
        peers_have_bodies = len(peers) > _MIN_PEERS and np.median(peers) > _PLAIN_BODY
        pad_px = px_per_mm * min(min(pad.width_mm, pad.height_mm) for pad in part.pads)
        smooth = (own.spread < _SMOOTH_SOLDER * own.contrast).all()
        if peers_have_bodies or (smooth and pad_px >= _MIN_SMOOTH_PAD_PX):
            return Presence.NO_BODY
    return Presence.SEEN


def _joints(part: Component, density: DensityMap) -> _Joints | None:
    surface = [pad for pad in part.pads if not pad.hole and pad.side == part.side]
    pads = [pad for pad in surface if pad.pasted] or surface  # none is pasted if soldered by hand
    if not pads:
        return None
    inside = density.added(_points_mm(pads, _GRID, -_PAD_EDGE_MM), part.side)
    around = density.added(_points_mm(pads, _RING, _PAD_EDGE_MM), part.side)
    in_view = ~np.isnan(around).any(axis=1)
    if in_view.sum() < min(2, len(pads)):
        return None
    inside, around = np.sort(inside[in_view]), np.sort(around[in_view])
    between = beside = np.nan
    if len(part.pads) == len(pads) == 2:
        left, between, right = density.added(_gap_points_mm(*pads), part.side).mean(axis=1).tolist()
        beside = min(left, right)
    upper_quartile, median = inside[:, len(_GRID) * 3 // 4], around[:, len(_RING) // 2]
    return _Joints(upper_quartile, median, inside.std(axis=1), between, beside)


def _in_solder_units(joints: list[_Joints | None], density: DensityMap) -> list[_Joints | None]:
    measured = [each for each in joints if each]
    if not measured:
        return joints
    zero = float(np.median([each.background.mean() for each in measured]))
    typical = float(np.median([each.contrast.mean() for each in measured]))
    unit = max(typical, _MIN_SOLDER_IN_COPPER_LAYERS * density.copper_layer, 1e-6)
    return [each and each.in_units(zero, unit) for each in joints]


def _points_mm(pads: Sequence[Pad], pattern: np.ndarray, grown_mm: float) -> np.ndarray:
    """A pattern that spans -1 to 1, stretched over each pad: shape (pads, points, 2)."""
    table = np.array([(p.x_mm, p.y_mm, p.width_mm, p.height_mm, p.rotation_deg) for p in pads])
    halves = np.maximum(table[:, 2:4] / 2 + grown_mm, 0.15 * table[:, 2:4])
    local = (pattern * halves[:, None]) @ (1, 1j)
    turned = local * np.exp(-1j * np.radians(table[:, 4:]))
    return table[:, None, :2] + np.stack([turned.real, turned.imag], axis=-1)


def _gap_points_mm(first: Pad, second: Pad) -> np.ndarray:
    """Three rows of points along a two-pad part: left of the gap, in it, and right of it."""
    step = complex(second.x_mm - first.x_mm, second.y_mm - first.y_mm)
    frame = placement(
        first.x_mm + step.real / 2, first.y_mm + step.imag / 2, -np.angle(step, deg=True)
    )
    outline = np.abs(transform(np.linalg.inv(frame), first.outline_mm()))
    half_gap, aside = outline[:, 0].min(), outline[:, 1].max() + 1.5 * _PAD_EDGE_MM
    along = np.linspace(-0.5, 0.5, 5) * half_gap
    return transform(frame, [[(x, y) for x in along] for y in (-aside, 0, aside)])


def _alone(part: Component, parts: Sequence[Component]) -> bool:
    others = np.array([other.box_xyxy_mm for other in parts if other is not part]).reshape(-1, 4)
    return not box_overlaps(np.array([part.box_xyxy_mm]), others).any()
