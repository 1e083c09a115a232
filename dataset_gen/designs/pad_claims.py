"""Which placed part each pad of plain artwork belongs to, judged by geometry alone.

The surest claims go first: chips take a pair of like pads, packages of known size what lies within
them, and the others what is left around them.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from dataset_gen.board import Pad
from dataset_gen.designs.draft import Footprint
from dataset_gen.designs.land_patterns import pattern_for
from dataset_gen.geometry import placement, transform

_SAME_MM = 0.08
_CHIP_REACH_MM = 6.0
_REACH_MM = 14.0  # of a connector's pads from its origin, apart from long rows
_ROW_PITCH_MM = 2.6
_GAP_MM = 7.0  # between the pads of one part
_MARGIN_MM = 0.5
_CHIP_CLASSES = ("resistor", "capacitor", "polar_capacitor", "inductor", "diode", "led")


def claim_pads(parts: Sequence[Footprint], pads: Sequence[Pad]) -> np.ndarray:
    """For each pad, the index of its part, or -1."""
    claims = _Claims(parts, pads)
    known, unknown = [], []
    for index, part in enumerate(parts):
        class_name = part.class_name()
        if class_name is None:
            claims.take(index, claims.near(index, 0.1))
            continue
        pattern = pattern_for(part, class_name)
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
            and self.take(index, pads[[nearest]].tolist() + [twin])
        )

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
        """Each part grows from its origin, over pads that fit its symmetry or lie nearest to it."""
        bids = np.full(len(self.owners), np.inf)
        winners = np.full(len(self.owners), -1)
        for index in indices:
            pads, costs = self._bid(index)
            better = costs < bids[pads]
            bids[pads[better]], winners[pads[better]] = costs[better], index
        for index in indices:
            self.take(index, np.flatnonzero(winners == index))
        for index in indices:
            self._extend_rows(index)

    def _bid(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        pads = self.near(index, _REACH_MM)
        if not len(pads):
            return pads, np.empty(0)
        distances = np.hypot(*self.local(index, pads).T)
        soldered = self.pasted[pads] | self.drilled[pads]
        seed = int(np.argmin(distances + 3 * ~soldered))
        if soldered[seed]:
            pads, distances = pads[soldered], distances[soldered]
        mirrored = np.array([self.twins(index, pads, flip) >= 0 for flip in ((-1, 1), (1, -1))])
        closeness = 1 / (1 + distances) ** 2
        symmetric = mirrored[int(np.argmax(mirrored @ closeness))]
        if closeness @ symmetric > 0.6 * closeness.sum() and symmetric[np.argmin(distances)]:
            chosen = symmetric
        else:
            near = distances < 2 * distances.min() + 4
            chosen = near & (self.drilled[pads] == self.drilled[pads[np.argmin(distances)]])
        pads, distances, symmetric = pads[chosen], distances[chosen], symmetric[chosen]
        order = np.argsort(distances)
        steps = np.diff(distances[order], prepend=distances.min())
        joined = order[
            np.cumsum(steps > np.clip(2 * distances[order] - 2 * steps, 1.5, _GAP_MM)) == 0
        ]
        return pads[joined], (distances * np.where(symmetric, 0.6, 1.0))[joined]

    def _extend_rows(self, index: int) -> None:
        """Long connectors go on at the same pitch, with like pads."""
        frontier = np.flatnonzero(self.owners == index).tolist()
        while frontier:
            pad = frontier.pop()
            for other in self.tree.query_ball_point(self.centres[pad], _ROW_PITCH_MM):
                alike = np.abs(self.sizes[other] - self.sizes[pad]).max() < _SAME_MM
                reachable = self.drilled[other] or self.on_top[other] == self.on_top[pad]
                if self.owners[other] < 0 and alike and reachable:
                    behind = 2 * self.centres[pad] - self.centres[other]
                    if index in self.owners[self.tree.query_ball_point(behind, _SAME_MM)]:
                        self.owners[other] = index
                        frontier.append(other)
