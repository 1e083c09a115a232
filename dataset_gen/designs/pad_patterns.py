"""What the pattern of its pads tells about a part whose name tells nothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dataset_gen.board import Pad
from dataset_gen.geometry import placement, transform

_IN_LINE_MM = 0.12  # pads this near to one line are a row
_LARGEST_BALL_LAND_MM = 0.85
_SHORTEST_GULL_WING_LAND_MM = 1.0
_MODULE_MM = 11.0  # coarse pads this far apart carry a small board, not a package


@dataclass(frozen=True)
class PadPattern:
    pads: Sequence[Pad]

    @cached_property
    def pin_count(self) -> int:
        """Pads that share a name are one pin."""
        names = [pad.name for pad in self.pads]
        return len(set(names) - {""}) or len(names)

    @cached_property
    def is_surface_mount(self) -> bool:
        return 2 * sum(pad.hole is None for pad in self.pads) > len(self.pads)

    @property
    def is_unsoldered(self) -> bool:
        return bool(self.pads) and not any(pad.pasted or pad.hole for pad in self.pads)

    @property
    def length_mm(self) -> float:
        centres, sizes = self._lands
        return float(((centres + sizes / 2).max(axis=0) - (centres - sizes / 2).min(axis=0)).max())

    @cached_property
    def _lands(self) -> tuple[np.ndarray, np.ndarray]:
        """Centres and sizes on the pads' own axes, without thermal vias and locating pins."""
        pads = [pad for pad in self.pads if (pad.hole is None) == self.is_surface_mount]
        angle = float(np.median([pad.rotation_deg % 90 for pad in pads]))
        centres = transform(placement(0, 0, -angle), [(pad.x_mm, pad.y_mm) for pad in pads])
        sizes = [
            (pad.width_mm, pad.height_mm)[
                :: -1 if round((pad.rotation_deg - angle) / 90) % 2 else 1
            ]
            for pad in pads
        ]
        return centres, np.array(sizes)

    def package(self) -> str | None:
        """The class of package that fits on these pads, if they have a familiar pattern."""
        if self.pin_count < 3:
            return None
        centres, sizes = self._lands
        if not self.is_surface_mount:
            return self._through_hole_class(centres)
        if self._is_ball_grid(centres, sizes):
            return "bga"
        areas = sizes.prod(axis=1)
        is_lead = areas <= 2.5 * np.median(areas)
        leads, lead_size = centres[is_lead], np.median(np.sort(sizes[is_lead]), axis=0)
        spread = np.ptp(leads, axis=0)
        if spread.max() > _MODULE_MM and spread.min() > 8 and lead_size[0] > 0.68:
            return "other"
        on_edge = (leads - leads.min(axis=0) < _IN_LINE_MM) | (
            leads.max(axis=0) - leads < _IN_LINE_MM
        )
        gull_wing = lead_size[1] >= _SHORTEST_GULL_WING_LAND_MM
        if not on_edge.all(axis=0).any():  # not just two rows
            if len(leads) < 8:
                return "sot" if gull_wing else "qfn"
            return "qfp" if lead_size[1] > 1.15 and len(leads) >= 32 else "qfn"
        across = spread[on_edge.all(axis=0)].max()
        if spread.min() < _IN_LINE_MM:
            return "sot" if len(leads) <= 7 and not is_lead.all() else None
        if len(leads) <= 6 and is_lead.all() and across < 3.2:
            return "sot" if across > 1.3 or len(leads) == 3 else "qfn"
        if len(leads) == 3:
            return "sot"
        return "sop" if gull_wing and across > 2.9 else "qfn"

    def _is_ball_grid(self, centres: np.ndarray, sizes: np.ndarray) -> bool:
        round_pads = sum(
            pad.shape == "oval" and math.isclose(pad.width_mm, pad.height_mm, rel_tol=0.05)
            for pad in self.pads
        )
        return (
            round_pads >= max(4, 0.9 * len(self.pads))
            and np.median(sizes) < _LARGEST_BALL_LAND_MM
            and np.ptp(centres, axis=0).min() > _IN_LINE_MM
        )

    def _through_hole_class(self, centres: np.ndarray) -> str | None:
        """Pins in one row or in close rows are a header's; a DIP's rows are 7.62 mm apart."""
        return "connector" if np.ptp(centres, axis=0).min() < 5.5 else None
