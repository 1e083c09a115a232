"""Which placed part each pad of plain artwork belongs to, judged by geometry alone.

The surest claims go first: chips take a pair of like pads, packages of known size what lies within
them, and the others what is left around them.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from dataset_gen.board import Pad
from dataset_gen.designs.draft import Footprint
from dataset_gen.designs.land_patterns import pattern_for
from dataset_gen.geometry import placement, transform

_SAME_MM = 0.08
_CHIP_REACH_MM = 6.0
_REACH_MM = 14.0  # of a connector's pads from its origin, apart from long rows
_FLIPS = ((-1, 1), (1, -1), (-1, -1))
# Rounds of growth: the reach in mm, and whether only like pads are taken.
_GROWTH = ((1.3, True), (2.6, True), (3.3, False), (2.6, True))
_WIDE_GROWTH = ((8.0, False), (2.6, True))  # to the shell tabs of connectors
_TAB_MM = 1.6
_MARGIN_MM = 0.5
_CHIP_CLASSES = ("resistor", "capacitor", "polar_capacitor", "inductor", "diode", "led")


def claim_pads(parts: Sequence[Footprint], pads: Sequence[Pad]) -> np.ndarray:
    """For each pad, the index of its part, or -1."""
    claims = _Claims(parts, pads)
    known: list[tuple[np.ndarray, int]] = []
    unknown: list[tuple[np.ndarray, int]] = []
    for index, part in enumerate(parts):
        class_name = part.class_name()
        if class_name is None:
            claims.take(index, claims.near(index, 0.1))
            continue
        pattern = pattern_for(part, class_name)
        if pattern.pads[0].hole and claims.take_header(index, pattern.pads):
            continue
        is_chip = len(pattern.pads) == 2 and (class_name in _CHIP_CLASSES or not pattern.guessed)
        if not (is_chip and claims.take_pair(index)):
            (unknown if pattern.guessed else known).append((pattern.reach_mm(), index))
    for reach, index in sorted(known, key=lambda entry: entry[0].prod()):
        if not claims.take_within(index, reach + _MARGIN_MM):
            unknown.append((reach, index))
    claims.share_out([index for _, index in unknown])
    return claims.owners


class _Claims:
    def __init__(self, parts: Sequence[Footprint], pads: Sequence[Pad]) -> None:
        self.parts = parts
        self.centres = np.array([(pad.x_mm, pad.y_mm) for pad in pads])
        self.sizes = np.sort([(pad.width_mm, pad.height_mm) for pad in pads])
        self.drilled = np.array([pad.hole is not None for pad in pads])
        self.on_top = np.array([pad.side == "top" for pad in pads])
        self.pasted = np.array([pad.pasted for pad in pads])
        self.tree = KDTree(self.centres)
        self.owners = np.full(len(pads), -1)

    def take(self, index: int, pads: np.ndarray) -> bool:
        self.owners[pads] = index
        return len(pads) > 0

    def near(self, index: int, radius_mm: float) -> np.ndarray:
        """The free pads that the part could be soldered to."""
        part = self.parts[index]
        found = np.array(self.tree.query_ball_point((part.x_mm, part.y_mm), radius_mm), dtype=int)
        same_side = self.on_top[found] == (part.side == "top")
        return found[(self.owners[found] < 0) & (same_side | self.drilled[found])]

    def local(self, index: int, pads: np.ndarray) -> np.ndarray:
        part = self.parts[index]
        return transform(
            placement(0, 0, -part.rotation_deg), self.centres[pads] - (part.x_mm, part.y_mm)
        )

    def twins(self, index: int, pads: np.ndarray, flip: tuple[int, int]) -> np.ndarray:
        """For each pad, the like pad at its mirror image, or -1."""
        local = self.local(index, pads)
        distance, twin = KDTree(local).query(local * flip)
        alike = np.abs(self.sizes[pads] - self.sizes[pads[twin]]).max(axis=1) < _SAME_MM
        return np.where((distance < 2 * _SAME_MM) & alike, pads[twin], -1)

    def take_pair(self, index: int) -> bool:
        pads = self.near(index, _CHIP_REACH_MM)
        if len(pads) < 2:
            return False
        offsets = np.abs(self.local(index, pads))
        nearest = int(np.argmin(np.hypot(*offsets.T) + 2 * offsets.min(axis=1)))
        twin = self.twins(index, pads, (-1, -1))[nearest]
        on_axis = offsets[nearest].min() < _SAME_MM
        return (
            on_axis
            and twin not in (-1, pads[nearest])
            and self.take(index, np.array([pads[nearest], twin]))
        )

    def take_header(self, index: int, pins: Sequence[Pad]) -> bool:
        """Takes a full grid of holes, lying any way, with the origin at its middle or a corner."""
        grid = np.array([(pin.x_mm, pin.y_mm) for pin in pins])
        pads = self.near(index, float(np.hypot(*np.ptp(grid, axis=0))) + _MARGIN_MM)
        pads = pads[self.drilled[pads]]
        if len(pads) < len(grid):
            return False
        holes = KDTree(self.local(index, pads))
        for origin, axes, flip in product((grid.mean(axis=0), grid[0]), (1, -1), ((1, 1), *_FLIPS)):
            distances, found = holes.query((grid - origin)[:, ::axes] * flip)
            if distances.max() < 2 * _SAME_MM:
                return self.take(index, pads[found])
        return False

    def take_within(self, index: int, reach_mm: np.ndarray) -> bool:
        """Libraries differ in which way a package lies at 0 degrees, so both ways are tried."""
        pads = self.near(index, float(np.hypot(*reach_mm)))
        offsets = np.abs(self.local(index, pads))
        inside = max(
            ((offsets < reach).all(axis=1) for reach in (reach_mm, reach_mm[::-1])),
            key=lambda chosen: (chosen & ~self.drilled[pads]).sum(),
        )
        pads = pads[inside]
        for keep in (self.pasted[pads], ~self.drilled[pads]):  # not test points, not pins
            if keep.sum() >= 2:
                return self.take(index, pads[keep])
        return self.take(index, pads)

    def share_out(self, indices: list[int]) -> None:
        """Each part starts from the pads nearest to its origin, and grows over their neighbours."""
        for index in sorted(indices, key=self._room_mm):
            self.take(index, self._innermost(index))
        for (reach_mm, alike), index in product(_GROWTH, indices):
            self._grow(index, reach_mm, alike)
        connectors = [index for index in indices if self.parts[index].class_name() == "connector"]
        for (reach_mm, alike), index in product(_WIDE_GROWTH, connectors):
            self._grow(index, reach_mm, alike, tabs_only=True)
        for index in indices:  # one pad is no evidence: the package's name is better
            if (self.owners == index).sum() == 1:
                self.owners[self.owners == index] = -1

    def _candidates(self, index: int) -> np.ndarray:
        pads = self.near(index, _REACH_MM)
        soldered = pads[self.pasted[pads] | self.drilled[pads]]
        return soldered if len(soldered) else pads

    def _room_mm(self, index: int) -> float:
        """How far from the part's origin its pads start."""
        return np.hypot(*self.local(index, self._candidates(index)).T).min(initial=np.inf)

    def _innermost(self, index: int) -> np.ndarray:
        """A pad at the origin, and the nearest one around it with its mirror images."""
        pads = self._candidates(index)
        distances = np.hypot(*self.local(index, pads).T)
        central = distances < _MARGIN_MM / 2
        if central.all() or self.drilled[pads[central]].any():  # the origin is on pin 1
            return pads[central]
        twins = np.array([self.twins(index, pads, flip) for flip in _FLIPS])
        mirrored = ((twins >= 0) & (twins != pads)).any(axis=0)
        nearest = int(np.argmin(np.where(central, np.inf, distances * np.where(mirrored, 1, 2))))
        images = twins[:, nearest]
        return np.array([*pads[central], pads[nearest], *images[images >= 0]])

    def _grow(self, index: int, reach_mm: float, alike: bool, tabs_only: bool = False) -> None:
        """Takes free neighbours: like pads, or any that the part's symmetry vouches for."""
        frontier = np.flatnonzero(self.owners == index).tolist()
        part, nearby = self.parts[index], self._candidates(index)
        on_pin_one = any(
            math.dist(self.centres[pad], (part.x_mm, part.y_mm)) < _SAME_MM and self.drilled[pad]
            for pad in frontier
        )
        vouched: set[int] = set()
        if not alike and len(nearby):
            twins = np.array([self.twins(index, nearby, flip) for flip in _FLIPS[:2]])
            mirrored = ((twins >= 0) & (twins != nearby)).any(axis=0)
            lopsided = len(frontier) < 2 or not self._is_symmetric(index, np.array(frontier))
            plausible = (
                self.drilled[nearby]
                if on_pin_one
                else mirrored | (lopsided & ~self.drilled[nearby])
            )
            if tabs_only:
                is_tab = self.sizes[nearby, 1] >= _TAB_MM
                plausible = is_tab & (mirrored | (self.pasted[nearby] & (not on_pin_one)))
            vouched = set(nearby[plausible].tolist())
        while frontier:
            pad = frontier.pop()
            for other in self.tree.query_ball_point(self.centres[pad], reach_mm):
                if self.owners[other] < 0 and (
                    other in vouched or (alike and self._match(pad, other))
                ):
                    self.owners[other] = index
                    frontier.append(other)

    def _is_symmetric(self, index: int, pads: np.ndarray) -> bool:
        return any((self.twins(index, pads, flip) >= 0).all() for flip in _FLIPS)

    def _match(self, pad: int, other: int) -> bool:
        same_size = np.abs(self.sizes[other] - self.sizes[pad]).max() < _SAME_MM
        same_side = self.drilled[pad] or self.on_top[other] == self.on_top[pad]
        return bool(same_size and same_side and self.drilled[other] == self.drilled[pad])
