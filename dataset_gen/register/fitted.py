"""Telling the parts that a board carries from footprints left empty.

A part is called empty only on positive evidence: open holes, pads without solder, or solder with
nothing between the pads. Densities are in units of the board's own typical solder joint.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum

import numpy as np

from dataset_gen.board import Board, Component, Pad
from dataset_gen.geometry import box_overlaps
from dataset_gen.register.density import DensityMap
from dataset_gen.register.joints import Joints, measure_joints, open_holes
from dataset_gen.terminals import MIN_PIN_HOLE_MM

_MOST = 0.7  # the share of a part's pads that must agree
_MANY_PADS = 8  # so many bare pads are proof, whatever lies behind the part
_CLEAR_BACKGROUND = 0.25  # behind more than this, the contrast of a joint is lost
_NO_SOLDER = 0.3
_NO_BODY = 0.2
_NO_METAL = 0.15
_NO_FILLET = 0.05
_PLAIN_FILLET = 0.12
_PLAIN_BODY = 0.6
_MIN_PEERS = 3
_SMOOTH_SOLDER = 0.27  # spread over a pad as a share of its contrast; a fillet makes it uneven
_MIN_SMOOTH_PAD_PX = 13  # on fewer pixels every joint looks smooth
_WITH_THIN_JOINTS = ("qfn", "bga")
_WITH_METAL_INSIDE = ("sot", "sop", "qfp", "crystal", "switch", "polar_capacitor")


class Presence(Enum):
    SEEN = "seen"
    UNCHECKED = "unchecked"  # hidden, at the border, or without copper: the design's word stands
    DOUBTFUL = "doubtful"  # the image speaks against the part, but not clearly
    NOT_IN_DESIGN = "not fitted in the design"
    OPEN_HOLES = "open holes"
    BARE_PADS = "pads without solder"
    NO_BODY = "solder without a part"

    @property
    def fitted(self) -> bool:
        return self in (Presence.SEEN, Presence.UNCHECKED, Presence.DOUBTFUL)


def check_parts(board: Board, density: DensityMap) -> list[Presence]:
    """A verdict for each of the board's components."""
    parts = board.components
    if not (board.tracks or board.zones):  # the pads may be guesses, and lie beside the real ones
        return [Presence.UNCHECKED if part.fitted else Presence.NOT_IN_DESIGN for part in parts]
    joints = measure_joints(parts, density)
    bodies = defaultdict(list)
    for part, own in zip(parts, joints):
        if own and part.fitted and _clear(own).all() and not np.isnan(own.body):
            bodies[_kind(part)].append(own.body)

    verdicts = []
    for part, own in zip(parts, joints):
        if not part.fitted:
            there = own and _clear(own).all() and own.body > _PLAIN_BODY and _alone(part, parts)
            verdicts.append(Presence.SEEN if there else Presence.NOT_IN_DESIGN)
        elif pins := _pins(part):
            verdicts.append(_by_holes(open_holes(pins, density)))
        elif not own or _clear(own).mean() < 0.5:
            verdicts.append(Presence.UNCHECKED)
        elif _has_bare_pads(part, own):
            verdicts.append(Presence.BARE_PADS)
        elif _lacks_its_body(part, own, bodies[_kind(part)], density.px_per_mm):
            verdicts.append(Presence.NO_BODY)
        elif _lacks_fillets(part, own) and (own.body < _NO_BODY or not _alone(part, parts)):
            verdicts.append(Presence.DOUBTFUL)
        else:
            verdicts.append(Presence.SEEN)
    return verdicts


def _kind(part: Component) -> tuple[str, str, str]:
    return part.class_name, part.footprint, part.value


def _pins(part: Component) -> list[Pad]:
    """The plated holes of a part that is mounted by them."""
    on_surface = {pad.name for pad in part.pads if not pad.hole and pad.name}
    pins = [
        pad
        for pad in part.pads
        if pad.hole
        and pad.hole.plated
        and pad.hole.diameter_mm >= MIN_PIN_HOLE_MM
        and pad.name not in on_surface
    ]
    return pins if len(pins) > sum(not pad.hole for pad in part.pads) else []


def _by_holes(are_open: np.ndarray) -> Presence:
    if not len(are_open):
        return Presence.UNCHECKED
    if are_open.mean() >= _MOST:
        return Presence.OPEN_HOLES
    return Presence.DOUBTFUL if are_open.mean() > 1 - _MOST else Presence.SEEN


def _clear(own: Joints) -> np.ndarray:
    return own.background < _CLEAR_BACKGROUND


def _has_bare_pads(part: Component, own: Joints) -> bool:
    bare = (own.contrast < _NO_SOLDER) & (own.level < _NO_SOLDER + _CLEAR_BACKGROUND)
    bare = bare[_clear(own)]
    occupied = own.body > _NO_BODY or own.interior > _NO_SOLDER or own.level.max() > _NO_SOLDER
    if occupied and part.class_name in _WITH_THIN_JOINTS:
        return False
    return bool(bare.mean() >= _MOST and bare.sum() >= (_MANY_PADS if occupied else 2))


def _lacks_its_body(part: Component, own: Joints, peers: list[float], px_per_mm: float) -> bool:
    if not _clear(own).all():
        return False
    if part.class_name in _WITH_METAL_INSIDE:
        return (
            own.interior - float(np.median(own.background)) < _NO_METAL
            and own.interior < _NO_SOLDER
        )
    if not (own.body < _NO_BODY and own.gap < _CLEAR_BACKGROUND and own.fillet < _PLAIN_FILLET):
        return False
    if part.is_dense_capacitor:
        return True
    if len(peers) > _MIN_PEERS and np.median(peers) > _PLAIN_BODY:
        return True
    pad_px = px_per_mm * min(min(pad.width_mm, pad.height_mm) for pad in part.pads)
    return pad_px >= _MIN_SMOOTH_PAD_PX and bool((own.spread < _SMOOTH_SOLDER * own.contrast).all())


def _lacks_fillets(part: Component, own: Joints) -> bool:
    is_chip = part.class_name in ("resistor", "capacitor")
    plain_capacitor = part.class_name == "capacitor" and own.body > _PLAIN_BODY
    return is_chip and not plain_capacitor and bool(_clear(own).all()) and own.fillet < _NO_FILLET


def _alone(part: Component, parts: Sequence[Component]) -> bool:
    others = np.array([other.box_xyxy_mm for other in parts if other is not part]).reshape(-1, 4)
    return not box_overlaps(np.array([part.box_xyxy_mm]), others).any()
