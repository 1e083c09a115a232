"""Places a package's own drawing on the board, for formats that keep packages in a library."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import shapely

from dataset_gen.board import Pad
from dataset_gen.designs.curves import filled_area
from dataset_gen.designs.draft import Footprint
from dataset_gen.designs.lands import frame_y_up, heading_deg, moved, y_down
from dataset_gen.geometry import transform


@dataclass
class Package:
    """In mm, with y up."""

    name: str = ""
    pins: list[Pad] = field(default_factory=list)
    assembly: list[np.ndarray] = field(default_factory=list)
    silkscreen: list[np.ndarray] = field(default_factory=list)


def place(part: Footprint, package: Package, rotation_deg: float) -> None:
    """Gives a part its angle, outline and, if the copper layers had none for it, its pads.

    Exporters disagree on how a part is turned over, so the way that fits the real pads is taken;
    without pads, that of the specifications: turn counter-clockwise, then mirror x.
    """
    bottom = part.side == "bottom"
    turns = [rotation_deg, rotation_deg + 180, -rotation_deg, 180 - rotation_deg]
    frames = [
        y_down() @ frame_y_up(part.x_mm, -part.y_mm, turn, bottom)
        for turn in turns[: 4 if bottom else 1]
    ]
    frame = min(frames, key=lambda frame: _misfit_mm(package.pins, part.pads, frame))
    part.rotation_deg = heading_deg(frame)
    part.assembly_mm = [transform(frame, stroke) for stroke in package.assembly]
    part.silkscreen_mm = [transform(frame, stroke) for stroke in package.silkscreen]
    pads = part.pads or [moved(pin, frame) for pin in package.pins]
    part.pads = [replace(p, side=part.side) if p.hole or not part.pads else p for p in pads]


def adopt_mounting_pads(parts: Sequence[Footprint], pads: Sequence[Pad]) -> list[Pad]:
    """Gives pasted pads without a pin to the one part that stands on them; returns the others."""
    drawn = [part for part in parts if part.assembly_mm]
    bodies = shapely.STRtree(
        [shapely.multipoints(np.vstack(p.assembly_mm)).convex_hull for p in drawn]
    )
    left: list[Pad] = []
    for pad in pads:
        over = [drawn[i] for i in bodies.query(filled_area(pad.outline_mm()), "intersects")]
        over = [part for part in over if part.side == pad.side]
        (over[0].pads if pad.pasted and len(over) == 1 else left).append(pad)
    return left


def _misfit_mm(pins: Sequence[Pad], pads: Sequence[Pad], frame: np.ndarray) -> float:
    placed = {pad.name: (pad.x_mm, pad.y_mm) for pad in pads}
    local = {pin.name: (pin.x_mm, pin.y_mm) for pin in pins if pin.name in placed}
    if not local:
        return 0.0
    errors = transform(frame, list(local.values())) - [placed[name] for name in local]
    return round(float(np.hypot(*errors.T).mean()), 1)
